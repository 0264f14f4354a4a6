"""Everything that the model is told unasked, in the order in which it takes from the host's room.

Each injection imports its own machinery when its moment comes, since a tool hook loads this file too.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from core.cues import EVERY_CALL
from core.errors import BusyError, StoreError
from core.harnesses.moment import AFTER_TOOL, COMPACTION, PROMPT, SESSION_START, STEP, SUBAGENT_START
from core.live import capture, lessons, recall, standing, traps, work
from core.live.isolation_notice import isolation_notice
from core.live.situation import Situation
from core.memory.context import Context
from core.store import health

_CATCHING_UP_SECONDS = 1.5
_BRIEF_CHARS = 2000


class Injection:
    def __init__(
        self,
        name: str,
        at: tuple[str, ...],
        blocks: Callable[[Situation], Iterable[str]],
        *,
        reaches_subagents: bool = False,
        cues: Callable[[Context], Iterable[str]] = lambda ctx: [EVERY_CALL],
    ) -> None:
        self.name = name  # as `thread stats` counts it
        self.at = at
        self.blocks = blocks
        self.reaches_subagents = reaches_subagents
        self.cues = cues  # of the calls at which it may speak, apart from those that fail: see core/cues.py


def _only_failures(ctx: Context) -> list[str]:
    return []


def _card(now: Situation) -> Iterator[str]:
    ctx, moment = now.ctx, now.moment
    may_hold_it = moment.kind == PROMPT or (moment.kind == SESSION_START and moment.reason == "resume")
    if may_hold_it and ctx.state.has_card:
        return
    from core.live import derived
    from core.live.card import card_for
    from core.live.drafts_note import daily_reminder
    from core.memory.delta import start_delta

    # Noted before the card is built, so that no change is missed. The card is sent even if this write fails.
    with suppress(BusyError, StoreError), ctx.store.transaction():
        start_delta(ctx)
        ctx.state.has_card = True
        if moment.kind == COMPACTION:
            ctx.state.new_window()
    with suppress(StoreError):  # the session before this one may have stopped in the middle of a turn
        if moment.keeps_events and moment.kind != COMPACTION:
            capture.read_last_words(ctx)
        # A start's answer holds no recall, whose index catches up after it.
        if moment.kind == SESSION_START and moment.keeps_events:
            derived.for_findings(ctx, _CATCHING_UP_SECONDS, in_haste=True)
        else:
            derived.for_recall(ctx, _CATCHING_UP_SECONDS)
    reminder = [] if moment.kind == COMPACTION else daily_reminder(ctx)
    now.answer.message = now.answer.message or "".join(reminder)
    card = card_for(ctx, now.budget(ctx.settings.budget_chars), reminder, after_compaction=moment.kind == COMPACTION)
    with suppress(BusyError, StoreError), ctx.store.transaction():
        ctx.state.note_sent(recall.TOPIC, [shown for shown in card.shown if shown.startswith("dec-")])
    yield card.text


def _brief(now: Situation) -> Iterator[str]:
    from core.memory.card import build_brief

    yield build_brief(now.ctx, now.budget(min(now.ctx.settings.budget_chars, _BRIEF_CHARS)))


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


def _lessons_for_calls(now: Situation) -> Iterator[str]:
    with lessons.failing_apart(now.ctx, now.moment.harness):
        yield lessons.after_calls(now.ctx, now.calls_just_made(), now.budget())


INJECTIONS = (
    Injection("notices", (SESSION_START, COMPACTION, PROMPT), isolation_notice),
    Injection("cards", (SESSION_START, COMPACTION, PROMPT), _card),
    Injection("deltas", (PROMPT,), _delta),
    Injection("lessons", (AFTER_TOOL, STEP), _lessons_for_failures, cues=_only_failures),
    Injection("lessons", (COMPACTION, PROMPT, AFTER_TOOL, STEP), _lessons_for_prompt, cues=lessons.cues_while_owed),
    Injection("lessons", (AFTER_TOOL, STEP), _lessons_for_calls, cues=lessons.cues_of_calls),
    Injection("recalls", (COMPACTION,), recall.after_compaction),
    Injection("recalls", (SESSION_START, COMPACTION, PROMPT), standing.at_start),
    Injection("recalls", (PROMPT,), standing.at_prompt),
    Injection("recalls", (AFTER_TOOL, STEP), standing.after_calls, cues=standing.cues_after_call),
    Injection("recalls", (SESSION_START, COMPACTION, PROMPT), traps.at_start),
    Injection("recalls", (PROMPT,), recall.at_prompt),
    Injection("recalls", (AFTER_TOOL, STEP), recall.at_failure, cues=_only_failures),
    Injection("recalls", (AFTER_TOOL, STEP), work.at_error, cues=_only_failures),
    Injection("recalls", (AFTER_TOOL, STEP), work.at_files, cues=work.cues_of_files),
    Injection("briefs", (SUBAGENT_START,), _brief, reaches_subagents=True),
)
