"""The weighted terms that a query's words stand for."""

import re
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from core.text.common_words import GRAMMAR
from core.text.tokens import paired, phrase
from core.text.words import (
    UNSPACED_PIECE,
    is_cjk,
    is_unspaced,
    overlapping,
    parts_of,
    spelt_out,
    split_by_script,
    stems_of,
    tokens_in,
)

_MOST_TERMS = 96
_PART = 0.6  # of a name that is also searched whole
_CHARACTER, _UNKNOWN_WORD, _STRADDLING_PAIR = 0.4, 0.6, 0.3
# A commit is asked for by more or by fewer of its digits than git happened to print.
_HASH, _ABBREVIATED = r"(?=.*\d)(?:(?=.*[a-f])[0-9a-f]{6,64}|\d{40})", range(7, 13)

# A question says "did we build" where the answer says "built".
_IRREGULAR = """
    become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken bring/brought build/built buy/bought
    catch/caught choose/chose/chosen come/came deal/dealt dig/dug draw/drew/drawn drink/drank/drunk drive/drove/driven
    eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown forget/forgot/forgotten
    freeze/froze/frozen get/got/gotten give/gave/given go/goes/went/gone grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt leave/left lend/lent lose/lost make/made
    mean/meant meet/met override/overrode/overridden overwrite/overwrote/overwritten pay/paid rebuild/rebuilt
    rerun/reran rewrite/rewrote/rewritten ride/rode/ridden run/ran say/said see/saw/seen seek/sought sell/sold send/sent
    shoot/shot show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood
    steal/stole/stolen stick/stuck swim/swam take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wake/woke/woken wear/wore/worn win/won write/wrote/written
    child/children foot/feet index/indices man/men mouse/mice person/people tooth/teeth woman/women
"""
_FAMILIES = {word: family.split("/") for family in _IRREGULAR.split() for word in family.split("/")}


class Form(NamedTuple):
    words: str  # one token or a phrase, as FTS5 is asked for it
    stems: tuple[str, ...]  # the same as the index holds it
    is_prefix: bool = False

    @property
    def expression(self) -> str:
        return phrase(self.words) + ("*" if self.is_prefix else "")


class Term(NamedTuple):
    forms: tuple[Form, ...]  # any of them counts
    weight: float
    suffices: bool  # an event that holds nothing else is still a hit
    is_name: bool  # an identifier, path or number rather than a word of prose

    @property
    def expression(self) -> str:
        return "(" + " OR ".join(form.expression for form in self.forms) + ")"


class _Wanted(NamedTuple):
    forms: tuple[str, ...]
    weight: float = 1.0
    suffices: bool = True
    is_name: bool = False
    is_prefix: bool = False  # the first form may also start a longer word


def _as_indexed(piece: str) -> str:
    if is_cjk(piece):
        return " ".join(piece)
    return paired(piece) if is_unspaced(piece) else piece


def literal_term(text: str) -> Term | None:
    """A phrase, or a word to leave out: its tokens in order, stop words included."""
    tokens = tokens_in(" ".join(map(_as_indexed, split_by_script(text))))
    forms = (" ".join(tokens), " ".join(part for token in tokens for part in parts_of(token)))
    is_language = len(text) <= len("C++") and spelt_out(text)
    terms = _resolve([_Wanted((spelt_out(text),) if is_language else forms)])
    return terms[0] if terms else None


def terms_of(words: list[str]) -> list[Term]:
    """Stop words count only in a query that has nothing else."""
    pieces = [piece for word in words for piece in split_by_script(word)]
    for stop_words in (True, False):
        wanted: list[_Wanted] = []
        for piece in pieces:
            if is_cjk(piece):
                wanted += _of_run(piece, stop_words)
            elif is_unspaced(piece):
                wanted += _of_unspaced(piece)
            else:
                wanted += _of_word(piece, stop_words, len(pieces) == 1)
        if any(one.suffices for one in wanted):
            return _resolve(wanted)
    return []


