"""What every command returns."""

from typing import Any, NamedTuple

PROSE = "prose"  # the view of text that may be wrapped to the terminal


class Reply(NamedTuple):
    data: dict[str, Any]  # what --json prints
    text: str  # the same for a pipe, a harness or a model
    ok: bool = True  # false exits 1: nothing was found, or a check failed
    notes: tuple[str, ...] = ()  # for stderr
    view: str = ""  # `module:function` under core.terminal that draws `data` on a terminal instead of `text`
