"""Ranking curated memory with Whoosh's BM25F, over an index that lives in memory and holds only visible rows.

Whoosh's own writer takes about a second for 700 rows. FTS5 takes milliseconds and tokenizes as the log's index does,
so it keeps the postings and Whoosh reads them.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from threading import Lock
from typing import NamedTuple

from core.memory.context import Context
from core.search.bm25 import rarity
from core.search.filters import Filters
from core.search.items import NOTHING_SHARED, Item, Shared, body_of, file_stamp, record_items, stamp_of
from core.search.query import Query
from core.search.terms import Term
from core.text.own_output import without_own_output
from core.text.tokens import index_text, phrase
from core.text.words import TOKENIZER

_FIELDS = ("title", "body")
FAIR_SHARE = 0.3  # of a query. What holds less comes after the history, and is not worth scoring.
_COMMONEST = 0.25
_PAST = 0.5  # a row that no longer holds
_SHORTEST_TYPO = 5
_SCORED, _UNSCORED = 40, 0.01

Postings = dict[str, dict[int, int]]  # field, row, count


class ItemMatch(NamedTuple):
    item: Item
    score: float
    share: float  # of the query's weight
    corrections: tuple[str, ...]  # the words that mistyped ones were taken for


class _ItemIndex:
    """The index of one viewer's items. A long-lived process keeps it, and adds only what changed."""

    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:", check_same_thread=False)
        self.db.execute(f"CREATE VIRTUAL TABLE words USING fts5(title, body, columnsize=0, tokenize='{TOKENIZER}')")
        self.db.execute("CREATE VIRTUAL TABLE instances USING fts5vocab(words, instance)")
        self.db.execute("CREATE VIRTUAL TABLE lexicon USING fts5vocab(words, row)")
        self.items: dict[int, Item] = {}
        self.lengths: dict[str, dict[int, int]] = {field: {} for field in _FIELDS}
        self._files: dict[int, tuple[int, ...]] = {}
        self._stamp: object = None
        self._rows = 0

    def refresh(self, ctx: Context, shared: Shared) -> None:
        edited = [row for row, stamp in self._files.items() if stamp != file_stamp(ctx, self.items[row])]
        if (stamp := stamp_of(ctx, shared)) == self._stamp and not edited:
            return
        wanted = dict.fromkeys(record_items(ctx) + shared.load())
        for row, item in list(self.items.items()):
            if item in wanted and row not in edited:
                del wanted[item]
            else:
                self._remove(row)
        for item in reversed(wanted):
            self._add(ctx, item)
        self.db.commit()
        self._stamp = stamp

    def _add(self, ctx: Context, item: Item) -> None:
        row = self._rows = self._rows + 1
        if item.path:
            self._files[row] = file_stamp(ctx, item)
        title, body = index_text(item.heading), index_text(without_own_output(body_of(ctx, item)))
        sql = "INSERT INTO words (rowid, title, body) VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT))"
        self.db.execute(sql, (row, title, body))
        self.items[row], self.lengths["title"][row] = item, len(title)
        if body:
            self.lengths["body"][row] = len(body)

    def _remove(self, row: int) -> None:
        self.db.execute("DELETE FROM words WHERE rowid = ?", (row,))
        del self.items[row]
        self._files.pop(row, None)
        for lengths in self.lengths.values():
            lengths.pop(row, None)

    def holding(self, expression: str) -> set[int]:
        return {row for (row,) in self.db.execute("SELECT rowid FROM words WHERE words MATCH ?", (expression,))}

    def postings(self, stems: list[str], phrases: list[str], rows: Collection[int]) -> Postings:
        found: dict[str, Counter[int]] = {field: Counter() for field in _FIELDS}
        for stem in stems:
            sql = f"SELECT col, doc FROM instances WHERE term = ? AND doc IN ({','.join(map(str, rows))})"
            for field, row in self.db.execute(sql, (stem,)):
                found[field][row] += 1
        for words in phrases:
            for field, counts in found.items():
                counts.update(self.holding(f"{field}: {phrase(words)}").intersection(rows))
        return {field: dict(counts) for field, counts in found.items()}

    def near(self, word: str, stem: str) -> Iterator[str]:
        """Indexed stems that are one slip away from a word, or from that word less an ending."""
        sql = "SELECT term FROM lexicon WHERE term >= ? AND term < ? AND length(term) BETWEEN ? AND ?"
        bounds = (word[0], chr(ord(word[0]) + 1), max(4, min(len(stem) - 1, len(word) - 4)), len(word) + 1)
        for (known,) in self.db.execute(sql, bounds).fetchall():
            if len(set(known) - set(word)) > 1:  # far cheaper than the distance
                continue
            beginnings = [word[: len(known) + extra] for extra in (-1, 0, 1)] if len(known) > _SHORTEST_TYPO else []
            spellings = (typed for typed in {stem, word, *beginnings} if abs(len(typed) - len(known)) <= 1)
            if any(_is_one_slip(known, typed) for typed in spellings):
                yield known


