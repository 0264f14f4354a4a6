"""Recall at a prompt, and as the agent opens files for it: what earlier sessions found out about the same thing."""

import re

from core.git import current_branch
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.recall import going_on, index, matching, places, routines, score
from core.recall.block import BLOCK_CHARS, LEAST_ROOM, Occasion, Recall, length_of, room_inside
from core.recall.index import Finding, RecallIndex
from core.recall.names import is_name, terms_beside_paths, terms_in
from core.recall.start import ANSWERED, is_opening, real_work_on
from core.store import sessions
from core.store.events import USER_MESSAGE, Event
from core.store.records import Records
from core.text.budget import Budget
from core.text.escaping import injectable
from core.text.toolcalls import shell_command
from core.text.words import content_terms

_FINDINGS_CHARS = 800
_PROMPT_CHARS = 6000
_MOST_FINDINGS, _MOST_DECISIONS, _CANDIDATES_READ = 3, 2, 8

_SESSION_ID = r"(?<![\w-])[0-9a-f]{8}(?:-[0-9a-f]{4}(?:-[0-9a-f]{4}){2}-[0-9a-f]{12})?\b"


def for_prompt(ctx: Context, prompt: str, branch: str | None, budget: Budget, held: set[str]) -> Recall | None:
    """`held` is what the context window has been sent."""
    if room_inside("prompt", budget, BLOCK_CHARS) < LEAST_ROOM:
        return None
    terms, is_first = terms_in(prompt[:_PROMPT_CHARS]), is_opening(ctx)
    with index.opened(ctx) as found:
        named = _named_by_id(ctx, prompt)
        digest = named or (going_on.work_to_go_on(ctx, found, prompt, terms, branch) if is_first else None)
        if digest and digest.session not in held:
            from core.recall.telling import of_session

            lines = of_session(ctx, digest, room_inside("prompt", budget, BLOCK_CHARS))
            why = f"the prompt {'names' if named else 'goes on with'} session {digest.name}"
            return Recall("prompt", lines, [digest.session], [digest.session], why)
        if not found:
            return None
        decided = _decisions(ctx, found, prompt, terms, budget, held)
        for line in decided.lines:
            budget.spend(line)
        asked = Event(ctx.session, "", "", USER_MESSAGE, prompt)
        query = matching.Query(terms, (), is_first)
        weighed = matching.weighed(ctx, found, query)
        told = _diagnosis(ctx, found, asked, budget, held) if _may_hold_error(prompt) else None
        told = told or _findings(ctx, found, prompt, query, weighed, budget, held)
        room = room_inside("prompt", budget, _FINDINGS_CHARS) - length_of(told.lines if told else [])
        files = routines.to_tell(ctx, found, prompt, room, held)
        if is_first and not files:
            files = places.to_tell(ctx, found, prompt[:_PROMPT_CHARS], query, weighed, room, held)
        if parts := [part for part in (decided, told, files) if part and part.lines]:
            return _joined(parts)
        if not is_first:
            return None
        return going_on.same_ticket(ctx, found, terms, held) or going_on.same_branch(ctx, prompt, branch, weighed, held)


def _joined(parts: list[Recall]) -> Recall:
    lines, keys = [line for part in parts for line in part.lines], [key for part in parts for key in part.keys]
    sessions = list(dict.fromkeys(session for part in parts for session in part.sessions))
    return Recall("prompt", lines, sessions, keys, "; ".join(part.why for part in parts))


def for_files(ctx: Context, prompt: Event, files: set[str], budget: Budget, held: set[str]) -> Recall | None:
    """`files` are the terms of those that the agent has opened for this prompt."""
    with index.opened(ctx) as found:
        if not found:
            return None
        query = query_for(ctx, prompt, files)
        return _findings(ctx, found, prompt.body, query, matching.weighed(ctx, found, query), budget, held)


def query_for(ctx: Context, prompt: Event, files: set[str]) -> matching.Query:
    return matching.Query(terms_in(prompt.body[:_PROMPT_CHARS]), files, is_opening(ctx, before=prompt.id))


def for_error(ctx: Context, call: Event, result: Event, budget: Budget, held: set[str]) -> Recall | None:
    from core.shell.lines import only_looks  # a prompt has no use for it

    if only_looks(shell_command(call.tool or "", call.input) or ""):
        return None
    result.tool = call.tool
    with index.opened(ctx) as found:
        return _diagnosis(ctx, found, result, budget, held) if found else None


def _may_hold_error(prompt: str) -> bool:
    marks = ("Error: ", "Exception: ", "error: ", "error[", "error TS", "ERROR: ", "fatal: ", "panic: ")
    return any(map(prompt.__contains__, (*marks, "FAIL", "✗", "✘"))) or re.search(r":\d+: ", prompt) is not None


def _diagnosis(ctx: Context, found: RecallIndex, event: Event, budget: Budget, held: set[str]) -> Recall | None:
    from core.recall.diagnoses import diagnosis_of, errors_in  # most prompts cannot hold an error

    if not (finding := diagnosis_of(ctx, found, event)):
        return None
    from core.recall import telling

    later = matching.latest_word(found, finding, terms_in(telling.words_of(ctx, finding)))
    finding = later if later.cues & score.REVERSAL else finding
    occasion: Occasion = "prompt" if event.kind == USER_MESSAGE else "failure" if event.error else "call"
    lines = ["An earlier session met the same error.", *telling.of_findings(ctx, [finding])]
    keys = [f"error-{key}" for key in errors_in(event)]
    if not held.isdisjoint(keys + _keys(finding)) or length_of(lines) > room_inside(occasion, budget, BLOCK_CHARS):
        return None
    return Recall(occasion, lines, [finding.turn.session], keys + _keys(finding)[:1], "it met the same error")


