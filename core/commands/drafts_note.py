"""The count of waiting drafts that the card and the inbox show."""

from core.files import names_in
from core.memory.context import Context
from core.text.escaping import plural


def drafts_note(ctx: Context) -> tuple[int, list[str]]:
    count = sum(name.endswith(".md") for name in names_in(ctx.home.path("improve", "drafts")))
    return count, [f"{plural(count, 'draft')} waiting for the user's review: /improve-review"] if count else []
