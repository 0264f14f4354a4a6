"""Harnesses that the user has unwired. One that is running may keep our hooks, and its history is still on disk."""

import os
from contextlib import suppress

from core.config import Home
from core.files import remove, touch_private


def note(home: Home, harness: str, *, is_uninstalled: bool) -> None:
    with suppress(OSError):
        if os.path.isdir(home.data):
            (touch_private if is_uninstalled else remove)(home.path("uninstalled", harness))


def is_uninstalled(home: Home, harness: str) -> bool:
    return os.path.exists(home.path("uninstalled", harness))
