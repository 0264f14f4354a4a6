"""Which session a command means."""

from core.commands.pointers import nothing_here, other_projects
from core.errors import NotFoundError, UsageError
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.search.targets import Session, resolve
from core.store import sessions
from core.store.events import Event
from core.store.records import Record


def named_or_latest(ctx: Context, typed: str) -> tuple[Context, Digest]:
    """With the context of its project. An event's or a record's id stands for the session that holds it."""
    if not typed.strip():
        digests.refresh_before_reading(ctx)
        # A script's run is not the user's last work, but it is a session if there is no other.
        latest = digests.latest(ctx, 1, but=ctx.session) or digests.latest(ctx, 2)
        if others := [digest for digest in latest if digest.session != ctx.session]:
            return ctx, others[0]
        raise NotFoundError(" ".join(["This project has no sessions yet.", *nothing_here(ctx)]))
    try:
        home, thing = resolve(ctx, typed)
    except NotFoundError:
        raise NotFoundError(_not_here(ctx, typed.strip())) from None
    if not isinstance(thing, Session | Event | Record):
        raise UsageError(f"{typed[:200]} is not a session; `thread ls` on a path lists the sessions that changed it.")
    if digest := digests.get(home, thing.id if isinstance(thing, Session) else thing.session):
        return home, digest
    raise NotFoundError(f"Nothing was said in the session of {typed[:200]}; `thread ls` lists the sessions.")


def _not_here(ctx: Context, typed: str) -> str:
    for other in other_projects(ctx):
        if typed.isprintable() and sessions.matching(other.store, other.viewer, typed):
            return f"That session belongs to {other.project.root}; call it {typed}@{other.project.tag}."
    return f"No session here is called {typed[:200]!r}; `thread ls` lists them, and `thread projects` the projects."
