"""How much each word of an entry says about when it applies, and how alike two entries are."""

from collections.abc import Iterator, Set
from functools import lru_cache

from core.learning.entries.entry import BUILTIN, Entry
from core.text.common_words import EVERYDAY
from core.text.words import content_terms, distinctive_terms, fingerprint, is_cjk

RELEVANT = 3.0
KEYWORD = 4.0
_SCOPE, _PART, _TITLE, _BODY, _COMMON = 3.0, 2.0, 2.0, 1.5, 1.0
NEARLY_THE_SAME = 0.7


def weights(entry: Entry) -> dict[str, float]:
    """One keyword or one distinctive word of the scope makes an entry relevant; the title or the body takes two."""
    found: dict[str, float] = {}

    def weigh(words: set[str], weight: float) -> None:
        found.update((term, max(weight, found.get(term, 0))) for term in words)

    # Nobody chose the words of a distilled title for matching, and they are the project's everyday words.
    title = "" if entry.is_distilled else entry.title
    if title and not (entry.keywords or entry.applies_when or entry.when_using):
        weigh(distinctive_terms(f"{entry.cause}\n{entry.advice}"), _BODY)
    for text, weight in ((title, _TITLE), (entry.applies_when, _SCOPE)):
        words = content_terms(text)
        weigh(words, RELEVANT / max(1, len(words)))  # the whole of it always matches
        weigh({word for word in words if not is_cjk(word)}, _COMMON)  # one CJK ending is many pairs
        weigh(content_terms(text, EVERYDAY), weight)
    for parts, is_phrase in _keywords(entry):
        if not is_phrase:  # the lesson that we ship should not answer to every "error"
            weigh(parts, _PART if entry.attributed_to == BUILTIN else KEYWORD)
    return found


def phrases(entry: Entry) -> dict[str, float]:
    """The keywords that count only with all their parts: package.json does not answer to "json"."""
    weight = RELEVANT if entry.is_distilled else KEYWORD
    return {" ".join(sorted(parts)): weight for parts, is_phrase in _keywords(entry) if is_phrase}


def _keywords(entry: Entry) -> Iterator[tuple[set[str], bool]]:
    for keyword in entry.keywords.replace(",", " ").replace(";", " ").split():
        parts = content_terms(keyword)
        yield parts, len(parts) > 1 and (entry.is_distilled or not any(map(is_cjk, keyword)))


def overlap(first: Set[str], second: Set[str]) -> float:
    return len(first & second) / len(first | second) if first and second else 0.0


def says_the_same(first: Entry, second: Entry) -> bool:
    if first.kind != second.kind or fingerprint(first.advice) != fingerprint(second.advice):
        return False
    return (
        fingerprint(first.title) == fingerprint(second.title)
        or fingerprint(first.cause) == fingerprint(second.cause) != ""
    )


def resembles(first: Entry, second: Entry) -> bool:
    """Word order is lost here, so opposite rules resemble each other too."""
    (our_title, ours), (their_title, theirs) = (
        _gist(one.title, one.prevention + one.solution) for one in (first, second)
    )
    return our_title == their_title or overlap(ours, theirs) >= NEARLY_THE_SAME


@lru_cache(maxsize=4096)
def _gist(title: str, advice: str) -> tuple[str, set[str]]:
    return fingerprint(title), content_terms(f"{title} {advice}")
