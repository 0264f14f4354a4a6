"""Telling the model that isolation began or ended. Its harness logs the notice, so an import honours it too."""

from collections.abc import Iterator

from core.live.situation import Situation


def isolation_notice(now: Situation) -> Iterator[str]:
    ctx = now.ctx
    if (is_isolated := ctx.isolated) == ctx.state.was_told_isolated:
        return
    from core.text.own_output import ISOLATED, NO_LONGER_ISOLATED

    sentence = (
        f"{ISOLATED}: other sessions do not see what it says or records." if is_isolated else f"{NO_LONGER_ISOLATED}."
    )
    yield f'<thread_memory form="notice">\n{sentence}\n</thread_memory>'
    with ctx.store.transaction():
        ctx.state.was_told_isolated = is_isolated
