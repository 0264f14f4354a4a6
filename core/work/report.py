"""What was done in a period or on a branch, as data."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypedDict

from core import clock
from core.git import is_trunk
from core.memory import digests
from core.memory.context import Context
from core.store.activity import answers_to_questions, sessions_between
from core.store.records import DECISION, GOAL, TODO, UNREVOKED
from core.store.usage import Tokens, tokens_by_model
from core.work.commits import git_of
from core.work.pieces import NO_END, Piece, Stint, add_commits, grouped, on_branches
from core.work.reasons import choice_in

_MERGE_SECONDS = 30 * 86_400  # how long after the work its merge is looked for


class Scope(NamedTuple):
    since: str = ""
    until: str = NO_END
    is_branch: Callable[[str], bool] | None = None


class CommitRow(TypedDict):
    hash: str
    subject: str


class PullRequestRow(TypedDict):
    number: int
    url: str
    merged: bool  # as far as this checkout shows


class PieceRow(TypedDict):
    title: str
    project: str
    branch: str | None
    first: str
    last: str
    sessions: list[str]
    files: int
    size: int
    commits: list[CommitRow]
    pull_requests: list[PullRequestRow]
    open: list[str]


class Item(TypedDict):
    id: str
    kind: str
    text: str
    project: str


class Report(TypedDict):
    pieces: list[PieceRow]
    decided: list[Item]  # decisions, then the user's answers to the agent's questions
    open: list[Item]  # goals and todos
    tokens: list[Tokens]
    sessions_without_tokens: int


def report_of(ctx: Context, scope: Scope) -> Report:
    stints, name = _stints(ctx, scope), os.path.basename(ctx.project.root) or ctx.project.root
    merged: set[int | None] = set()
    uncommitted: set[str] = set()
    if stints and (git := git_of(ctx.project)):
        uncommitted = git.uncommitted()
        first = min(max(stint.since, stint.digest.first) for stint in stints)
        last = max(min(stint.until, stint.digest.last) for stint in stints)
        commits = git.between(clock.shifted(first, -1), clock.shifted(last, _MERGE_SECONDS))
        add_commits(stints, commits)
        merged = {commit.pull_request for commit in commits}
    pieces = grouped(stints)

    sessions = {stint.digest.session for stint in stints}
    records = [
        record
        for record in ctx.records.where(kinds=[DECISION, GOAL, TODO], statuses=UNREVOKED)[::-1]
        if scope.since <= record.created <= scope.until and (not scope.is_branch or record.session in sessions)
    ]
    items = {one: Item(id=one.typed_id, kind=one.kind, text=one.text, project=name) for one in records if one.is_open}
    decided = [item for record, item in items.items() if record.kind == DECISION]
    tokens = []
    for stint in stints:
        events = ctx.events.where(session=stint.digest.session, since=stint.since, until=stint.until)
        tokens.append(tokens_by_model(events))
        for answer in answers_to_questions(events):
            if text := choice_in(answer):
                decided.append(Item(id=answer.typed_id, kind=answer.kind, text=text, project=name))
    return Report(
        pieces=[_piece_row(piece, name, merged, uncommitted) for piece in pieces],
        decided=decided,
        open=[item for record, item in items.items() if record.kind != DECISION],
        tokens=_summed(row for rows in tokens for row in rows),
        sessions_without_tokens=tokens.count([]),
    )


def joined(reports: list[Report]) -> Report:
    return Report(
        pieces=sorted((piece for one in reports for piece in one["pieces"]), key=lambda piece: -piece["size"]),
        decided=sorted((item for one in reports for item in one["decided"]), key=lambda item: item["kind"] != DECISION),
        open=[item for one in reports for item in one["open"]],
        tokens=_summed(row for one in reports for row in one["tokens"]),
        sessions_without_tokens=sum(one["sessions_without_tokens"] for one in reports),
    )


def _stints(ctx: Context, scope: Scope) -> list[Stint]:
    stints = []
    for session in dict.fromkeys([*sessions_between(ctx.store, scope.since, scope.until), ctx.session]):
        if not (digest := digests.get(ctx, session)) or digest.is_silent:
            continue
        since, until = scope.since, scope.until
        if scope.is_branch:
            if not (branches := set(filter(scope.is_branch, digest.branches))):
                continue
            arrived, left = on_branches(ctx, digest, branches)
            since, until = max(since, arrived), min(until, left)
        # A session may have lain idle all through the period.
        if ctx.events.where(session=session, since=since, until=until, searchable=True).first_id():
            stints.append(stint := Stint(ctx, digest, since, until))
            if scope.is_branch and not is_trunk(ctx.project.worktree, min(branches)):
                stint.branch = min(branches)
    return stints


def _piece_row(piece: Piece, project: str, merged: set[int | None], uncommitted: set[str]) -> PieceRow:
    numbers = {address: int(address.rpartition("/")[2]) for address in piece.pull_requests}
    return PieceRow(
        title=piece.title,
        project=project,
        branch=piece.branch,
        first=clock.brief(piece.first),
        last=clock.brief(piece.last),
        sessions=[stint.digest.session for stint in piece.stints],
        files=len(piece.files),
        size=piece.size,
        commits=[CommitRow(hash=commit.hash, subject=commit.subject) for commit in piece.commits],
        pull_requests=[PullRequestRow(number=n, url=address, merged=n in merged) for address, n in numbers.items()],
        open=piece.left_open(uncommitted),
    )


def _summed(rows: Iterable[Tokens]) -> list[Tokens]:
    totals: dict[str, Tokens] = {}
    for row in rows:
        if total := totals.get(row["model"]):
            for count in ("requests", "input", "output", "cache_read", "cache_write"):
                total[count] += row[count]
        else:
            totals[row["model"]] = row.copy()
    return sorted(totals.values(), key=lambda row: -row["output"])
