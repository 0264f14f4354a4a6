"""Errors that an earlier session explained: it mended them by an edit, or found that they were not its own."""

import re
from collections import Counter
from collections.abc import Set
from functools import lru_cache
from typing import TYPE_CHECKING

from core.memory.calls import is_failure
from core.memory.context import Context
from core.recall import score
from core.recall.names import is_name, terms_in
from core.shell.errors import error_key, error_line, is_verdict
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.store.queries import Events
from core.text.escaping import printable
from core.text.toolcalls import action_of

if TYPE_CHECKING:
    from core.recall.index import Finding, RecallIndex

# From an error's label or place on, so that a log's time or the user's words before it do not count.
_LABEL = r"\b\w*(?:Error|Exception)|\b(?:error(?:\[\w+\]| TS\d+)?|ERROR|fatal|panic)"
_PLACE = r"(?<![\w/.-])[\w/.-]+\.\w+(?::\d+){2}"
_STATED = rf"(?:(?:{_LABEL}|{_PLACE}):|\bFAIL(?:ED|:)?|[✗✘]) +[^\s/].*"
_TEST = "test-"  # starts the key of a line that only names a failing test
_MARKS = (": ", "FAIL", "✗", "✘")
_READ_CHARS, _LINE_CHARS, _OPENING_CHARS = 6000, 300, 300
_MOST_ERRORS, _RESULTS_READ, _LATER_RESULTS_READ, _DIAGNOSES_READ = 8, 4, 30, 40
_LEAST_TERMS, _SPECIFIC_TERMS = 2, 4


def errors_in(event: Event) -> dict[str, frozenset[str]]:
    """Those that a command printed or a prompt holds: the terms of each, by its key."""
    if event.kind == TOOL_RESULT and action_of(event.tool) != "shell":
        return {}
    text = (
        event.body if len(event.body) < 2 * _READ_CHARS else f"{event.body[:_READ_CHARS]}\n{event.body[-_READ_CHARS:]}"
    )
    return _errors_in(text, event.kind == TOOL_RESULT and is_failure(event))


@lru_cache(maxsize=8)  # the messages of one turn look back at the same output
def _errors_in(text: str, has_failed: bool) -> dict[str, frozenset[str]]:
    lines = (line[:_LINE_CHARS] for line in printable(text).split("\n") if any(map(line.__contains__, _MARKS)))
    stated = list(dict.fromkeys(filter(None, map(_stated, lines)))) or [error_line(text)][:has_failed]
    causes = [error for error in stated if not is_verdict(error)][:_MOST_ERRORS]
    errors = {_key(error): frozenset(terms_in(error)) for error in causes}
    return {key: terms for key, terms in errors.items() if len(terms) >= _LEAST_TERMS}


def _key(error: str) -> str:
    return _TEST * bool(re.match("FAIL|[✗✘]", error)) + error_key(error)


def _stated(line: str) -> str:
    if not (stated := re.search(_STATED, line)):
        return ""
    quote = line[: stated.start()][-1:]
    return stated[0].partition(quote)[0] if quote in ("`", '"', "'") else stated[0]


def errors_explained(log: Events, turn: int, message: Event, words: str, cues: int) -> set[str]:
    """The keys of the errors, met in its turn, that a finding speaks of.

    Boilerplate such as "1 test failed" has many causes, so a finding must name something of the error. Only the first
    words after a specific error need not. To call an error flaky or older than the work, straight after it and without
    a look, is a guess, and often the very mistake that the user then corrects.
    """
    met, keys = _errors_before(log, turn, message), set[str]()
    terms, is_opening = terms_in(words if met else "").keys(), message.body.find(words) < _OPENING_CHARS
    for source, is_last, stated in met:
        looks = log.beside(message).where(kinds=[TOOL_CALL], after=source.id, before=message.id)
        if cues & score.OLDER and not looks.first_id():
            continue
        # A test fails for another reason each time, unless it was found to be flaky or broken already.
        errors = {key: own for key, own in stated.items() if cues & score.OLDER or not key.startswith(_TEST)}
        named = {key: own & terms for key, own in errors.items() if own & terms}
        if len(set().union(*named.values())) >= _LEAST_TERMS:
            keys.update(named)
        elif is_last and is_opening and len(errors) == 1 and (source.error or source.kind == USER_MESSAGE):
            keys.update(key for key, own in errors.items() if len(own) >= _SPECIFIC_TERMS or any(map(is_name, own)))
    return keys


@lru_cache(maxsize=1)  # for the findings of one message
def _errors_before(log: Events, prompt: int, message: Event) -> list[tuple[Event, bool, dict[str, frozenset[str]]]]:
    """In the latest results, the last failure and the prompt, each with whether the agent has said nothing since."""
    turn = log.beside(message).where(after=prompt - 1, before=message.id)
    results, said = turn.where(kinds=[TOOL_RESULT]), turn.where(kinds=[ASSISTANT_MESSAGE]).last_id()
    found = [*results.newest_first(_RESULTS_READ), results.where(error=True).last(), turn.first()]
    sources = {one.id: one for one in found if one}.values()
    return [(source, source.id > said, errors) for source in sources if (errors := errors_in(source))]


def diagnosis_of(ctx: Context, index: "RecallIndex", event: Event) -> "Finding | None":
    """The one that explains the most of these errors, and the latest of those. Its own must be much the same."""
    met = index.diagnoses(errors := errors_in(event), _DIAGNOSES_READ)
    counts = Counter(number for number, total in met)
    fitting = [number for number, total in set(met) if counts[number] * 2 >= max(total, len(errors))]
    others = (one for one in index.findings(fitting, [], 0) if one.turn.session != ctx.session)
    ranked = sorted(others, key=lambda one: (counts[one.number], one.turn.last, one.size), reverse=True)
    best = ranked[:_RESULTS_READ]
    return next((one for one in best if one.cues & score.OLDER or _has_mended(ctx, one, errors.keys())), None)


def _has_mended(ctx: Context, finding: "Finding", errors: Set[str]) -> bool:
    """The session edited a file, and did not meet these errors again after the edit that went with the finding."""
    log = Events(ctx.store, None)
    session = log.where(session=finding.turn.session, after=finding.turn.prompt)
    prompts = list(session.where(kinds=[USER_MESSAGE], after=finding.event).oldest_first(2))
    work = session.where(before=prompts[1].id if len(prompts) > 1 else None)  # "yes, fix it"
    edits = work.where(kinds=[TOOL_CALL], tools=[tool for tool in work.tools() if action_of(tool) == "write"])
    edit = edits.where(after=finding.event).first_id() or edits.last_id()
    later = session.where(kinds=[TOOL_RESULT], after=edit).oldest_first(_LATER_RESULTS_READ)
    has_ceased = bool(edit) and all(errors.isdisjoint(errors_in(result)) for result in later)
    return has_ceased and not _was_got_past(log, session.where(before=finding.event), errors)


def _was_got_past(log: Events, before: Events, errors: Set[str]) -> bool:
    """Another command worked, so no edit was the cure. Whether that command may be offered is for the traps to say."""
    from core.recall import remedies  # indexing has no use for it

    results = before.where(kinds=[TOOL_RESULT]).newest_first(_LATER_RESULTS_READ)
    met = next((result for result in results if not errors.isdisjoint(errors_in(result))), None)
    if not met or not (call := log.call_of(met)):
        return False
    return remedies.next_success(remedies.Step(call, met), remedies.steps_after(log, call)[0]) is not None
