"""Making decisions, goals, feedback and candidates."""

from typing import Any, NamedTuple

from core.errors import ThreadError
from core.memory.bans import banned_names, classify_feedback
from core.memory.changes import change, clean_text, create, log_change
from core.memory.context import USER, Context
from core.memory.ids import Reference, find_record
from core.store.records import CANDIDATE, DECISION, FEEDBACK, GOAL, TYPED_PREFIXES, Record
from core.text.words import content_terms, content_terms_of

_SAME_SUBJECT, _MOST_COMPARED = 0.5, 500


class Registered(NamedTuple):
    record: Record
    is_new: bool = True
    replaced: Record | None = None


def open_twin(ctx: Context, kind: str, text: str) -> Record | None:
    """An open record with the same text and the same privacy as a new one would have."""
    isolated = ctx.isolated
    return next((row for row in ctx.records.alike(kind, text) if row.is_open and row.private == isolated), None)


def register_decision(ctx: Context, text: str, supersedes: int | None = None, **fields: Any) -> Registered:
    text = clean_text(text)
    with ctx.store.transaction():
        if supersedes is None:
            twin = open_twin(ctx, DECISION, text)
            if twin is None or twin.private != fields.get("private", twin.private):
                return Registered(create(ctx, DECISION, text, **fields))
            if ctx.actor == USER and twin.author != USER:
                twin = change(ctx, twin, "confirmed", author=USER)
            if ctx.actor == USER and fields.get("evidence"):
                log_change(ctx, twin, "cited", fields["evidence"])
            return Registered(twin, is_new=False)
        old = _replaceable(ctx, supersedes)
        fields["private"] = fields.get("private") or ctx.isolated or old.private
        if fields["private"]:
            fields["session"] = ctx.session
        new = create(ctx, DECISION, text, replaces=old.number, **fields)
        if new.private == old.private:
            old = change(ctx, old, "superseded", status="superseded", replaced_by=new.number)
        return Registered(new, replaced=old)


def _replaceable(ctx: Context, number: int) -> Record:
    old = find_record(ctx, Reference(DECISION, number))
    if not old.is_open:
        current = ctx.records.current(old)
        advice = f"supersede {current.short_id}, which holds now" if current else "record a new decision instead"
        raise ThreadError(f"Decision {old.short_id} is already {old.status}; {advice}.")
    return old


def overlapping(ctx: Context, text: str, apart_from: int = 0) -> Record | None:
    """The decision in force that seems to be about the same thing, so that this one may be meant to replace it."""
    others = [old for old in ctx.records.open(DECISION) if old.number != apart_from][:_MOST_COMPARED]
    subjects = _subjects([text, *(old.text for old in others)])

    def share(old: Record) -> float:
        words, theirs = subjects[text], subjects[old.text]
        shared, fewest = len(words & theirs), min(len(words), len(theirs))
        return shared / fewest if shared > 1 or (shared and max(len(words), len(theirs)) <= 3) else 0

    closest = max(others, key=share, default=None)
    return closest if closest and share(closest) >= _SAME_SUBJECT else None


def _subjects(texts: list[str]) -> dict[str, set[str]]:
    terms, using = content_terms_of(text[:1000] for text in texts), content_terms("use 使用")
    return {text: terms[text[:1000]] - using for text in texts}


def register_goal(ctx: Context, text: str) -> Registered:
    return Registered(create(ctx, GOAL, clean_text(text)))


def register_feedback(ctx: Context, text: str, *, is_global: bool = False, **fields: Any) -> Registered:
    text = clean_text(text)
    fields |= {"label": classify_feedback(text), "bans": "\n".join(banned_names(text)) or None}
    if is_global:
        if ctx.isolated:
            raise ThreadError(
                "This session is isolated, and every project sees global feedback; drop --global or run thread-uniso."
            )
        with ctx.global_store.transaction():
            if twin := next((row for row in ctx.global_records.alike(FEEDBACK, text) if row.is_open), None):
                return Registered(twin, is_new=False)
            return Registered(create(ctx, FEEDBACK, text, is_global=True, source_event=None, **fields))
    with ctx.store.transaction():
        if twin := open_twin(ctx, FEEDBACK, text):
            return Registered(twin, is_new=False)
        return Registered(create(ctx, FEEDBACK, text, **fields))


def propose(
    ctx: Context, text: str, becomes: str = DECISION, supersedes: int | None = None, **fields: Any
) -> Registered:
    """A candidate decision or feedback row, which binds nothing until the user confirms it."""
    text = clean_text(text)
    with ctx.store.transaction():
        if supersedes is not None:
            old = _replaceable(ctx, supersedes)
            fields |= {"basis": f"{TYPED_PREFIXES[DECISION]}-{old.number}", "private": old.private or ctx.isolated}
        elif (twin := open_twin(ctx, CANDIDATE, text)) and twin.label == becomes:
            return Registered(twin, is_new=False)
        return Registered(create(ctx, CANDIDATE, text, label=becomes, **fields))


def propose_once(ctx: Context, text: str, becomes: str, author: str, basis: str | None = None) -> Record | None:
    """Propose unless the same text was ever proposed or recorded, so that a repeated run brings nothing back."""
    text = clean_text(text)
    with ctx.store.transaction():
        if ctx.records.alike(CANDIDATE, text) or ctx.records.alike(becomes, text):
            return None
        return create(ctx, CANDIDATE, text, label=becomes, author=author, basis=basis)
