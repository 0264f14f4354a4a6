"""Settling a conflict: two machines each replaced the same decision with a different one."""

from core.errors import ThreadError
from core.memory.changes import change, clean_text, create
from core.memory.context import Context
from core.store.conflicts import conflicts
from core.store.records import DECISION, Record


def settle(ctx: Context, kept: Record, text: str = "") -> Record:
    """Replace all the rivals with a new decision, so that a different choice on another machine shows as a conflict."""
    rivals = next((rivals for rivals in conflicts(ctx.store) if any(one.uid == kept.uid for one in rivals)), None)
    if rivals is None:
        raise ThreadError(f"Decision {kept.short_id} is in no conflict; `thread-cfm` lists those that are.")
    if ctx.isolated:
        raise ThreadError("This session is isolated, and the conflict is every session's; settle it from another.")
    settled = create(ctx, DECISION, clean_text(text or kept.text), replaces=kept.number)
    for rival in rivals:
        change(ctx, rival, "superseded", status="superseded", replaced_by=settled.number)
    return settled


def conflict_lines(ctx: Context) -> list[str]:
    """For the card, so that the model follows neither blindly."""
    names = (" and ".join(row.short_id for row in reversed(rivals)) for rivals in conflicts(ctx.store))
    return [f"Decisions {one} conflict until the user keeps one: /thread-cfm" for one in names]
