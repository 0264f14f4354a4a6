"""thread config: show, set and validate settings."""

import json
import os
import re
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from glob import iglob
from typing import Any, TypedDict

import tomlkit
from tomlkit.exceptions import TOMLKitError

from core.commands.reply import PROSE, Reply
from core.commands.views import SettingTable
from core.config import SETTINGS, Setting, Settings, find_setting, load_settings
from core.errors import NotFoundError, ThreadError, UsageError
from core.files import locked, read_text, write_atomically
from core.git import repository_at
from core.harnesses.wiring import like
from core.memory.context import Context
from core.privacy.exclusion import excluded_repositories, forms_of, why_excluded
from core.privacy.hiding import follow_exclusions, hidden_sessions, is_shown
from core.project import address_of, find_project, known_projects, remember
from core.store.database import UNREADABLE
from core.text.escaping import shell_word, without_quotes
from core.windows_paths import as_seen_here

_HISTORY_FOLDERS = find_setting("history_folders")
_READING = ("get", "show", "list")
_EXCLUDE = find_setting("exclude")


class SettingRow(TypedDict):
    name: str
    value: object
    default: object
    allowed: str
    help: str


class ExclusionReply(SettingRow):
    erase: list[str]


class SettingsReply(TypedDict):
    file: str
    data: str
    settings: list[SettingRow]


def run_line(ctx: Context, line: str = "", *, reset: bool = False) -> Reply:
    """In a slash line the value is the rest of the line, and needs no quotes."""
    has_verb = line.lower().startswith(tuple(f"{verb} " for verb in ("set", *_READING)))
    words = re.sub(r"^((?:\w+\s+)?[\w.-]+)\s*=\s*", r"\1 ", line).split(None, 2 if has_verb else 1)
    return run(ctx, list(map(without_quotes, words)), reset=reset)


def run(ctx: Context, words: list[str], *, reset: bool = False) -> Reply:
    """`config set NAME VALUE`, `config get NAME` and `config NAME=VALUE` are what many people type."""
    verb = words[0].lower() if words and words[0].lower() in ("set", *_READING) else ""
    words = words[1:] if verb else words
    if len(words) == 1:
        words = words[0].split("=", 1)
    elif len(words) > 2 and words[1] == "=":
        words = [words[0], *words[2:]]
    name, *values = words or [""]
    if verb in _READING and (reset or values):
        raise UsageError(f"`config {verb}` only reads; to change a setting, leave out `{verb}`.")
    if verb == "set" and not values:
        raise UsageError("`config set` needs a setting and its value.")
    if not name and (reset or values):
        raise UsageError("Name the setting; `thread config` lists them.")
    if not name:
        return _show_all(ctx)
    if not (values or reset):
        setting = find_setting(name)
        current = ctx.settings.value_of(setting)
        return Reply(_facts(setting, current), _written(current), notes=ctx.settings.problems)
    ctx.require_user(" ".join(["thread config", name, *values, *(["--reset"] if reset else [])]))
    if _setting_named(name) is _EXCLUDE and values and not values[0].startswith("--"):
        return _change_exclusions(ctx, values, is_removal=reset)
    if _setting_named(name) is _HISTORY_FOLDERS and values and not values[0].startswith("--"):
        return _change_history_folders(ctx, values, is_removal=reset)
    if values and reset:
        raise UsageError("Give a value or --reset, not both.")
    if values and values[0].startswith("--"):
        raise UsageError(f"{values[0][:40]} is not an option here, and no setting takes it as a value.")
    if len(values) > 1:
        raise UsageError("A setting takes one value; put it in quotes.")
    return _reset(ctx, name) if reset else _set(ctx, find_setting(name), values[0])


def _set(ctx: Context, setting: Setting[Any], typed: object) -> Reply:
    value = setting.validate(typed)
    with _editing(ctx) as file:
        file.put(setting, value)
    return _receipt(ctx, setting, value)


def _reset(ctx: Context, name: str) -> Reply:
    """Also removes a line that is no setting at all."""
    with _editing(ctx) as file:
        was_there = file.remove(name)
    if was_there and _setting_named(name) is None:
        return Reply({"name": name, "removed": True}, f"Removed {name}.", notes=load_settings(ctx.home).problems)
    setting = find_setting(name)
    return _receipt(ctx, setting, setting.default)


