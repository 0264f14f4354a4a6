"""Before a command reads or writes, the store takes in what hooks could not write."""

import os
import time
from contextlib import suppress

from core.errors import BusyError, StoreError, ThreadError
from core.files import names_in
from core.memory.context import Context
from core.memory.hiding import follow_exclusions
from core.store.reading import transcripts_of


def catch_up(ctx: Context) -> None:
    """Never waits long and never fails: what cannot be written now stays in the spool."""
    follow_exclusions(ctx)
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


def read_transcripts_of(ctx: Context, session: str | None, seconds: float | None = None) -> None:
    """Read on in the known transcripts of a session, or of all. What cannot be read now is left for later."""
    from core.live.capture import read_transcript

    deadline = None if seconds is None else time.monotonic() + seconds
    for harness, path, owner in transcripts_of(ctx.store, session):
        with suppress(ThreadError, OSError):
            read_transcript(ctx, harness, path, owner, deadline)
