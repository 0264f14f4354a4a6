"""What a shell command and its output say about commits, pull requests and failures."""

import re

from core.memory.digest import Commit, Quote
from core.store.events import Event
from core.text.escaping import printable, shorten
from core.text.toolcalls import simple_commands

_COMMAND_CHARS, _OUTPUT_CHARS, _SUBJECT_CHARS = 8000, 300, 160
_COMMIT_LINE = r"(?m)^\[[^\]\n]{1,300} ([0-9a-f]{7,40})\] (.*)$"
_MESSAGE = r"""\s(?:-[a-z]*m|--message)[ =]*(?:"\$\(cat <<-? ?['"]?\w+['"]?\s+(.+)|"([^"\n$]+)|'([^'\n]+))"""
_PULL_REQUEST = r"https://[\w.-]{1,100}(?::\d+)?(?:/[\w.-]{1,100}){2,6}/(?:pull|pulls|merge_requests)/\d{1,9}\b"
_NEVER_RAN = (
    r"(?i)doesn't want to|tool_use_error|\b(?:rejected|denied|blocked|aborted|interrupted) by\b|permission to use"
)
_ERROR_LINE = (
    r"(?im)^(?!.*(?:\bpass(?:ed)?\b|✓|\b0 (?:fail|error)))"
    r".*(?:\berror\b|\bfail|\bfatal\b|\bpanic|exception|not found|no such|:\d+:\d+: ).*$"
)
# These look around or filter another program's output. That one of them failed says nothing about the work.
_LOOKING = frozenset(
    """cd ls cat head tail grep rg find which echo wc sort sed awk tee test [ true sleep diff pwd xargs jq for done
    fi""".split()  # noqa: SIM905
)
_READING = frozenset(
    {"api", "blame", "diff", "grep", "list", "log", "show", "status", "view"}
)  # after git, gh and such


def without_bulk(command: str) -> str:
    return command[:_COMMAND_CHARS]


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
    is_quiet = any("-q" in words or "--quiet" in words or "-qm" in words or "-qam" in words for words in made)
    if result.error or not is_quiet or not (message := re.search(_MESSAGE, command.text.partition("commit")[2])):
        return []
    return [Commit("", shorten(message[message.lastindex or 0], _SUBJECT_CHARS), command.event)]


def pull_request_in(text: str) -> str | None:
    found = re.search(_PULL_REQUEST, text, re.ASCII)
    return found[0] if found else None


def pull_request_opened(command: str, result: Event) -> str | None:
    opens = any(words[1:3] in (["pr", "create"], ["mr", "create"]) for words in simple_commands(command))
    return pull_request_in(result.body) if opens else None


def programs_in(command: str) -> list[str]:
    """Each program with its subcommands, such as `npm run lint`: the same however its output is filtered."""
    return [
        " ".join([words[0], *(word for word in words[1:3] if re.fullmatch(r"[A-Za-z][\w:-]*", word))])
        for words in simple_commands(command)
        if not _only_looks(words)
    ]


def _only_looks(words: list[str]) -> bool:
    return words[0] in _LOOKING or (is_version_control(words[0]) and not _READING.isdisjoint(words[1:3]))


def is_version_control(program: str) -> bool:
    """A conflict or a refused push is mended by other commands, so the same one is never seen to pass."""
    return program.partition(" ")[0] in ("git", "gh", "glab", "jj", "hg")


def programs_that_failed(command: str, result: Event) -> list[str]:
    return [] if re.search(_NEVER_RAN, result.body[:120]) else programs_in(command)


def telling_output(output: str) -> str:
    """From the first line that names an error, else the end."""
    text = printable(output[:20_000]).strip()
    found = re.search(_ERROR_LINE, text)
    return shorten(text[found.start() :] if found else "\n".join(text.splitlines()[-3:]), _OUTPUT_CHARS)
