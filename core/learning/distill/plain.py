"""Drafts made without a model: the candidate's own words, for the user to reword."""

import re
from collections import Counter
from itertools import takewhile

from core.learning import citations
from core.learning.distill.corrections import ruling_sentence
from core.learning.distill.noticing import REPLY_LABEL, WRONG_FOLDER
from core.learning.distill.queue import CORRECTION, FIX, Signal
from core.learning.entries.entry import LIMITS, Entry, new_id
from core.learning.entries.relevance import telling_terms
from core.learning.layout import LESSON, RECIPE
from core.text.escaping import plural, shorten

_TITLE_CHARS, _EVIDENCE_CHARS, _MOST_KEYWORDS = 70, 300, 6
_OBJECTION = (
    r"(?i)^[\s(（]*(?:(?:no+|nope|wrong|stop|wait|actually|ok|okay|remember|that['’]s (?:wrong|not (?:it|right))"
    r"|不对|错了|不是这样|记住|不)\s*[,.!:;，。！：—-]+\s*)+"
)
_IDLE_WORDS = """said told forgot future cannot rather maybe already without dont since longer times able wanted better
    prefer here someone people other under case either directly repo repository project codebase"""


def grouped(candidates: list[Signal]) -> list[list[Signal]]:
    """Sightings of one idea in one project."""
    groups: dict[tuple[str, str], list[Signal]] = {}
    for candidate in candidates:
        groups.setdefault((candidate.cwd, candidate.seed), []).append(candidate)
    return list(groups.values())


def with_evidence(entry: Entry, group: list[Signal]) -> Entry:
    """What was seen in several projects applies in all, and quotes none of them."""
    first, sessions, projects = group[0], {one.origin for one in group}, {one.cwd for one in group}
    seen = f"Seen {len(group)} times in {plural(len(sessions), 'session')}. " if len(group) > 1 else ""
    quoted = f"{first.kind}: {first.text}" if len(projects) == 1 else f"In {len(projects)} projects."
    return entry.but(
        project=first.cwd if len(projects) == 1 else "",
        evidence=shorten(seen + quoted, _EVIDENCE_CHARS),
        error=next((candidate.error for candidate in group if candidate.error), ""),
        sources=citations.as_text(source for candidate in group for source in candidate.sources),
        seeds=" ".join(dict.fromkeys(candidate.seed for candidate in group)),
    )


def draft_of(group: list[Signal], now: str) -> Entry:
    remedies = Counter(candidate.remedy for candidate in group if candidate.remedy)
    best = max(group, key=lambda one: (one.kind == FIX, remedies[one.remedy]))
    entry = _from_correction(best) if best.kind == CORRECTION else _from_error(best)
    entry = entry.but(
        id=new_id(entry.kind, now), title=shorten(entry.title, _TITLE_CHARS), attributed_to="distill:plain"
    )
    return with_evidence(entry.but(**{name: getattr(entry, name)[:limit] for name, limit in LIMITS.items()}), group)


def without_objection(message: str) -> str:
    return re.sub(_OBJECTION, "", f"{message.strip()}.")[:-1].strip()


def _from_correction(candidate: Signal) -> Entry:
    rule = without_objection(candidate.text) or candidate.text
    sentence = ruling_sentence(rule).strip().rstrip(".!") or rule
    return Entry(
        "",
        sentence[0].upper() + sentence[1:],
        LESSON,
        mistake=candidate.detail.replace(REPLY_LABEL, "The user objected to: ", 1),
        prevention=rule[0].upper() + rule[1:],
        keywords=_keywords(f"{sentence} {rule}"),
    )


def _from_error(candidate: Signal) -> Entry:
    """The error itself brings it in. A keyword such as `git` would bring it to every prompt, so there are few."""
    error = candidate.error or candidate.text
    cause = f"`{candidate.call}` fails with: {error}" if candidate.call else error
    words = re.sub(r"^(?:cd \S+ && |\w+=\S+ )+", "", candidate.call).split()[:3]
    program = " ".join(takewhile(lambda word: re.fullmatch(r"[A-Za-z.][\w./:-]*", word), words))
    title = re.sub(r"(?i)^(?:(?:/bin/)?(?:ba|z)?sh: ?(?:line )?\d*:? ?|\(eval\):\d+: |\W+)", "", error).partition(". ")[
        0
    ]
    title = f"{program}: {title}" if program and not title.startswith(program) else title or error
    if candidate.seed == WRONG_FOLDER:
        title = "A relative path is not found after an earlier cd"
    if candidate.kind == FIX:
        keywords = program if program == candidate.call and " " not in program else ""
        solution = candidate.remedy or candidate.detail or error
        return Entry("", title, RECIPE, problem=cause, solution=solution, keywords=keywords)
    advice = candidate.remedy or "Remove the cause of this error before making the call again."
    return Entry("", title, LESSON, mistake=cause, prevention=advice)


def _keywords(text: str) -> str:
    """The first few words that say what it is about. Paths say where it happened, so only their last part counts."""
    text = re.sub(r"(?<![\w.~@-])(?:[\w.~@-]*+/)++|\[masked\]|\b\w+['’](?:t|s|ll|re|d|m|ve)\b", " ", text.lower())
    words = (word for word in re.findall(r"[^\W\d_][\w.+-]*[\w+]", text) if word not in _IDLE_WORDS.split())
    return " ".join(
        list(dict.fromkeys(word for word in words if len(word) <= 30 and telling_terms(word)))[:_MOST_KEYWORDS]
    )
