"""Editing a harness's settings: planned first, then written with a backup, and undone exactly where possible."""

import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple

from core.config import Home
from core.errors import ThreadError
from core.files import is_within, read_text, remove, write_atomically
from core.harnesses.commented_json import changed_to, comments_in, without_comments
from core.harnesses.harness import Harness
from core.harnesses.hooks import CHECK_EVENT, SERVER_TOOL
from core.harnesses.shells import run_as_a_harness_would, shell_line
from core.history.fields import Json

BACKUP_SUFFIX = ".thread-backup"
HOOK_MODULE, MCP_MODULE, BRIDGE_MODULE = "core.serve.hook", "core.serve.mcp_server", "core.serve.bridge"
# Not `-m`, which costs half as much again as the whole of this hook.
_HOOK_ENTRY = "from core.serve.hook_entry import main; main()"
_COMMON_FIELDS = ("hook_event_name", "session_id", "transcript_path", "cwd")
_OUR_MODULES = "core.serve."
_ATTEMPTS = 5
OUR_FILE = "Written by `thread install`"


class _StaleEditError(Exception):
    """The file is no longer what the edit was planned on."""


class Edit(NamedTuple):
    path: str
    before: str | None  # None: there is no such file
    after: str | None
    summary: str
    is_skill: bool = False
    is_taken: bool = False  # the user has a file of that name, which stays


Command = list[str] | str  # words, or a line for a shell


class Wiring(ABC):
    """How one harness is connected."""

    advice: tuple[str, ...]  # what to do after installing, the most needed first
    shares_stubs = False  # it finds the commands in the shared folder of skills

    def __init__(self, harness: Harness) -> None:
        self.harness = harness

    @abstractmethod
    def plan(self, home: Home, *, installing: bool) -> list[Edit]:
        """An edit for every file involved, changed or not. Nothing is written."""

    @abstractmethod
    def planned_command(self, home: Home) -> Command:
        """What the harness would start."""

    @abstractmethod
    def wired_command(self) -> Command | None:
        """What its settings tell it to start now."""

    def check(self, command: Command) -> str | None:
        """What is wrong with the command, if anything. A plugin's is the bridge."""
        return try_command(command, {"type": "hello", "id": "check"}, '"tools"')

    def apply(self, home: Home, *, installing: bool) -> dict[Edit, str | None]:
        """Write the plan, made afresh whenever a running harness has rewritten a file. Gives each edit's backup."""
        done: dict[Edit, str | None] = {}
        with self.settings_lock():
            for _ in range(_ATTEMPTS):
                with suppress(_StaleEditError):
                    for edit in self.plan(home, installing=installing):
                        if edit.before != edit.after:
                            done[edit] = _apply_edit(edit)
                        if not installing:
                            remove(edit.path + BACKUP_SUFFIX)
                        if edit.before is not None and edit.after is None:
                            _remove_empty_folders(os.path.dirname(edit.path), self.harness.folder())
                    return done
        raise ThreadError(f"{self.harness.title} keeps rewriting its settings; quit it, and try again.")

    def wired_home(self) -> Home | None:
        """The folders that it was wired with. Only a harness that hides its environment is asked."""
        return None

    def settings_lock(self) -> AbstractContextManager[None]:
        """Keeps the running harness from rewriting its settings between our reading and our writing."""
        return nullcontext()

    def obstacle(self, project: str) -> tuple[str, str] | None:
        """What keeps correct wiring from working in that folder, and the fix."""
        return None


