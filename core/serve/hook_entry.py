"""The hook that `thread install` wires. It exits at once if a tool call needs nothing, or else runs `hook.py`."""

import gc
import os
import sys

from core import cues

_MOST_BYTES = 1_000_000


def main() -> None:
    """Takes the arguments HARNESS DATA CONFIG."""
    gc.disable()
    data = sys.stdin.buffer.read(_MOST_BYTES)
    try:
        folder = os.path.expanduser(os.environ.get("THREAD_HOME") or sys.argv[2])
        if cues.Visit(folder, sys.argv[1], cues.parse_json(data.decode())).needs_nothing(data):
            os._exit(0)
    except Exception:  # the whole code knows what to do with a payload that is long or broken
        pass
    from core.serve import hook

    hook.main(data, keeps_cues=True)
