"""Room in a model's context."""

from collections.abc import Callable

Measure = Callable[[str], int]


def utf8_bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def utf16_units(text: str) -> int:
    """Length as JavaScript counts it."""
    return len(text.encode("utf-16-le", "replace")) // 2


def estimate_tokens(text: str) -> int:
    """About four bytes a token in English and code, and a token a character in Chinese."""
    return (utf8_bytes(text) + 2) // 3 if not text.isascii() else (len(text) + 3) // 4


class Budget:
    """Characters left under the user's setting, and units left under the host's own limit."""

    def __init__(self, chars: int, host_limit: int | None = None, measure: Measure = len) -> None:
        self.chars = chars
        self.host_units = chars if host_limit is None else host_limit
        self.measure = measure

    def fits(self, text: str) -> bool:
        return len(text) < self.chars and self.measure(text) < self.host_units

    def spend(self, text: str) -> None:
        """Charge for the text and the line break after it."""
        self.chars -= len(text) + 1
        self.host_units -= self.measure(text) + 1

    def take(self, text: str) -> bool:
        if fits := self.fits(text):
            self.spend(text)
        return fits