class HookWiring(Wiring):
    """For a harness that runs a command at each event."""

    timeouts: Mapping[str, int]  # the events to listen to
    hook_fields: Mapping[str, str] = {}  # what each hook says beside its command
    takes_comments = False  # in the file that holds its hooks and its servers
    takes_words = False  # it starts `command` with `args` itself, so that no shell has to be quoted for

    def hooks_file(self) -> str:
        return self.harness.folder("settings.json")

    def planned_command(self, home: Home) -> Command:
        words = [sys.executable, "-I", "-c", _HOOK_ENTRY, self.harness.name, *home]
        return words if self.takes_words else shell_line(words)

    def wired_command(self) -> Command | None:
        return next(iter(our_hook_commands(read_json(self.hooks_file()))), None)

    def check(self, command: Command) -> str | None:
        return try_command(command, {"hook_event_name": CHECK_EVENT}, '"ok"')

    def hooks_edit(self, home: Home, *, installing: bool) -> Edit:
        return edit_json(
            self.hooks_file(), lambda settings: set_hooks(settings, self._hooks(home, installing)), "hooks"
        )

    def _hooks(self, home: Home, installing: bool) -> dict[str, Json]:
        command = self.planned_command(home)
        start = {"command": command} if isinstance(command, str) else {"command": command[0], "args": command[1:]}
        hooks: dict[str, Json] = {event: {"type": "command", **start, **self.hook_fields} for event in self.timeouts}
        for event, fields in self.harness.hooks().server_fields.items():
            given = {"harness": self.harness.name} | {name: f"${{{name}}}" for name in (*_COMMON_FIELDS, *fields)}
            hooks[event] = {"type": "mcp_tool", "server": "thread", "tool": SERVER_TOOL, "input": given}
        return {event: hooks[event] | {"timeout": timeout} for event, timeout in self.timeouts.items() if installing}

    def hooks_and_server_edit(self, home: Home, *, installing: bool) -> Edit:
        """For a harness that keeps both in one file, and whose calls to the server carry no id."""

        def change(settings: Json) -> None:
            set_hooks(settings, self._hooks(home, installing))
            set_server(settings, server_entry(home, self.harness.name) if installing else None)
            self.change_other_settings(settings, installing=installing)

        return edit_json(self.hooks_file(), change, "hooks and MCP server `thread`", takes_comments=self.takes_comments)

    def change_other_settings(self, settings: Json, *, installing: bool) -> None:
        """Make any further changes that the harness needs in the same file."""


def python_command(module: str, home: Home, *arguments: str) -> list[str]:
    """`-I` keeps a project's own `core/` off the path. The folders spare each hook the search for them."""
    return [sys.executable, "-I", "-m", module, *arguments, *home]


def edit_json(path: str, change: Callable[[Json], None], summary: str, *, takes_comments: bool = False) -> Edit:
    before = read_text(path)
    plain = without_comments(before) if before and takes_comments else before
    settings = _parse_json(path, plain)
    try:
        change(settings)
    except (AttributeError, TypeError):
        raise ThreadError(
            f"{path} does not have the shape that the harness documents, so it was left alone; mend it first."
        ) from None
    if settings == _parse_json(path, plain):
        return Edit(path, before, before, summary)
    backup = read_text(path + BACKUP_SUFFIX)
    with suppress(ThreadError):
        has_same_comments = backup is not None and comments_in(backup) == comments_in(before or "")
        if has_same_comments and _pruned(settings) == _pruned(_parse_json(path, without_comments(backup or ""))):
            return Edit(path, before, backup, summary)
    if not settings and plain == before:
        return Edit(path, before, None, summary)
    return Edit(
        path, before, like(before, changed_to(before if before and before.strip() else "{}\n", settings)), summary
    )


def _pruned(value: Any) -> Any:
    """Without empty containers, which removing our entries may take with it."""
    if not isinstance(value, dict):
        return value
    return {name: kept for name, item in value.items() if (kept := _pruned(item)) not in ({}, [])}


def like(original: str | None, text: str) -> str:
    """The text with the original's line endings."""
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if original and "\r\n" in original else text


def read_json(path: str) -> Json:
    return _parse_json(path, without_comments(read_text(path) or ""))


def _parse_json(path: str, text: str | None) -> Json:
    try:
        settings = json.loads(text) if text and text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise ThreadError(f"{path} is not valid JSON ({error}), so it was left alone; mend it first.") from None
    if not isinstance(settings, dict):
        raise ThreadError(f"{path} does not hold a JSON object, so it was left alone; mend it first.")
    return settings


def set_hooks(settings: Json, by_event: Mapping[str, Json]) -> None:
    """Leave exactly one hook of ours on each of these events, and none elsewhere. Other hooks keep their place."""
    hooks = settings.setdefault("hooks", {})
    had_any = bool(hooks)
    for event in dict.fromkeys([*hooks, *by_event]):
        wanted = by_event.get(event)
        groups = hooks.get(event, [])
        ours = [(group, hook) for group in groups for hook in group.get("hooks", []) if is_our_hook(hook)]
        if wanted and ours:
            _, kept = ours.pop(0)
            if kept.get("type") != wanted["type"]:
                kept.clear()
            kept.pop("args", None)
            kept.update(wanted)
        elif wanted:
            hooks[event] = [*groups, {"hooks": [wanted]}]
        for group, hook in ours:
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del hooks[event]
    if not hooks and (had_any or not by_event):
        del settings["hooks"]


