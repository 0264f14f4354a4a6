"""What `improve mine` offers on real histories, and what the approved entries then send to the model.

    python -m tests.benchmarks.learning [--with COMMAND] [--judged FILE] [--unjudged FILE]

Whether an offer is worth confirming, or an injection relevant, takes a judge. What has no verdict yet goes to the
--unjudged file as JSON lines. The judge reads CRITERIA, and answers with lines of "key" and "verdict" for --judged.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from core.commands.improve import learn, review
from core.config import Home, load_settings
from core.hashing import hash_of
from core.learning import candidates
from core.learning.distill import messages
from core.learning.entries import library
from core.learning.entries.relevance import overlap
from core.live import lessons
from core.memory import calls
from core.memory.context import Context
from core.project import find_project
from core.store.events import CHECKPOINT, TOOL_CALL, TOOL_RESULT
from core.text.budget import Budget
from core.text.words import distinctive_terms
from tests.data import DATA

HISTORIES = DATA / "histories"
VERDICTS = Path(__file__).with_name("learning_verdicts.jsonl")  # model-labelled, by the hash of what was judged
LASTING = {"preference", "decision", "reusable_correction"}
TOP, NEAREST = 15, 5
CRITERIA = {
    "offer": """A developer is asked whether their coding agent should keep this for later sessions in this project.
Feedback and decisions are then shown in every session; a lesson or a recipe only when its subject or error comes up.
"evidence" quotes what it was drawn from.
good: worth confirming as worded. It is clear by itself, the evidence supports it, and it would help on another task.
poor: it concerns one task only, is vague, trivial or a question, lacks its subject, or claims more than was said.
harmful: following it would do damage, mislead the agent, or silence a check.""",
    "statement": """A developer typed "statement" to a coding agent, after the reply that ends in "after". It holds a
preference, decision or correction that would help in a later session.
good: one of "offers" states that point, in any words.
poor: none does. Being about the same topic is not enough.""",
    "injection": """A coding agent was working on "prompt" and was shown the note "entry". "brought_by" is the prompt