def _findings(
    ctx: Context,
    found: RecallIndex,
    prompt: str,
    query: matching.Query,
    weighed: matching.Weighed,
    budget: Budget,
    held: set[str],
) -> Recall | None:
    """The likeliest finding if it reaches the cut-off, with those of the next few that come near it and fit."""
    occasion: Occasion = "call" if query.files else "prompt"
    every = matching.candidates(ctx, found, query, weighed, only_called_for=True)
    new = [one for one in every if held.isdisjoint(_keys(one.finding))]
    if new and not query.files and "/" in prompt:
        asked = terms_beside_paths(prompt[:_PROMPT_CHARS])
        new = [one for one in new if not asked.isdisjoint(one.terms)]
    ranked = sorted(((score.chance(one.features), one) for one in new), reverse=True)[:_CANDIDATES_READ]
    if not ranked or ranked[0][0] < score.CUT_OFF:
        return None
    from core.recall import telling  # most prompts get nothing

    chosen: list[Finding] = []
    lines: list[str] = []
    said, least, why = [content_terms(prompt[:_PROMPT_CHARS])], score.CUT_OFF, ""
    for chance, candidate in ranked:
        if chance < least or len(chosen) == _MOST_FINDINGS:
            break
        finding = matching.latest_word(found, candidate.finding, terms_in(telling.words_of(ctx, candidate.finding)))
        terms = content_terms(telling.words_of(ctx, finding))
        is_known = any(len(terms - other) * 4 <= len(terms) for other in said)
        if is_known or finding.turn.session == ctx.session or not held.isdisjoint(_keys(finding)):
            continue
        longer = telling.of_findings(ctx, [*chosen, finding])
        if length_of(longer) > room_inside(occasion, budget, _FINDINGS_CHARS if chosen else BLOCK_CHARS):
            continue
        if not chosen:
            shared = [_listed(prompt, candidate.terms), "a file that the agent opened" * bool(candidate.features.files)]
            least, why = (
                chance * 2 / 3,
                f"it shares {' and '.join(filter(None, shared)) or 'its subject'} (score {chance:.2f})",
            )
        chosen, lines, said = [*chosen, finding], longer, [*said, terms]
    if not lines:
        return None
    quoted = list(dict.fromkeys(finding.turn.session for finding in chosen))
    latest = real_work_on(ctx, current_branch(ctx.project.worktree))[:1] if query.is_opening else []
    if latest and latest[0].session == quoted[-1]:  # the prompt goes on with the branch's work
        tasks = telling.open_tasks(latest[0]) + telling.newer_commits(ctx, latest[0])
        lines += tasks if length_of(lines + tasks) <= room_inside(occasion, budget, BLOCK_CHARS) else []
    return Recall(occasion, lines, quoted, [ANSWERED, *(_keys(finding)[0] for finding in chosen)], why)


def _keys(finding: Finding) -> list[str]:
    """A turn is quoted once in a context window, and not after its session's hand-off."""
    return [f"turn-{finding.turn.prompt}", finding.turn.session]


def _decisions(
    ctx: Context, found: RecallIndex, prompt: str, terms: dict[str, str], budget: Budget, held: set[str]
) -> Recall:
    lines: list[str] = []
    keys, reasons = [], []
    for decision, shared in matching.decisions_matching(ctx, found, terms):
        from core.recall.telling import of_decision

        is_news = decision.typed_id not in held and decision.typed_id not in keys and decision.session != ctx.session
        longer = [*lines, of_decision(ctx, decision)]
        if is_news and len(lines) < _MOST_DECISIONS and length_of(longer) < room_inside("prompt", budget, BLOCK_CHARS):
            current, lines = Records(ctx.store, None).current(decision), longer
            keys += [decision.typed_id, *([current.typed_id] if current else [])]
            reasons.append(f"{decision.typed_id} shares {_listed(prompt, shared)}")
    return Recall("prompt", lines, [], keys, "; ".join(reasons))


def _named_by_id(ctx: Context, prompt: str) -> Digest | None:
    ids = list(dict.fromkeys(re.findall(_SESSION_ID, prompt[:_PROMPT_CHARS] + " " + prompt[-1000:])))[:20]
    named = (sessions.matching(ctx.store, None, name) for name in ids)
    found = (digests.get(ctx, one[0]) for one in named if len(one) == 1 and one[0] != ctx.session)
    return next((digest for digest in found if digest and not digest.is_silent), None)


def _listed(prompt: str, shared: list[str]) -> str:
    """In the prompt's own spelling, since a stem such as "proxi" reads as a typing mistake."""
    terms = terms_in(prompt[:_PROMPT_CHARS])
    words = sorted(set(re.findall(r"[^\W_]+", prompt[:_PROMPT_CHARS].lower())))

    def spelt(term: str) -> str:
        beginning = term.removesuffix("i")
        forms = (word for word in words if word.isascii() and word.startswith(beginning) and len(word) >= len(term))
        return terms[term] if is_name(term) else min(forms, key=len, default=term)

    return injectable(", ".join([spelt(term) for term in shared if term in terms][:5]))