_indexes: dict[tuple[object, ...], _ItemIndex] = {}
_indexes_lock = Lock()
_MOST_INDEXES = 8


def rank_memory(
    ctx: Context, shared: Shared, query: Query, filters: Filters, rarities: dict[Term, float], count: int
) -> list[ItemMatch]:
    """Every item that holds a word of the query, the best `count` of them scored and first.

    `rarities` says how rare, from 0 to 1, each term is that the log holds. Only the others can be typos.
    """
    with _indexes_lock:
        key = (ctx.project, ctx.viewer, shared is NOTHING_SHARED)
        if key not in _indexes and len(_indexes) >= _MOST_INDEXES:
            _indexes.pop(next(iter(_indexes))).db.close()
        index = _indexes.get(key) or _indexes.setdefault(key, _ItemIndex())
        index.refresh(ctx, shared)
        return _rank(index, query, filters, rarities, count) if index.items else []


def _rank(
    index: _ItemIndex, query: Query, filters: Filters, rarities: dict[Term, float], count: int
) -> list[ItemMatch]:
    holders = [index.holding(term.expression) for term in query.terms]
    corrections: list[list[str]] = [[] for _ in query.terms]
    for position, term in enumerate(query.terms):
        word, stems, _ = term.forms[0]
        if not holders[position] and term not in rarities and _may_be_mistyped(term):
            corrections[position] = list(index.near(word.lower(), stems[0]))
            sql = "SELECT doc FROM instances WHERE term = ?"
            holders[position] = {row for stem in corrections[position] for (row,) in index.db.execute(sql, (stem,))}
    rows = set().union(*(held for term, held in zip(query.terms, holders, strict=True) if term.suffices))
    for term in query.required:
        rows &= index.holding(term.expression)
    for term in query.excluded:
        rows -= index.holding(term.expression)
    if filters.narrows:
        rows = {row for row in rows if index.items[row].passes(filters)}
    shares = _shares(query.terms, holders, rows, rarities, len(index.items))
    ranked = sorted(shares, key=lambda row: (shares[row], row), reverse=True)
    scored = [row for row in ranked[: max(count, _SCORED)] if shares[row] >= FAIR_SHARE]
    scores = _bm25f(index, query.terms, holders, corrections, scored)
    corrected = tuple(stem for stems in corrections for stem in stems)
    hits = []
    for row in ranked:
        item = index.items[row]
        score = scores.get(row, _UNSCORED) * shares[row] * (_PAST if item.record and not item.record.is_open else 1)
        hits.append(ItemMatch(item, score, shares[row], corrected))
    return sorted(hits, key=lambda hit: hit.score, reverse=True)


def _is_one_slip(known: str, typed: str) -> bool:
    if len(set(known) - set(typed)) > 1 or len(set(typed) - set(known)) > 1:
        return False
    from core.search.whoosh_parts import is_one_slip_from

    return is_one_slip_from(known, typed)


def _may_be_mistyped(term: Term) -> bool:
    word = term.forms[0].words
    return term.weight == 1 and len(word) >= _SHORTEST_TYPO and word.isascii() and word.isalpha() and not term.is_name


def _shares(
    terms: list[Term], holders: list[set[int]], rows: set[int], rarities: dict[Term, float], total: int
) -> dict[int, float]:
    """How much of the query each row holds. A word that is common here or in the log says less, but never nothing."""
    shares = dict.fromkeys(rows, 0.0)
    counted = []
    for term, held in zip(terms, holders, strict=True):
        if term.suffices:
            rarity_here = rarity(max(1, len(held)), total) / rarity(1, total)
            counted.append((term.weight * (_COMMONEST + min(rarities.get(term, 1), rarity_here)), held))
    whole = sum(weight for weight, _ in counted)
    for weight, held in counted:
        for row in held & rows:
            shares[row] += weight / whole
    return shares


def _bm25f(
    index: _ItemIndex, terms: list[Term], holders: list[set[int]], corrections: list[list[str]], rows: list[int]
) -> dict[int, float]:
    if not rows:
        return {}
    from core.search.whoosh_parts import bm25f

    postings = []
    for term, corrected in zip(terms, corrections, strict=True):
        stems = [form.stems[0] for form in term.forms if len(form.stems) == 1]
        postings.append(
            index.postings(stems + corrected, [form.words for form in term.forms if len(form.stems) > 1], rows)
        )
    return bm25f(index.lengths, postings, [len(held) for held in holders], [term.weight for term in terms])
