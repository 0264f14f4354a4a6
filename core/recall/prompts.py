"""Recall at a prompt: the earlier work that this work goes on from."""

import re

from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.recall import index, telling
from core.recall.block import BLOCK_CHARS, LEAST_ROOM, Recall, room_inside
from core.recall.certainty import Certainty
from core.recall.matching import RelatedSession, decisions_matching, sessions_matching
from core.recall.names import is_name, terms_in
from core.recall.start import is_opening, is_real_work
from core.store import sessions
from core.store.events import USER_MESSAGE
from core.store.records import Records
from core.text.budget import Budget
from core.text.escaping import injectable

_HANDOFF_ON_REQUEST_CHARS = 2000
_PROMPT_CHARS = 6000
_MOST = 2
_GOING_ON_TERMS = 10  # a prompt with more has a subject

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


def for_prompt(ctx: Context, prompt: str, branch: str | None, budget: Budget, held: set[str]) -> Recall | None:
    """At most two sessions or decisions that the context window does not hold yet."""
    room = room_inside("prompt", budget, BLOCK_CHARS)
    if room < LEAST_ROOM:
        return None
    is_first = is_opening(ctx)
    terms = terms_in(prompt[:_PROMPT_CHARS])
    if is_first and _only_asks_to_go_on(prompt, terms):
        return _going_on(ctx, branch, held, budget)
    asking = ctx.events.where(session=ctx.session, kinds=[USER_MESSAGE]).last_id()
    with index.opened(ctx) as found:
        decisions = decisions_matching(ctx, found, terms) if found else []
        history = found.session_count(but=ctx.session) if found else 0
        matches = sessions_matching(found, terms, ctx.session, asking, history) if found else []

    lines: list[str] = []
    keys, quoted, reasons = [], [], []
    for decision, shared in decisions:
        current = Records(ctx.store, None).current(decision)
        is_news = decision.typed_id not in held and decision.typed_id not in keys and decision.session != ctx.session
        if is_news and len(lines) < _MOST and len(line := telling.of_decision(ctx, decision)) < room:
            lines.append(line)
            room -= len(line) + 1
            keys += [decision.typed_id, *([current.typed_id] if current else [])]
            reasons.append(f"{decision.typed_id} shares {_listed(prompt, terms, shared)}")

    certainty = Certainty(ctx, prompt, branch, history, is_opening=is_first)
    chosen = _sessions_for(ctx, prompt, terms, matches, certainty, held)[: min(_MOST - len(lines), room // LEAST_ROOM)]
    for position, (digest, reason) in enumerate(chosen):
        told = telling.of_session(ctx, digest, room * 3 // 5 if position + 1 < len(chosen) else room)
        room -= sum(len(line) + 1 for line in told)
        lines += told
        quoted.append(digest.session)
        reasons.append(f"{digest.name} {reason}")
    return Recall("prompt", lines, quoted, [*keys, *quoted], "; ".join(reasons)) if lines else None


def _only_asks_to_go_on(prompt: str, terms: dict[str, str]) -> bool:
    if len(prompt) > 120 or len(terms) > _GOING_ON_TERMS or not re.search(_GOES_ON, prompt.lower().replace("’", "'")):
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
    return is_real_work(digest) or bool(digest.open_tasks or (digest.request and len(digest.request.text) > 20))


def _sessions_for(
    ctx: Context,
    prompt: str,
    terms: dict[str, str],
    matches: list[RelatedSession],
    certainty: Certainty,
    held: set[str],
) -> list[tuple[Digest, str]]:
    """Each with the reason: first those that the prompt names by id, then those that its words are sure of."""
    turns = {match.session: match.turn for match in matches}

    def quoted(session: str) -> Digest | None:
        digest = None if session in held else digests.get(ctx, session)
        if not digest or digest.is_silent:
            return None
        return telling.around_turn(ctx, digest, turns[session], prompt) if session in turns else digest

    named = _named_sessions(ctx, prompt)
    found = [(digest, "is named by its id") for session in named if (digest := quoted(session))]
    for match in certainty.sure_of(matches)[:_MOST]:
        if match.session not in named and (digest := quoted(match.session)) and certainty.is_borne_out(match, digest):
            found.append((digest, f"shares {_listed(prompt, terms, list(match.terms))} (score {match.score:.2f})"))
    return found


def _named_sessions(ctx: Context, prompt: str) -> list[str]:
    ids = list(dict.fromkeys(re.findall(_SESSION_ID, prompt[:_PROMPT_CHARS] + " " + prompt[-1000:])))[:20]
    named = (sessions.matching(ctx.store, None, name) for name in ids)
    return [found[0] for found in named if len(found) == 1 and found[0] != ctx.session]


def _listed(prompt: str, terms: dict[str, str], shared: list[str]) -> str:
    """In the prompt's own spelling, since a stem such as "proxi" reads as a typing mistake."""
    words = sorted(set(re.findall(r"[^\W_]+", prompt[:_PROMPT_CHARS].lower())))

    def spelt(term: str) -> str:
        beginning = term.removesuffix("i")
        forms = (word for word in words if word.isascii() and word.startswith(beginning) and len(word) >= len(term))
        return terms[term] if is_name(term) else min(forms, key=len, default=term)

    return injectable(", ".join(map(spelt, shared[:5])))
