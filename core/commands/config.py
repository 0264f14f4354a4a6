"""thread config: show, set and validate settings."""

import json
import os
from collections.abc import Iterator, MutableMapping
from typing import Any, TypedDict

import tomlkit
from tomlkit.exceptions import TOMLKitError

from core.commands.reply import Reply
from core.commands.views import SettingTable
from core.config import SETTINGS, Setting, find_setting, load_settings
from core.errors import ThreadError, UsageError
from core.files import locked, read_text, write_atomically
from core.harnesses.wiring import like
from core.memory.context import Context

_READING = ("get", "show", "list")


class SettingRow(TypedDict):
    name: str
    value: object
    default: object
    allowed: str
    help: str


def run_line(ctx: Context, line: str = "", *, reset: bool = False) -> Reply:
    """In a slash line the value is the rest of the line, and needs no quotes."""
    has_verb = line.lower().startswith(tuple(f"{verb} " for verb in ("set", *_READING)))
    return run(ctx, line.split(None, 1 + has_verb), reset=reset)


def run(ctx: Context, words: list[str], *, reset: bool = False) -> Reply:
    """`config set NAME VALUE`, `config get NAME` and `config NAME=VALUE` are what many people type."""
    verb = words[0].lower() if words and words[0].lower() in ("set", *_READING) else ""
    words = words[1:] if verb else words
    if len(words) == 1:
        words = words[0].split("=", 1)
    if len(words) > 2:
        raise UsageError("A setting takes one value; quote it, and separate folders with commas.")
    name = words[0] if words else ""
    value = words[1] if len(words) == 2 else None
    if verb in _READING and (reset or value is not None):
        raise UsageError(f"`config {verb}` only reads; to change a setting, leave out `{verb}`.")
    if verb == "set" and value is None:
        raise UsageError("`config set` needs a setting and its value.")
    if reset and value is not None:
        raise UsageError("Give a value or --reset, not both.")
    if not name:
        if reset:
            raise UsageError("Name the setting to reset.")
        return _show_all(ctx)
    setting = find_setting(name)
    if value is None and not reset:
        current = load_settings(ctx.home).value_of(setting)
        return Reply(_facts(setting, current), _written(current))
    ctx.require_user(f"thread config {setting.name} {'--reset' if reset else value}")
    new = setting.default if reset else setting.validate(value)
    if setting.name == "exclude" and not reset:  # it adds, so that naming one folder never exposes another
        added = [os.path.abspath(os.path.join(ctx.cwd, os.path.expanduser(folder))) for folder in new]
        saved = load_settings(ctx.home).exclude  # ctx holds the defaults while another setting is bad
        new = list(dict.fromkeys([*saved, *added]))
    _save(ctx, setting, None if reset else new)
    overridden = setting.variable and os.environ.get(setting.variable)
    notes = (f"{setting.variable} is set, and overrides this.",) if overridden else ()
    return Reply(_facts(setting, new), f"{setting.name} = {_written(new)}", notes=notes)


def _show_all(ctx: Context) -> Reply:
    values = load_settings(ctx.home)
    rows = [_facts(setting, values.value_of(setting)) for setting in SETTINGS]
    lines = [
        f"{row['name']} = {_written(row['value'])}\t# default {_written(row['default'])}; {row['allowed']}"
        for row in rows
    ]
    data = {"file": ctx.home.config_file, "data": ctx.home.data, "settings": rows}
    return Reply(data, "\n".join(lines), notes=(f"Saved in {ctx.home.config_file}",), view=SettingTable(rows))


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


def _save(ctx: Context, setting: Setting[Any], value: Any) -> None:
    """Change the setting where it stands, under whatever spelling, and keep the file's comments."""
    path = ctx.home.config_file
    with locked(ctx.home.path("config.lock"), ctx.patience.total):
        try:
            document = tomlkit.parse(before := read_text(path) or "")
        except TOMLKitError as error:
            raise ThreadError(f"{path} is not valid TOML ({error}), so it was left alone; mend it first.") from None
        places = [(table, key) for table, key, name in _keys(document) if _names(name, setting)]
        for table, key in places:
            if value is None:
                del table[key]
            else:
                table[key] = value
        if value is not None and not places:
            section, _, key = setting.name.rpartition(".")
            (document.setdefault(section, tomlkit.table()) if section else document)[key] = value
        write_atomically(path, like(before, tomlkit.dumps(document)))


def _keys(table: MutableMapping[str, Any], prefix: str = "") -> Iterator[tuple[MutableMapping[str, Any], str, str]]:
    for key, value in table.items():
        if isinstance(value, MutableMapping):
            yield from _keys(value, f"{prefix}{key}.")
        else:
            yield table, key, prefix + key


def _names(name: str, setting: Setting[Any]) -> bool:
    try:
        return find_setting(name) is setting
    except UsageError:
        return False
