"""How often the guard stops a call that would have worked, and whether it stops loops.

    python tests/benchmarks/guard.py EVENT_LINES

Real histories hold few blind loops, so the second figure comes from a copy of the history in which each failure
is repeated up to the threshold and then once more, with a look at the working tree between the tries.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from core.history.event_lines import parse_event
from core.memory.calls import is_failure, is_polling
from tests.data import DATA

DEFAULT_DATA = DATA / "tool-calls.jsonl.gz"
THRESHOLD = 3


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def with_loops(records):
    """The records with a loop after each failure, and the calls of each loop."""
    looped, loops, asked = [], [], {}
    for record in records:
        looped.append(record)
        key = (record["session"], record.get("call"))
        if record["kind"] == "tool_call":
            asked[key] = record
        elif key in asked and is_failure(parse_event(record)) and not is_polling(parse_event(asked[key])):
            look = asked[key] | {"tool": "Bash", "input": {"command": "git status --short"}}
            loops.append({(key[0], f"{key[1]}-try{number}") for number in range(THRESHOLD)})
            for number in range(THRESHOLD):
                looped += _as_call(f"{key[1]}-look{number}", look, record | {"error": False, "body": "ok"})
                looped += _as_call(f"{key[1]}-try{number}", asked[key], record)
    return looped, loops


def _as_call(name, call, result):
    return [
        call | {"call": name, "origin": f"{name}/call", "ts": result["ts"]},
        result | {"call": name, "origin": f"{name}/result"},
    ]


def backtest(path, folder):
    command = [os.path.join(os.path.dirname(sys.executable), "improve"), "backtest", str(path), "--json"]
    environment = {"HOME": str(folder), "THREAD_HOME": str(folder / "data"), "PATH": os.defpath}
    return json.loads(subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout)


def measure(path):
    looped, loops = with_loops(read(path))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "loops.jsonl").write_text("".join(json.dumps(record) + "\n" for record in looped))
        real, planted = backtest(path.resolve(), folder), backtest(folder / "loops.jsonl", folder)
    stopped = {(stop["session"], stop["call"]) for stop in planted["intercepted"]}
    return {
        "calls": real["calls"],
        "succeeded": real["succeeded"],
        "failed": real["failed"],
        "stopped": len(real["intercepted"]),
        "stopped but succeeded": real["stopped_but_succeeded"],
        "loops planted": len(loops),
        "loops stopped": sum(not loop.isdisjoint(stopped) for loop in loops),
        "successful calls stopped beside the loops": planted["stopped_but_succeeded"],
    }


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", nargs="?", type=Path, default=DEFAULT_DATA, help="event lines, plain or gzipped")
    path = parser.parse_args(argv).events
    if not path.is_file():
        parser.error(f"there is no file {path}")
    for name, figure in measure(path).items():
        print(f"{name:<44}{figure:>8,}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
