"""How much each word of an entry says about when it applies, and how alike two entries are."""

from collections.abc import Iterator, Set
from functools import cache, lru_cache
from unicodedata import normalize

from core.learning.entries.entry import BUILTIN, Entry
from core.text.words import content_terms, fingerprint

RELEVANT = 3.0
KEYWORD = 4.0
_SCOPE, _PART, _TITLE, _BODY, _COMMON = 3.0, 2.0, 2.0, 1.5, 1.0
NEARLY_THE_SAME = 0.7
_COMMON_WORDS = """add always anything ask avoid call change check code command create edit error every everything exit
    fail failure file first fix get go good help instead keep know last let like line look make must need never new next
    one project put read really remember right run see set show something still stop sure take tell thing think time
    tool try update use used using want way well work write wrong yes actually
    使用 不要 文件 代码 问题 错误 失败 需要 应该 可以 这个 那个 我们 一下 时候 帮我 运行 修改"""


def terms(text: str) -> set[str]:
    if not text.isascii():
        text = "".join(letter for letter in normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return content_terms(text)


@cache
def common_terms() -> frozenset[str]:
    """Words that any request to a coding agent may hold. Made without `terms`, whose CJK pattern is slow to compile."""
    words = _COMMON_WORDS.split()
    return frozenset(
        content_terms(" ".join(filter(str.isascii, words))) | {word for word in words if not word.isascii()}
    )


def telling_terms(text: str) -> set[str]:
    return {term for term in terms(text) - common_terms() if not term.isdigit() or len(term) == 3}


def weights(entry: Entry) -> dict[str, float]:
    """One keyword or one telling word of the scope makes an entry relevant; the title or the body takes two."""
    found: dict[str, float] = {}

    def weigh(words: set[str], weight: float) -> None:
        found.update((term, max(weight, found.get(term, 0))) for term in words)

    # Nobody chose the words of a distilled title for matching, and they are the project's everyday words.
    title = "" if entry.is_distilled else entry.title
    if title and not (entry.keywords or entry.applies_when or entry.when_using):
        weigh(telling_terms(f"{entry.cause}\n{entry.advice}"), _BODY)
    for text, weight in ((title, _TITLE), (entry.applies_when, _SCOPE)):
        words = terms(text)
        weigh(words, max(_COMMON, RELEVANT / len(words)) if words else 0)  # the whole of it always matches
        weigh(words - common_terms(), weight)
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
        parts = terms(keyword)
        yield parts, len(parts) > 1 and (keyword.isascii() or entry.is_distilled)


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
    return fingerprint(title), terms(f"{title} {advice}")
