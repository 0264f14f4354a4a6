"""Recall as injections. A tool hook loads this file too, so each imports its machinery when it has something to do."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from core.errors import BusyError, StoreError
from core.git import current_branch
from core.harnesses.moment import PROMPT, SESSION_START
from core.live.situation import Situation
from core.memory.context import Context
from core.store.events import Event
from core.text.toolcalls import action_of

if TYPE_CHECKING:
    from core.recall.block import Recall

TOPIC = "recall"  # under which a session notes what its context window holds
_ERROR_MARKS = ("rror", "ERR", "FAIL")


def at_prompt(now: Situation) -> Iterator[str]:
    if now.moment.prompt and reaches_others(now.ctx):
        from core.recall.prompts import for_prompt

        branch = current_branch(now.ctx.project.worktree)
        yield send(now, for_prompt(now.ctx, now.moment.prompt, branch, now.budget(), held(now.ctx)))


def may_show_error(call: Event, result: Event) -> bool:
    """A pipe hides a failure's exit code, so the output of a command that worked is read too, where a hook has it."""
    return result.error or (action_of(call.tool) == "shell" and any(map(result.body.__contains__, _ERROR_MARKS)))


def at_failure(now: Situation) -> Iterator[str]:
    for call, result in now.outcomes:
        if may_show_error(call, result) and reaches_others(now.ctx):
            from core.recall.failures import for_failure

            yield send(now, for_failure(now.ctx, call, result, now.budget()))


def after_compaction(now: Situation) -> Iterator[str]:
    if now.ctx.settings.recall:
        from core.recall.compaction import for_compaction

        yield send(now, for_compaction(now.ctx, now.budget()))


def held(ctx: Context) -> set[str]:
    return ctx.state.sent(TOPIC)


def reaches_others(ctx: Context) -> bool:
    """An isolated session is told only of itself, as on its card."""
    return ctx.settings.recall and not ctx.isolated


def send(now: Situation, recall: "Recall | None") -> str:
    if recall is None:
        return ""

    def log(now: Situation) -> None:
        from core.recall import sent

        with suppress(BusyError, StoreError), now.ctx.store.transaction():
            sent.note(now.ctx, recall)

    is_logged_later = now.moment.kind in (SESSION_START, PROMPT)  # the user is waiting for those
    with suppress(BusyError, StoreError), now.ctx.store.transaction():  # if this fails, it is still sent
        if recall.keys and held(now.ctx).issuperset(recall.keys):  # asked under the lock, since hooks run side by side
            return ""
        now.ctx.state.note_sent(TOPIC, recall.keys)
        if now.moment.keeps_events and not is_logged_later:
            log(now)
    if now.moment.keeps_events and is_logged_later:
        now.later(log)
    return recall.text