def _of_word(word: str, skip_stop_words: bool, is_alone: bool) -> list[_Wanted]:
    if sign := re.fullmatch(r"\W*([A-Za-z](?:\+\+|#))(?:\d*)\W*", word):
        return [_Wanted((spelt_out(sign[1]),), is_name=True)]
    if skip_stop_words:
        word = re.sub(r"(?i)^\W*\w+n['’]t\W*$|(?<=\w)['’](?:s|m|d|re|ve|ll)\b", "", word)
    tokens = tokens_in(word)
    parts = [part for token in tokens for part in parts_of(token)]
    kept = [part for part in parts if not skip_stop_words or part.lower() not in GRAMMAR]
    if len(tokens) == 1 and re.fullmatch(_HASH, name := tokens[0].lower()):
        abbreviations = [name[:size] for size in _ABBREVIATED if size < len(name)]
        return [_Wanted((name, *abbreviations), is_name=True, is_prefix=True)]
    if len(parts) <= 1:
        return [_Wanted((part, *_other_forms(part)), is_name=not part.isalpha() or part.isupper()) for part in kept]
    whole = _Wanted((" ".join(tokens), " ".join(parts)), is_name=True)
    names = [_Wanted((token,), _PART, not is_alone) for token in tokens if token not in parts and len(tokens) > 1]
    # Someone who asks for one name, such as pve-01, does not want everything that holds 01.
    return [whole, *names, *(_Wanted((part,), _PART if len(tokens) > 1 else _PART / 2, not is_alone) for part in kept)]


def _other_forms(word: str) -> list[str]:
    return [form for form in _FAMILIES.get(word.lower(), ()) if form != word.lower()]


def _of_run(run: str, skip_stop_words: bool) -> list[_Wanted]:
    """The terms of a CJK run. Pairs inside one of the words that jieba finds weigh most, then other pairs."""
    from core.search.chinese import segment  # spares every other search a millisecond

    words = segment(run)
    kept = [word for word in words if not (skip_stop_words and word in GRAMMAR)]
    has_long_word = any(len(word) > 1 for word in kept)
    wanted = []
    for word in kept:
        wanted += [_Wanted((left + right,), 1 / sqrt(len(word) - 1)) for left, right in pairwise(word)]
        wanted += [_Wanted((character,), _CHARACTER, suffices=len(kept) == len(word) == 1) for character in word]
    for left, right in pairwise(words):
        if left in kept and right in kept and len(left) == len(right) == 1:  # a name, or Japanese or Korean
            wanted.append(_Wanted((left + right,), _UNKNOWN_WORD))
        elif left in kept or right in kept:
            wanted.append(_Wanted((left[-1] + right[0],), _STRADDLING_PAIR, suffices=not has_long_word))
    return wanted


def _of_unspaced(run: str) -> list[_Wanted]:
    """The terms of a run of Thai or the like. Its word breaks are unknown, so a long run is also sought in pieces."""
    pieces = overlapping(run, UNSPACED_PIECE) if len(run) >= 2 * UNSPACED_PIECE else []
    whole = _Wanted((paired(run),), is_prefix=len(run) == 1)
    return [whole, *(_Wanted((paired(piece),), 1 / UNSPACED_PIECE) for piece in pieces)]


def _resolve(wanted: list[_Wanted]) -> list[Term]:
    stems = stems_of(words for one in wanted for words in one.forms)
    terms: dict[frozenset[tuple[str, ...]], Term] = {}
    for one in wanted:
        forms: dict[tuple[str, ...], Form] = {}
        for words in one.forms:
            if key := tuple(stems[words]):
                forms.setdefault(key, Form(words, key, one.is_prefix and not forms))
        term = Term(tuple(forms.values()), one.weight, one.suffices, one.is_name)
        if twin := terms.get(frozenset(forms)):
            term = twin._replace(weight=max(term.weight, twin.weight), suffices=term.suffices or twin.suffices)
        if forms:
            terms[frozenset(forms)] = term
    kept = set(sorted(terms.values(), key=lambda term: (not term.suffices, -term.weight))[:_MOST_TERMS])
    return [term for term in terms.values() if term in kept]
