"""A process that makes digests and indexes for a large import: `core.live.indexer [LEISURE]`.

It is sent lists of functions to call. At leisure, it runs at a low priority.
"""

import gc
import os
import sys

from core.history.read_ahead import received

if __name__ == "__main__":
    gc.set_threshold(100_000)
    if sys.argv[1:] and sys.platform != "win32":
        os.nice(10)
    for work in received(sys.stdin.buffer):
        for step in work:
            step()
