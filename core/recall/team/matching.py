"""Whether two rules say the same or the opposite, by their words. In doubt they do neither."""

import re
from collections.abc import Iterable, Set
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from core.recall.standing.stance import refused_in
from core.text.common_words import EVERYDAY, PARTICLES, is_common
from core.text.words import is_cjk, stems_of, words_in

# What makes a sentence a rule or a reminder, and says nothing of its subject.
_FRAME = (
    r"(?a:\b(?:always|never|ever|every|must|shall|need(?:s|ed)?|make sure|ensure|remember|forg[eo]t|prefer|avoid|stop"
    r"|us(?:e[sd]?|ing)|instead|rather|without|unless|until|dont|(?:should|must|did|does)n|from now on"
    r"|in this (?:repo|project)\w*|md)\b)"
    r"|以[后後]|今[后後]|一律|[统統]一|必[须須]|[务務]必|[记記]得|每次|所有|[应應][该該]|需要|可以|使用|禁止|避免|不[得准能许許再]"
    rf"|[别別]忘|[{PARTICLES}不别別勿要用都先之在里裡到]"
)
# "Never commit without tests" asks for tests, and forbids no commit.
_CONDITION = r"\b(?:without|unless|until)\b|未[经經]|[没沒]有?|除非"
_EXCEPTION = r"\b(?:if|except|only|but|otherwise)\b|如果|除了|只[有能在]|[仅僅但]"
_CLAUSE_END = r"[,;:，；：(（]| [-–—] "
# Choices of which a project makes one.
_RIVALS = (
    "npm pnpm yarn bun, pip uv poetry, tabs spaces, jest vitest, pytest unittest, english chinese japanese, 英 中 日"
)
_COVERED, _FOCUSED = 0.74, 0.4  # the shares of the user's words that the line must hold, and the reverse


class Claim(NamedTuple):
    terms: frozenset[str]  # stems, and single characters where a script has no spaces
    refused: frozenset[str]
    clauses: list[frozenset[str]]
    is_conditional: bool


def claims_of(texts: Iterable[str]) -> list[Claim]:
    """Many at once, because stemming has a cost for each call."""
    plain = [normalize("NFKC", text).lower() for text in texts]
    parts = [[_words(part) for part in _parts(text)] for text in plain]
    stems = stems_of(words for own in parts for words in own)
    claims = []
    for text, own in zip(plain, parts, strict=True):
        refused, *clauses = (frozenset(stems[words]) for words in own)
        is_conditional = bool(re.search(f"{_CONDITION}|{_EXCEPTION}", text))
        claims.append(Claim(frozenset().union(*clauses), refused, clauses, is_conditional))
    return claims


def _parts(text: str) -> list[str]:
    """What it refuses, and then each clause."""
    refused = refused_in(text.replace("不得", "不要"))
    return ["" if refused and re.search(_CONDITION, refused) else refused, *re.split(_CLAUSE_END, text)]


def _words(text: str) -> str:
    spaced = "".join(f" {sign} " if is_cjk(sign) else sign for sign in re.sub(_FRAME, " ", text))
    return " ".join([*words_in("".join(" " if is_cjk(sign) else sign for sign in spaced)), *filter(is_cjk, spaced)])


def weight(terms: Set[str]) -> float:
    return sum(0.5 if is_cjk(term) else 1 for term in terms)


def _share(part: Set[str], whole: Set[str]) -> float:
    return weight(part & whole) / (weight(whole) or 1)


def _is_about(line: Claim, shared: Set[str]) -> bool:
    """The shared words are much of the line, or of one of its clauses, and not a passing mention."""
    spans = [line.terms, *(clause for clause in line.clauses if weight(clause & shared) >= min(2, weight(shared)))]
    return any(_share(shared, span) >= _FOCUSED for span in spans)


def says(line: Claim, rule: Claim) -> bool:
    """The line holds what the rule asks for."""
    shared = line.terms & rule.terms
    if _share(shared, rule.terms) < _COVERED or not _is_about(line, shared):
        return False
    if weight(shared) < 2 and not (shared == line.terms or (shared == rule.refused and shared <= line.refused)):
        return False
    if bool(line.refused & shared) != bool(rule.refused & shared):
        return False
    if line.is_conditional and not rule.is_conditional and rule.terms != line.terms and weight(shared) < 3:
        return False
    return (
        not _is_exchanged(line.terms - shared, rule.terms - shared)
        and _share(line.refused ^ rule.refused, shared) < 0.5
        and not _are_rivals(line, rule)
    )


def _is_exchanged(only_in_line: Set[str], only_in_rule: Set[str]) -> bool:
    """The same words about another thing, as with type hints and docstrings."""
    theirs, ours = ({term for term in terms if not is_common(term, EVERYDAY)} for terms in (only_in_line, only_in_rule))
    return bool(theirs) and weight(ours) >= 1


def contradicts(one: Claim, other: Claim) -> bool:
    if one.is_conditional or other.is_conditional:
        return False
    if _are_rivals(one, other):
        rest, others = (claim.terms - _rival_terms() for claim in (one, other))
        return (rest <= others or others <= rest) and weight(rest ^ others) <= 1
    return _forbids(one, other) or _forbids(other, one)


def _forbids(ban: Claim, wish: Claim) -> bool:
    """All that the ban refuses is wished for, or the wish is for nothing else."""
    wanted = wish.terms - wish.refused
    crossed = ban.refused & wanted
    if all(is_common(term, EVERYDAY) for term in crossed) or ban.refused & wish.refused - crossed:
        return False
    is_whole = _share(crossed, ban.refused) >= (1 if crossed != wanted or weight(crossed) < 2 else 0.6)
    return is_whole and _share(ban.terms, wanted) >= 0.5


def _are_rivals(one: Claim, other: Claim) -> bool:
    ours, theirs = one.terms - one.refused, other.terms - other.refused
    return any(ours & group and theirs & group and not ours & theirs & group for group in _rival_groups())


@cache
def _rival_groups() -> list[frozenset[str]]:
    return [*map(frozenset, stems_of(_RIVALS.split(",")).values())]


def _rival_terms() -> frozenset[str]:
    return frozenset().union(*_rival_groups())
