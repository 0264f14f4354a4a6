"""Repeats on real histories: which of the user's words and of the traps the model had been told before.

python -m tests.benchmarks.repeats [--data FOLDER] [--with ROUTE] [--lines] [HISTORY ...]
"""

import argparse
import html
import json
import re
import tempfile
from collections import Counter
from hashlib import sha1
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


def bare(text):
    return "".join(filter(str.isalnum, html.unescape(text).lower()))


def is_said_in(use, told):
    """Some labels give only the length and the hash of the user's words."""
    if "quote" in use:
        return bare(use["quote"]) in told
    windows = (told[start : start + use["length"]] for start in range(len(told)))
    return any(sha1(window.encode()).hexdigest().startswith(use["hash"]) for window in windows)


def came_in_time(recall, use):
    is_its_stop = recall["at"] == "stop" and recall["call"] == use.get("call")
    return recall["session"] == use["session"] and (recall["at"] == "start" or recall["ts"] < use["ts"] or is_its_stop)


def repeats_of(label, recalls):
    """The first use in each later session, with the uses before it and what that session had been told by then."""
    firsts = {use["session"]: place for place, use in reversed(list(enumerate(label["uses"])))}
    for place in filter(None, firsts.values()):
        use = label["uses"][place]
        yield use, label["uses"][:place], "\n".join(one["text"] for one in recalls if came_in_time(one, use))


def counted(labels, replayed):
    recalls = replayed["recalls"]
    counts = Counter(replayed["calls"], sessions=replayed["moments"]["session start"])
    for one in recalls:
        counts[f"{one['kind']} characters"] += len(one["text"])
    for label in labels.get("traps", ()):
        for _, _, told in repeats_of(label, recalls):
            counts.update({"traps": 1, "traps told": is_warned(label, told)})
    for label in labels.get("said", ()):
        for use, earlier, told in repeats_of(label, recalls):
            letters = bare(told)
            was_told = any(is_said_in(one, letters) for one in earlier)
            is_breach = label["kind"] == "standing" and use["breach"]
            for name in (label["kind"], "breaches") if is_breach else (label["kind"],):
                counts.update({name: 1, f"{name} told": was_told})
    return counts


def report(name, counts):
    shares = (
        f"{kind} {counts[f'{kind} told']} of {counts[kind]}" for kind in ("standing", "breaches", "traps", "routine")
    )
    sizes = (f"{counts[f'{kind} characters'] // counts['sessions']} {kind}" for kind in ("standing", "trap", "work"))
    print(
        f"{name}: told before: {', '.join(shares)}; {counts['stopped_but_worked']} of {counts['worked']:,} "
        f"working calls stopped; characters a session: {', '.join(sizes)}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.repeats", description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="*", metavar="HISTORY", help="all that have labels, by default")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds histories/")
    parser.add_argument("--with", dest="route", help="a model's command, in which {} stands for the history")
    parser.add_argument("--lines", action="store_true", help="also print each line that was told")
    options = parser.parse_args()
    labelled = options.data / "histories" / "labels" / "repeats"
    total = Counter()
    for history in options.histories or sorted(path.stem for path in labelled.glob("*.json")):
        with tempfile.TemporaryDirectory() as scratch:
            project = Project(Path(scratch) / history)
            project.thread("import", str(options.data / "histories" / history), "--project", str(project.folder))
            model = ["--with", options.route.replace("{}", history)] if options.route else []
            replayed = json.loads("\n".join(project.thread("recall", "--replay", "--json", *model)))
        path = labelled / f"{history}.json"
        report(history, counts := counted(json.loads(path.read_bytes()) if path.exists() else {}, replayed))
        total += counts
        if options.lines:
            blocks = [one["text"].split("\n")[2:-1] for one in replayed["recalls"] if one["kind"] != "work"]
            print(*(f"  {times} {line}" for line, times in Counter(sum(blocks, [])).most_common()), sep="\n")  # noqa: RUF017
    report("All", total)


if __name__ == "__main__":
    main()
