"""What went wrong where nobody was watching, and when capture last worked."""

import json
import os
import sqlite3
import sys
from contextlib import suppress

from core import clock
from core.config import Home
from core.errors import ThreadError
from core.files import names_in, read_text, remove, touch_private, write_atomically
from core.store.database import explain
from core.store.migrations import STEPS
from core.text.masking import mask

LOG_FILE = "errors.log"
SETUP, IMPROVE, SERVER = "setup", "improve", "server"  # what can fail apart from a project's store
OUTDATED = "An agent still runs the thread-memory from before your upgrade; restart that agent."
_MAX_LOG_BYTES = 1024 * 1024


def as_thread_error(home: Home, error: Exception) -> ThreadError:
    """Any failure as one line that names its cause."""
    if isinstance(error, ThreadError):
        return error
    if isinstance(error, sqlite3.Error) and type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
        return explain(error, "the project's store")
    if isinstance(error, UnicodeDecodeError):
        return ThreadError(f"The input is not UTF-8 text (byte {error.start}); save it as UTF-8.")
    if isinstance(error, MemoryError):
        return ThreadError("There is not enough memory for this input; split it, or raise the memory limit.")
    if isinstance(error, OSError):
        return ThreadError(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    return ThreadError(f"This is a bug in thread-memory ({type(error).__name__}); see {_log_traceback(home, error)}.")


def _log_traceback(home: Home, error: BaseException) -> str:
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
    for part in (project_key, SETUP):
        clear_failure(home, harness, part)


def last_capture(home: Home, harness: str) -> str | None:
    path = home.path("health", f"{harness}.captured")
    return clock.parse_time(os.path.getmtime(path)) if os.path.exists(path) else None


def _failure_file(home: Home, harness: str, part: str) -> str:
    return home.path("health", f"{harness}.{part}.failure")


def note_failure(home: Home, harness: str, part: str, cause: str) -> bool:
    """`part` is a project's key, or one of the parts above. The same cause again keeps its first times: False."""
    failure = {"harness": harness, "part": part, "cause": mask(cause), "since": clock.now(), "shown": ""}
    failure["format"] = str(len(STEPS))
    if any(all(known[field] == failure[field] for field in ("harness", "part", "cause")) for known in failures(home)):
        return False
    _save(home, failure)
    return True


def _save(home: Home, failure: dict[str, str]) -> None:
    with suppress(OSError):
        write_atomically(_failure_file(home, failure["harness"], failure["part"]), json.dumps(failure), durable=False)


def clear_failure(home: Home, harness: str, part: str) -> None:
    remove(_failure_file(home, harness, part))


def failures(home: Home) -> list[dict[str, str]]:
    """Failures that no success has followed."""
    found = []
    for name in names_in(home.path("health")):
        if name.endswith(".failure"):
            with suppress(ValueError, OSError, ThreadError):
                found.append(json.loads(read_text(home.path("health", name)) or ""))
    return [one | {"cause": OUTDATED} if _is_from_old_process(one) else one for one in found]


def _is_from_old_process(failure: dict[str, str]) -> bool:
    """A server that was started before an upgrade takes the upgraded store for damaged, or for too new."""
    is_older = int(failure.get("format", 0)) < len(STEPS)
    return is_older and any(words in failure["cause"] for words in ("damaged", "newer than this version"))


def take_warning(home: Home, harness: str, project_key: str, cause: str | None = None) -> str:
    """One line about a standing failure that was not shown in the last day. `cause` is one that has just happened."""
    parts = (project_key, SETUP, IMPROVE, SERVER)
    standing = [one for one in failures(home) if one["harness"] == harness and one["part"] in parts]
    unshown = [one for one in standing if one["shown"] < clock.shifted(clock.now(), -86_400)]
    for failure in unshown:
        _save(home, failure | {"shown": clock.now()})
    if cause and all(one["cause"] != mask(cause) for one in standing):  # it could not even be noted
        unshown.append({"cause": cause})
    return f"Thread memory has a problem: {unshown[-1]['cause']} For details, run `thread doctor`." if unshown else ""
