"""The card as a session is sent it, with what learning and recall add to it."""

from core.git import current_branch
from core.memory.card import Card, build_card
from core.memory.conflicts import conflict_lines
from core.memory.context import Context
from core.recall.start import real_work_on
from core.text.budget import Budget


def card_for(ctx: Context, budget: Budget, reminder: list[str], *, after_compaction: bool = False) -> Card:
    """The card lists the latest sessions unless the branch has earlier work, which the prompt may call for."""
    lists_sessions = ctx.settings.recall and not after_compaction
    lists_sessions = lists_sessions and not real_work_on(ctx, current_branch(ctx.project.worktree))
    notes = [*([] if ctx.isolated else conflict_lines(ctx)), *reminder]
    return build_card(ctx, budget, after_compaction=after_compaction, notes=notes, lists_sessions=lists_sessions)
