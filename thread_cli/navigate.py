"""thread cat, which gives a pipe the bytes of an image."""

import sys

from core.commands import navigate
from core.terminal.call import Call


def cat(call: Call, target: str, *, offset: int = 0, limit: int | None = None) -> None:
    with call.acting() as ctx:
        takes_bytes = not call.as_json and not sys.stdout.isatty()
        if takes_bytes and (image := navigate.image_bytes(ctx, target)) is not None:
            sys.stdout.buffer.write(image)
        else:
            call.finish(navigate.cat(ctx, target, offset=offset, limit=limit))
