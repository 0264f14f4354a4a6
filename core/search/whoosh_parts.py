"""What Whoosh does: it reads a query's syntax, and scores curated memory.

Importing it takes longer than a whole search, so this module is imported only once one of those is needed.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from core.store.lookup import Field

with warnings.catch_warnings():  # compiling it warns on newer Pythons, which is nothing to tell a user
    warnings.simplefilter("ignore")
    from whoosh import fields, matching, qparser, query, reading, scoring, searching
    from whoosh.support.levenshtein import damerau_levenshtein

_BOOSTS = {"title": 2.0, "body": 1.0}

ByFieldAndRow = Mapping[str, Mapping[int, int]]


@cache
def _parser() -> Any:
    # Each piece of syntax counts only at the start of a word, so that pve-01, a::b and C++ stay words.
    plugins = [
        qparser.PhrasePlugin(r'(?<![^\s:-])"(?P<text>[^"]+)"(?P<slop>(?!))?(?![A-Za-z0-9])'),
        qparser.FieldsPlugin(r"(?:(?<!\S)|(?<=(?<!\S)-))(?P<text>kind|tool|file):(?![\s:]|//|$)"),
        qparser.PlusMinusPlugin(plusexpr="(?!)", minusexpr=r'(?<!\S)-(?=[^\W\d]|")'),
    ]
    return qparser.QueryParser(None, None, plugins=plugins, group=qparser.OrGroup)


def clauses_of(text: str) -> Iterator[tuple[Field | None, str, bool, bool]]:
    """Field, text, whether it was quoted and whether it was negated."""
    field, is_negated = None, False
    for node in _parser().tag(text):
        if isinstance(node, qparser.PlusMinusPlugin.Minus):
            is_negated = True
        elif isinstance(node, qparser.FieldnameNode):
            field = node.fieldname
        elif node.has_text:
            yield field, node.text, isinstance(node, qparser.PhrasePlugin.PhraseNode), is_negated
            field, is_negated = None, False


def is_one_slip_from(known: str, typed: str) -> bool:
    distance: int = damerau_levenshtein(known, typed, 1)
    return distance <= 1


class _Reader(reading.IndexReader):  # type: ignore[misc]
    """What Whoosh's searcher needs of an index. A term's text is its position in the query."""

    schema = fields.Schema(title=fields.TEXT, body=fields.TEXT)

    def __init__(self, lengths: ByFieldAndRow, postings: Sequence[ByFieldAndRow], holders: Sequence[int]) -> None:
        self._lengths, self._postings, self._holders = lengths, postings, holders
        self._totals = {field: sum(by_row.values()) for field, by_row in lengths.items()}

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        return bool(self._postings[int(term[1])][term[0]])

    def doc_count_all(self) -> int:
        return len(self._lengths["title"])

    def doc_frequency(self, fieldname: str, text: bytes) -> int:
        return self._holders[int(text)]

    def field_length(self, fieldname: str) -> int:
        """Whoosh divides this by the number of rows, but most rows have no body."""
        return self._totals[fieldname] * self.doc_count_all() // len(self._lengths[fieldname])

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        return self._lengths[fieldname].get(docnum, default)

    def term_info(self, fieldname: str, text: bytes) -> Any:
        return reading.TermInfo(maxweight=max(self._postings[int(text)][fieldname].values()), minlength=1)

    def postings(self, fieldname: str, text: bytes, scorer: Any = None) -> Any:
        rows, counts = zip(*sorted(self._postings[int(text)][fieldname].items()), strict=True)
        return matching.ListMatcher(rows, counts, scorer=scorer)


def bm25f(
    lengths: ByFieldAndRow, postings: Sequence[ByFieldAndRow], holders: Sequence[int], weights: Sequence[float]
) -> dict[int, float]:
    """The score of each row, given for each term its counts, the number of rows that hold it, and its weight."""
    searcher = searching.Searcher(_Reader(lengths, postings, holders), scoring.BM25F())
    scores: dict[int, float] = {}
    for position, weight in enumerate(weights):
        for field, boost in _BOOSTS.items():
            matcher = query.Term(field, str(position)).matcher(searcher)
            while matcher.is_active():
                scores[matcher.id()] = scores.get(matcher.id(), 0) + matcher.score() * boost * weight
                matcher.next()
    return scores
