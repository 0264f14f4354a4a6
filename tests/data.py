"""Where the real histories and the public sets are. docs/benchmarks.md says how to fill the folder."""

import os
import sys
from pathlib import Path

VARIABLE = "THREAD_TEST_DATA"
DATA = Path(os.environ.get(VARIABLE) or Path(__file__).resolve().parents[2] / "shared" / "data").resolve()
# What the tests read. A folder that was filled for one benchmark lacks some, and then they are skipped.
PARTS = (
    "histories",
    "transcripts",
    "harness-samples",
    "more-harness-samples",
    "original-thread-store",
    "masking-cases.jsonl.gz",
    "tool-calls.jsonl.gz",
)


def needed(name: str) -> Path:
    """A part of the folder that a benchmark cannot do without."""
    if not (path := DATA / name).exists():
        sys.exit(f"There is no {path}. Set {VARIABLE} to a data folder as docs/benchmarks.md describes it.")
    return path
