"""Recall at the start of a session and at a prompt: the earlier work that this work goes on from."""

import re

from core import clock
from core.git import is_trunk
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.handoff import heading
from core.recall import index, telling
from core.recall.block import Recall, room_inside
from core.recall.checkout import work_on_branch
from core.recall.matching import Match, decisions_matching, sessions_matching
from core.recall.names import is_name, terms_in
from core.store import sessions
from core.store.events import ASSISTANT_MESSAGE, USER_MESSAGE
from core.store.records import Records
from core.text.budget import Budget
from core.text.escaping import injectable

_BLOCK_CHARS, _HANDOFF_ON_REQUEST_CHARS = 1200, 2000
_LEAST_ROOM = 300
_PROMPT_CHARS = 6000
_MOST = 2
_BRANCH_SESSIONS = 4

# The score that a session needs. Later in a conversation a few plain words are mostly shared by chance, and the
# model has context of its own, so without a shared name more is asked.
_SURE, _SURE_BY_WORDS_LATER, _WORDS_LATER = 0.32, 0.5, 3
_TELLING_TERMS = 5
_RUNNER_UP_SHARE = 0.85  # of the best score
_ON_THIS_BRANCH, _AT_THAT_TIME, _POINTS_BACK = 1.3, 1.5, 1.4

_SESSION_ID = r"(?<![\w-])[0-9a-f]{8}(?:-[0-9a-f]{4}(?:-[0-9a-f]{4}){2}-[0-9a-f]{12})?\b"
_GOES_ON = (
    r"where (?:we|i|you) (?:left|stopped|were)|where (?:were we|was i|did (?:we|i) (?:leave|stop))"
    r"|pick (?:it |this )?(?:back )?up|what (?:were we|was i) (?:doing|working)"
    r"|^\W*(?:(?:ok|okay|please|let's|lets)\W+)*(?:continue|resume|carry on|keep going|go on)\b"
    r"|^(?:请|我们)?(?:继续|接着)|上次.{0,4}到哪"
)
_GOING_ON_WORDS = (
    "continue resume carry keep going go pick back left leave stop stopped off work working last previous time session "
    "task conversation yesterday ok okay let lets 继续 接着 上次 昨天 刚才 之前 工作 任务 会话 到哪"
)
_RESUMING_WORDS = ("continue", "resume", "继续", "接着")
_PAST_WORDS = (
    "last time", "last week", "yesterday", "earlier session", "previous session", "last session", "other session",
    "how did we", "what did we", "we decided", "we discussed", "we agreed", "remind me",
    "do you remember", "days ago", "上次", "之前", "昨天", "上周", "当时", "还记得",
)  # fmt: skip


def real_work_on(ctx: Context, branch: str | None) -> list[Digest]:
    """The latest first. A session that only passed through the branch on its way to another counts last."""
    real = list(filter(_is_real_work, work_on_branch(ctx, branch)))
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
    room = room_inside("start", budget, _BLOCK_CHARS) - sum(len(line) + 1 for line in (lead, *since))
    if room < _LEAST_ROOM or main.session in held:
        return None
    lines = [lead, *telling.of_session(ctx, main, room), *since]
    named = list(dict.fromkeys([main.session, latest.session]))
    return Recall("start", lines, named, [main.session], f"it worked on branch {branch}")


def _is_real_work(digest: Digest) -> bool:
    return bool(digest.files or digest.commits or (digest.outcome and len(digest.outcome.text) > 300))


