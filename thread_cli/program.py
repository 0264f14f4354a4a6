"""`thread` in a process of its own. It loads nothing before it knows whether the command is a look-up."""

import os
import sys

from thread_cli.look_ups import LOOK_UPS


def main() -> None:
    """A look-up takes its code from the hooks' cache, and ends at once, since Python's own exit is slow beside it."""
    if len(sys.argv) < 2 or sys.argv[1] not in LOOK_UPS:
        return _run()
    from core.serve.code_cache import CodeCache

    cache = CodeCache()
    try:
        _run()
    finally:
        cache.close()
    sys.stderr.flush()
    os._exit(0)


def _run() -> None:
    from thread_cli.main import thread

    thread()
