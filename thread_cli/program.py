"""`thread` in a process of its own. It loads nothing before it knows whether the command is a look-up."""

import os
import sys

from thread_cli.look_ups import LOOK_UPS


def main() -> None:
    """A look-up takes its code from the hooks' cache, and ends at once, since Python's own exit is slow beside it."""
    cache = None
    if sys.argv[1:2] and sys.argv[1] in LOOK_UPS:
        from core.serve.code_cache import CodeCache

        cache = CodeCache()
    from thread_cli.main import thread

    thread()
    if cache:
        sys.stderr.flush()
        cache.close()
        os._exit(0)
