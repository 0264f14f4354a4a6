"""The history as the checkout at hand bears it out: the work on its branch, and what has become of files."""

import os
import re

from core import clock
from core.git import is_trunk, repository_at
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.project import find_project
from core.store.events import TOOL_CALL, Event
from core.store.queries import Events
from core.text.edits import lines_changed, packed
from core.text.escaping import shell_word
from core.text.toolcalls import action_of, touched_paths

_MOVE = r"""\bcd (?P<path>/[^\s`]+|"/[^"`]+"|'/[^'`]+')"""
_LONG_LIVED_SESSIONS, _LONG_LIVED_DAYS = 12, 21
_RECENT_SESSIONS, _FILES_TRIED = 8, 24
_GIT_SECONDS = 0.5
_EDITS_READ, _FILES_READ, _LINES_READ, _FILE_CHARS = 16, 4, 20, 300_000


def work_on_branch(ctx: Context, branch: str | None) -> list[Digest]:
    """Other sessions on a branch, the latest first. None for a trunk, where one session says nothing of the next."""
    if not branch or is_trunk(ctx.project.worktree, branch):
        return []
    found = digests.latest(ctx, _LONG_LIVED_SESSIONS * 4, branch=branch, but=ctx.session)
    is_long_lived = len(found) >= _LONG_LIVED_SESSIONS and found[-1].last < clock.shifted(
        found[0].last, -_LONG_LIVED_DAYS * 86_400
    )
    return [] if is_long_lived else found


def exists(ctx: Context, path: str) -> bool:
    return os.path.exists(os.path.join(ctx.project.worktree, path))


def holds_the_work(ctx: Context) -> bool:
    """False where the agent's files are elsewhere, as in a container or a replay: the disk then proves nothing."""
    paths = {file.path for digest in digests.latest(ctx, _RECENT_SESSIONS) for file in digest.files}
    tried = sorted(paths)[:_FILES_TRIED]
    present = sum(exists(ctx, path) for path in tried)
    return len(tried) < 4 or present * 4 >= len(tried)


def in_this_checkout(ctx: Context, advice: str) -> str:
    """A `cd` that led into another checkout of the project would have the agent work, and commit, in the wrong one."""

    def moved(found: re.Match[str]) -> str:
        folder = found["path"].strip("'\"")
        other = find_project(ctx.home, folder) if os.path.isdir(folder) else ctx.project
        if other.folder != ctx.project.folder or other.worktree == ctx.project.worktree:
            return found[0]
        inside = os.path.relpath(os.path.realpath(folder), other.worktree)
        return f"cd {shell_word(os.path.normpath(os.path.join(ctx.project.worktree, inside)))}"

    return re.sub(_MOVE, moved, advice)


def changed_since(ctx: Context, digest: Digest, after: int, until: int | None) -> list[str]:
    """The files in which most of what a session last wrote between two events no longer stands.

    Only their content can tell: a clone or a checkout gives every file a new time.
    """
    files = [file.path for file in digest.files if file.event > after]
    if not files:
        return []
    own = Events(ctx.store, None).where(session=digest.session, after=after, before=until)
    tools = [tool for tool in own.tools() if action_of(tool) == "write"]
    written: dict[str, set[str]] = {}
    for call in own.where(kinds=[TOOL_CALL], tools=tools).newest_first(_EDITS_READ):
        named = ["/" + path.replace("\\", "/") for path in touched_paths(call.tool or "", call.input)]
        file = max((file for file in files if len(named) == 1 and named[0].endswith(f"/{file}")), key=len, default="")
        if file and file not in written and len(written) < _FILES_READ and not _has_failed(own, call):
            written[file] = lines_changed(call.input)[0]
    return [file for file, lines in written.items() if lines and _is_gone(ctx, file, lines)]


def commits_since(ctx: Context, digest: Digest) -> int:
    """They may come from a person, or from sessions that the log lacks."""
    repository = repository_at(ctx.project.worktree)
    return repository.commits_after(clock.epoch_ms(digest.last) // 1000, _GIT_SECONDS) if repository else 0


def names_standing(ctx: Context, file: str, names: list[str]) -> set[str] | None:
    """Those that the file still holds, or None if it is gone. All of them where the disk proves nothing."""
    if not os.path.isfile(path := os.path.join(ctx.project.worktree, file)):
        return None if holds_the_work(ctx) else set(names)
    text = _whole_text(path) if names else None
    return {name for name in names if text is None or name in text}


def _whole_text(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as opened:
            text = opened.read(_FILE_CHARS + 1)
    except OSError:
        return None
    return text if len(text) <= _FILE_CHARS else None


def _has_failed(session: Events, call: Event) -> bool:
    return bool(call.call and session.where(call=call.call, error=True).first_id())


def _is_gone(ctx: Context, file: str, lines: set[str]) -> bool:
    path = os.path.join(ctx.project.worktree, file)
    if not os.path.isfile(path):
        return (
            os.path.isdir(os.path.dirname(path)) and holds_the_work(ctx) and len(os.listdir(ctx.project.worktree)) > 1
        )
    if (text := _whole_text(path)) is None:
        return False
    held, tried = packed(text), sorted(lines)[:_LINES_READ]  # a formatter may have wrapped the lines anew
    return sum(line in held for line in tried) * 2 < len(tried)
