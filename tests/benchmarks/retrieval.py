"""Retrieval quality of the installed commands, beside plain FTS5 BM25.

python -m tests.benchmarks.retrieval [--program THREAD] [--reranker NAME] [SET ...]
"""

import argparse
import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from tests.data import needed

Json = dict[str, Any]

CODE_QUESTIONS = Path(__file__).with_name("code_questions.jsonl")


class Metric(NamedTuple):
    name: str
    k: int
    by_session: bool = False
    is_recall: bool = False  # the share of the evidence that was found, rather than whether any was
    target: float | None = None


SETS = {
    "locomo": [
        Metric("evidence recall@10", 10, is_recall=True, target=0.78),
        Metric("session hit@1", 1, True, target=0.74),
    ],
    "longmemeval": [Metric("session hit@5", 5, True, target=0.97)],
    "cmrc": [Metric("answer sentence in top 5", 5, target=0.88)],
    "code": [Metric("hit@1", 1), Metric("hit@5", 5), Metric("hit@10", 10)],
}


class Project:
    """One project under a scratch home."""

    def __init__(self, folder: Path, program: str = "thread") -> None:
        self.program = program
        self.folder = folder / "project"
        self.folder.mkdir(parents=True)
        self.environment = {
            "PATH": os.pathsep.join((os.path.dirname(sys.executable), os.environ.get("PATH", ""))),
            "HOME": str(folder),
            "THREAD_HOME": str(folder / "thread-home"),
            # Where a reranker's model may be cached.
            **{name: value for name, value in os.environ.items() if name.startswith("HF_")},
        }

    def thread(self, *words: str, stdin: str = "") -> list[str]:
        done = subprocess.run(
            [self.program, *words], input=stdin.encode(), cwd=self.folder, env=self.environment, capture_output=True
        )
        if done.returncode not in (0, 1) or b"Error" in done.stderr:
            sys.exit(f"thread {' '.join(words)} failed: {done.stderr.decode()}")
        return [line.decode() for line in done.stdout.splitlines()]

    def search(self, queries: list[str], limit: int, by_session: bool) -> list[list[Json]]:
        options = ["--limit", str(limit), *(["--by", "session"] if by_session else [])]
        answers = [json.loads(line) for line in self.thread("search", "-", *options, stdin=lines(queries))]
        if problem := next((answer["note"] for answer in answers if "reranker" in answer.get("note", "")), None):
            sys.exit(problem)
        return [answer["results"] for answer in answers]


def lines(texts: list[str]) -> str:
    return "".join(" ".join(text.split()) + "\n" for text in texts)


def plain_bm25(events: list[Json], queries: list[str], limit: int, by_session: bool) -> list[list[Json]]:
    """FTS5 as it comes, asked for any word of the query. It has no Chinese words, so each character is one."""

    def spaced(text: str) -> str:
        return re.sub("[\u4e00-\u9fff]", r" \g<0> ", text)

    answers = []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE log USING fts5(body)")
        db.executemany("INSERT INTO log (rowid, body) VALUES (?, ?)", enumerate(spaced(text_of(e)) for e in events))
        for query in queries:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", spaced(query)))
            best: dict[object, Json] = {}
            for (row,) in db.execute("SELECT rowid FROM log WHERE log MATCH ? ORDER BY rank", (words,)):
                best.setdefault(events[row]["session"] if by_session else row, events[row])
                if len(best) == limit:
                    break
            answers.append(list(best.values()))
    return answers


def text_of(event: Json) -> str:
    from core.text.toolcalls import describe_arguments

    return event.get("body", "") + ("\n" + describe_arguments(event["input"]) if "input" in event else "")


def names_of(hit: Json) -> set[str]:
    """An origin that is unique only within its session is labelled as session:origin."""
    return {hit["origin"], f"{hit['session']}:{hit['origin']}"}


def score(metric: Metric, question: Json, hits: list[Json], events: list[Json]) -> float:
    hits, origins = hits[: metric.k], set(question.get("origins", ()))
    if metric.by_session:
        sessions = question.get("sessions") or {event["session"] for event in events if event["origin"] in origins}
        return any(hit["session"] in sessions for hit in hits)
    found = origins & {name for hit in hits for name in names_of(hit)}
    return len(found) / len(origins) if metric.is_recall else bool(found)


def projects_of(name: str, scratch: Path, program: str) -> Iterator[tuple[Project, list[Json], list[Json]]]:
    """Each project once it is imported, with its events and its questions."""
    if name == "code":
        project = Project(scratch / name, program)
        project.thread("import", str(needed("transcripts")), "--project", str(project.folder))
        events = [json.loads(line) for line in project.thread("export", "--events")]
        events = [event for event in events if event["kind"] not in ("raw", "change") and event.get("searchable", True)]
        questions = [json.loads(line) for line in CODE_QUESTIONS.read_bytes().splitlines()]
        labelled = {origin for question in questions for origin in question["origins"]}
        if lost := labelled.difference(*map(names_of, events)):
            sys.exit(f"{len(lost)} labels name no searchable event, such as {min(lost)}; have origins changed?")
        yield project, events, questions
        return
    with gzip.open(needed(f"retrieval/{name}.jsonl.gz")) as file:
        for number, case in enumerate(map(json.loads, file)):
            project = Project(scratch / f"{name}-{number}", program)
            project.thread("import", "-", stdin="".join(json.dumps(event) + "\n" for event in case["events"]))
            yield project, case["events"], case["questions"]


def measure(name: str, scratch: Path, program: str, reranker: str | None) -> dict[Metric, dict[str, list[float]]]:
    scores: dict[Metric, dict[str, list[float]]] = {metric: defaultdict(list) for metric in SETS[name]}
    for project, events, questions in projects_of(name, scratch, program):
        queries = [question["query"] for question in questions]
        for system in ("thread", "plain BM25", *([reranker] if reranker else [])):
            if system == reranker:
                project.thread("config", "reranker", reranker)
            for by_session in {metric.by_session for metric in scores}:
                metrics = [metric for metric in scores if metric.by_session == by_session]
                asked = (queries, max(metric.k for metric in metrics), by_session)
                answers = plain_bm25(events, *asked) if system == "plain BM25" else project.search(*asked)
                for metric in metrics:
                    pairs = zip(questions, answers, strict=True)
                    scores[metric][system] += [score(metric, question, hits, events) for question, hits in pairs]
    return scores


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.retrieval", description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"{', '.join(SETS)}; all by default")
    parser.add_argument("--program", metavar="THREAD", default="thread", help="another version's, by its full path")
    parser.add_argument("--reranker", metavar="NAME", help="also score this installed reranker")
    options = parser.parse_args(argv)
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"there is no set {unknown.pop()}")
    systems = ["thread", "plain BM25", *([options.reranker] if options.reranker else [])]
    print(f"{'':38}{'questions':>10}{'target':>8}" + "".join(f"{system:>12}" for system in systems))
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets or SETS:
            for metric, scores in measure(name, Path(scratch), options.program, options.reranker).items():
                figures = "".join(f"{fmean(scores[system]):12.3f}" for system in systems)
                print(
                    f"{name + ', ' + metric.name:38}{len(scores['thread']):10}{metric.target or '':>8}{figures}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
