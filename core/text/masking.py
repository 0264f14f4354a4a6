"""Secrets are replaced before anything is written."""

from functools import lru_cache
from typing import Any

from core.errors import LimitError
from core.text.redaction import replace_spans
from core.text.secrets import MASK
from core.text.secrets.finding import find_secrets, joined

__all__ = ["MASK", "MAX_DEPTH", "find_secrets", "mask", "mask_json", "mask_unasked"]

MAX_DEPTH = 200
_SHORTEST_SECRET_TEXT = 8
_LONGEST_REMEMBERED = 200
_SECRET_FIELD_PARTS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "salt")


def mask(text: str) -> str:
    """The text without its secrets, and without lone surrogates, which UTF-8 cannot hold."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-8", "replace").decode()
    if len(text) < _SHORTEST_SECRET_TEXT or (len(text) < _LONGEST_REMEMBERED and _is_clean(text)):
        return text
    return replace_spans(text, spans, MASK) if (spans := find_secrets(text)) else text


def mask_unasked(text: str) -> str:
    """For stored history that a model is sent without asking: without any word that may be a password.

    The text never grows, so it stays within the room that it was cut to.
    """
    from core.text.secrets.prose import passwords_in  # most hooks send nothing

    for start, end in reversed(joined(list(passwords_in(text)))):
        text = text[:start] + (MASK if end - start >= len(MASK) else "***"[: end - start]) + text[end:]
    return text


@lru_cache(maxsize=4096)
def _is_clean(text: str) -> bool:
    """Most short texts of a transcript are paths, commands and names that come again and again."""
    return not find_secrets(text)


def mask_json(value: Any, depth: int = 0) -> Any:
    """Mask every string in decoded JSON. A field's name counts as it would in `name: "value"`."""
    if isinstance(value, str):
        return mask(value)
    if depth > MAX_DEPTH:
        raise LimitError(f"nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, list):
        return [mask_json(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {
            name if name.isascii() and len(name) < 20 else mask(name): _mask_field(name, item, depth)
            for name, item in value.items()
        }
    return str(value) if isinstance(value, float) and value - value != 0 else value  # JSON has no NaN or infinity


@lru_cache(maxsize=1024)
def _may_name_a_secret(name: str) -> bool:
    return not name.isascii() or any(part in name.lower() for part in _SECRET_FIELD_PARTS)


def _mask_field(name: str, value: Any, depth: int) -> Any:
    if isinstance(value, str) and _may_name_a_secret(name):
        lead = f'{name}: "'
        spans = [(start - len(lead), end - len(lead)) for start, end in find_secrets(f'{lead}{value}"')]
        value = replace_spans(value, [(start, end) for start, end in spans if start >= 0], MASK)
    return mask_json(value, depth + 1)