def is_our_hook(hook: Json) -> bool:
    line = " ".join(map(str, [hook.get("command"), *(hook.get("args") or ())]))
    is_sent_to_server = (hook.get("server"), hook.get("tool")) == ("thread", SERVER_TOOL)
    return is_sent_to_server or _HOOK_ENTRY in line or f" -m {HOOK_MODULE} " in line


def our_hook_commands(settings: Json) -> list[Command]:
    try:
        groups = [group for event in settings.get("hooks", {}).values() for group in event]
        ours = [hook for group in groups for hook in group.get("hooks", []) if is_our_hook(hook) and "command" in hook]
        return [[hook["command"], *hook["args"]] if hook.get("args") else hook["command"] for hook in ours]
    except (AttributeError, KeyError, TypeError):
        return []


def is_our_server(entry: Any, *, refuse_other: bool) -> bool:
    is_ours = isinstance(entry, dict) and MCP_MODULE in entry.get("args", ())
    if entry is not None and not is_ours and refuse_other:
        raise ThreadError(
            "The harness already has another MCP server named `thread`, so nothing was changed; rename or remove it."
        )
    return is_ours


def server_edit(path: str, entry: Json | None, summary: str = "MCP server `thread`") -> Edit:
    """Leave our server in `mcpServers` with the user's additions to it, or take it out when `entry` is None."""
    return edit_json(path, lambda settings: set_server(settings, entry), summary)


def set_server(settings: Json, entry: Json | None) -> None:
    servers = settings.get("mcpServers", {})
    is_ours = is_our_server(servers.get("thread"), refuse_other=entry is not None)
    if entry is not None:
        settings["mcpServers"] = servers | {"thread": servers.get("thread", {}) | entry}
    elif is_ours:
        del servers["thread"]
        if not servers:
            del settings["mcpServers"]


def server_entry(home: Home, *arguments: str) -> Json:
    program, *rest = python_command(MCP_MODULE, home)
    return {"command": program, "args": [*rest, *arguments]}


def own_file(path: str, text: str | None, summary: str) -> Edit:
    """A file that is wholly ours."""
    before = read_text(path)
    if before is None or OUR_FILE in before:
        return Edit(path, before, text, summary)
    if text is not None:
        raise ThreadError(f"{path} is not ours, so nothing was changed; rename or remove it.")
    return Edit(path, before, before, summary)


def hooks_switched_off(paths: list[str], setting: str, off: bool) -> tuple[str, str] | None:
    """An obstacle, if the first of these files that has the setting has it at that value."""
    for path in paths:
        value: Any = None
        with suppress(ThreadError):
            value = read_json(path)
        for name in setting.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if value is not None:
            return ("all hooks are switched off", f"Remove {setting} from {path}.") if value == off else None
    return None


def _apply_edit(edit: Edit) -> str | None:
    """Write one edit. Returns the backup's path if one was made: only of a file that holds nothing of ours yet."""
    backup = edit.path + BACKUP_SUFFIX
    is_users = edit.before is not None and not any(mark in edit.before for mark in (OUR_FILE, _OUR_MODULES))
    _require_unchanged(edit)
    if edit.after is None:
        remove(edit.path)
        return None
    opening = _byte_order_mark(edit.path)
    if is_users:
        write_atomically(backup, opening + (edit.before or ""))
    mode = os.stat(edit.path).st_mode & 0o777 if edit.before is not None else 0o600
    _require_unchanged(edit)
    write_atomically(edit.path, opening + edit.after, mode=mode)
    return backup if is_users else None


def _byte_order_mark(path: str) -> str:
    with suppress(FileNotFoundError), open(path, encoding="utf-8") as file:
        return "\ufeff" if file.read(1) == "\ufeff" else ""
    return ""


def _require_unchanged(edit: Edit) -> None:
    if read_text(edit.path) != edit.before:
        raise _StaleEditError


def _remove_empty_folders(folder: str, own: str) -> None:
    """Upwards, but never the harness's own folder or the user's."""
    with suppress(OSError):
        while not any(is_within(kept, folder) for kept in (own, os.path.expanduser("~"))):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def try_command(command: Command, request: Json, expected: str) -> str | None:
    """Run a wired command once, as the harness would. Returns what is wrong with it, if anything."""
    try:
        done = run_as_a_harness_would(command, json.dumps(request).encode() + b"\n")
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(getattr(error, "strerror", None) or "it did not answer")
    if expected.encode() in done.stdout:
        return None
    return (done.stderr.decode(errors="replace").strip().splitlines() or ["it gave no answer"])[-1]
