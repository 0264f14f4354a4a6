"""What went wrong where nobody was watching, and when capture last worked."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from core import clock
from core.config import Home
from core.errors import ThreadError
from core.files import make_private_folder, names_in, read_text, remove, touch_private, write_atomically
from core.text.masking import mask

LOG_FILE = "errors.log"
_MAX_LOG_BYTES = 1024 * 1024


def log_traceback(home: Home, error: BaseException) -> str:
    """Append where a bug happened. The message is left out: it may quote what an isolated session said."""
    import traceback

    path = home.path(LOG_FILE)
    frames = "".join(traceback.format_tb(error.__traceback__))
    with suppress(OSError):
        touch_private(path)
        with open(
            path, "a" if os.path.getsize(path) < _MAX_LOG_BYTES else "w", encoding="utf-8", errors="replace"
        ) as log:
            log.write(
                f"{clock.now()} Python {sys.version.split()[0]} on {sys.platform}: {type(error).__name__}\n{frames}\n"
            )
    return path


def note_capture(home: Home, harness: str, project_key: str) -> None:
    """The file's own time is the record, which costs a hook one system call."""
    path = home.path("health", f"{harness}.captured")
    try:
        os.utime(path)
    except FileNotFoundError:
        touch_private(path)
    remove(_failure_file(home, harness, project_key))


def last_capture(home: Home, harness: str) -> str | None:
    path = home.path("health", f"{harness}.captured")
    return clock.parse_time(os.path.getmtime(path)) if os.path.exists(path) else None


def _failure_file(home: Home, harness: str, project_key: str) -> str:
    return home.path("health", f"{harness}.{project_key}.failure")


def note_failure(home: Home, harness: str, project_key: str, cause: str) -> None:
    with suppress(OSError):
        make_private_folder(home.path("health"))
        failure = {"harness": harness, "project": project_key, "cause": mask(cause), "ts": clock.now()}
        write_atomically(_failure_file(home, harness, project_key), json.dumps(failure), durable=False)


def failures(home: Home, project_key: str | None = None) -> list[dict[str, Any]]:
    """Failures that no capture has followed."""
    found = []
    for name in names_in(home.path("health")):
        if name.endswith(f".{project_key}.failure" if project_key else ".failure"):
            with suppress(ValueError, OSError, ThreadError):
                found.append(json.loads(read_text(home.path("health", name)) or ""))
    return found


def clear_failures(home: Home, project_key: str) -> None:
    for failure in failures(home, project_key):
        remove(_failure_file(home, failure["harness"], project_key))
