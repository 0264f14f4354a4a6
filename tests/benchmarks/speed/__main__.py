"""The installed commands against floors, or an earlier version, in the same run. Every timing checks its result."""

import argparse
import io
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks.speed import everything, history, importing, large_store, tool_calls, tracing, years

Measure = Callable[[Path], None]

# These go first and alone: they take wall time, and a child's peak memory starts from its parent's.
_ALONE = ("first-import", "readiness", "bulk-import")
_TARGETS = ("first-import", "readiness", "large-store", "tool-calls", "everything", "history", "years")
_OTHERS = ("bulk-import", "why-and-report", "servers")
_FEWEST_EVENTS = 40_000


def _measures(options: argparse.Namespace) -> dict[str, list[Measure]]:
    rounds, earlier, sizes = options.rounds, options.against, sorted(options.events, reverse=True)
    return {
        "first-import": [partial(importing.measure_first, earlier=earlier, rounds=options.imports)],
        "readiness": [importing.measure_readiness],
        "bulk-import": [partial(importing.measure_bulk, megabytes=options.megabytes)],
        "large-store": [partial(large_store.measure, count=count, rounds=rounds, kept=options.keep) for count in sizes],
        "tool-calls": [partial(tool_calls.measure, earlier=earlier, calls=options.calls, names=options.harnesses)],
        "everything": [everything.measure],
        "history": [partial(history.measure, rounds=rounds)],
        "years": [years.measure],
        "why-and-report": [partial(tracing.measure, rounds=rounds)],
        "servers": [partial(large_store.measure_servers, count=sizes[-1])],
    }


def _printed_by(measure: Measure) -> str:
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()) as printed:
        measure(Path(scratch))
    return printed.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.speed", description=__doc__)
    parts = f"{', '.join(_TARGETS)} (the default), or {', '.join(_OTHERS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", default=_TARGETS, help=parts)
    parser.add_argument("--against", metavar="THREAD", help="an earlier version's program, to compare with")
    parser.add_argument("--calls", type=int, default=120, help="tool calls to play in each harness")
    parser.add_argument("--harnesses", nargs="+", default=[], help="to play them in; all by default")
    parser.add_argument("--megabytes", type=int, default=400, help="of transcripts for the bulk import")
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000], help="in each large store")
    parser.add_argument(
        "--keep",
        type=lambda text: Path(text).absolute(),
        metavar="FOLDER",
        help="for the large stores, so that the next run need not build them",
    )
    parser.add_argument("--rounds", type=int, default=11, help="runs of each command")
    parser.add_argument("--imports", type=int, default=1, help="runs of each first import")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*_TARGETS, *_OTHERS}:
        parser.error(f"there is no part {unknown.pop()}")
    if min(options.events) < _FEWEST_EVENTS:
        parser.error(f"a store of under {_FEWEST_EVENTS:,} events would hold none of the Chinese text")
    chosen = [(part, one) for part, each in _measures(options).items() if part in options.parts for one in each]
    for measure in (one for part, one in chosen if part in _ALONE):
        print(_printed_by(measure), flush=True)
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        for done in as_completed([pool.submit(_printed_by, one) for part, one in chosen if part not in _ALONE]):
            print(done.result(), flush=True)


if __name__ == "__main__":
    main()
