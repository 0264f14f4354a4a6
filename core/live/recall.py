"""Recall as injections. A tool hook loads this file too, so each imports its machinery when it has something to do."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from core.errors import BusyError, StoreError
from core.git import current_branch
from core.harnesses.moment import PROMPT, SESSION_START
from core.hashing import hash_of
from core.live.situation import Situation

if TYPE_CHECKING:
    from core.recall.block import Recall

TOPIC = "recall"  # under which a session notes what its context window holds
_BRANCHES = "branches"  # the topic under which a session notes those that it has been told about


def on_branch(now: Situation) -> Iterator[str]:
    """Earlier work on this branch: at the start, or at the first prompt if the branch has changed by then."""
    ctx, branch = now.ctx, current_branch(now.ctx.project.worktree)
    if not branch or (key := hash_of(branch)) in ctx.state.sent(_BRANCHES) or not _reaches_others(now):
        return
    from core.recall.start import for_branch, is_opening

    if now.moment.kind == SESSION_START or (now.moment.kind == PROMPT and is_opening(ctx)):
        yield _sent(now, for_branch(ctx, branch, now.budget(), _held(now)))
    with suppress(BusyError, StoreError), ctx.store.transaction():
        ctx.state.note_sent(_BRANCHES, [key])


def at_prompt(now: Situation) -> Iterator[str]:
    if now.moment.prompt and _reaches_others(now):
        from core.recall.prompts import for_prompt

        branch = current_branch(now.ctx.project.worktree)
        yield _sent(now, for_prompt(now.ctx, now.moment.prompt, branch, now.budget(), _held(now)))


def at_failure(now: Situation) -> Iterator[str]:
    for call, result in now.outcomes:
        if result.error and _reaches_others(now):
            from core.recall.failures import for_failure

            yield _sent(now, for_failure(now.ctx, call, result, now.budget()))


def after_compaction(now: Situation) -> Iterator[str]:
    if now.ctx.settings.recall:
        from core.recall.compaction import for_compaction

        yield _sent(now, for_compaction(now.ctx, now.budget()))


def _held(now: Situation) -> set[str]:
    return now.ctx.state.sent(TOPIC)


def _reaches_others(now: Situation) -> bool:
    """An isolated session is told only of itself, as on its card."""
    return now.ctx.settings.recall and not now.ctx.isolated


def _sent(now: Situation, recall: "Recall | None") -> str:
    if recall is None:
        return ""
    from core.recall import sent

    with suppress(BusyError, StoreError), now.ctx.store.transaction():  # if this fails, it is still sent
        if recall.keys and _held(now).issuperset(recall.keys):  # asked under the lock, since hooks run side by side
            return ""
        now.ctx.state.note_sent(TOPIC, recall.keys)
        if now.moment.keeps_events:
            sent.note(now.ctx, recall)
    return recall.text
