"""Drafts from stored history: only what is likely to matter again, the most repeated first."""

from collections.abc import Callable
from typing import NamedTuple

from core.learning import corrections, drafts, layout, plain
from core.learning.capture import candidates_in
from core.learning.drafts import Draft
from core.learning.history import sessions_of
from core.learning.known import Known
from core.learning.queue import CORRECTION, Candidate
from core.learning.relevance import overlap, telling_terms
from core.memory.context import Context

ORIGIN = "history"
_SAME_IDEA = 0.6


class Mined(NamedTuple):
    drafts: list[Draft]
    sessions: int
    more: int  # worth offering, but past the limit


def mine(ctx: Context, projects: list[Context], limit: int, progress: Callable[[], None] = lambda: None) -> Mined:
    """Drafts from an earlier run that still wait count towards the limit."""
    found: list[Candidate] = []
    sessions = 0
    for project in projects:
        for events in sessions_of(project):
            sessions += 1
            found += candidates_in(project.project.root, events)
            progress()
    groups = sorted(filter(_is_worth_offering, _merged(plain.grouped(found))), key=_rank, reverse=True)
    made, more = [], 0
    with layout.memory_lock(ctx):
        known, roots = Known(ctx.home), {project.project.root for project in projects}
        room = limit - sum(
            draft.origin == ORIGIN and draft.entry.project in roots for draft in drafts.pending(ctx.home)
        )
        for group in groups:
            entry = plain.draft_of(group, ctx.now())
            if any(known.has_seed(one.seed, one.cwd) for one in group) or known.covers(entry):
                continue
            if len(made) < room:
                made.append(drafts.write(ctx.home, entry, ORIGIN, _in_order(ctx, len(made))))
                known.waiting.append(entry)
            else:
                more += 1
    return Mined(made, sessions, more)


def _in_order(ctx: Context, place: int) -> str:
    """Drafts are listed oldest first, so a millisecond apart keeps the ranking."""
    from core.clock import shifted

    return shifted(ctx.now(), place / 1000)


def _merged(groups: list[list[Candidate]]) -> list[list[Candidate]]:
    """People rarely repeat a correction word for word."""
    merged = [group for group in groups if group[0].kind != CORRECTION]
    ideas: list[tuple[set[str], list[Candidate]]] = []
    for group in (group for group in groups if group[0].kind == CORRECTION):
        words = telling_terms(group[0].text)
        alike = (own for said, own in ideas if own[0].cwd == group[0].cwd and overlap(said, words) >= _SAME_IDEA)
        if same := next(alike, None):
            same += group
        else:
            ideas.append((words, group))
    return merged + [group for _, group in ideas]


def _rank(group: list[Candidate]) -> tuple[int, int, bool, str]:
    is_rule = group[0].kind == CORRECTION and corrections.is_lasting(group[0].text)
    return len({candidate.origin for candidate in group}), len(group), is_rule, max(one.ts for one in group)


def _is_worth_offering(group: list[Candidate]) -> bool:
    return True
