"""Who is acting when a command comes from a shell."""

import os
from contextlib import suppress

from core.config import Home, load_settings
from core.errors import NotFoundError, ThreadError, UsageError
from core.harnesses import registry
from core.harnesses.harness import Harness
from core.live.callers import find_caller, shell_key
from core.memory.context import AGENT, USER, Context
from core.memory.session_names import find_session
from core.project import find_project
from core.store import isolation, sessions
from core.store.session_state import SessionState

_UNKNOWN_SESSION = "agent"


def acting_harness() -> Harness | None:
    """The harness whose agent runs this shell. One that names the session comes first."""
    if not any(map(os.environ.get, (*registry.SESSION_VARIABLES, *registry.AGENT_VARIABLES))):
        return None
    naming = (one for one in registry.harnesses() if _named_session(one))
    marking = (one for one in registry.harnesses() if one.agent_variable and os.environ.get(one.agent_variable))
    return next(naming, None) or next(marking, None)


def _named_session(harness: Harness) -> str | None:
    return next(filter(None, map(os.environ.get, harness.session_variables)), None)


def _agents_session(ctx: Context, harness: Harness) -> str:
    """Where the shell is told no session, or an id that no hook has seen, the hook before its call knows."""
    named = _named_session(harness)
    session = sessions.root_of(ctx.store, named) if named else _UNKNOWN_SESSION
    if not SessionState(ctx.store, session).heard_at and (
        noted := find_caller(ctx.home, shell_key(harness.name, ctx.project.key))
    ):
        _require_no_doubt(ctx, harness)
        return sessions.root_of(ctx.store, noted[0])
    return session


def _require_no_doubt(ctx: Context, harness: Harness) -> None:
    """Another session's hook may have run since, as while this call waited for approval."""
    live = sessions.live_sessions(ctx.store, ctx.now())
    possible = [one for one in live if SessionState(ctx.store, one).harness == harness.name]
    if len(possible) > 1 and any(isolation.is_isolated(ctx.store, one) for one in possible):
        raise ThreadError(
            f"Several {harness.title} sessions are open here, one of them isolated, and this shell is not told which "
            "it serves. Use the memory tools."
        )


def _find_home(harness: Harness | None) -> Home:
    """The agent's shell uses the store that its harness was wired with."""
    if harness and harness.live and harness.live.hides_environment and not os.environ.get("THREAD_HOME"):
        with suppress(ThreadError, OSError):
            return Home.find(harness.wiring().wired_home())
    return Home.find()


def shell_context(project: str | None = None, session: str | None = None) -> Context:
    harness = acting_harness()
    home = _find_home(harness)
    settings = load_settings(home)
    named_folder = project or os.environ.get("THREAD_CWD")
    folder = os.path.abspath(os.path.expanduser(named_folder or os.getcwd()))
    named = session or os.environ.get("THREAD_SESSION")
    if named is not None and not (named.strip() and named.isprintable() and len(named) <= 512):
        raise UsageError("A session id is one line of up to 512 printable characters.")
    ctx = Context(home, settings, find_project(home, folder), named or sessions.TERMINAL, AGENT if harness else USER)
    if not os.path.isdir(folder) and not ctx.store.exists:
        raise NotFoundError(f"There is no folder {folder}, and no memory of one; `thread projects` lists them.")
    ctx.cwd = folder
    if named:
        ctx.viewer = named = find_session(ctx, named) or named
    if harness:
        _hold_agent_to_its_session(ctx, _agents_session(ctx, harness), named)
    return ctx


def _hold_agent_to_its_session(ctx: Context, own: str, named: str | None) -> None:
    """Naming a session must neither reveal its private rows nor lead out of the agent's own isolation."""
    if not named:
        ctx.viewer = own
    elif named != own and (isolation.spans(ctx.store, named) or isolation.is_isolated(ctx.store, own)):
        raise ThreadError("An agent cannot act as another session where isolation is involved; leave out --session.")
