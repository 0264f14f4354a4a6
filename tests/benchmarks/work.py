"""Search on real work: a returning maintainer's questions about two projects' histories.

python -m tests.benchmarks.work [--program THREAD] [HISTORY ...]
"""

import argparse
import json
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.retrieval import Json, Project
from tests.data import needed

QUESTIONS = Path(__file__).with_name("work_questions.jsonl")
HISTORIES = ("entire-cli", "chkit")  # the ranking is tuned on the first alone
SHOWN = 5


class Question(NamedTuple):
    history: str
    query: str
    sessions: list[str]  # the starts of the ids of those that did the work
    answer: str  # a pattern for the words that an answer cannot do without

    def is_in_session(self, hit: Json) -> bool:
        return (hit["session"] or "").startswith(tuple(self.sessions))

    def is_answered_by(self, hit: Json) -> bool:
        return self.is_in_session(hit) and re.search(self.answer, hit["body"], re.IGNORECASE) is not None


def questions_about(history: str) -> list[Question]:
    questions = [Question(**json.loads(line)) for line in QUESTIONS.read_bytes().splitlines()]
    return [question for question in questions if question.history == history]


def measure(history: str, scratch: Path, program: str) -> tuple[int, int, int, int]:
    """The number of questions; of those whose session is first; is on the page; and whose answer is on the page."""
    project = Project(scratch / history, program)
    project.thread("import", str(needed(f"histories/{history}")), "--project", str(project.folder))
    questions = questions_about(history)
    pages = project.search([question.query for question in questions], SHOWN, by_session=False)
    asked = list(zip(questions, pages, strict=True))
    return (
        len(questions),
        sum(any(map(question.is_in_session, page[:1])) for question, page in asked),
        sum(any(map(question.is_in_session, page)) for question, page in asked),
        sum(any(map(question.is_answered_by, page)) for question, page in asked),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.work", description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="*", metavar="HISTORY", help=f"{', '.join(HISTORIES)}; both by default")
    parser.add_argument("--program", metavar="THREAD", default="thread", help="another version's, by its full path")
    options = parser.parse_args()
    if unknown := set(options.histories) - set(HISTORIES):
        parser.error(f"there is no history {unknown.pop()}")
    print(
        f"{'':12}" + "".join(f"{name:>16}" for name in ("questions", "session hit@1", "session hit@5", "answer hit@5"))
    )
    with tempfile.TemporaryDirectory() as scratch:
        for history in options.histories or HISTORIES:
            counts = measure(history, Path(scratch), options.program)
            print(f"{history:12}" + "".join(f"{count:16}" for count in counts), flush=True)


if __name__ == "__main__":
    main()
