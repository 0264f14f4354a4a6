"""Recall of earlier work as the agent acts: when it opens a file, and when a command prints an error."""

from collections.abc import Iterator
from contextlib import suppress

from core.cues import cue_of_file
from core.errors import BusyError, StoreError
from core.live.recall import held, may_show_error, reaches_others, send
from core.live.situation import Situation
from core.memory.context import Context
from core.store.events import USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT
from core.text.toolcalls import action_of

_OPENED = "opened"  # the topic under which a session notes each file
_MOST_FILES = 12  # by then the agent knows its way


def at_files(now: Situation) -> Iterator[str]:
    ctx = now.ctx
    calls = [call for call in now.calls_just_made() if action_of(call.tool) in ("read", "search", "shell")]
    if not calls or not (prompt := _first_prompt(ctx)) or len(noted := ctx.state.sent(_OPENED)) >= _MOST_FILES:
        return
    from core.recall.names import term_for
    from core.recall.opened_files import files_opened, files_worked_on

    names = {name for call in calls for name in files_opened(call) if term_for(name) not in noted}
    if names and (new := set(map(term_for, names & files_worked_on(ctx)))):
        from core.recall.prompts import for_files

        with suppress(BusyError, StoreError), ctx.store.transaction():
            ctx.state.note_sent(_OPENED, new)
        yield send(now, for_files(ctx, prompt, new | noted, now.budget(), held(ctx)))


def cues_of_files(ctx: Context) -> Iterator[str]:
    is_unasked = not ctx.events.where(session=ctx.session, kinds=[USER_MESSAGE]).last_id() and reaches_others(ctx)
    if (is_unasked or _first_prompt(ctx)) and len(noted := ctx.state.sent(_OPENED)) < _MOST_FILES:
        from core.recall.names import term_for
        from core.recall.opened_files import files_worked_on

        yield from (cue_of_file(name) for name in files_worked_on(ctx) if term_for(name) not in noted)


def _first_prompt(ctx: Context) -> Event | None:
    """While it is being worked on and has brought no findings. Later, the agent has fresher ones of its own."""
    from core.recall.start import ANSWERED, is_opening

    if not reaches_others(ctx) or ANSWERED in held(ctx):
        return None
    prompt = ctx.events.where(session=ctx.session, agent=MAIN_AGENT, kinds=[USER_MESSAGE]).last()
    return prompt if prompt and is_opening(ctx, before=prompt.id) else None


def at_error(now: Situation) -> Iterator[str]:
    for call, result in now.outcomes:
        if may_show_error(call, result) and action_of(call.tool) == "shell" and reaches_others(now.ctx):
            from core.recall.prompts import for_error

            yield send(now, for_error(now.ctx, call, result, now.budget(), held(now.ctx)))
