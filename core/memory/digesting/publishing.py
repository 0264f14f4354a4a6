"""What a shell command and its output say about commits and pull requests."""

import re

from core.memory.digest import Commit, Quote
from core.shell.lines import simple_commands
from core.store.events import Event
from core.text.escaping import printable, shorten

_SUBJECT_CHARS = 160
_COMMIT_LINE = r"(?m)^\[[^\]\n]{1,300} ([0-9a-f]{7,40})\] (.*)$"
_MESSAGE = (
    r"""\s(?:(?:-[a-z]*m|--message)[ =]*(?:"\$\(cat <<-? ?['"]?\w+['"]?\s+(.+)|"([^"\n$]+)|'([^'\n]+))"""
    r"""|-[a-z]*F ?- <<.*\n(.+))"""
)
_PIPED = r"\| *(?:head|tail|grep|tee)\b"
_COMMITTED = r"(?m)files? changed|(?:create|delete) mode |^(?:ok\W+)?[0-9a-f]{7,40}\b"
_NOT_COMMITTED = (
    r"(?im)nothing (?:added )?to commit|no changes added|^(?:fatal|error):|\.failed$|\(code [1-9]|running in background"
)
_PULL_REQUEST = r"https://[\w.-]{1,100}(?::\d+)?(?:/[\w.-]{1,100}){2,6}/(?:pull|pulls|merge_requests)/\d{1,9}\b"


def may_publish(command: str) -> bool:
    return "commit" in command or "create" in command


def _git_commits(command: str) -> list[list[str]]:
    return [words for words in simple_commands(command) if words[0] == "git" and "commit" in words[1:6]]


def is_amending(command: str) -> bool:
    return any("--amend" in words for words in _git_commits(command))


def commits_made(command: Quote, result: Event) -> list[Commit]:
    """A commit may have been made although a later part of the line failed."""
    made = _git_commits(command.text)
    # A line that makes its own repository is an experiment.
    if not made or any(words[:2] == ["git", "init"] for words in simple_commands(command.text)):
        return []
    written = command.text.replace("\\", "")
    printed = re.findall(_COMMIT_LINE, printable(result.body))
    if printed:
        return [
            Commit(name, shorten(subject, _SUBJECT_CHARS) if subject.replace("\\", "") in written else "", result.id)
            for name, subject in printed
        ]
    # A wrapper, a filter or --quiet kept git's own line back. After a pipe, only the output can show success.
    rest, output = command.text.partition("commit")[2], printable(result.body)
    is_shown = not re.search(_PIPED, rest) or re.search(_COMMITTED, output)
    is_trial = any("--dry-run" in words or "--help" in words for words in made)
    if result.error or is_trial or not is_shown or re.search(_NOT_COMMITTED, output):
        return []
    if not (message := re.search(_MESSAGE, rest)):
        return []
    subject = shorten(message[message.lastindex or 0], _SUBJECT_CHARS)
    named = re.search(rf"(?m)^(?:ok\W+([0-9a-f]{{7,40}})\b|([0-9a-f]{{7,40}}) {re.escape(subject[:40])})", output)
    return [Commit(named[1] or named[2] if named else "", subject, result.id if named else command.event)]


def message_body(command: str) -> str:
    """What follows the subject, where a line makes one commit."""
    rest = command.partition("commit")[2]
    if len(_git_commits(command)) != 1 or not (subject := re.search(_MESSAGE, rest)):
        return ""
    after = rest[subject.end() :]
    if subject.lastindex in (1, 4):  # a here-document, which ends at a word in capitals
        return re.split(r"(?m)^\s*[A-Z_]+$", after)[0]
    quote = rest[subject.start(subject.lastindex or 0) - 1]
    return re.split(rf"(?<!\\){quote}", after)[0] if after.startswith("\n") else ""


def pull_request_in(text: str) -> str | None:
    found = re.search(_PULL_REQUEST, text, re.ASCII)
    return found[0] if found else None


def pull_request_opened(command: str, result: Event) -> str | None:
    opens = any(words[1:3] in (["pr", "create"], ["mr", "create"]) for words in simple_commands(command))
    return pull_request_in(result.body) if opens else None


def runs_commit(command: str) -> bool:
    return "commit" in command and bool(_git_commits(command))
