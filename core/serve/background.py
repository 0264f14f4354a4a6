"""The process that a hook or `thread install` starts and does not wait for: `core.serve.background DATA CONFIG FOLDER`.

One runs at a time, at the lowest priority, for a few minutes at most.
"""

import os
import sys
import time
from contextlib import suppress

from core.config import Home, Settings, load_settings
from core.errors import BusyError
from core.files import locked, needed_to_make_folders, remove
from core.history.survey import FOLDER, ask_for_more, request_file
from core.live.background import started_file
from core.memory.context import Context
from core.privacy.admission import CalledOffError
from core.project import find_project
from core.store import health

_LONGEST_SECONDS = 300
_TRIES = 20


def work(home: Home, folder: str) -> None:
    """The user may call it off at any time, even before it runs."""

    def is_wanted(settings: Settings) -> bool:
        return os.path.exists(started_file(home)) and settings.auto_import

    if not is_wanted(load_settings(home)):
        return
    with suppress(BusyError, CalledOffError), locked(home.path(FOLDER, "lock"), 0):
        from core.commands.upkeep import one_round  # only the process that gets the lock pays for it

        deadline = time.monotonic() + _LONGEST_SECONDS
        while True:
            remove(request_file(home))
            ctx = Context(home, load_settings(home), find_project(home, folder), None)
            ctx.patience = ctx.patience._replace(durable=False, gives_way=True)
            ctx.is_wanted = is_wanted
            try:
                is_done = one_round(ctx, deadline)
            finally:
                ctx.close()
            if not is_done:
                ask_for_more(home)
            if not is_done or not os.path.exists(request_file(home)):
                return


def give_way() -> None:
    """Linux shares the CPU between terminal sessions first, and we have one of our own, which has its own priority."""
    if sys.platform == "win32":
        return
    os.nice(19)
    for _ in range(_TRIES) if os.getsid(0) == os.getpid() else ():
        try:
            with open("/proc/self/autogroup", "wb", buffering=0) as group:
                group.write(b"19")
        except BlockingIOError:  # the whole system may make ten such changes a second
            time.sleep(0.1)
            continue
        except OSError:
            pass
        return


def main(data: str, config_file: str, folder: str) -> None:
    give_way()
    home = Home(data, config_file)
    try:
        needed_to_make_folders.append(started_file(home))
        work(home, folder)
    except Exception as error:
        health.as_thread_error(home, error)  # which logs a bug's traceback


if __name__ == "__main__":
    main(*sys.argv[1:])
