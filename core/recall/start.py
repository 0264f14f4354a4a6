"""Recall at the start of a session: the hand-off of the work on its branch."""

from core.git import is_trunk
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.handoff import heading
from core.recall import telling
from core.recall.block import BLOCK_CHARS, LEAST_ROOM, Recall, room_inside
from core.recall.checkout import work_on_branch
from core.store.events import ASSISTANT_MESSAGE
from core.text.budget import Budget

_BRANCH_SESSIONS = 4


def is_opening(ctx: Context) -> bool:
    return not ctx.events.where(session=ctx.session, kinds=[ASSISTANT_MESSAGE]).last_id()


def real_work_on(ctx: Context, branch: str | None) -> list[Digest]:
    """The latest first. A session that only passed through the branch on its way to another counts last."""
    real = list(filter(is_real_work, work_on_branch(ctx, branch)))
    worktree = ctx.project.worktree
    at_home = [one for one in real if [name for name in one.branches if not is_trunk(worktree, name)][-1:] == [branch]]
    return (at_home or real)[:_BRANCH_SESSIONS]


def for_branch(ctx: Context, branch: str | None, budget: Budget, held: set[str]) -> Recall | None:
    """The hand-off of a branch's work. `held` is what the context window has been sent.

    That is its latest session, unless one just before did far more: a lint fix does not say what a branch is for.
    """
    if not (earlier := real_work_on(ctx, branch)):
        return None
    own = digests.get(ctx, ctx.session)
    if own and own.outcome and own.first > earlier[0].last and own.branches[:1] == [branch]:
        return None  # a resumed session that is itself the latest work there
    place = max(range(len(earlier)), key=lambda at: (1 + sum(file.edits for file in earlier[at].files)) / (1 + at) ** 2)
    main, latest = earlier[place], earlier[0]
    since = [f"The latest there: {heading(latest)}"] if place else []
    lead = "The main work on this branch:" if place else "The latest work on this branch:"
    room = room_inside("start", budget, BLOCK_CHARS) - sum(len(line) + 1 for line in (lead, *since))
    if room < LEAST_ROOM or main.session in held:
        return None
    lines = [lead, *telling.of_session(ctx, main, room), *since]
    named = list(dict.fromkeys([main.session, latest.session]))
    return Recall("start", lines, named, [main.session], f"it worked on branch {branch}")


def is_real_work(digest: Digest) -> bool:
    return bool(digest.files or digest.commits or (digest.outcome and len(digest.outcome.text) > 300))
