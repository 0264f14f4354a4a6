"""How a session starts: whether this is its first turn, and what was done on its branch before."""

from core import clock
from core.git import is_trunk
from core.memory.context import Context
from core.memory.digest import Digest
from core.recall.checkout import work_on_branch
from core.store.events import ASSISTANT_MESSAGE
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


def pointer(digest: Digest) -> str:
    return injectable(f"{digest.name} ({clock.local(digest.last)[:10]}): {shorten(digest.title.text, _TITLE_CHARS)}")


def is_real_work(digest: Digest) -> bool:
    return bool(digest.files or digest.commits or (digest.outcome and len(digest.outcome.text) > 300))
