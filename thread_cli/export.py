"""thread export, which streams to stdout."""

import os
import sys

from core.commands import export
from core.errors import LimitError, NotFoundError, UsageError
from core.terminal.call import Call
from core.terminal.output import print_json

_INVENTORY_BYTES = 100_000_000  # five million days of sessions


def run(
    call: Call,
    *,
    events: bool = False,
    markdown: bool = False,
    all_projects: bool = False,
    inventory: bool = False,
    theirs: str | None = None,
) -> None:
    if events + markdown + all_projects > 1:
        raise UsageError("Choose one of --events, --markdown and --all.")
    if events + markdown + inventory + (theirs is not None) > 1:
        raise UsageError("--inventory and --except go with --all, or alone.")
    held = None if theirs is None else export.read_inventory(_read(theirs))
    with call.acting() as ctx:
        if inventory:
            print_json(export.inventory(ctx, all_projects=all_projects))
        elif markdown and call.as_json:
            print_json({"text": export.markdown(ctx)})
        elif markdown:
            print(export.markdown(ctx))
        else:
            items = (
                export.event_lines(ctx) if events else export.everything(ctx, all_projects=all_projects, theirs=held)
            )
            for item in items:
                print_json(item)


def _read(path: str) -> bytes:
    try:
        with sys.stdin.buffer if path == "-" else open(os.path.expanduser(path), "rb") as file:
            data = file.read(_INVENTORY_BYTES + 1)
    except OSError as error:
        raise NotFoundError(f"Cannot read the inventory {path}: {error.strerror}.") from None
    if len(data) > _INVENTORY_BYTES:
        raise LimitError(f"An inventory has at most {_INVENTORY_BYTES:,} bytes; is this an export?")
    return data
