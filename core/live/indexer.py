"""A process that keeps indexes close behind a large import: `core.live.indexer recall|search [LEISURE]`.

It is sent each project that has grown, and only reads the log. At leisure, it runs at a low priority.
"""

import gc
import os
import sys
from contextlib import suppress

from core.config import load_settings
from core.errors import ThreadError
from core.history.read_ahead import received
from core.memory.context import Context
from core.recall import index
from core.recall.traps import index as traps
from core.search.indexing import update_index

if __name__ == "__main__":
    gc.set_threshold(100_000)
    if sys.argv[2:] and sys.platform != "win32":
        os.nice(10)
    for home, project in received(sys.stdin.buffer):
        ctx = Context(home, load_settings(home), project, None)
        with suppress(ThreadError):
            if sys.argv[1] == "search":
                update_index(ctx)
            else:
                traps.update(ctx)
                index.update(ctx)
        ctx.close()
