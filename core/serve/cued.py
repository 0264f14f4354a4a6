"""What the whole code does for `hook_entry.py`, beside answering."""

import os
from contextlib import suppress

from core.cues import Visit, words_of_call
from core.harnesses import moment as moments
from core.harnesses import registry
from core.harnesses.hooks import Hooks
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json
from core.live import unanswered
from core.live.callers import note_surroundings
from core.live.situation import Later
from core.memory.context import Context
from core.privacy.admission import Gate
from core.serve.host import answer_moment

_AROUND_A_CALL = (moments.BEFORE_TOOL, moments.AFTER_TOOL, moments.STEP)


def answer_and_keep_cues(ctx: Context, moment: Moment, hooks: Hooks, payload: Json, later: Later) -> Answer:
    """`payload` is as the harness sent it."""
    visit = Visit(ctx.home.data, moment.harness, payload)
    sizes = {path: os.path.getsize(path) if os.path.exists(path) else 0 for path in moment.transcripts[:1]}
    uses_server = registry.live_harness(moment.harness).sends_hooks_to_server
    if uses_server and not Gate(ctx).excluded(ctx.cwd):
        with suppress(OSError):
            note_surroundings(ctx, moment.harness, moment.keeps_events)
    answer = answer_moment(ctx, moment, later=later)

    def renew() -> None:
        with suppress(Exception):  # the answer stands, and without a sheet the whole code runs at every call
            from core.live import cues

            cues.renew(ctx, hooks, visit, moment, answer, sizes)

    if moment.kind in _AROUND_A_CALL:
        renew()
    elif moment.kind == moments.TURN_END or (moment.kind == moments.PROMPT and visit.current_sheet() is None):
        later(renew)
    if uses_server:
        with suppress(Exception):
            _watch_server(ctx, moment, visit, answer)
    return answer


def _watch_server(ctx: Context, moment: Moment, visit: Visit, answer: Answer) -> None:
    if moment.kind == moments.BEFORE_TOOL and not answer.denial:
        visit.note_unanswered(words_of_call(moment.events[0].tool or "", moment.events[0].input))
    elif moment.kind in (moments.PROMPT, moments.TURN_END) and not moment.agent and answer.reply is None:
        warning = unanswered.warning(ctx, moment.harness, visit, is_locked=answer.met_busy_store)
        answer.message = "\n".join(filter(None, (answer.message, warning)))
