"""thread config, whose words a shell has already split."""

from core.commands import config
from core.terminal.call import Call


def run(call: Call, words: list[str], *, reset: bool = False) -> None:
    call.run(lambda ctx: config.run(ctx, words, reset=reset))
