"""CPU time of the installed commands against floors measured in the same run. Every timing checks its result."""

import argparse
import tempfile
from pathlib import Path

from tests.benchmarks.speed import history, importing, large_store, tool_calls, tracing, years

# The imports go first, since a child's peak memory starts from its parent's.
PARTS = ("first-import", "bulk-import", "readiness", "tool-calls", "history", "why-and-report", "years", "large-store")
_FEWEST_EVENTS = 40_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--against", metavar="THREAD", help="an earlier version's program, to compare with")
    parser.add_argument("--calls", type=int, default=120, help="tool calls to play in each harness")
    parser.add_argument("--harnesses", nargs="+", default=[], help="to play them in; all by default")
    parser.add_argument("--megabytes", type=int, default=400, help="of transcripts for the bulk import")
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000], help="in each large store")
    parser.add_argument("--rounds", type=int, default=41, help="runs of each command")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if min(options.events) < _FEWEST_EVENTS:
        parser.error(f"a store of under {_FEWEST_EVENTS:,} events would hold none of the Chinese text")
    measures = (
        lambda folder: importing.measure_first(folder, options.against),
        lambda folder: importing.measure_bulk(folder, options.megabytes),
        importing.measure_readiness,
        lambda folder: tool_calls.measure(folder, options.against, options.calls, options.harnesses),
        lambda folder: history.measure(folder, options.rounds),
        lambda folder: tracing.measure(folder, options.rounds),
        years.measure,
        lambda folder: large_store.measure(folder, sorted(options.events), options.rounds),
    )
    for part, measure in zip(PARTS, measures, strict=True):
        if part in (options.parts or PARTS):
            with tempfile.TemporaryDirectory() as scratch:
                measure(Path(scratch))


if __name__ == "__main__":
    main()
