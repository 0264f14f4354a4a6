"""Drafts from stored history: only what is likely to matter again, the most repeated first."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from core.learning import layout
from core.learning.distill import corrections, noticing, plain
from core.learning.distill.queue import CORRECTION, FIX, Signal
from core.learning.entries import drafts
from core.learning.entries.drafts import Draft
from core.learning.entries.known import Known
from core.learning.entries.relevance import overlap, telling_terms
from core.learning.fixes import Fix, failures_in, fix_for, steps_in
from core.learning.history import sessions_of
from core.memory import calls
from core.memory.context import Context
from core.memory.failures import states_an_error
from core.store.events import Event

Group = list[Signal]

ORIGIN = "history"
_SAME_IDEA = 0.6
_LONGEST_REUSABLE_COMMAND, _LONGEST_RULE = 160, 600
_OFTEN = 3
# A wrong guess at where something is. The next guess will be another one.
_NOT_THERE = r"(?i)no such file|does not exist|(?:file|directory|branch|path) not found|ENOENT|\b404\b"


class Mined(NamedTuple):
    drafts: list[Draft]
    sessions: int
    more: int  # worth offering, but past the limit


def mine(ctx: Context, projects: list[Context], limit: int) -> Mined:
    """Drafts from an earlier run that still wait count towards the limit."""
    found: list[Signal] = []
    sessions = 0
    for project in projects:
        for events in sessions_of(project):
            sessions += 1
            found += _sightings(project.project.label, events)
    groups = sorted(filter(_is_worth_offering, _ideas(found)), key=_rank, reverse=True)
    made: list[Draft] = []
    more, now, roots = 0, ctx.now(), {"", *(project.project.label for project in projects)}
    with layout.memory_lock(ctx):
        known = Known(ctx.home)
        room = limit - sum(
            draft.origin == ORIGIN and draft.entry.project in roots for draft in drafts.pending(ctx.home)
        )
        for group in groups:
            entry = plain.draft_of(group, now)
            if any(known.has_seed(one.seed, one.cwd) for one in group) or known.covers(entry):
                continue
            if len(made) < room:
                made.append(drafts.write(ctx.home, entry, ORIGIN, drafts.in_turn(now, made)))
                known.waiting.append(entry)
            else:
                more += 1
    return Mined(made, sessions, more)


def _sightings(root: str, events: list[Event]) -> Iterator[Signal]:
    yield from noticing.corrections_in(root, events)
    for step, following in failures_in(steps_in(events)):
        if (fix := fix_for(step, following)) and noticing.teaches(fix) and _is_reusable(fix):
            yield noticing.from_fix(root, fix)
        elif (failure := noticing.from_failure(root, step, following)).error:
            is_passing = noticing.is_work_in_progress(failure.error) or re.search(_NOT_THERE, failure.error)
            if not is_passing:
                yield failure


def _is_reusable(fix: Fix) -> bool:
    """No model sorts these before the user does, so the bar is higher than in a live session."""
    if noticing.ran_in_wrong_folder(fix):
        return True
    commands = [calls.command_of(step.call) or "" for step in (fix.failed, *fix.between, fix.worked)]
    if max(map(len, commands)) > _LONGEST_REUSABLE_COMMAND or noticing.edits_code(fix):
        return False
    is_guess = fix.is_variant and re.search(_NOT_THERE, fix.error)
    is_work = noticing.is_work_in_progress(fix.error) and (fix.is_variant or fix.edited)
    return states_an_error(fix.error) and not is_guess and not is_work


def _ideas(found: list[Signal]) -> list[Group]:
    """People rarely repeat a correction word for word, and a tool's own error is the same in every project."""
    ideas: dict[tuple[str, str], Group] = {}
    said: list[tuple[set[str], Group]] = []
    for group in plain.grouped(found):
        first = group[0]
        if first.kind != CORRECTION:
            is_tools_own = first.text.startswith(f"{first.call} failed:") and any(one.remedy for one in group)
            ideas.setdefault(("" if is_tools_own else first.cwd, first.seed), []).extend(group)
            continue
        words = telling_terms(first.text)
        alike = (own for earlier, own in said if own[0].cwd == first.cwd and overlap(earlier, words) >= _SAME_IDEA)
        if same := next(alike, None):
            same += group
        else:
            said.append((words, group))
    return [*ideas.values(), *(group for _, group in said)]


def _sessions(group: Group) -> int:
    return len({candidate.origin for candidate in group})


def _is_worth_offering(group: Group) -> bool:
    first = group[0]
    if first.kind == CORRECTION:
        if not telling_terms(plain.without_objection(first.text)):
            return False
        is_rule = corrections.instructs(first.text) and len(first.text) <= _LONGEST_RULE
        return is_rule or corrections.is_lasting(first.text) or len(group) > 1
    if any(candidate.kind == FIX for candidate in group):
        return True
    if any(candidate.remedy for candidate in group):
        return _sessions(group) > 1 or len(group) >= _OFTEN
    return len(group) >= _OFTEN and states_an_error(first.error)


def _rank(group: Group) -> tuple[bool, int, int, bool, str]:
    """An error that nobody is seen to have fixed comes last, however often it came."""
    first = group[0]
    has_advice = first.kind == CORRECTION or any(candidate.remedy for candidate in group)
    is_lasting = first.kind != CORRECTION or corrections.is_lasting(first.text)
    return has_advice, _sessions(group), len(group), is_lasting, max(candidate.ts for candidate in group)
