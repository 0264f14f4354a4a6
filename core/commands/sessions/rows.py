"""The rows of `thread ls`: a project's sessions, and the story of a file."""

import os
from typing import NamedTuple

from core import clock
from core.errors import UsageError
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest, FileChange
from core.memory.digesting.wording import flattened, typed_words
from core.search.browse import file_contents, links_of, record_row, session_contents
from core.search.filters import Filters
from core.search.hits import Hit
from core.search.targets import File, Session, Target
from core.store.events import TOOL_CALL
from core.text.escaping import plural, shorten

_LINE_CHARS = 160
_RECENT_RECORDS = 5


class Wanted(NamedTuple):
    filters: Filters
    branch: str | None = None
    harness: str | None = None
    oldest_first: bool | None = None  # left alone, a session's events come so, and all else the latest first

    @property
    def names_sessions(self) -> bool:
        return self.branch is not None or self.harness is not None

    @property
    def narrows(self) -> bool:
        return self.filters.narrows or self.names_sessions

    def allows(self, digest: Digest) -> bool:
        """Part of a branch's name will do, since many start with a user name and a ticket."""
        is_on_branch = self.branch is None or any(names_branch(self.branch, branch) for branch in digest.branches)
        return is_on_branch and self.harness in (None, digest.harness)

    def allows_time(self, first: str, last: str) -> bool:
        return self.filters.since <= last and first <= (self.filters.until or first)

    def allows_row(self, row: Hit) -> bool:
        ts = clock.parse_time(row["ts"]) if row["ts"] else ""
        return not self.filters.narrows or (self.filters.allows_kind(row["kind"]) and self.allows_time(ts, ts))


def names_branch(typed: str, branch: str) -> bool:
    """Between separators, so that `main` is not in `maintenance`."""
    return f"/{typed.lower().replace('-', '/')}/" in f"/{branch.lower().replace('-', '/')}/"


def session_row(digest: Digest) -> Hit:
    return Hit(
        id=digest.session,
        kind="session",
        session=digest.session,
        ts=clock.brief(digest.last),
        started=clock.brief(digest.first),
        events=digest.events,
        harness=digest.harness,
        title=digest.title.text,
        branch=digest.branch,
        work=work_of(digest),
        body=shorten(digest.request.text, _LINE_CHARS) if digest.request else "",
    )


def work_of(digest: Digest) -> list[str]:
    """What came of a session, in a few words each."""
    work = [plural(len(found), noun) for found, noun in ((digest.files, "file"), (digest.commits, "commit")) if found]
    work += [f"PR #{address.text.rpartition('/')[2]}" for address in digest.pull_requests[-2:]]
    if digest.open_tasks:
        work.append(plural(len(digest.open_tasks), "open task"))
    return work + ["unanswered"] * bool(digest.unanswered)


def session_rows(ctx: Context, wanted: Wanted, limit: int | None) -> tuple[list[Hit], int]:
    """The latest sessions, and how many there are in all."""
    digests.refresh_before_reading(ctx)
    if not wanted.narrows:
        return list(map(session_row, digests.latest(ctx, limit))), digests.count(ctx)
    everything = [] if wanted.filters.values("kind") else digests.latest(ctx)
    found = [digest for digest in everything if wanted.allows(digest) and wanted.allows_time(digest.first, digest.last)]
    return list(map(session_row, found[:limit])), len(found)


def record_rows(ctx: Context, wanted: Wanted) -> list[Hit]:
    """The newest assets and open todos."""
    records = [record for kind in ("todo", "asset") for record in ctx.records.open(kind)[:_RECENT_RECORDS]]
    return [] if wanted.names_sessions else list(filter(wanted.allows_row, (record_row(ctx, row) for row in records)))