itself, or the tool call that it had just made.
good: the note is relevant to what was asked, or to what the agent was doing.
poor: it is not.""",
}


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines() if line.strip()]


class Judge:
    def __init__(self, paths):
        self.verdicts = {line["key"]: line["verdict"] for path in paths for line in read_lines(path)}
        self.unjudged = {}

    def verdict(self, case, **background):
        """The background is shown to the judge, and may change without the verdict being lost."""
        key = hash_of(json.dumps(case, sort_keys=True))[:12]
        if key not in self.verdicts:
            self.unjudged[key] = {"key": key, **case, **background}
        return self.verdicts.get(key, "unjudged")

    def of_offer(self, offer):
        case = {"offer": worded(offer), "kind": offer.get("label", offer["kind"])}
        return self.verdict(
            case, evidence=[f"{event['after']}\n{event['text']}".strip() for event in offer["events"][:3]]
        )


def worded(offer):
    return " | ".join(filter(None, (offer.get(name) for name in ("title", "problem", "prevention", "solution"))))


def imported(history, folder):
    """A store in `folder`, made unless it is there."""
    project, home = folder / "project", folder / "thread"
    if not home.exists():
        project.mkdir(parents=True, exist_ok=True)
        command = [Path(sys.executable).with_name("thread"), "import", history, "--project", project]
        subprocess.run(command, env={"HOME": str(folder), "THREAD_HOME": str(home)}, check=True, capture_output=True)
    home = Home.at(str(home))
    return Context(home, load_settings(home), find_project(home, str(project)))


def tally(verdicts):
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common()) or "none"


def offered_events(ctx, offer):
    if found := review.candidate_named(ctx, offer["id"]):
        return candidates.said(*found)
    return [ctx.events.named(source["session"], source["origin"]) for source in offer["sources"]]


def report_labelled(ctx, offers, labels, judge):
    """The judge sees each statement with the offers that cite it, and those that share most words with it."""
    lasting = {line["uuid"] for line in read_lines(labels) if LASTING.intersection(line["label"])}
    statements = {one.uid: one for one in messages.typed(messages.shared_events(ctx)) if one.uid in lasting}
    cited = {worded(offer): {event.uid for event in offered_events(ctx, offer) if event} for offer in offers}
    verdicts = []
    for uid, message in statements.items():
        words, signal = distinctive_terms(message.body), messages.signal_of(ctx, message)
        ranked = sorted(cited, key=lambda text: (uid not in cited[text], -overlap(words, distinctive_terms(text))))
        case = {"statement": signal.text, "offers": sorted(ranked[:NEAREST])}
        verdicts.append(judge.verdict(case, after=signal.detail))
    behind = sum(any(uid in uids for uids in cited.values()) for uid in lasting)
    print(f"  of {len(lasting)} labelled statements, an offer cites {behind}; one states it: {tally(verdicts)}")


def replay(ctx, since):
    """Each entry that the sessions from `since` on would have been sent, with its prompt and what brought it."""
    prompts, asked = {}, {}
    for event in list(messages.shared_events(ctx).where(since=since).oldest_first(by="session")):
        own, text, cause = ctx.but(viewer=event.session), "", ""
        if messages.is_typed(event):
            prompts[event.session] = event
            text, cause = lessons.inject(own, event.body, Budget(10_000)), "the prompt"
        elif event.kind == TOOL_CALL:
            asked[event.call] = event
        elif event.kind == TOOL_RESULT and (call := asked.get(event.call)):
            text = lessons.after_failure(own, call, event, Budget(10_000)) if event.error else ""
            text += lessons.after_calls(own, [call], Budget(10_000))
            cause = f"{call.tool} {calls.hint(call, 300)}" + (f" failed: {event.body[:300]}" if event.error else "")
        elif event.kind == CHECKPOINT:
            lessons.new_window(own)
        for entry in library.searchable_entries(ctx) if text and event.session in prompts else ():
            if entry.title in text:
                yield entry, prompts[event.session], cause


def report_injections(ctx, offers, verdicts, judge, later):
    """Only what was learnt before the last prompts is approved."""
    times = sorted(message.ts for message in messages.typed(messages.shared_events(ctx)))[-later:]
    since = times[0]
    approved = 0
    for offer, verdict in zip(offers, verdicts, strict=True):
        if verdict == "good" and any(event and event.ts < since for event in offered_events(ctx, offer)):
            review.approve(ctx, offer["id"])
            approved += offer["kind"] != "candidate"
    sent = list(replay(ctx, since))
    relevance = [
        judge.verdict({"entry": f"{entry.title}: {entry.advice}", "prompt": prompt.body[:600], "brought_by": cause})
        for entry, prompt, cause in sent
    ]
    reached = len({prompt.id for _, prompt, _ in sent})
    print(f"  with {approved} entries approved, {reached} of the last {len(times)} prompts get one")
    print(f"  injections: {tally(relevance)}")


def measure(ctx, name, options, judge):
    if options.model:
        reply = learn.mine_with(ctx, options.model, None, lambda announcement: True)
        print(f"{name}: {reply.data['calls']} calls, {reply.data['plan']['characters']:,} characters", *reply.notes)
    else:
        learn.mine(ctx, TOP, all_projects=False)
        print(f"{name}, with no model")
    offers = review.waiting(ctx)
    verdicts = [judge.of_offer(offer) for offer in offers]
    print(f"  offers: {tally(verdicts)}; of the first {TOP}: {tally(verdicts[:TOP])}")
    for offer, verdict in list(zip(offers, verdicts, strict=True))[:TOP]:
        print(f"    {verdict:<9}{offer['sessions']:>3}  {offer['title'][:100]}")
    if name == "entire-cli" and options.model:
        report_labelled(ctx, offers, options.histories / "labels" / "prompts.jsonl", judge)
    report_injections(ctx, offers, verdicts, judge, options.later)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("projects", nargs="*", default=["entire-cli", "chkit"])
    parser.add_argument("--histories", type=Path, default=HISTORIES)
    parser.add_argument("--with", dest="model", help="as in `improve mine --with`")
    parser.add_argument("--later", type=int, default=200, help="how many of the last prompts to replay")
    parser.add_argument("--judged", type=Path, action="append", default=[], help="more verdicts")
    parser.add_argument("--unjudged", type=Path, help="where to write what has no verdict")
    parser.add_argument("--stores", type=Path, help="keep the stores here, and use those that are here")
    options = parser.parse_args(argv)
    if not options.histories.is_dir():
        parser.error(f"there is no folder {options.histories}")
    judge = Judge([VERDICTS, *options.judged])
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.projects:
            ctx = imported(options.histories / name, Path(os.path.realpath(options.stores or scratch)) / name)
            measure(ctx, name, options, judge)
            ctx.close()
    if options.unjudged:
        lines = (json.dumps(case, ensure_ascii=False) + "\n" for case in judge.unjudged.values())
        options.unjudged.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
