"""A first prompt that goes on with earlier work: whose hand-off it gets, or which session a line points to."""

import re

from core.git import is_trunk
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.recall import matching
from core.recall.block import Recall
from core.recall.index import RecallIndex
from core.recall.names import terms_beside_paths, terms_in
from core.recall.start import is_real_work, pointer, real_work_on
from core.text.escaping import injectable

_GOING_ON_CHARS = 120  # a longer prompt says for itself what to do
_GOES_ON = (
    r"where (?:we|i|you) (?:left|stopped|were)|where (?:were we|was i|did (?:we|i) (?:leave|stop))"
    r"|pick (?:it |this )?(?:back )?up|what (?:were we|was i) (?:doing|working)"
    r"|where we'?re (?:up to|at)|lost track|catch me up|(?:last|previous) (?:session|conversation|chat)\b.*continue"
    r"|^\W*(?:(?:ok|okay|please|let's|lets)\W+)*(?:continue|resume|carry on|keep going|go on|finish)\b"
    r"|^(?:请|請|我们|我們)?(?:继续|繼續|接着|接著)|上次.{0,4}到哪|^(?:前回の)?続き"
)
_OF_THE_BRANCH = r"(?i)\b(?:(?:this|the|current) (?:branch|pr|pull request))\b|[这這][个個]分支"
_GOING_ON_WORDS = """resume carry pick off previous session task conversation chat context finish lost track catch
接着 接著 刚才 工作 任务"""


def work_to_go_on(
    ctx: Context, found: RecallIndex | None, prompt: str, terms: dict[str, str], branch: str | None
) -> Digest | None:
    """The branch's work, if the prompt is about it. For "continue", the session with the prompt's subject; without
    a subject, the latest on this branch, or on a trunk that has none, the latest of all."""
    if len(prompt) > _GOING_ON_CHARS:
        return None
    if not _goes_on(prompt):
        return next((digest for digest in real_work_on(ctx, branch)[:1] if _is_about(digest, prompt, terms)), None)
    if subject := terms.keys() - terms_in(_GOING_ON_WORDS).keys():
        session = matching.session_named(ctx, found, subject) if found else None
        return digests.get(ctx, session) if session else None
    recent = digests.latest(ctx, 10, branch=branch, but=ctx.session)
    if not recent and branch and is_trunk(ctx.project.worktree, branch):
        recent = digests.latest(ctx, 10, but=ctx.session)
    return next(filter(_is_worth_going_on, recent), None)


def same_ticket(ctx: Context, found: RecallIndex, terms: dict[str, str], held: set[str]) -> Recall | None:
    """One line for a session that only worked on the pull request or issue that the prompt names."""
    numbered = {term: name for term, name in terms.items() if name.startswith("#")}
    session = matching.session_named(ctx, found, numbered) if len(numbered) == 1 else None
    if not session or not held.isdisjoint((session, f"pointer-{session}")) or not (digest := digests.get(ctx, session)):
        return None
    (name,) = numbered.values()
    line = f"The latest session to name {name}: {pointer(digest)}"
    return Recall("prompt", [line], [session], [f"pointer-{session}"], f"it names {name} too")


def same_branch(
    ctx: Context, prompt: str, branch: str | None, weighed: matching.Weighed, held: set[str]
) -> Recall | None:
    """One line for the branch's latest session, if the prompt speaks of the branch or is likest to that session."""
    for digest in real_work_on(ctx, branch)[:1]:
        is_alike = any(turn.session == digest.session for _, turn in weighed.likest[:1])
        is_meant = is_alike or re.search(_OF_THE_BRANCH, prompt[:_GOING_ON_CHARS])
        if is_meant and held.isdisjoint((digest.session, key := f"pointer-{digest.session}")):
            line = f"The latest session on this branch: {pointer(digest)}"
            if digest.pull_requests:  # "this PR" would cost a look-up
                line += injectable(f"; pull request #{digest.pull_requests[-1].text.rpartition('/')[2]}")
            return Recall("prompt", [line], [digest.session], [key], f"it worked on branch {branch}")
    return None


def _is_about(digest: Digest, prompt: str, terms: dict[str, str]) -> bool:
    """Most of the prompt's terms are those of its title or of what it left open."""
    own = terms_in(" ".join(quote.text for quote in (digest.title, *digest.open_tasks))).keys()
    asked = terms_beside_paths(prompt)
    requested = terms_in(digest.request.text).keys() if digest.request else set()
    return len(terms.keys() & own) > max(1, len(terms) / 2) and len(asked & (own | requested)) >= len(asked) / 2


def _is_worth_going_on(digest: Digest) -> bool:
    asked = digest.request.text if digest.request else ""
    return is_real_work(digest) or bool(digest.open_tasks) or (len(asked) > 20 and not _goes_on(asked))


def _goes_on(prompt: str) -> bool:
    return len(prompt) <= _GOING_ON_CHARS and re.search(_GOES_ON, prompt.lower().replace("’", "'")) is not None
