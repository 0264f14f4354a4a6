"""What every command returns."""

from collections.abc import Mapping
from typing import NamedTuple

from core.commands.views import Clipped, Drawing, Prose

PROSE = Prose()


class Reply(NamedTuple):
    data: Mapping[str, object]  # what --json prints; the command declares its fields as a TypedDict
    text: str  # the same for a pipe, a harness or a model
    ok: bool = True  # false exits 1: nothing was found, or a check failed
    notes: tuple[str, ...] = ()  # for stderr
    view: Prose | Clipped | Drawing | None = None
