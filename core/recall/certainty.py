"""Whether a session that matches a prompt is sure enough to be sent. A wrong recall costs more than a missed one."""

from functools import cached_property

from core import clock
from core.git import is_trunk
from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.handoff import handoff
from core.recall.checkout import work_on_branch
from core.recall.matching import RelatedSession, rarity_of
from core.recall.names import terms_in

# The score that a session needs. A short history cannot tell which words are rare, so there it takes more.
_WITH_A_NAME, _WITH_WORDS, _BEYOND_DOUBT = 0.3, 0.25, 0.5
_LONG_HISTORY = 100  # sessions
_SOME_NAME, _RARE_NAME = 0.15, 0.5  # in the rarity of the names that are shared
_WORDS_FIRST, _WORDS_LATER = 2, 3
_ON_THIS_BRANCH, _AT_THAT_TIME, _POINTS_BACK = 1.3, 1.5, 1.4
_RUNNER_UP_SHARE = 0.85  # of the best score
_MENTIONS, _BEARS_ON, _ANSWERS = 0.05, 0.3, 0.6  # the share of the prompt that the quoted text holds
_QUOTED_CHARS = 1000

_RESUMING_WORDS = ("continue", "resume", "继续", "接着")
_PAST_WORDS = (
    "last time", "last week", "yesterday", "earlier session", "previous session", "last session", "other session",
    "how did we", "what did we", "why did we", "we decided", "we discussed", "we agreed", "remind me",
    "do you remember", "days ago", "上次", "之前", "昨天", "上周", "当时", "还记得",
)  # fmt: skip


class Certainty:
    """In the middle of its work the model has context of its own, and most words are shared by chance.

    So more is asked then than at a session's first prompt, unless the user points back to earlier work.
    """

    def __init__(self, ctx: Context, prompt: str, branch: str | None, history: int, *, is_opening: bool) -> None:
        self._ctx = ctx
        self._branch = branch
        self._history = history  # in sessions
        self._is_opening = is_opening
        self._words = prompt[:500].lower()
        resumes = is_opening and self._words.startswith(_RESUMING_WORDS)
        self._points_back = resumes or any(phrase in self._words for phrase in _PAST_WORDS)

    def sure_of(self, matches: list[RelatedSession]) -> list[RelatedSession]:
        """The best first, weighed by branch and time."""
        close = [match for match in matches if match.score * _ON_THIS_BRANCH * _AT_THAT_TIME >= self._needed(match)]
        weighed = (match._replace(score=match.score * self._factor(match)) for match in close)
        sure = sorted((match for match in weighed if match.score >= self._needed(match)), key=lambda one: -one.score)
        return [match for match in sure if match.score >= sure[0].score * _RUNNER_UP_SHARE]

    def is_borne_out(self, match: RelatedSession, quoted: Digest) -> bool:
        """By what would be quoted of the session, or by a unique name in work on the same branch."""
        has_got_nowhere = not (quoted.outcome or quoted.files or quoted.commits)
        if not match.in_names and (has_got_nowhere or self._is_routine(quoted)):
            return False
        share = match.share_held_by(terms_in(handoff(quoted, _QUOTED_CHARS)))
        if self._is_opening:
            return share >= _MENTIONS or match.score >= _BEYOND_DOUBT
        has_unique_name = match.in_names >= rarity_of(1, self._history)
        is_answered = share >= (_BEARS_ON if self._points_back else _ANSWERS)
        return is_answered or (has_unique_name and match.session in self._on_branch)

    def _needed(self, match: RelatedSession) -> float:
        if not self._is_opening and not self._points_back:
            if match.in_names >= _RARE_NAME:
                return _WITH_A_NAME
            return _BEYOND_DOUBT if len(match.terms) >= _WORDS_LATER else float("inf")
        if match.in_names >= _SOME_NAME:
            needed = _WITH_A_NAME
        elif len(match.terms) >= _WORDS_FIRST:
            needed = _BEYOND_DOUBT - (_BEYOND_DOUBT - _WITH_WORDS) * min(1, self._history / _LONG_HISTORY)
        else:
            return float("inf")
        return needed / _POINTS_BACK if self._points_back and self._is_opening else needed

    def _factor(self, match: RelatedSession) -> float:
        hour = clock.epoch_ms(match.last) // 3_600_000
        is_from_then = any(first <= hour < end for first, end in self._periods)
        return (_ON_THIS_BRANCH if match.session in self._on_branch else 1) * (_AT_THAT_TIME if is_from_then else 1)

    def _is_routine(self, earlier: Digest) -> bool:
        """The very same words on another branch, such as "fix the failing checks", are about other work."""
        if not earlier.request or earlier.request.text.lower().split() != self._words.split():
            return False
        worktree = self._ctx.project.worktree
        is_apart = self._branch and not is_trunk(worktree, self._branch) and self._branch not in earlier.branches
        return bool(is_apart) and not all(is_trunk(worktree, branch) for branch in earlier.branches)

    @cached_property
    def _on_branch(self) -> set[str]:
        return {digest.session for digest in work_on_branch(self._ctx, self._branch)}

    @cached_property
    def _periods(self) -> list[tuple[int, int]]:
        if not self._points_back:
            return []
        from core.text.dates import periods_in  # few prompts need it

        return periods_in(self._words, self._ctx.now())
