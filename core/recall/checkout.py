"""The history as the checkout at hand bears it out: the work on its branch, and what has become of files."""

import os

from core import clock
from core.git import is_trunk
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest

_LONG_LIVED_SESSIONS, _LONG_LIVED_DAYS = 12, 21
_SETTLING_SECONDS = 120  # a formatter or a commit hook may write a file just after the session's last event
_RECENT_SESSIONS, _FILES_TRIED, _LATER_SESSIONS = 8, 24, 50
_MISSING = float("inf")  # a missing file has changed after any time


def work_on_branch(ctx: Context, branch: str | None) -> list[Digest]:
    """Other sessions on a branch, the latest first. None for a trunk, where one session says nothing of the next."""
    if not branch or is_trunk(ctx.project.worktree, branch):
        return []
    found = digests.latest(ctx, _LONG_LIVED_SESSIONS * 4, branch=branch, but=ctx.session)
    is_long_lived = len(found) >= _LONG_LIVED_SESSIONS and found[-1].last < clock.shifted(
        found[0].last, -_LONG_LIVED_DAYS * 86_400
    )
    return [] if is_long_lived else found


def holds_the_work(ctx: Context) -> bool:
    """False where the agent's files are elsewhere, as in a container or a replay: the disk then proves nothing."""
    paths = {file.path for digest in digests.latest(ctx, _RECENT_SESSIONS) for file in digest.files}
    tried = sorted(paths)[:_FILES_TRIED]
    present = sum(os.path.exists(os.path.join(ctx.project.worktree, path)) for path in tried)
    return len(tried) < 4 or present * 4 >= len(tried)


def changed_since(ctx: Context, digest: Digest, paths: list[str]) -> list[str]:
    """Those of a session's files that were written or removed since. Where none is on disk, the log has to tell."""
    written = {path: _written_at(os.path.join(ctx.project.worktree, path)) for path in paths}
    if not paths or min(written.values()) < _MISSING:
        settled = clock.epoch_ms(digest.last) / 1000 + _SETTLING_SECONDS
        return [path for path in paths if written[path] > settled]
    later = digests.latest(ctx, _LATER_SESSIONS, but=digest.session)
    edited = {file.path for other in later for file in other.files if file.ts > digest.last}
    return [path for path in paths if path in edited]


def _written_at(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return _MISSING