def _receipt(ctx: Context, setting: Setting[Any], value: object) -> Reply:
    settings = load_settings(ctx.home)
    if setting is _EXCLUDE:
        for inside in _with_memory(ctx.but(settings=settings)):
            follow_exclusions(inside)
    notes = settings.problems
    if setting.variable and os.environ.get(setting.variable):
        notes += (f"{setting.variable} is set, and overrides this.",)
    return Reply(_facts(setting, value), f"{setting.name} = {_written(value)}", notes=notes)


def _change_exclusions(ctx: Context, typed: list[str], *, is_removal: bool) -> Reply:
    """Naming a folder adds it, so that it never exposes another."""
    entries = [_entry(ctx, part) for value in typed for part in _parts(ctx, value)]
    if not entries:
        raise UsageError("Name a folder or a pattern; `thread config exclude --reset` empties the list.")
    with _editing(ctx) as file:
        before = load_settings(ctx.home)
        if before.exclusion_problem:
            raise ThreadError(f"Nothing was changed, because {why_excluded(before)}")
        if not is_removal:
            after = list(dict.fromkeys([*before.exclude, *entries]))
        elif (after := [one for one in before.exclude if _entry(ctx, one) not in entries]) == before.exclude:
            raise NotFoundError(f"That is not in the list, which is {_written(after)}.")
        file.put(_EXCLUDE, after)
    reply = _receipt(ctx, _EXCLUDE, after)
    if is_removal:
        return reply
    added = ctx.but(settings=Settings({_EXCLUDE.name: entries}))
    for root in excluded_repositories(added.settings):
        if (repository := repository_at(root)) and repository.linked_worktrees():
            remember(ctx.home, find_project(ctx.home, root))  # git forgets a worktree once it is removed
    erasing = _commands_to_erase(added)
    lines = [f"Hidden, but still stored. To erase it, run: {command}" for command in erasing]
    unmatched = [entry for entry in entries if os.path.isabs(entry) and not any(map(_names_something, forms_of(entry)))]
    notes = [f"Nothing is at {entry} now; check the spelling." for entry in unmatched if not erasing]
    data = ExclusionReply(**_facts(_EXCLUDE, after), erase=erasing)
    return Reply(data, "\n".join([reply.text, *lines]), notes=(*reply.notes, *notes), view=PROSE)


def _change_history_folders(ctx: Context, typed: list[str], *, is_removal: bool) -> Reply:
    """Naming a folder adds it, as for `exclude`."""
    named = [_entry(ctx, part) for value in typed for part in _parts(ctx, value)]
    before = [_entry(ctx, one) for one in ctx.settings.history_folders]
    if is_removal and set(named).isdisjoint(before):
        raise NotFoundError(f"That is not in the list, which is {_written(before)}.")
    if not is_removal and (missing := [folder for folder in named if not os.path.isdir(folder)]):
        raise NotFoundError(f"There is no folder {missing[0]}; check the path.")
    after = [folder for folder in dict.fromkeys(before + named) if not (is_removal and folder in named)]
    return _set(ctx, _HISTORY_FOLDERS, after)


def _parts(ctx: Context, value: str) -> list[str]:
    """Commas separate folders, unless one has that very name."""
    is_one = bool(value) and "\0" not in value and os.path.exists(_entry(ctx, value))
    parts: list[str] = _EXCLUDE.validate([value] if is_one else value)
    return parts


def _entry(ctx: Context, typed: str) -> str:
    """Absolute, except for a pattern such as *-client, which holds anywhere."""
    written = as_seen_here(os.path.expanduser(os.path.expandvars(typed)))
    return written if written.startswith("*") else os.path.abspath(os.path.join(ctx.cwd, written))


def _names_something(form: str) -> bool:
    return "**" in form or os.path.exists(form) or any(iglob(form))


