"""Assets: registered documents. Only the path and the title are stored, so the file is always read as it is now."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from core.errors import LimitError, NotFoundError
from core.memory.changes import change, create
from core.memory.context import Context
from core.memory.register import Registered, open_twin
from core.store.events import Event
from core.store.records import ASSET, Record
from core.text.escaping import shorten, without_quotes
from core.text.masking import mask
from core.text.toolcalls import action_of, patch_text, touched_paths

MAX_FOLDER_FILES = 50
MAX_ASSET_BYTES = 16 * 1024 * 1024
REPORT = "report"
_TITLE_CHARS = 80
_FILE_IN_PATCH = r"(?m)^\*\*\* (Add|Update) File: (.+)\n((?:(?!\*\*\* ).*\n)*)"
_SKIPPED_FOLDERS = frozenset({"node_modules", "dist", "coverage", "__pycache__"})


def heading_of(markdown: str) -> str | None:
    fenced = False
    for line in markdown[:8000].splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced and (heading := re.match(r" {0,3}#{1,6}[ \t]+(\S.*)", line)):
            return shorten(mask(heading[1].removesuffix(" #")), _TITLE_CHARS)
    return None


def register_asset(ctx: Context, path: str, title: str | None, **fields: str) -> Registered:
    """A path that is registered already keeps its row, and its title unless there is a new one."""
    path = mask(path)
    with ctx.store.transaction():
        if known := open_twin(ctx, ASSET, path):
            if title and title != known.text:
                known = change(ctx, known, "retitled", text=title)
            return Registered(known, is_new=False)
        return Registered(create(ctx, ASSET, title or os.path.basename(path), path=path, **fields))


def register_path(ctx: Context, typed: str) -> tuple[list[Registered], bool]:
    """Register a file, or the files of a folder. The flag says that the folder held more than the limit."""
    typed = without_quotes(typed)
    target = os.path.join(ctx.cwd, os.path.expanduser(typed))
    if not os.path.exists(target) and os.path.exists(in_project := os.path.join(ctx.project.worktree, typed)):
        target = in_project
    if not os.path.exists(target):
        raise NotFoundError(f"There is no file or folder {typed[:200]!r} in {ctx.cwd}; check the path.")
    target = os.path.realpath(target)
    files = [target] if os.path.isfile(target) else list(islice(_files_under(target), MAX_FOLDER_FILES + 1))
    if not files:
        raise NotFoundError(f"{typed} holds no file to register; hidden files and build folders are skipped.")
    titled = [(ctx.project.relative(path), _title_of_file(path)) for path in files[:MAX_FOLDER_FILES]]
    with ctx.store.transaction():
        return [register_asset(ctx, path, title) for path, title in titled], len(files) > MAX_FOLDER_FILES


def _files_under(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS)
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if os.path.isfile(path) and not os.path.islink(path))


def _title_of_file(path: str) -> str | None:
    if not path.lower().endswith((".md", ".markdown", ".mdx", ".txt")):  # in code, `#` starts a comment
        return None
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return heading_of(file.read(8000))


def recognise_outputs(ctx: Context, call: Event) -> list[Registered]:
    """Register the Markdown files that a successful call wrote, or the report that it delivered."""
    tool = (call.tool or "").lower()
    if action_of(tool) == "report":
        lines = [line.strip("# \t") for line in _report_text(call).splitlines() if line.strip("# \t")]
        title = shorten(lines[0], _TITLE_CHARS) if lines else None
        return [register_asset(ctx, f"reports/{tool}-{call.call}.md", title, label=REPORT)]
    if action_of(tool) != "write":
        return []
    written = ((ctx.project.relative(path, ctx.cwd), content) for path, content in _written(tool, call))
    return [
        register_asset(ctx, path, heading_of(content))
        for path, content in written
        if path.lower().endswith(".md") and not any(part.startswith(".") for part in re.split(r"[/\\]", path))
    ]


def _written(tool: str, call: Event) -> Iterator[tuple[str, str]]:
    """Each file written, with its content if the call gives the whole of it. An edit never changes the title."""
    arguments = call.arguments
    if tool == "apply_patch" and (patch := patch_text(call.input)):
        for action, path, lines in re.findall(_FILE_IN_PATCH, patch + "\n"):
            yield path.strip(), re.sub(r"(?m)^\+", "", lines) if action == "Add" else ""
    elif isinstance(changes := arguments.get("changes"), dict):
        for path, edit in changes.items():
            if isinstance(edit, dict) and edit.get("type") != "delete":
                yield path, str(edit.get("content", ""))
    elif arguments.get("command") != "view":
        for path in touched_paths(tool, arguments):
            yield path, str(arguments.get("content") or arguments.get("file_text") or "")


def _report_text(call: Event) -> str:
    return str(call.arguments.get("output") or call.arguments.get("content") or "")


def asset_file(ctx: Context, asset: Record) -> str | None:
    """Where the asset is now. A symbolic link in its place is refused, since it could lead to any file."""
    for top in (ctx.project.worktree, ctx.project.root):
        path = os.path.normpath(os.path.join(top, asset.path or ""))
        if os.path.isfile(path) and os.path.realpath(path) == path:
            return path
    return None


def read_asset(ctx: Context, asset: Record) -> str:
    """The file as it is now, masked; a report comes from its event."""
    if asset.label == REPORT and (call := ctx.events.get(asset.source_event or 0)):
        return _report_text(call)
    if asset.label == REPORT or (path := asset_file(ctx, asset)) is None:
        raise NotFoundError(
            f"{asset.path} is gone or is now a link; `thread why {asset.typed_id}` shows where it came from."
        )
    if os.path.getsize(path) > MAX_ASSET_BYTES:
        raise LimitError(f"{asset.path} is over {MAX_ASSET_BYTES >> 20} MB; open the file itself.")
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return mask(file.read())
