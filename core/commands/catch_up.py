"""Before a command reads or writes, the store takes in what hooks could not write."""

import os
from contextlib import suppress

from core.errors import BusyError, StoreError
from core.files import names_in
from core.learning.upgrade import move_old_files
from core.memory.context import Context
from core.privacy.hiding import follow_exclusions


def catch_up(ctx: Context) -> None:
    """Never waits long and never fails: what cannot be written now stays in the spool."""
    with suppress(BusyError):
        move_old_files(ctx)
    follow_exclusions(ctx)
    if names_in(ctx.home.path("erasing")):
        from core.privacy.erasure.erasing import finish

        finish(ctx)
    if not names_in(os.path.join(ctx.project.folder, "spool")) or not ctx.store.writable:
        return
    from core.commands.slash import answer_text
    from core.live.capture import drain

    patience, ctx.store.patience = ctx.store.patience, ctx.store.patience._replace(retries=0)
    try:
        drain(ctx, answer_text)
    except (BusyError, StoreError):
        pass
    finally:
        ctx.store.patience = patience
