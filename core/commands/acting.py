"""Who is acting when a command comes from a shell."""

import os

from core.config import Home, load_settings
from core.errors import NotFoundError, ThreadError, UsageError
from core.harnesses import registry
from core.memory.context import AGENT, USER, Context
from core.project import find_project
from core.store import sessions


def harness_session() -> str | None:
    variables = [name for harness in registry.harnesses() for name in harness.session_variables]
    return next((os.environ[name] for name in variables if os.environ.get(name)), None)


def shell_context(project: str | None = None, session: str | None = None) -> Context:
    home = Home.find()
    settings = load_settings(home)
    named_folder = project or os.environ.get("THREAD_CWD")
    folder = os.path.abspath(os.path.expanduser(named_folder or os.getcwd()))
    named, hosts = session or os.environ.get("THREAD_SESSION"), harness_session()
    if named is not None and not (named.strip() and named.isprintable() and len(named) <= 512):
        raise UsageError("A session id is one line of up to 512 printable characters.")
    ctx = Context(
        home, settings, find_project(home, folder), named or hosts or sessions.TERMINAL, AGENT if hosts else USER
    )
    if not os.path.isdir(folder) and not ctx.store.exists:
        raise NotFoundError(f"There is no folder {folder}, and no memory of one; `thread projects` lists them.")
    ctx.cwd = folder
    if hosts:
        _hold_agent_to_its_session(ctx, sessions.root_of(ctx.store, hosts), named)
    return ctx


def _hold_agent_to_its_session(ctx: Context, own: str, named: str | None) -> None:
    """Naming a session must neither reveal its private rows nor lead out of the agent's own isolation."""
    if not named:
        ctx.viewer = own
    elif named != own and (sessions.spans(ctx.store, named) or sessions.is_isolated(ctx.store, own)):
        raise ThreadError("An agent cannot act as another session where isolation is involved; leave out --session.")
