"""What happens at most once a day in a project."""

import os
from typing import Literal

from core import clock
from core.files import read_text, write_atomically
from core.memory.context import Context

Chore = Literal["reminded", "mined"]


def is_due(ctx: Context, chore: Chore) -> bool:
    return ctx.store.exists and read_text(_path(ctx, chore)) != _today(ctx)


def note_done(ctx: Context, chore: Chore) -> None:
    write_atomically(_path(ctx, chore), _today(ctx), durable=False)


def _path(ctx: Context, chore: Chore) -> str:
    return os.path.join(ctx.project.folder, f"last-{chore}")


def _today(ctx: Context) -> str:
    return clock.local(ctx.now())[:10]
