"""Everything that the model is told unasked, in the order in which it takes from the host's room.

Each injection imports its own machinery when its moment comes, since a tool hook loads this file too.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from core.errors import BusyError, StoreError
from core.harnesses.moment import AFTER_TOOL, COMPACTION, PROMPT, SESSION_START, STEP
from core.live import lessons
from core.live.situation import Situation
from core.store import health


class Injection:
    def __init__(
        self,
        name: str,
        at: tuple[str, ...],
        blocks: Callable[[Situation], Iterable[str]],
        *,
        reaches_subagents: bool = False,
    ) -> None:
        self.name = name  # as `thread stats` counts it
        self.at = at
        self.blocks = blocks
        self.reaches_subagents = reaches_subagents


def _card(now: Situation) -> Iterator[str]:
    ctx, moment = now.ctx, now.moment
    may_hold_it = moment.kind == PROMPT or (moment.kind == SESSION_START and moment.reason == "resume")
    if may_hold_it and ctx.state.has_card:
        return
    from core.live.drafts_note import drafts_note
    from core.memory.card import build_card
    from core.memory.delta import start_delta

    # Before the card is read, so that no change falls between. A store that cannot be written still has a card.
    with suppress(BusyError, StoreError), ctx.store.transaction():
        start_delta(ctx)
        ctx.state.has_card = True
    budget = now.budget(ctx.settings.budget_chars)
    yield build_card(ctx, budget, after_compaction=moment.kind == COMPACTION, notes=drafts_note(ctx)[1]).text


def _delta(now: Situation) -> Iterator[str]:
    if "cards" not in now.sent:
        from core.memory.delta import take_delta

        yield take_delta(now.ctx, now.budget(now.ctx.settings.budget_chars)).text


def _lessons_for_failures(now: Situation) -> Iterator[str]:
    for call, result in now.outcomes:
        if result.error:
            with lessons.failing_apart(now.ctx, now.moment.harness):
                yield lessons.after_failure(now.ctx, call, result, now.budget())


def _lessons_for_prompt(now: Situation) -> Iterator[str]:
    ctx, moment = now.ctx, now.moment
    if moment.kind == AFTER_TOOL and now.host.has_steps:
        return
    if moment.kind == PROMPT:
        health.clear_failure(ctx.home, moment.harness, health.IMPROVE)
    with lessons.failing_apart(ctx, moment.harness):
        if moment.kind == COMPACTION:
            lessons.new_window(ctx)
        yield lessons.inject(ctx, moment.prompt, now.budget())


INJECTIONS = (
    Injection("cards", (SESSION_START, COMPACTION, PROMPT), _card),
    Injection("deltas", (PROMPT,), _delta),
    Injection("lessons", (AFTER_TOOL, STEP), _lessons_for_failures),
    Injection("lessons", (COMPACTION, PROMPT, AFTER_TOOL, STEP), _lessons_for_prompt),
)
