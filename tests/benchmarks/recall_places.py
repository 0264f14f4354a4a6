"""Fit the weights of files in core/recall/score.py, by hindsight: which files did the agent go on to search for?

python -m tests.benchmarks.recall_places            fits on the tune half, and prints the weights
python -m tests.benchmarks.recall_places --check    tries the weights that the product has on the check half
"""

import argparse
import tempfile
from pathlib import Path

from core.config import Home
from core.live.replay import in_time_order, unnumbered
from core.memory.context import Context
from core.project import find_project
from core.recall import index, matching, places, prompts, score
from core.store.events import USER_MESSAGE
from core.store.log import Appender
from core.text.phrases import command_line
from tests.benchmarks.recall import HALVES, context_of, imported
from tests.benchmarks.recall_fit import fitted

PROMPT_CHARS = 6000


def prompts_of(real, folder):
    """Each prompt, in a store that holds only what came before it. Far quicker than a replay of every hook."""
    (folder / "checkout" / ".git").mkdir(parents=True)
    home = Home.at(str(folder / "home"))
    project = find_project(home, str(folder / "checkout"))
    past = Context(home, real.settings, project, None, patience=real.patience._replace(durable=False))
    order, _ = in_time_order(real.events)
    events, waiting = {event.id: event for event in real.events.where(ids=order)}, []
    for number in order:
        waiting.append(event := unnumbered(events[number]))
        is_prompt = event.kind == USER_MESSAGE and not event.agent and event.via not in ("answer", "choice")
        is_prompt = is_prompt and event.searchable and not command_line(event.body)
        if is_prompt or number == order[-1]:
            with past.store.transaction():
                appender = Appender(past.store, project, in_bulk=True)
                for earlier in waiting:
                    appender.append(earlier)
            waiting.clear()
            index.update(past)
        if is_prompt:
            yield past.but(viewer=event.session, now=lambda event=event: event.ts), event


def moments_of(real, folder):
    """For each first prompt, the files to choose from, and those of its turn with whether it searched for them."""
    offered = {}
    for ctx, prompt in prompts_of(real, folder):
        with index.opened(ctx) as found:
            query = prompts.query_for(ctx, prompt, set())
            if query.is_opening:
                terms = matching.weighed(ctx, found, query)
                offered[prompt.id] = places.candidates(ctx, found, prompt.body[:PROMPT_CHARS], query, terms)
    with index.opened(ctx) as found:
        return [(own, found.visits(turn)) for turn, own in offered.items()]


def fit(moments):
    examples = [(one.features, visits.get(one.file.number, 0)) for own, visits in moments for one in own]
    weights, bias = fitted(examples, steps=1000)
    return score.FileFeatures(*(round(weight, 2) for weight in weights)), round(bias, 2)


def report(name, moments):
    chosen = [(places.likeliest(own), visits) for own, visits in moments]
    sent = [
        [visits[one.file.number] for _, one in own if one.file.number in visits]
        for own, visits in chosen
        if sum(chance for chance, _ in own) >= score.FILES_CUT_OFF
    ]
    opened, sought = sum(map(bool, sent)), sum(map(any, sent))
    print(f"{name}: {len(sent)} lists at {len(moments)} first prompts; used in {opened}, searched for in {sought}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.recall_places")
    parser.add_argument("--check", action="store_true")
    is_check, moments = parser.parse_args().check, []
    for history in HALVES["check" if is_check else "tune"]:
        with tempfile.TemporaryDirectory() as scratch:
            own = moments_of(context_of(imported(history, Path(scratch, "real"))), Path(scratch, "past"))
        report(history, own)
        moments += own
    report("all", moments)
    if not is_check:
        print("FILE_WEIGHTS = {}\nFILE_BIAS = {}".format(*fit(moments)))


if __name__ == "__main__":
    main()
