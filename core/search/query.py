"""What a query asks for. Whoosh finds its syntax; everything else is plain words."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from core.errors import LimitError
from core.search.filters import Condition, kind_named
from core.search.terms import Term, literal_term, terms_of
from core.store.lookup import Field
from core.text.escaping import one_line

MAX_QUERY_CHARS = 10_000
_LONGEST_PHRASE = 16


class Query(NamedTuple):
    text: str  # the words and phrases, without what only narrows
    terms: list[Term]
    required: list[Term]  # quoted phrases
    excluded: list[Term]
    conditions: list[Condition]
    literals: list[str]  # spellings that the index cannot tell from similar ones, such as a::b

    @property
    def asks_when(self) -> bool:
        return (
            re.search(r"(?i)^(when|how long|wh\w+ (year|month|date|day))\b|什么时[候间]|何时|哪一?[年天]", self.text)
            is not None
        )


def parse_query(text: str) -> Query:
    if len(text) > MAX_QUERY_CHARS:
        raise LimitError(f"The query has {len(text):,} characters, over the limit of {MAX_QUERY_CHARS:,}; shorten it.")
    text = one_line(normalize("NFKC", text.encode("utf-8", "replace").decode()))
    query = Query("", [], [], [], [], [])
    words: list[str] = []
    unwanted: list[str] = []
    for field, value, is_phrase, is_negated in _clauses(text):
        if field and (named := kind_named(value) if field == "kind" else value):
            query.conditions.append(Condition(field, named, is_negated))
        elif is_negated:
            unwanted.append(value)
        else:
            words += f"{field}:{value}".split() if field else value.split()
            if is_phrase and (term := literal_term(value)):
                query.required.append(term)
                query.literals.append(value)
    if not words and not query.conditions:  # `-rf` alone can only be something to find
        words, unwanted = [f"-{word}" for word in unwanted], []
    query.excluded.extend(filter(None, map(literal_term, unwanted)))
    query.terms.extend(terms_of(words))
    query.terms.extend(term for term in query.required if all(term.forms != known.forms for known in query.terms))
    if text.endswith("?"):  # quotes in a question usually mark a title, which the answer need not repeat
        query.required.clear()
    elif whole := _whole_phrase(words, query.terms):
        query.terms.append(whole)
    query.literals.extend(word for word in map(_trimmed, words) if _is_spelling(word))
    return query._replace(text=" ".join(words))


def _clauses(text: str) -> Iterable[tuple[Field | None, str, bool, bool]]:
    """Field, text, whether it was quoted and whether it was negated."""
    if not any(sign in f" {text}" for sign in ('"', " -", "kind:", "tool:", "file:")):
        return [(None, text, False, False)]
    from core.search.whoosh_parts import clauses_of

    return clauses_of(text)


def _whole_phrase(words: list[str], terms: list[Term]) -> Term | None:
    """The words in their order, as when an error was pasted. It adds to a score and makes no hit of its own."""
    whole = literal_term(" ".join(words)) if len(terms) > 1 else None
    if not whole or not 1 < len(whole.forms[0].stems) <= _LONGEST_PHRASE:
        return None
    is_known = any(term.forms[0].stems == whole.forms[0].stems for term in terms)
    return None if is_known else whole._replace(suffices=False)


def _trimmed(word: str) -> str:
    return word.strip("\"'`()[]{}<>,;?!。、“”").rstrip(".:")


def _is_spelling(word: str) -> bool:
    if not word.isascii():
        return False
    return any(map(str.isalnum, word)) and re.search(r"[^A-Za-z0-9']|[a-z][A-Z]", word) is not None
