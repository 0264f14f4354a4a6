"""Traps on real histories: how many repeats the model had been warned of, and at what cost.

python -m tests.benchmarks.traps [--data FOLDER] [--lines] [HISTORY ...]
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.retrieval import Project
from tests.data import DATA

NEAR_CHARS = 150


def is_warned(label, text):
    """The labelled advice stands near a word of the labelled command or error."""
    for advice in re.finditer(label["advice"], text):
        around = text[max(0, advice.start() - NEAR_CHARS) : advice.end() + NEAR_CHARS].lower()
        if not set(label["words"]).isdisjoint(re.findall(r"[\w=:.-]*[\w=]", around)):
            return True
    return False


def came_in_time(recall, use):
    is_its_stop = recall["at"] == "stop" and recall["call"] == use["call"]
    return recall["session"] == use["session"] and (recall["at"] == "start" or recall["ts"] < use["ts"] or is_its_stop)


def counted(labels, replayed):
    told = [one for one in replayed["recalls"] if one["kind"] == "trap"]
    counts = Counter(replayed["calls"], sessions=replayed["moments"]["session start"])
    counts["characters"] = sum(len(one["text"]) for one in told)
    stops = {one["call"] for one in told if one["at"] == "stop"}
    counts["trap stops"] = len(stops)
    for label in labels:
        firsts = {use["session"]: use for use in reversed(label["uses"])}
        for use in (use for use in firsts.values() if use is not label["uses"][0]):
            counts["repeats"] += 1
            counts["foreseen"] += is_warned(label, "\n".join(one["text"] for one in told if came_in_time(one, use)))
    return counts


def report(name, counts):
    print(
        f"{name}: {counts['foreseen']} of {counts['repeats']} foreseen; {counts['trap stops']} stops; "
        f"{counts['stopped_but_worked']} of {counts['worked']:,} working calls stopped; "
        f"{counts['characters'] // counts['sessions']} characters a session",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.traps", description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="*", metavar="HISTORY", help="all that have labels, by default")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds histories/")
    parser.add_argument("--lines", action="store_true", help="also print each line that was told")
    options = parser.parse_args()
    labelled = options.data / "histories" / "labels" / "repeats"
    total = Counter()
    for history in options.histories or sorted(path.stem for path in labelled.glob("*.json")):
        with tempfile.TemporaryDirectory() as scratch:
            project = Project(Path(scratch) / history)
            project.thread("import", str(options.data / "histories" / history), "--project", str(project.folder))
            replayed = json.loads("\n".join(project.thread("recall", "--replay", "--json")))
        path = labelled / f"{history}.json"
        report(history, counts := counted(json.loads(path.read_bytes())["traps"] if path.exists() else [], replayed))
        total += counts
        if options.lines:
            blocks = [one["text"].split("\n")[2:-1] for one in replayed["recalls"] if one["kind"] == "trap"]
            print(*(f"  {times} {line}" for line, times in Counter(sum(blocks, [])).most_common()), sep="\n")  # noqa: RUF017
    report("All", total)


if __name__ == "__main__":
    main()
