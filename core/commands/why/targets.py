"""thread why: what the argument names."""

import os
import re
from unicodedata import normalize

from core.commands.reply import Reply
from core.commands.sessions.rows import changes_to
from core.commands.sessions.show import marked
from core.commands.why import answer
from core.errors import NotFoundError, UsageError
from core.memory import digests
from core.memory.context import Context
from core.memory.ids import parse_reference
from core.memory.lineage import record_tree
from core.store.records import ASSET, DECISION
from core.work import tracing
from core.work.commits import Git, git_of
from core.work.edits import Log
from core.work.tracing import Trace

_PULL_REQUEST = (
    r"(?i)(?:[#!]|(?:pr|mr)[ -]?[#!]?|https?://\S+/(?:pulls?|merge_requests|issues)/)([0-9]{1,9})(?:[/#?]\S*)?"
)
_LINES = r"(.+?)(?::|#L)([0-9]{1,9})(?:[-,]L?([0-9]{1,9})|:[0-9]+)?:?"  # also as a compiler or a forge writes it
_HASH = r"(?:https?://\S+/commits?/)?([0-9a-fA-F]{4,64})"
_MOST_CHARS, _LEAST_NAME_CHARS = 4096, 4


def run(ctx: Context, target: str) -> Reply:
    reply = explain(ctx, target)
    return reply._replace(text=marked(ctx, "why", reply.text)) if "about" in reply.data else reply


def explain(ctx: Context, target: str) -> Reply:
    if not (target := target.strip()) or len(target) > _MOST_CHARS or "\0" in target:
        raise UsageError("Name a commit, FILE:LINE, a file, '#138' (in quotes), or an id such as dec-3 or event-12.")
    reference = parse_reference(target)
    if reference and (reference.kind or reference.project_tag):
        try:
            return _lineage(ctx, target)
        except NotFoundError:  # a hash, a branch or a file may be spelt like an id, as c7907325 is
            if not (trace := _trace(*_sources(ctx), target)):
                raise
            return answer.reply_with(ctx, trace)
    log, git = _sources(ctx)
    if reference and ctx.records.get(DECISION, reference.number):
        notes = [f"For the pull request of that number, run: thread why pr-{reference.number}"]
        is_both = tracing.of_pull_request(log, git, reference.number) is not None
        return _lineage(ctx, target)._replace(notes=tuple(notes * is_both))
    is_asset = bool(ctx.records.alike(ASSET, ctx.project.relative(target, ctx.cwd)))
    trace = _trace(log, git, target)
    if trace is None or (is_asset and not trace.makers):
        try:
            return _lineage(ctx, target)
        except NotFoundError:
            if not git or len(target) < _LEAST_NAME_CHARS or not (trace := tracing.of_name(log, git, target)):
                raise
    reply = answer.reply_with(ctx, trace)
    if is_asset:
        tree = _lineage(ctx, target)
        return reply._replace(data={**tree.data, **reply.data}, text=f"{tree.text}\n\n{reply.text}")
    return reply


def _sources(ctx: Context) -> tuple[Log, Git | None]:
    digests.refresh_before_reading(ctx)
    return Log(ctx), git_of(ctx.project)


def _trace(log: Log, git: Git | None, target: str) -> Trace | None:
    ctx = log.ctx
    if os.path.lexists(os.path.join(ctx.cwd, target)):
        return _of_file(log, git, target)
    if found := re.fullmatch(_PULL_REQUEST, normalize("NFKC", target)):
        return tracing.of_pull_request(log, git, int(found[1]))
    if found := re.fullmatch(_LINES, target.replace("：", ":")):
        first = int(found[2])
        return tracing.of_lines(log, git, _in_checkout(ctx, found[1]), first, int(found[3] or first))
    name = found[1].lower() if (found := re.fullmatch(_HASH, target)) else target
    if git and (commit := git.commit(name)):
        return tracing.of_commit(log, git, commit)
    if found and (trace := tracing.of_lost_commit(log, name)):
        return trace
    if found and git and git.is_ambiguous(name):
        raise UsageError(f"Several hashes start with {name}; give more of it.")
    if target.isascii() and target.isdigit():
        return tracing.of_pull_request(log, git, int(target))
    return _of_file(log, git, target)


def _in_checkout(ctx: Context, typed: str) -> str:
    """From the current folder, else from the top, as git and editors print paths."""
    paths = [ctx.project.relative(os.path.expanduser(typed), base) for base in (ctx.cwd, None)]
    path = next((path for path in paths if os.path.lexists(os.path.join(ctx.project.worktree, path))), paths[0])
    real = ctx.project.relative(os.path.realpath(os.path.join(ctx.project.worktree, path)))
    if os.path.isabs(real):
        raise UsageError(f"{typed[:200]} is not a file of this project.")
    return real


def _of_file(log: Log, git: Git | None, typed: str) -> Trace | None:
    changes = changes_to(log.ctx, typed)
    path = log.ctx.project.relative(os.path.expanduser(typed), log.ctx.cwd)
    paths = sorted({change.path for _, change in changes})
    if path == log.ctx.project.worktree:
        raise UsageError("That is the whole project; for its recent work, run: thread report")
    if paths and not all(digests.is_under(one, path) for one in paths):  # it is the end of a path
        if len(paths) > 1 and not all(digests.is_under(one, typed.rstrip("/")) for one in paths):
            raise UsageError(f"Several files have that name, such as {paths[0]} and {paths[1]}; give more of the path.")
        path = paths[0] if len(paths) == 1 else typed.rstrip("/")
    trace = tracing.of_file(log, None if os.path.isabs(path) else git, path, changes)
    return trace or (Trace("file", path, [], []) if os.path.lexists(os.path.join(log.ctx.cwd, typed)) else None)


def _lineage(ctx: Context, target: str) -> Reply:
    # Entries take long to load, and code needs none.
    from core.commands.why.lineage import reply_with, tree_of
    from core.learning.lineage import entry_tree

    reference = parse_reference(target)
    if reference and (reference.kind or reference.project_tag or ctx.records.get(DECISION, reference.number)):
        return reply_with(tree_of(ctx, reference))
    if assets := ctx.records.alike(ASSET, ctx.project.relative(target, ctx.cwd)):
        return reply_with(record_tree(ctx, assets[0]))
    if tree := entry_tree(ctx, target):
        return reply_with(tree)
    raise NotFoundError(
        f"Neither git nor the log knows {target[:80]!r}. Name a commit, FILE:LINE, a file, a name in the code, "
        "a pull request such as '#138', or an id such as dec-3, event-12 or lesson-…."
    )