def contents(ctx: Context, thing: Target, wanted: Wanted, page: slice) -> tuple[list[Hit], int]:
    """One page of what a thing holds or is linked to, and how many rows there are in all."""
    if isinstance(thing, File):
        rows = _story(ctx, thing, wanted)
    elif wanted.names_sessions:
        raise UsageError("--branch and --harness narrow a list of sessions, or a file's story.")
    elif isinstance(thing, Session):
        return session_contents(ctx, thing.id, wanted.filters, page, newest_first=wanted.oldest_first is False)
    else:
        rows = list(filter(wanted.allows_row, links_of(ctx, thing)))
    if wanted.oldest_first is not None:
        rows.sort(key=lambda row: row["ts"].removesuffix("Z"), reverse=not wanted.oldest_first)
    return rows[page], len(rows)


def changes_to(ctx: Context, typed: str) -> list[tuple[Digest, FileChange]]:
    """Of the file or folder at this path, else of the files whose paths end in it."""
    digests.refresh_before_reading(ctx)
    for path in dict.fromkeys(ctx.project.relative(os.path.expanduser(typed), base) for base in (ctx.cwd, None)):
        if path == ctx.project.worktree:
            return [(digest, file) for digest in digests.latest(ctx) for file in digest.files]
        if found := digests.latest(ctx, path=path):
            return [(digest, file) for digest in found for file in digest.files if digests.is_under(file.path, path)]
    if os.path.lexists(os.path.join(ctx.cwd, typed)):  # it names this file, which no session changed, and no namesake
        return []
    ending = "/" + typed.replace(os.sep, "/").removeprefix("./")
    return [(digest, file) for digest in digests.latest(ctx) for file in digest.files if file.path.endswith(ending)]


def _story(ctx: Context, file: File, wanted: Wanted) -> list[Hit]:
    """The changes, the latest first; then the sessions that only read the file or tried to change it."""
    others = file_contents(ctx, file)
    touches: dict[str | None, list[Hit]] = {}
    for row in filter(lambda row: "calls" in row, others):
        touches.setdefault(row["session"], []).append(row)
    rows, told = [], set()
    for digest, change in sorted(changes_to(ctx, file.name), key=lambda pair: pair[1].ts, reverse=True):
        same = [row for row in touches.get(digest.session, ()) if f"/{row['path']}".endswith(f"/{change.path}")]
        told |= {id(row) for row in same}
        if wanted.allows(digest):
            rows.append(_change_row(ctx, digest, change, sum(row["calls"] for row in same)))
    rest = [] if wanted.names_sessions else [row for row in others if id(row) not in told]
    assets = [row for row in rest if "calls" not in row]
    return list(filter(wanted.allows_row, [*assets, *rows, *(row for row in rest if "calls" in row)]))


def _change_row(ctx: Context, digest: Digest, change: FileChange, calls: int) -> Hit:
    row = Hit(
        id=f"event-{change.event}",
        kind=TOOL_CALL,
        session=digest.session,
        ts=clock.brief(change.ts),
        path=change.path,
        calls=max(calls, change.edits),
        edits=change.edits,
        title=digest.title.text,
        branch=digest.branch,
        body=f"{change.path}: {plural(change.edits, 'edit')} in “{digest.title.text}”",
    )
    if change.purpose:
        row["asked_in"] = f"event-{change.purpose}"
    if change.purpose != digest.title.event and (purpose := purpose_of(ctx, row, _LINE_CHARS)):
        row["purpose"] = purpose
        row["body"] += f", for: {row['purpose']}"
    if commit := next((commit for commit in digest.commits if commit.event > change.event), None):
        row["next_commit"] = f"{commit.hash} {commit.subject}".strip()
    return row


def purpose_of(ctx: Context, change: Hit, chars: int) -> str:
    """What the user had asked for when a row of a file's story was changed."""
    prompt = ctx.events.get(int(change.get("asked_in", "0").removeprefix("event-")))
    return shorten(flattened(typed_words(prompt.body)[: chars * 8], change["title"]), chars) if prompt else ""
