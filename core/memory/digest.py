"""What a session was about and what came of it. Every part names the event that it was taken from."""

import json
from typing import Any, NamedTuple

from core.store.events import to_json
from core.store.sessions import short_name


class Quote(NamedTuple):
    text: str
    event: int


class FileChange(NamedTuple):
    path: str  # relative to the project
    event: int  # the last call that changed it
    ts: str
    edits: int
    purpose: int  # the user's message that the first change answered; 0 if there was none


class Commit(NamedTuple):
    hash: str  # empty if git printed none
    subject: str  # empty unless the agent itself wrote it
    event: int


class Failure(NamedTuple):
    command: str
    output: str  # the only text of a digest that a tool wrote, so it is never recalled
    event: int
    is_open: bool  # the session ended on it: no prompt, edit or working command came after


class Digest(NamedTuple):
    session: str
    harness: str | None
    title: Quote
    first: str
    last: str
    events: int
    prompts: int
    folder: str | None  # where it started, on whichever machine that was
    branches: list[str]  # the one that it ended on comes last
    request: Quote | None
    follow_ups: list[Quote]  # the last few later prompts that say something by themselves
    files: list[FileChange]  # the most edited first
    commits: list[Commit]
    pull_requests: list[Quote]  # addresses
    open_tasks: list[Quote]
    failure: Failure | None  # the last shell command that failed
    outcome: Quote | None  # the answer that concluded the last large piece of work
    outcome_of: Quote | None  # the prompt that asked for that piece, unless it is the request
    closing: Quote | None  # the last answer, if a later and smaller one
    unanswered: Quote | None  # the last prompt, if the session stopped before its answer
    is_scripted: bool = False  # a script sent all its prompts

    @property
    def name(self) -> str:
        return short_name(self.session)

    @property
    def branch(self) -> str | None:
        return self.branches[-1] if self.branches else None

    @property
    def headline(self) -> str:
        """What names the session and its work, for search."""
        commits = [f"{commit.hash} {commit.subject}" for commit in self.commits]
        addresses = [address.text for address in self.pull_requests]
        return " · ".join([self.title.text, *self.branches, *commits, *addresses, self.name])

    @property
    def is_silent(self) -> bool:
        return not (self.request or self.outcome or self.files)


_RECORDS: dict[str, Any] = {record.__name__: record for record in (Quote, FileChange, Commit, Failure, Digest)}
_TYPE = "\0"  # a key that no path or id can be


def encode(value: object) -> str:
    """JSON in which the records above keep their types."""
    return to_json(_tagged(value))


def _tagged(value: object) -> object:
    if isinstance(value, tuple):
        return {_TYPE: [type(value).__name__, *map(_tagged, value)]}
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if isinstance(value, dict):
        return {key: _tagged(item) for key, item in value.items()}
    return value


def _typed(fields: dict[str, Any]) -> Any:
    return _RECORDS[tagged[0]](*tagged[1:]) if (tagged := fields.get(_TYPE)) else fields


decode = json.JSONDecoder(object_hook=_typed).decode
