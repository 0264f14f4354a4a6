"""The one error boundary of both apps: a clear line and an exit code, never a traceback."""

import os
import sqlite3
import sys
from collections.abc import Callable

from core.errors import ThreadError
from core.terminal.output import print_json, say, use_utf8


def as_thread_error(error: Exception) -> ThreadError:
    if isinstance(error, ThreadError):
        return error
    if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
        from core.store.database import explain

        assert isinstance(error, sqlite3.Error)
        return explain(error, "this project's store")
    if isinstance(error, UnicodeDecodeError):
        return ThreadError(f"The input is not UTF-8 text (byte {error.start}); save it as UTF-8.")
    if isinstance(error, OSError):
        return ThreadError(
            f"{error.strerror or error}: {error.filename}" if error.filename else f"{error.strerror or error}."
        )
    from core.config import Home
    from core.store.health import log_traceback

    log = log_traceback(Home.find(), error)
    return ThreadError(f"This is a bug in thread-memory ({type(error).__name__}); the details are in {log}.")


def run_app(app: Callable[[], object]) -> None:
    use_utf8()
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        leave_closed_pipe()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as unexplained:
        error = as_thread_error(unexplained)
        if "--json" in sys.argv:
            print_json({"status": "error", "error": str(error)})
        say(f"Error: {error}")
        sys.exit(error.exit_code)


def leave_closed_pipe() -> None:
    """The reader has all it wants, as with `| head`."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)
