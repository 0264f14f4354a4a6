"""The count of waiting drafts that the card and the inbox show."""

from contextlib import suppress

from core.errors import ThreadError
from core.files import names_in
from core.learning import layout
from core.memory.context import Context
from core.text.escaping import plural


def drafts_note(ctx: Context) -> tuple[int, list[str]]:
    count = 0
    if names_in(layout.drafts_folder(ctx.home)):
        from core.learning.entries.drafts import pending_here

        with suppress(ThreadError):  # an unreadable lesson file must not cost the session its card
            count = len(pending_here(ctx))
    return count, [f"{plural(count, 'draft')} waiting for the user's review: /improve-review"] if count else []
