"""Fit the weights of core/recall/score.py to graded findings of the tune half, and print them.

python -m tests.benchmarks.recall_fit
"""

import tempfile
from collections import defaultdict
from math import exp
from pathlib import Path
from statistics import fmean, pstdev

from core.harnesses import moment as moments
from core.live.replay import replay
from core.recall import index, matching, prompts
from core.recall.names import term_for
from core.recall.opened_files import files_opened, files_worked_on
from core.recall.score import Features
from tests.benchmarks.recall import HALVES, context_of, imported

# Model-labelled. A line has a history, the time of a moment in it, the time of an earlier message, a place in that
# message, and a grade: 3 saves a step, 2 bears directly on the task, 1 is related, 0 is noise or misleads.
GRADES = Path(__file__).with_name("recall_grades.txt")
WORTH = (0, 0.08, 0.6, 1)  # of each grade. Too few findings save a step to fit on those alone
SHRINKAGE, STEPS, STEP = 4, 3000, 1.0


def moments_of(ctx, is_wanted):
    """Each prompt and each call that opens a file, with what recall would choose from."""
    asked, opened = {}, defaultdict(set)
    for scene in replay(ctx):
        event, past = scene.event, scene.past
        if scene.kind == moments.PROMPT:
            asked[event.session], opened[event.session] = past.events.named(event.session, event.origin), set()
        elif scene.kind == moments.BEFORE_TOOL and not event.agent and files_opened(event) - opened[event.session]:
            opened[event.session] |= files_opened(event)
        else:
            continue
        if asked.get(event.session) and is_wanted(event):
            files = set(map(term_for, opened[event.session] & files_worked_on(past)))
            with index.opened(past) as found:
                query = prompts.query_for(past, asked[event.session], files)
                yield (
                    scene,
                    matching.candidates(past, found, query, matching.weighed(past, found, query)) if found else [],
                )


def graded(ctx, grades):
    for scene, candidates in moments_of(ctx, lambda event: event.ts in grades):
        for finding, features, *_ in candidates:
            said = scene.past.events.get(finding.event).ts
            for time, place, grade in grades[scene.event.ts]:
                if time == said and finding.start <= place < finding.end:
                    yield features, WORTH[grade]
                    break


def fitted(examples, steps=STEPS):
    """Logistic regression by gradient descent, on features of equal spread. Returns the weights and the bias."""
    columns = list(zip(*(features for features, _ in examples), strict=True))
    means, spreads = [fmean(column) for column in columns], [pstdev(column) or 1 for column in columns]
    scaled = [
        [(value - mean) / spread for value in one] for one, mean, spread in zip(columns, means, spreads, strict=True)
    ]
    rows, worth = list(zip(*scaled, strict=True)), [worth for _, worth in examples]
    weights, bias = [0.0] * len(columns), 0.0
    for _ in range(steps):
        errors = [1 / (1 + exp(-bias - dot(weights, row))) - wanted for row, wanted in zip(rows, worth, strict=True)]
        slopes = [dot(errors, column) + SHRINKAGE * weight for column, weight in zip(scaled, weights, strict=True)]
        weights = [weight - STEP * slope / len(rows) for weight, slope in zip(weights, slopes, strict=True)]
        bias -= STEP * fmean(errors)
    weights = [weight / spread for weight, spread in zip(weights, spreads, strict=True)]
    return weights, bias - dot(weights, means)


def dot(these, those):
    return sum(this * that for this, that in zip(these, those, strict=True))


def main():
    grades = defaultdict(lambda: defaultdict(list))
    for history, moment, said, place, grade in map(str.split, GRADES.read_text().splitlines()):
        grades[history][moment].append((said, int(place), int(grade)))
    with tempfile.TemporaryDirectory() as scratch:
        contexts = {history: context_of(imported(history, Path(scratch, history))) for history in HALVES["tune"]}
        examples = [one for history, ctx in contexts.items() for one in graded(ctx, grades[history])]
    weights, bias = fitted(examples)
    print(f"# from {len(examples)} findings")
    print(f"WEIGHTS = {Features(*(round(weight, 2) for weight in weights))}\nBIAS = {bias:.2f}")


if __name__ == "__main__":
    main()
