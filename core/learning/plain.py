"""Drafts made without a model: the candidate's own words, for the user to reword."""

import re

from core.learning import citations
from core.learning.capture import REPLY_LABEL
from core.learning.entries import LIMITS, Entry, new_id
from core.learning.layout import LESSON, RECIPE
from core.learning.queue import CORRECTION, FIX, Candidate
from core.learning.relevance import telling_terms
from core.text.escaping import plural, shorten

_TITLE_CHARS, _EVIDENCE_CHARS, _MOST_KEYWORDS = 70, 300, 6
_OBJECTION = (
    r"(?i)^[\s(（]*(?:(?:no+|nope|wrong|stop|wait|actually|ok|okay|remember|that['’]s (?:wrong|not (?:it|right))"
    r"|不对|错了|不是这样|记住|不)\s*[,.!:;，。！：—-]+\s*)+"
)
_IDLE_WORDS = """said told forgot future exist found directory cannot could please rather maybe already without dont
    since longer times fatal usage eval unknown unrecognized argument able wanted"""


def grouped(candidates: list[Candidate]) -> list[list[Candidate]]:
    """Sightings of one idea in one project."""
    groups: dict[tuple[str, str], list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault((candidate.cwd, candidate.seed), []).append(candidate)
    return list(groups.values())


def with_evidence(entry: Entry, group: list[Candidate]) -> Entry:
    first, sessions = group[0], {candidate.origin for candidate in group}
    seen = f"Seen {len(group)} times in {plural(len(sessions), 'session')}. " if len(group) > 1 else ""
    return entry.but(
        project=first.cwd,
        evidence=shorten(f"{seen}{first.kind}: {first.text}", _EVIDENCE_CHARS),
        error=next((candidate.error for candidate in group if candidate.error), ""),
        sources=citations.as_text(source for candidate in group for source in candidate.sources),
        seeds=" ".join(dict.fromkeys(candidate.seed for candidate in group)),
    )


def draft_of(group: list[Candidate], now: str) -> Entry:
    best = next((candidate for candidate in group if candidate.kind == FIX), group[0])
    kind = RECIPE if best.kind == FIX else LESSON
    entry = Entry(new_id(kind, now), kind=kind, attributed_to="distill:plain")
    if best.kind == CORRECTION:
        rule = re.sub(_OBJECTION, "", best.text).strip() or best.text
        rule = rule[0].upper() + rule[1:]
        title = re.split(r"(?<=[.!?])\s|[。！\n]", rule)[0].rstrip(".!")
        mistake = best.detail.replace(REPLY_LABEL, "The user objected to: ", 1)
        entry = entry.but(title=title or rule, mistake=mistake, prevention=rule, keywords=keywords_of(rule))
    else:
        error = best.error or best.text
        problem = f"`{best.call}` fails with: {error}" if best.call else error
        program = " ".join(re.sub(r"^(?:cd \S+ && |\w+=\S+ )+", "", best.call).split()[:2])
        entry = entry.but(title=f"{program}: {error}" if program else error, keywords=keywords_of(f"{program} {error}"))
        if kind == RECIPE:
            entry = entry.but(problem=problem, solution=best.remedy or best.detail)
        else:
            entry = entry.but(
                mistake=problem,
                prevention=best.remedy or "Remove the cause of this error before making the call again.",
            )
    entry = entry.but(title=shorten(entry.title, _TITLE_CHARS))
    return with_evidence(entry.but(**{name: getattr(entry, name)[:limit] for name, limit in LIMITS.items()}), group)


def keywords_of(text: str) -> str:
    """The first few words that say what it is about. Paths say where it happened, so only their last part counts."""
    words = re.findall(r"[^\W_][\w.+-]*[\w+]", re.sub(r"(?:[\w.~@-]*/)+|\[masked\]|n['’]t\b", " ", text.lower()))
    telling = (
        word for word in words if telling_terms(word) and word not in _IDLE_WORDS.split() and 2 <= len(word) <= 30
    )
    return " ".join(list(dict.fromkeys(word for word in telling if not word[0].isdigit()))[:_MOST_KEYWORDS])
