"""Reading digests, and keeping them up to date.

Reading never writes, so it works in a hook while the store is busy: what the stored digest lacks is added in memory.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from heapq import merge
from itertools import islice
from typing import TYPE_CHECKING

from core.errors import BusyError, StoreError
from core.memory.context import Context
from core.memory.digest import Digest, decode, encode
from core.store import digests as stored
from core.store import isolation
from core.store.events import to_json
from core.store.session_state import SessionState

if TYPE_CHECKING:
    from core.memory.digesting.progress import Progress

_CATCHING_UP_SHARE = 0.08  # of the time that the reader would wait for a lock: 20 ms in a hook
_LOCKED_SECONDS = 0.1  # of one transaction, since hooks wait only a little longer

_Row = tuple[str | None, list[str], str, str, str]  # as `stored.save` takes it


def get(ctx: Context, session: str) -> Digest | None:
    """None if the viewer may see nothing of the session."""
    if _has_own_view(ctx, session):
        return _finished(ctx, _progress(ctx, session, ctx.viewer))
    if stored.is_stale(ctx.store, session):
        return _finished(ctx, _progress(ctx, session))
    found = stored.digest_of(ctx.store, session)
    return decode(found) if found else None


def titles(ctx: Context, names: Iterable[str]) -> dict[str, str]:
    return {session: found.title.text for session in set(names) if (found := get(ctx, session))}


def latest(
    ctx: Context, limit: int | None = None, *, branch: str | None = None, path: str | None = None, but: str = ""
) -> list[Digest]:
    """The sessions in which something was said, the latest first.

    `but` names a session that asks for the user's other work. It is left out, and so are the runs of scripts, except
    those that changed files in a project which is worked on in no other way.
    `branch` keeps those that were ever on it, and `path` those that changed the file, or a file in the folder.
    A backlog is left out, rather than waited for; a caller with time calls `refresh_before_reading`.
    """
    fresh = _not_stored(ctx, but)

    @cache
    def has_users_session() -> bool:
        return any(not one.is_scripted for one in newer) or stored.has_users_session(ctx.store, but)

    holding = to_json(path)[:-1] if path else None
    kept: Iterator[Digest] = (
        decode(found)
        for session, found in stored.latest(ctx.store, branch, holding)
        if session not in fresh and session != but
    )
    newer = sorted((digest for digest in fresh.values() if digest and not digest.is_silent), key=_last, reverse=True)
    wanted = (
        digest
        for digest in merge(newer, kept, key=_last, reverse=True)
        if (branch is None or branch in digest.branches)
        and (not path or any(is_under(file.path, path) for file in digest.files))
        and not (but and digest.is_scripted and (not digest.files or has_users_session()))
    )
    return list(islice(wanted, limit))


def count(ctx: Context) -> int:
    """Of the sessions that `latest` would list."""
    fresh = _not_stored(ctx, "")
    kept = stored.extent(ctx.store)[0] - sum(stored.is_listed(ctx.store, session) for session in fresh)
    return kept + sum(digest is not None and not digest.is_silent for digest in fresh.values())


def beginning(ctx: Context) -> str | None:
    """When the session that ended first began."""
    ended = stored.extent(ctx.store)[1]
    return next((found.first for name in stored.ended_at(ctx.store, ended) if (found := get(ctx, name))), None)


def is_under(file: str, path: str) -> bool:
    return file == path or file.startswith(f"{path}/")


def _last(digest: Digest) -> str:
    return digest.last


def _not_stored(ctx: Context, but: str) -> dict[str, Digest | None]:
    """The digests that are not the stored ones: of running sessions, and the viewer's own if it was ever isolated."""
    fresh: dict[str, Digest | None] = {}
    if ctx.viewer and ctx.viewer != but and _has_own_view(ctx, ctx.viewer):
        fresh[ctx.viewer] = get(ctx, ctx.viewer)
    deadline = time.monotonic() + ctx.patience.total * _CATCHING_UP_SHARE
    for session in stored.stale(ctx.store):
        if time.monotonic() > deadline and ctx.store.writable:  # in a read-only store nobody else will do it
            break
        if session != but and session not in fresh:
            fresh[session] = get(ctx, session)
    return fresh


def _has_own_view(ctx: Context, session: str) -> bool:
    return session == ctx.viewer and bool(isolation.spans(ctx.store, session))


def refresh(ctx: Context, seconds: float = float("inf")) -> bool:
    """Store what the log has gained, the latest sessions first. False if some of it had to be left for later."""
    waiting, deadline = stored.stale(ctx.store), time.monotonic() + seconds
    with suppress(BusyError):
        while waiting and ctx.store.writable and time.monotonic() < deadline:
            version, made = ctx.store.version, _made(ctx, waiting, deadline)
            with ctx.store.transaction():
                if ctx.store.version != version:
                    made = _made(ctx, waiting, deadline)
                for session, row in made.items():
                    stored.mark_fresh(ctx.store, session)
                    if row:
                        stored.save(ctx.store, session, *row)
            del waiting[: len(made)]
    return not waiting


def _made(ctx: Context, sessions: list[str], deadline: float) -> dict[str, _Row | None]:
    """For the first few of them. The lock is taken only to store these, unless another process wrote meanwhile."""
    made, pause = {}, min(deadline, time.monotonic() + _LOCKED_SECONDS)
    for session in sessions:
        made[session] = _row(ctx, session)
        if time.monotonic() >= pause:
            break
    return made


def refresh_before_reading(ctx: Context) -> None:
    """A command that only reads neither waits long for a lock, nor fails on a full disk."""
    patience, ctx.store.patience = ctx.store.patience, ctx.store.patience._replace(retries=0)
    try:
        with suppress(StoreError):
            refresh(ctx)
    finally:
        ctx.store.patience = patience


def _row(ctx: Context, session: str) -> _Row | None:
    progress = _progress(ctx, session)
    if not (digest := _finished(ctx, progress)):
        return None
    last = None if digest.is_silent else digest.last
    return last, digest.branches, digest.headline, encode(digest), encode(vars(progress))


def _progress(ctx: Context, session: str, viewer: str | None = None) -> "Progress":
    from core.memory.digesting.progress import Progress  # most reads in a hook find every digest stored

    progress = Progress(session)
    if viewer is None and (saved := stored.progress_of(ctx.store, session)):
        vars(progress).update(decode(saved))
    for event in stored.events_after(ctx.store, viewer, session, progress.last_event, progress.needs_body):
        progress.take(event)
    return progress


def _finished(ctx: Context, progress: "Progress") -> Digest | None:
    return progress.digest(ctx, SessionState(ctx.store, progress.session).harness) if progress.events else None
