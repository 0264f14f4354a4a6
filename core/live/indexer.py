"""A process that keeps the indexes close behind a large import. It is sent each project that has grown."""

import gc
import sys
from contextlib import suppress

from core.config import load_settings
from core.errors import ThreadError
from core.history.read_ahead import received
from core.live import derived
from core.memory.context import Context

if __name__ == "__main__":
    gc.set_threshold(100_000)
    for home, project in received(sys.stdin.buffer):
        ctx = Context(home, load_settings(home), project, None)
        with suppress(ThreadError):
            derived.indexes(ctx)
        ctx.close()
