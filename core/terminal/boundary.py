"""The one error boundary of both apps: a clear line and an exit code, never a traceback."""

import atexit
import gc
import os
import sys
from collections.abc import Callable

from core.config import Home
from core.errors import UsageError
from core.store.health import as_thread_error
from core.terminal.output import print_json, say, use_utf8


def run_app(app: Callable[[], object]) -> None:
    # Most commands live for a moment, and would spend a fifth of it looking for cycles among imported modules.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    use_utf8()
    if is_completing():
        from typer.completion import completion_init  # type: ignore[attr-defined]

        completion_init()
    try:
        try:
            _require_text_arguments()
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        leave_closed_pipe()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as unexplained:
        error = as_thread_error(Home.find(), unexplained)
        if "--json" in sys.argv:
            print_json({"status": "error", "error": str(error)})
        say(f"Error: {error}")
        sys.exit(error.exit_code)


def is_completing() -> bool:
    return any(os.environ[name] for name in os.environ if name.startswith("_") and name.endswith("_COMPLETE"))


def _require_text_arguments() -> None:
    for word in sys.argv[1:]:
        is_text = word == word.encode(errors="replace").decode()
        if not is_text and not os.path.exists(word):  # a file's name may be any bytes
            raise UsageError(f"The argument {word[:60]!a} is not UTF-8 text; check the terminal's encoding.")


def leave_closed_pipe() -> None:
    """The reader has all it wants, as with `| head`."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)
