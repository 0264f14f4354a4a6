"""Noticing in a hook that another agent started this session, and treating its moments as a subagent's."""

import os
from contextlib import suppress

from core.errors import BusyError
from core.harnesses import moment as moments
from core.harnesses import registry
from core.harnesses.moment import Moment
from core.memory.context import Context
from core.privacy import children
from core.store import homes
from core.store.database import UNREADABLE
from core.store.events import USER_MESSAGE
from core.store.session_state import SessionState

_TELLING_MOMENTS = (moments.SESSION_OPENED, moments.SESSION_START, moments.PROMPT)


def notice_starter(ctx: Context, moment: Moment) -> None:
    if moment.agent or moment.kind not in _TELLING_MOMENTS:
        return
    noted, inherited = children.starter_of(ctx.home, moment.session), _inherited_session(ctx, moment)
    is_headless = moment.driver in ("script", "program")
    if inherited and (is_headless or _is_open(ctx, inherited)):
        if moment.driver == "person":  # as in an editor that the agent opened: the user's session, but as private
            moment.parent = moment.parent or inherited
        elif _is_new(ctx, moment.session):
            children.note_starter(ctx.home, moment.session, inherited)
        else:  # the user's session, taken up by an agent
            moment.driver, moment.parent = "agent", moment.parent or inherited
    elif moment.driver == "program" or (noted and moment.driver == "person"):
        children.note_starter(ctx.home, moment.session, children.BY_THE_USER)
    elif noted is None and moment.prompt and moment.driver != "person":
        with suppress(BusyError, *UNREADABLE):
            moment.events[-1].is_scripted = moment.driver == "script"
            is_new = not homes.has_conversation(ctx.store, moment.session)
            if is_new and (call := children.starting_call(ctx.store, moment.harness, moment.events[-1])):
                children.note_starter(ctx.home, moment.session, call.session)


def _inherited_session(ctx: Context, moment: Moment) -> str | None:
    """A harness's shell names its session in a variable, which a child and its hooks inherit."""
    is_headless = moment.driver in ("script", "program")
    # In a long-lived harness its own variable may still name the session before /clear.
    is_known = moment.harness in registry.NAMES  # a replay also plays sessions that came as event lines
    doubtful = registry.harness(moment.harness).session_variables if is_known and not is_headless else ()
    variables = [name for name in registry.SESSION_VARIABLES if name not in doubtful]
    named = [moment.started_by, *map(os.environ.get, variables)]
    for harness in registry.harnesses() if is_headless else ():
        if harness.agent_variable and os.environ.get(harness.agent_variable):
            from core.live.callers import find_caller, shell_key

            named += (find_caller(ctx.home, shell_key(harness.name, ctx.project.key)) or ())[:1]
    return next((session for session in named if session and session != moment.session), None)


def _is_new(ctx: Context, session: str) -> bool:
    with suppress(BusyError, *UNREADABLE):  # the moment must still reach the spool
        return not homes.has_conversation(ctx.store, session)
    return True


def _is_open(ctx: Context, session: str) -> bool:
    session = children.root_parent(ctx.home, session) or session
    with suppress(BusyError, *UNREADABLE):
        states = [SessionState(holder, session) for holder in homes.holders(ctx.store, session)]
        return any(not state.has_ended for state in states)
    return True


def as_subagent(ctx: Context, moment: Moment) -> None:
    """If the session is a child, make the moment one of a subagent of its parent."""
    if not (parent := children.root_parent(ctx.home, moment.session)):
        return
    # An agent wrote this prompt, so a slash line in it must not run. It is dropped here and read from the transcript.
    moment.events = [
        event
        for event in moment.events
        if not (children.describes_only_child(event) or (moment.kind == moments.PROMPT and event.kind == USER_MESSAGE))
    ]
    for event in moment.events:
        children.adopt(event, parent)
    if not moment.agent and moment.kind in (moments.SESSION_START, moments.COMPACTION):
        moment.kind = moments.SUBAGENT_START
    moment.child, moment.agent, moment.session = moment.session, moment.agent or moment.session, parent
    ctx.viewer = parent
