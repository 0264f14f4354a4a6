"""Sending each entry once per context window, and noting which ones bore on the turn."""

from typing import TYPE_CHECKING

from core.hashing import hash_of
from core.learning import layout
from core.learning.entries import triggers
from core.memory.context import Context
from core.store.events import USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT
from core.text.budget import Budget
from core.text.escaping import OWN_TAGS

if TYPE_CHECKING:
    from core.learning.entries.entry import Entry

_TOPIC = "lessons"


def key_of(entry: "Entry") -> str:
    """Session state holds no user text, and a heading that was typed by hand is such."""
    return hash_of(entry.id)[:12]


def _version(entry: "Entry") -> str:
    return hash_of(f"{entry.id}\n{entry.title}\n{entry.body_text}")[:12]


def for_prompt(ctx: Context, prompt: str | None, budget: Budget) -> str:
    latest = ctx.events.where(session=ctx.session, agent=MAIN_AGENT, kinds=[USER_MESSAGE], searchable=True).last_id()
    mode = ctx.settings.improve_mode
    checked, is_new_turn = f"{latest} {mode} {layout.signature(ctx.home)}", prompt is not None
    if prompt is None:
        if ctx.state.lessons_checked == checked:
            return ""
        message = ctx.events.get(latest)
        prompt = message.body if message else ""
    from core.learning.entries.index import EntryIndex

    ranked = EntryIndex(ctx).for_prompt("" if prompt.lstrip().startswith(OWN_TAGS) else prompt, strict=mode == "strict")
    relevant = {entry.id for entry, is_relevant in ranked if is_relevant}
    return _send(ctx, [entry for entry, _ in ranked], relevant, budget, checked, is_new_turn)


def for_failure(ctx: Context, call: Event, result: Event, budget: Budget) -> str:
    from core.learning.entries.index import EntryIndex

    known = EntryIndex(ctx).for_error(result.body, call)
    return _send(ctx, known, {entry.id for entry in known}, budget) if known else ""


def for_calls(ctx: Context, calls: list[Event], budget: Budget) -> str:
    """Entries about the tools, commands and files that have just been used, or that are about to be."""
    used = _triggered(ctx, calls, after_call=True)
    return _send(ctx, used, {entry.id for entry in used}, budget) if used else ""


def before_call(ctx: Context, call: Event, budget: Budget) -> str:
    """The user's entries about the very command or file that a call acts on, if they have had no earlier moment."""
    due = _triggered(ctx, [call], after_call=False)
    return _send(ctx, due, {entry.id for entry in due}, budget, agent=call.agent) if due else ""


def _triggered(ctx: Context, calls: list[Event], *, after_call: bool) -> "list[Entry]":
    if not (ids := triggers.ids_for(ctx.home, calls, after_call=after_call)):
        return []
    from core.learning.entries.index import EntryIndex

    return list(filter(None, map(EntryIndex(ctx).get, dict.fromkeys(ids))))


def _send(
    ctx: Context,
    ranked: "list[Entry]",
    relevant: set[str],
    budget: Budget,
    checked: str = "",
    is_new_turn: bool = False,
    agent: str | None = None,
) -> str:
    from core.learning.entries.blocks import compose

    with ctx.store.transaction():  # parallel hooks must not both send an entry
        state, topic = ctx.state, f"{_TOPIC}/{agent}" if agent else _TOPIC  # a subagent has a window of its own
        sent = state.sent(topic)
        blocks = compose(ranked, ctx.settings, budget, lambda entry: _version(entry) in sent)
        matched = {key_of(entry) for entry in blocks.held if entry.id in relevant}
        state.note_sent(topic, map(_version, blocks.new))
        state.lessons_matched = sorted(matched.union(() if is_new_turn else state.lessons_matched))
        if checked:  # what had no room beside the card gets another try at the first step
            is_owed = is_new_turn and blocks.did_not_fit
            ctx.store.changes_cues |= is_owed != (not state.lessons_checked)
            state.lessons_checked = "" if is_owed else checked
    if blocks.text:
        budget.spend(blocks.text)
    return blocks.text


def new_window(ctx: Context) -> None:
    with ctx.store.transaction():
        ctx.state.new_window()
        ctx.state.lessons_checked = ""


def take_matched(ctx: Context) -> list[str]:
    """The keys of the entries that were in context and bore on the turn that has just ended."""
    with ctx.store.transaction():
        if matched := ctx.state.lessons_matched:
            ctx.state.lessons_matched = []
    return matched
