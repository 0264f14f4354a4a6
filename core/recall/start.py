"""Recall at the start of a session: one line on the work on its branch. Only the prompt can say if that goes on."""

from core import clock
from core.git import is_trunk
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.recall.block import BLOCK_CHARS, Recall, room_inside
from core.recall.checkout import work_on_branch
from core.store.events import ASSISTANT_MESSAGE
from core.text.budget import Budget
from core.text.escaping import injectable, shorten

ANSWERED = "findings"  # the key of a context window that has been sent some
_TITLE_CHARS = 70


def is_opening(ctx: Context, before: int | None = None) -> bool:
    return not ctx.events.where(session=ctx.session, kinds=[ASSISTANT_MESSAGE], before=before).last_id()


def real_work_on(ctx: Context, branch: str | None) -> list[Digest]:
    """The latest first. A session that only passed through the branch on its way to another counts last."""
    real = list(filter(is_real_work, work_on_branch(ctx, branch)))
    worktree = ctx.project.worktree
    at_home = [one for one in real if [name for name in one.branches if not is_trunk(worktree, name)][-1:] == [branch]]
    return at_home or real


def for_branch(ctx: Context, branch: str | None, budget: Budget, held: set[str]) -> Recall | None:
    if not (earlier := real_work_on(ctx, branch)):
        return None
    own, latest = digests.get(ctx, ctx.session), earlier[0]
    if own and own.outcome and own.first > latest.last and own.branches[:1] == [branch]:
        return None  # a resumed session that is itself the latest work there
    line = f"The latest session on this branch: {pointer(latest)}"
    if latest.session in held or len(line) > room_inside("start", budget, BLOCK_CHARS):
        return None
    return Recall("start", [line], [latest.session], [f"pointer-{latest.session}"], f"it worked on branch {branch}")


def pointer(digest: Digest) -> str:
    return injectable(f"{digest.name} ({clock.local(digest.last)[:10]}): {shorten(digest.title.text, _TITLE_CHARS)}")


def is_real_work(digest: Digest) -> bool:
    return bool(digest.files or digest.commits or (digest.outcome and len(digest.outcome.text) > 300))