def for_prompt(ctx: Context, prompt: str, branch: str | None, budget: Budget, held: set[str]) -> Recall | None:
    """At most two sessions or decisions that the context window does not hold yet."""
    room = room_inside("prompt", budget, _BLOCK_CHARS)
    if room < _LEAST_ROOM:
        return None
    own = ctx.events.where(session=ctx.session)
    is_opening = not own.where(kinds=[ASSISTANT_MESSAGE]).last_id()
    terms = terms_in(prompt[:_PROMPT_CHARS])
    if is_opening and _only_asks_to_go_on(prompt, terms):
        return _going_on(ctx, branch, held, budget)
    with index.opened(ctx) as found:
        decisions = decisions_matching(ctx, found, terms) if found else []
        matches = (
            sessions_matching(found, terms, ctx.session, own.where(kinds=[USER_MESSAGE]).last_id()) if found else []
        )

    lines: list[str] = []
    keys, quoted, reasons = [], [], []
    for decision, shared in decisions:
        current = Records(ctx.store, None).current(decision)
        is_news = decision.typed_id not in held and decision.typed_id not in keys and decision.session != ctx.session
        if is_news and len(lines) < _MOST and len(line := telling.of_decision(ctx, decision)) < room:
            lines.append(line)
            room -= len(line) + 1
            keys += [decision.typed_id, *([current.typed_id] if current else [])]
            reasons.append(f"{decision.typed_id} shares {_listed(terms, shared)}")

    chosen = _sessions_for(ctx, prompt, terms, matches, branch, is_opening)
    chosen = [one for one in chosen if one[0].session not in held][: min(_MOST - len(lines), room // _LEAST_ROOM)]
    for position, (digest, reason) in enumerate(chosen):
        told = telling.of_session(ctx, digest, room * 3 // 5 if position + 1 < len(chosen) else room)
        room -= sum(len(line) + 1 for line in told)
        lines += told
        quoted.append(digest.session)
        reasons.append(f"{digest.name} {reason}")
    return Recall("prompt", lines, quoted, [*keys, *quoted], "; ".join(reasons)) if lines else None


def _only_asks_to_go_on(prompt: str, terms: dict[str, str]) -> bool:
    if len(prompt) > 120 or not re.search(_GOES_ON, prompt.lower().replace("’", "'")):
        return False
    subject = terms.keys() - terms_in(_GOING_ON_WORDS).keys()
    return not subject if prompt.isascii() else len(prompt) <= 12 and len(subject) <= 4


def _going_on(ctx: Context, branch: str | None, held: set[str], budget: Budget) -> Recall | None:
    """The latest session on this branch, trunk or not, or else the latest of all."""
    recent = digests.latest(ctx, 10, branch=branch, but=ctx.session) or digests.latest(ctx, 10, but=ctx.session)
    latest = next(filter(_is_worth_going_on, recent), None)
    if not latest or latest.session in held:
        return None
    lines = telling.of_session(ctx, latest, room_inside("prompt", budget, _HANDOFF_ON_REQUEST_CHARS))
    return Recall("prompt", lines, [latest.session], [latest.session], "the prompt asks to go on with the latest work")


def _is_worth_going_on(digest: Digest) -> bool:
    return _is_real_work(digest) or bool(digest.open_tasks or (digest.request and len(digest.request.text) > 20))


def _sessions_for(
    ctx: Context, prompt: str, terms: dict[str, str], matches: list[Match], branch: str | None, is_opening: bool
) -> list[tuple[Digest, str]]:
    """Each with the reason: first those that the prompt names by id, then those that its words are sure of."""
    turns = {match.session: match.turn for match in matches}
    reasons = dict.fromkeys(_named_sessions(ctx, prompt), "is named by its id")
    for match in _sure(ctx, prompt, matches, branch, is_opening):
        reasons.setdefault(match.session, f"shares {_listed(terms, match.terms)} (score {match.score:.2f})")
    found = ((digests.get(ctx, session), reason) for session, reason in reasons.items())
    return [
        (telling.around_turn(ctx, digest, turns[digest.session], prompt) if digest.session in turns else digest, reason)
        for digest, reason in found
        if digest and not digest.is_silent
    ]


def _named_sessions(ctx: Context, prompt: str) -> list[str]:
    ids = list(dict.fromkeys(re.findall(_SESSION_ID, prompt[:_PROMPT_CHARS] + " " + prompt[-1000:])))[:20]
    named = (sessions.matching(ctx.store, None, name) for name in ids)
    return [found[0] for found in named if len(found) == 1 and found[0] != ctx.session]


def _sure(ctx: Context, prompt: str, matches: list[Match], branch: str | None, is_opening: bool) -> list[Match]:
    words = prompt[:500].lower()
    points_back = words.startswith(_RESUMING_WORDS) or any(phrase in words for phrase in _PAST_WORDS)

    def needed(match: Match) -> float:
        if any(map(is_name, match.terms[:_TELLING_TERMS])) or (len(match.terms) > 1 and (is_opening or points_back)):
            return _SURE / _POINTS_BACK if points_back and is_opening else _SURE
        return _SURE_BY_WORDS_LATER if len(match.terms) >= _WORDS_LATER else float("inf")

    close = [match for match in matches if match.score * _ON_THIS_BRANCH * _AT_THAT_TIME >= needed(match)]
    if not close:
        return []
    on_branch = {digest.session for digest in work_on_branch(ctx, branch)}
    periods = _periods(words, ctx.now()) if points_back else []
    weighed = []
    for match in close:
        hour = clock.epoch_ms(match.last) // 3_600_000
        factor = _ON_THIS_BRANCH if match.session in on_branch else 1
        factor *= _AT_THAT_TIME if any(first <= hour < end for first, end in periods) else 1
        weighed.append(match._replace(score=match.score * factor))
    sure = sorted((match for match in weighed if match.score >= needed(match)), key=lambda match: -match.score)
    return [match for match in sure[:_MOST] if match.score >= sure[0].score * _RUNNER_UP_SHARE]


def _periods(words: str, now: str) -> list[tuple[int, int]]:
    from core.search.dates import periods_in  # few prompts need it

    return periods_in(words, now)


def _listed(terms: dict[str, str], shared: list[str]) -> str:
    return injectable(", ".join(terms[term] for term in shared[:5]))
