"""thread card and thread delta: what the model is sent."""

from contextlib import suppress

from core.commands.pointers import elsewhere
from core.commands.records import SessionFacts, session_facts
from core.commands.reply import Reply
from core.config import find_setting
from core.errors import BusyError, StoreError
from core.live.card import card_for
from core.live.drafts_note import drafts_note
from core.memory.card import Card
from core.memory.context import Context
from core.memory.delta import change_as_json, start_delta, take_delta
from core.recall.compaction import for_compaction
from core.text.budget import Budget


class CardReply(SessionFacts):
    text: str
    shown: list[str]
    omitted: dict[str, int]


class DeltaReply(SessionFacts):
    text: str
    changes: list[dict[str, object]]
    remaining: int


def take_card(ctx: Context, chars: int, *, after_compaction: bool = False) -> Card:
    if ctx.store.exists:
        with suppress(BusyError, StoreError):  # a card is still worth showing from a read-only store
            start_delta(ctx)
    return card_for(ctx, Budget(chars), drafts_note(ctx)[1], after_compaction=after_compaction)


def card(ctx: Context, *, after_compaction: bool = False, budget: int | None = None) -> Reply:
    chars = _chars(ctx, budget)
    made = take_card(ctx, chars, after_compaction=after_compaction)
    text = made.text
    if after_compaction and ctx.settings.recall and (lost := for_compaction(ctx, Budget(chars - len(text) - 1))):
        text = f"{text}\n{lost.text}"
    data = CardReply(text=text, shown=made.shown, omitted=made.omitted, **session_facts(ctx))
    return Reply(data, text, notes=tuple(elsewhere(ctx)))


def delta(ctx: Context, *, budget: int | None = None) -> Reply:
    made = take_delta(ctx, Budget(_chars(ctx, budget)))
    changes = [change_as_json(change) for change in made.changes]
    data = DeltaReply(text=made.text, changes=changes, remaining=made.remaining, **session_facts(ctx))
    quiet = "This session is isolated, so it gets no changes." if ctx.isolated else "No changes by other sessions."
    return Reply(data, made.text, notes=() if made.text else (quiet,))


def _chars(ctx: Context, budget: int | None) -> int:
    chars: int = ctx.settings.budget_chars if budget is None else find_setting("budget_chars").validate(budget)
    return chars
