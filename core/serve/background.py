"""The process that a hook or `thread install` starts and does not wait for: `core.serve.background DATA CONFIG FOLDER`.

One runs at a time, at the lowest priority, for a few minutes at most.
"""

import os
import sys
import time
from contextlib import suppress

from core.config import Home, load_settings
from core.errors import BusyError
from core.files import locked, remove
from core.history.survey import FOLDER, ask_for_more, request_file
from core.memory.context import Context
from core.project import find_project
from core.store import health

_LONGEST_SECONDS = 300


def work(home: Home, folder: str) -> None:
    with suppress(BusyError), locked(home.path(FOLDER, "lock"), 0):
        from core.commands.upkeep import one_round  # only the process that gets the lock pays for it

        deadline = time.monotonic() + _LONGEST_SECONDS
        while True:
            remove(request_file(home))
            ctx = Context(home, load_settings(home), find_project(home, folder), None)
            ctx.patience = ctx.patience._replace(durable=False, gives_way=True)
            try:
                is_done = one_round(ctx, deadline)
            finally:
                ctx.close()
            if not is_done:
                ask_for_more(home)
            if not is_done or not os.path.exists(request_file(home)):
                return


def main(data: str, config_file: str, folder: str) -> None:
    if sys.platform != "win32":
        os.nice(19)
    home = Home(data, config_file)
    try:
        work(home, folder)
    except Exception as error:
        health.as_thread_error(home, error)  # which logs a bug's traceback


if __name__ == "__main__":
    main(*sys.argv[1:])