def _commands_to_erase(ctx: Context) -> list[str]:
    commands = []
    for inside in _with_memory(ctx):
        where = f"--project {shell_word(address_of(ctx.home, inside.project))}"
        if not is_shown(ctx, inside.project):
            commands.append(f"thread forget --everything {where}")
        else:
            with suppress(*UNREADABLE):
                commands += [f"thread forget {shell_word(session)} {where}" for session in hidden_sessions(inside)]
    return commands


def _with_memory(ctx: Context) -> list[Context]:
    return [inside for inside in map(ctx.in_project, known_projects(ctx.home)) if inside.store.exists]


def _show_all(ctx: Context) -> Reply:
    rows = [_facts(setting, ctx.settings.value_of(setting)) for setting in SETTINGS]
    lines = [
        f"{row['name']} = {_written(row['value'])}\t# default {_written(row['default'])}; {row['allowed']}"
        for row in rows
    ]
    data = SettingsReply(file=ctx.home.config_file, data=ctx.home.data, settings=rows)
    notes = (f"Saved in {ctx.home.config_file}", *ctx.settings.problems)
    return Reply(data, "\n".join(lines), notes=notes, view=SettingTable(rows))


def _facts(setting: Setting[Any], value: Any) -> SettingRow:
    return {
        "name": setting.name,
        "value": value,
        "default": setting.default,
        "allowed": setting.allowed,
        "help": setting.help,
    }


def _written(value: Any) -> str:
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)


@contextmanager
def _editing(ctx: Context) -> Iterator["_SettingsFile"]:
    with locked(ctx.home.path("config.lock"), ctx.patience.total):
        yield _SettingsFile(ctx.home.config_file)


class _SettingsFile:
    """Changes a setting where it stands, under whatever spelling, and keeps the file's comments."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._text = read_text(path) or ""

    def put(self, setting: Setting[Any], value: object) -> None:
        document, _ = self._parsed(setting.name)
        places = _places(document, setting.name)
        for table, key in places:
            table[key] = value
        if not places:
            section, _, key = setting.name.rpartition(".")
            if section and not isinstance(document.get(section, {}), MutableMapping):
                raise ThreadError(
                    f"{self._path} has a value named {section}. First run: thread config {section} --reset"
                )
            (document.setdefault(section, tomlkit.table()) if section else document)[key] = value
        self._write(document)

    def remove(self, name: str) -> bool:
        document, has_lost_line = self._parsed(name)
        places = _places(document, name)
        for table, key in places:
            del table[key]
        if places or has_lost_line:
            self._write(document)
        return bool(places or has_lost_line)

    def _parsed(self, name: str) -> tuple[tomlkit.TOMLDocument, bool]:
        """A file that is broken only by the line of this very setting is read without that line."""
        try:
            return tomlkit.parse(self._text), False
        except TOMLKitError as error:
            with suppress(TOMLKitError):
                return tomlkit.parse("".join(self._lines_without(name))), True
            raise ThreadError(f"{self._path} is not valid TOML ({error}), so it was left alone; mend it.") from None

    def _lines_without(self, name: str) -> Iterator[str]:
        prefix = ""
        for line in self._text.splitlines(keepends=True):
            if header := re.match(r"\s*\[\s*([\w.-]+)\s*\]", line):
                prefix = f"{header[1]}."
            key = re.match(r"\s*([\w.-]+)", line)
            if not (key and _is_same_name(prefix + key[1], name)):
                yield line

    def _write(self, document: tomlkit.TOMLDocument) -> None:
        write_atomically(self._path, like(self._text, tomlkit.dumps(document)))


def _places(table: MutableMapping[str, Any], name: str, prefix: str = "") -> list[tuple[MutableMapping[str, Any], str]]:
    places = []
    for key, value in table.items():
        if isinstance(value, MutableMapping):
            places += _places(value, name, f"{prefix}{key}.")
        elif _is_same_name(prefix + key, name):
            places.append((table, key))
    return places


def _is_same_name(written: str, wanted: str) -> bool:
    if setting := _setting_named(wanted):
        return _setting_named(written) is setting
    return _setting_named(written) is None and wanted.lower() in (written.lower(), written.rpartition(".")[2].lower())


def _setting_named(name: str) -> Setting[Any] | None:
    with suppress(UsageError):
        return find_setting(name)
    return None
