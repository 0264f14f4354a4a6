"""The one check of what a model passes to a tool, against the tool's own JSON schema.

Models send null or an empty string for what they leave out, and sometimes a number as text.
"""

import re
from collections.abc import Mapping
from typing import Any

from core.errors import UsageError

Schema = Mapping[str, Any]
_LARGEST_NUMBER = 10**12


def validated(arguments: object, schema: Schema, *, any_spelling: tuple[str, ...] = ()) -> dict[str, Any]:
    """The given arguments, in their declared types. Those in `any_spelling` pass as text, for the tool to read."""
    if not isinstance(arguments, dict):
        raise UsageError("The arguments must be a JSON object.")
    properties, given = schema["properties"], {}
    for name, value in arguments.items():
        if value is None or not str(value).strip():
            continue
        if name not in properties:
            raise UsageError(f"There is no parameter {str(name)[:40]!r}; use {', '.join(properties)}.")
        if name in any_spelling and type(value) in (str, int):
            given[name] = _typed(name, str(value), {"type": "string"})
        else:
            given[name] = _typed(name, value, properties[name])
    return given


def _typed(name: str, value: object, schema: Schema) -> bool | int | str:
    word = str(value).strip().lower()
    if schema["type"] == "boolean":
        if word in ("true", "false"):
            return word == "true"
        expected = "true or false"
    elif schema["type"] == "integer":
        least, most = schema.get("minimum", 0), schema.get("maximum")
        whole = re.fullmatch(r"(?:#|dec-)?([0-9]{1,12})(?:\.0)?", word)  # a decision's number, as the card shows it
        if whole and least <= int(whole[1]) <= (most or _LARGEST_NUMBER):
            return int(whole[1])
        expected = f"a whole number from {least}" + (f" to {most}" if most else " up")
    elif "enum" in schema:
        if word in schema["enum"]:
            return word
        expected = " or ".join(schema["enum"])
    elif isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    else:
        expected = "a string"
    raise UsageError(f"{name} must be {expected}, not {str(value)[:40]!r}.")
