"""Recall on real histories, replayed in time order through the live pipeline.

python -m tests.benchmarks.recall [--data FOLDER] [--half tuning|untouched] [--dump FOLDER] [HISTORY ...]
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from core.commands import search
from core.config import Home, load_settings
from core.git import current_branch, is_trunk
from core.harnesses import moment as moments
from core.live.replay import replay
from core.memory import digests
from core.memory.context import Context
from core.project import find_project
from tests.benchmarks.retrieval import Project
from tests.data import DATA

HISTORIES = ("entire-cli", "chkit")  # recall is tuned on the first alone
# Model-labelled verdicts on what recall said, where the data's own labels are silent. They hold ids only.
VERDICTS = Path(__file__).with_name("recall_verdicts.jsonl")
CLEAR_LEAD = 1.2


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none"


def simple_guess(scene):
    """The latest session on the same branch, else the top hit of a search if it clearly leads."""
    past, worktree = scene.past, scene.past.project.worktree
    branch = current_branch(worktree)
    if (
        branch
        and not is_trunk(worktree, branch)
        and (latest := digests.latest(past, 1, branch=branch, but=past.session))
    ):
        return latest[0].session
    words = " ".join(re.findall(r"\w+", scene.event.body.lower())[:60])
    hits = search.run(past, words, by="session", limit=3).data["results"] if words else []
    hits = [hit for hit in hits if hit["session"] != past.session]
    if hits and (len(hits) == 1 or hits[0]["score"] >= CLEAR_LEAD * hits[1]["score"]):
        return hits[0]["session"]
    return None


class Run:
    """One replay, sorted by occasion."""

    def __init__(self, ctx, *, hides_branches):
        self.named = defaultdict(list)  # at each session's opening: its start and its first prompt
        self.guessed = {}
        self.edited_by_then = {}  # by the session that asks and the one that is named
        self.openings, self.later, self.failures, self.compactions = [], [], [], []
        has_opened = set()
        for scene in replay(ctx, hides_branches=hides_branches):
            session = scene.event.session
            if scene.kind == moments.BEFORE_TOOL or (scene.kind == moments.AFTER_TOOL and not scene.event.error):
                continue
            if scene.kind == moments.AFTER_TOOL:
                self.failures.append(scene)
            elif scene.kind == moments.COMPACTION:
                self.compactions.append(scene)
            elif session in has_opened:
                self.later.append(scene)
            else:
                self.openings.append(scene)
                self.named[session] += [named for recall in scene.recalls for named in recall.sessions]
                if scene.kind == moments.PROMPT:
                    has_opened.add(session)
                    self.guessed[session] = None if hides_branches else simple_guess(scene)
                    for named in filter(None, (*self.named[session], self.guessed[session])):
                        self.edited_by_then[session, named] = files_of(scene.past, named)

    def dump(self, path):
        rows = [
            {"session": scene.event.session, "call": scene.event.call, "group": group}
            | {"said": scene.event.text[:3000], **recall._asdict()}
            for group in ("openings", "later", "failures", "compactions")
            for scene in getattr(self, group)
            for recall in scene.recalls
        ]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def files_of(ctx, session):
    digest = digests.get(ctx, session)
    return {file.path for file in digest.files} if digest else set()


def report_labelled_openings(title, run, labels, verdicts):
    def verdict(label, named):
        if named in label["judged"]:
            return named in label["helpful"]
        return verdicts.get(("opening", label["session"], named))

    firsts = [verdict(label, run.named[label["session"]][0]) for label in labels if run.named[label["session"]]]
    every = [verdict(label, named) for label in labels for named in run.named[label["session"]]]
    print(f"{title}: a session is named at {share(len(firsts), len(labels))}")
    print(f"  the first is right in {share(firsts.count(True), len(firsts))}, {firsts.count(None)} of them not judged")
    print(f"  of all that are named, {share(every.count(True), len(every))}, {every.count(None)} not judged")


def report_files(ctx, run):
    recalled = {session: named[0] for session, named in run.named.items() if named}
    guessed = {session: named for session, named in run.guessed.items() if named}
    for title, names in (("recall", recalled), ("same branch, else a clear top hit", guessed)):
        edited = {session: files for session in names if (files := files_of(ctx, session))}
        right = sum(bool(files & run.edited_by_then[session, names[session]]) for session, files in edited.items())
        print(f"Named a session that edited a file that the new one edits, {title}: {share(right, len(edited))}")


def report_judged(title, judged):
    known = [verdict for verdict in judged if verdict is not None]
    print(f"  {title}: right in {share(sum(known), len(known))}, {len(judged) - len(known)} not judged")


def report_rest(run, repeated, verdicts):
    spoken = [scene for scene in run.later if scene.recalls]
    print(f"Later prompts that get a recall: {share(len(spoken), len(run.later))}")
    firsts = [(scene.event.ts, scene.recalls[0].sessions[:1]) for scene in spoken]
    report_judged("judged", [verdicts.get(("later", ts, *named)) for ts, named in firsts])
    hinted = [scene.event.call for scene in run.failures if scene.recalls]
    print(f"Failures that get a hint: {share(len(hinted), len(run.failures))}")
    report_judged("judged", [verdicts.get(("failure", call, "")) for call in hinted])
    if repeated:
        right = [call for call in hinted if call in repeated and verdicts.get(("failure", call, "")) is not False]
        print(f"  repeated errors that get their way out: {share(len(right), len(repeated))}")
    for title, scenes in (("a recall", run.openings + run.later), ("after a compaction", run.compactions)):
        if sizes := [len(recall.text) for scene in scenes for recall in scene.recalls]:
            print(f"Characters, {title}: median {median(sizes):,.0f}, most {max(sizes):,}, of {len(sizes)}")


def measure(history, options, scratch):
    project = Project(scratch / history)
    project.thread("import", str(options.data / "histories" / history), "--project", str(project.folder))
    home = Home.at(project.environment["THREAD_HOME"])
    ctx = Context(home, load_settings(home), find_project(home, str(project.folder)), None)
    verdicts = {(row["at"], row["id"], row.get("named", "")): row["right"] for row in lines_of(VERDICTS)}
    labels, repeated = [], set()
    if history == HISTORIES[0]:
        labels = lines_of(options.data / "histories" / "labels" / "first-prompts.jsonl")
        labels.sort(key=lambda label: digests.get(ctx, label["session"]).first)
        labels = {"tuning": labels[::2], "untouched": labels[1::2]}.get(options.half, labels)
        repeated = {row["call"] for row in lines_of(options.data / "histories" / "labels" / "repeated-errors.jsonl")}
    print(f"\n## {history}")
    for hides_branches in (False, True):
        run = Run(ctx, hides_branches=hides_branches)
        title = "With branches hidden" if hides_branches else "Openings"
        print(
            f"{title}, all sessions: a session is named at {share(sum(map(bool, run.named.values())), len(run.named))}"
        )
        if labels:
            report_labelled_openings(f"{title}, labelled", run, labels, verdicts)
        else:
            firsts = [(session, named[0]) for session, named in run.named.items() if named]
            report_judged("judged", [verdicts.get(("opening", *first)) for first in firsts])
        if not hides_branches:
            report_files(ctx, run)
            report_rest(run, repeated, verdicts)
        if options.dump:
            run.dump(options.dump / f"{history}{'-hidden' * hides_branches}.jsonl")
    ctx.close()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.recall", description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="*", metavar="HISTORY", help=f"{', '.join(HISTORIES)}; both by default")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds histories/")
    parser.add_argument("--half", choices=("tuning", "untouched"), help="every other labelled opening, in time order")
    parser.add_argument("--dump", type=Path, help="a folder for all that recall said, to read or to judge")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for history in options.histories or HISTORIES:
            measure(history, options, Path(scratch))


if __name__ == "__main__":
    main()
