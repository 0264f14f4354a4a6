"""How well a line of a team's file is matched with the user's words: python -m tests.benchmarks.team [--misses]"""

import sys
from collections import Counter
from pathlib import Path

from core.recall.team.matching import claims_of, contradicts, says


def pairs():
    half = ""
    for line in Path(__file__).with_name("team_pairs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            half = line.strip("[]")
        elif not line.startswith("#"):
            yield half, *line.split(" | ")


def judged(written, said):
    theirs, ours = claims_of([written, said])
    return "same" if says(theirs, ours) else "against" if contradicts(theirs, ours) else "other"


def main():
    counts = Counter()
    for half, label, written, said in pairs():
        verdict, language = judged(written, said), "English" if written.isascii() else "Chinese"
        counts[half, language, label, "all"] += 1
        counts[half, language, verdict, "right" if verdict == label else "wrong"] += 1
        if verdict != label and "--misses" in sys.argv:
            print(f"{half}: {label}, judged {verdict}: {written} | {said}")
    for group in dict.fromkeys(key[:3] for key in counts if key[2] != "other"):
        right, total, wrong = (counts[(*group, name)] for name in ("right", "all", "wrong"))
        print(f"{' '.join(group):24} found {right} of {total}, and {wrong} wrongly")


if __name__ == "__main__":
    main()
