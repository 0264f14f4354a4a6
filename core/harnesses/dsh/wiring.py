"""Wiring DeepSeek Harness: one row in cordis.patch.yml, which loads the plugin in every profile."""

import io
import json
import os
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from core.config import Home
from core.errors import ThreadError
from core.files import read_text
from core.harnesses import wiring
from core.harnesses.dsh.declaration import folder

PLUGIN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "plugin.mjs")
_ROW_ID = "thread-memory"
_BEGIN, _END = "# thread-memory: begin", "# thread-memory: end"


class DshWiring(wiring.Wiring):
    advice = ("Restart dsh to load the plugin.",)

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        """Our row is a marked block of text, so the rest of the file keeps every comment and space."""
        path, summary = _patch_file(), "plugin `thread-memory`"
        before = read_text(path)
        row = {"id": _ROW_ID, "name": PLUGIN, "config": {"command": self.planned_command(home)}}
        if [ours for _, ours in _our_rows(_parse(before or ""))] == ([row] if installing else []):
            return [wiring.Edit(path, before, before, summary)]
        rest = _without_us(before or "")
        if installing:
            return [wiring.Edit(path, before, wiring.like(before, _with_row(rest, row)), summary)]
        backup = read_text(path + wiring.BACKUP_SUFFIX)
        if backup is not None and backup.replace("[]", "").split() == rest.split():
            return [wiring.Edit(path, before, backup, summary)]
        return [wiring.Edit(path, before, (rest if _parse(rest) else rest + "[]\n") if rest.strip() else None, summary)]

    def planned_command(self, home: Home) -> list[str]:
        return wiring.python_command(wiring.BRIDGE_MODULE, home)

    def wired_command(self) -> list[str] | None:
        rows = _our_rows(_parse(read_text(_patch_file()) or ""))
        return [str(word) for word in (rows[0][1].get("config") or {}).get("command", [""])] if rows else None

    def obstacle(self, project: str) -> tuple[str, str] | None:
        patches = _parse(read_text(_patch_file()) or "") or ()
        if any(isinstance(patch, dict) and patch.get("id") == _ROW_ID and patch.get("disabled") for patch in patches):
            return "the plugin is disabled", f"Remove the patch that disables {_ROW_ID} from {_patch_file()}."
        return None


def _patch_file() -> str:
    return folder("cordis.patch.yml")


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    return yaml


def _parse(text: str) -> Any:
    try:
        patches = _yaml().load(text)
    except (YAMLError, RecursionError) as error:
        where = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise ThreadError(f"{_patch_file()} is not valid YAML{where}, so it was left alone; mend it first.") from None
    if patches is not None and not isinstance(patches, list):
        raise ThreadError(f"{_patch_file()} does not hold a list of patches, so it was left alone; mend it first.")
    return patches


def _our_rows(patches: Any) -> list[tuple[Any, Any]]:
    inserts = [patch for patch in patches or () if isinstance(patch, dict) and isinstance(patch.get("insert"), list)]
    return [
        (patch, row)
        for patch in inserts
        for row in patch["insert"]
        if isinstance(row, dict) and row.get("id") == _ROW_ID
    ]


def _without_us(text: str) -> str:
    text = re.sub(rf"(?ms)^{_BEGIN}\r?\n.*?^{_END}(?:\r?\n|\Z)", "", text)
    if rows := _our_rows(patches := _parse(text)):  # another tool rewrote the file and dropped the marks
        for patch, row in rows:
            patch["insert"].remove(row)
            if not patch["insert"]:
                patches.remove(patch)
        return _dump(patches)
    return text


def _dump(patches: Any) -> str:
    patches.fa.set_block_style()
    _yaml().dump(patches, stream := io.StringIO())
    return stream.getvalue()


def _with_row(text: str, row: dict[str, Any]) -> str:
    patches = _parse(text)
    if patches and patches.fa.flow_style():
        text = _dump(patches)
    elif not patches:
        text = re.sub(r"(?m)^\[\s*\][ \t]*", "", text)
    indent = first[1] if (first := re.search(r"(?m)^( *)-(?: |\r?$)", text)) else ""
    text += "" if not text or text.endswith("\n") else "\n"
    text += f"{_BEGIN}\n{indent}- insert:\n{indent}    - {json.dumps(row, ensure_ascii=False)}\n{_END}\n"
    _parse(text)
    return text
