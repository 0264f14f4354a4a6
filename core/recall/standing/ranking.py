"""Which sentences stand: by their wording, and by how their words come back in other sessions."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain
from math import exp, fsum, log

from core.recall.standing.lines import Line
from core.recall.standing.moments import topics_of
from core.recall.standing.sayings import Saying
from core.recall.standing.wording import weighed, weights

_LEAST_STRENGTH = 0.4
# A clear sentence needs no repeats. A fairly clear one moves from the start to its topic once it is no longer new.
_CLEAR, _FAIRLY_CLEAR = 3.3, 1.8
_NEW = 0.9  # the freshness of a dozen sessions ago
_MOST_LOOKED_AT = 1000
_HABIT_USES, _LEAST_HABIT_WORDING = 3, -2.5
# Shares of a phrase's terms, by their rarity, that another holds. Related lines are not told together.
_RELATED, _REPEATED = 0.35, 0.55
_FEWEST_TERMS = 3
_ANYONES_WORDINGS = [-2.5] * 50  # a young history does not show yet how its user writes
_FIRM_WORDING = 0.0  # a sentence that sounds like a rule by itself
_WHOLE = 0.9  # this share of a message is all of it


class History:
    """What one project's user has typed."""

    def __init__(self, sayings: Iterable[Saying]) -> None:
        uses = defaultdict(list)
        for saying in sayings:
            uses[saying.key].append(saying)
        self.by_key = {key: Phrase(same, self) for key, same in uses.items()}
        self.phrases = self.by_key.values()
        self.holders: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in self.phrases:
            for term in phrase.terms:
                self.holders[term].append(phrase)
        # A pair of stems says again what its stems do.
        self.rarity = {
            term: log(1 + len(uses) / len(held)) / (1 + ("+" in term)) for term, held in self.holders.items()
        }
        wordings = [*_ANYONES_WORDINGS, *(one.latest.wording for one in self.phrases)]
        self.usual_wording = sum(wordings) / len(wordings)


class Phrase:
    """One wording, and each time that it was said."""

    def __init__(self, uses: list[Saying], history: History) -> None:
        self.uses = uses
        self.latest = uses[-1]
        self.terms = set(self.latest.terms.split())
        self.is_clause = all(use.whole for use in uses)
        self._history = history

    @cached_property
    def _weight(self) -> float:
        return fsum(map(self._history.rarity.__getitem__, self.terms))

    def share_in(self, other: "Phrase") -> float:
        """How much of it the other holds; rare terms count for more."""
        return fsum(map(self._history.rarity.__getitem__, self.terms & other.terms)) / self._weight

    @cached_property
    def refused(self) -> set[str]:
        return set(self.latest.refused.split())

    @cached_property
    def wanted(self) -> set[str]:
        return set(self.latest.distinctive.split()) - self.refused

    def is_against(self, other: "Phrase") -> bool:
        """One refuses most of what the other asks for, or they ask for the same thing with one word exchanged."""
        crossed = ((self.refused, other.wanted), (other.refused, self.wanted))
        if any(2 * len(no & yes) > len(no) or (yes and yes <= no) for no, yes in crossed):
            return True
        is_exchanged = len(self.wanted - other.wanted) == len(other.wanted - self.wanted) == 1
        is_firm = min(self.latest.wording, other.latest.wording) > _FIRM_WORDING
        return is_exchanged and is_firm and self.share_in(other) >= _RELATED

    def forbids_apart_from(self, other: "Phrase") -> bool:
        """Two bans in the same words, on different things."""
        is_firm = min(self.latest.wording, other.latest.wording) > _FIRM_WORDING
        return is_firm and bool(self.refused - other.refused and other.refused - self.refused)

    @cached_property
    def said(self) -> list[Saying]:
        """Whatever holds most of it, alone or inside a task. The closest come last."""
        like = [other for other in self._near() if self._is_repeated_by(other)]
        like.sort(key=lambda other: (self.share_in(other), -other.latest.bulk))
        return [use for other in (*like, self) for use in other.uses]

    def _near(self) -> "list[Phrase]":
        """To hold enough of it, another needs one of its rarest terms, and a certain number of them all."""
        if len(self.terms) < _FEWEST_TERMS:
            return []
        terms, rarity = self.terms, self._history.rarity
        rarest_first = sorted(sorted(terms), key=rarity.__getitem__, reverse=True)
        sums = [*accumulate(map(rarity.__getitem__, rarest_first))]
        needed, rarest = (bisect_left(sums, share * self._weight) + 1 for share in (_REPEATED, 1 - _REPEATED))
        holders = dict.fromkeys(chain.from_iterable(map(self._history.holders.__getitem__, rarest_first[:rarest])))
        return [other for other in holders if len(terms & other.terms) >= needed]

    def _is_repeated_by(self, other: "Phrase") -> bool:
        is_held = other is not self and self.share_in(other) >= _REPEATED
        return is_held and not self.is_against(other) and not self.forbids_apart_from(other)

    @cached_property
    def repeats(self) -> list[Saying]:
        """The closest saying of each session; the latest first."""
        return sorted({use.session: use for use in self.said}.values(), key=lambda use: use.ts, reverse=True)

    def features(self) -> dict[str, float]:
        others = [use for use in self.repeats if use.session != self.latest.session]
        return {
            "": 1,
            "wording": self.latest.wording,
            "company": sum(use.wording - self._history.usual_wording for use in others) / (len(others) + 0.5),
            "sessions": log(len(self.repeats)),
            # A wish comes once in a session, and a topic again and again.
            "once a session": len(self.repeats) / len({use.event for use in self.said}),
            "plain": self.latest.is_plain,
            "clause": self.is_clause,
        }

    @cached_property
    def chance(self) -> float:
        """That a phrase which has come back is a lasting wish."""
        return 1 / (1 + exp(-weighed(self.features(), weights()["standing"]))) if len(self.repeats) > 1 else 0

    def is_habit(self) -> bool:
        """The same words, added to other messages in session after session, need only not sound like a task."""
        tasks = {use.session: use.message for use in self.uses if use.share < _WHOLE}
        least = _FIRM_WORDING if self.latest.is_plain else _LEAST_HABIT_WORDING
        return len(set(tasks.values())) >= _HABIT_USES and _for_its_length(self.latest) > least

    def clarity(self) -> float:
        """How much it sounds like a rule, for its length."""
        return (self.latest.wording + bool(self.refused) - self.is_clause) / self.latest.bulk

    def is_bound(self) -> bool:
        """A clause that mostly comes back with its whole sentence is quoted in that."""
        whole, times = Counter(use.whole for use in self.uses).most_common(1)[0]
        sentence = self._history.by_key.get(whole)
        return bool(sentence and sentence.latest.may_be_quoted) and times > max(1, len(self.uses) / 2)


def _for_its_length(saying: Saying) -> float:
    return saying.wording / max(1, saying.bulk)


def candidates(sayings: Iterable[Saying]) -> list[Phrase]:
    """The phrases that are clear or have come back. `sayings` come oldest first."""
    history = History(sayings)
    likely = [one for one in history.phrases if one.terms and one.latest.distinctive]
    likely.sort(key=lambda one: -_for_its_length(one.latest) - 2 * log(len(one.uses)))
    free = (one for one in likely[:_MOST_LOOKED_AT] if not one.is_bound())
    return [one for one in free if one.clarity() >= _FAIRLY_CLEAR or len(one.repeats) > 1]


def recurring(sayings: list[Saying], freshness: dict[str, float]) -> Iterator[tuple[float, Line]]:
    """Lines that do not say the same, each with how likely the user is to have to say it again."""
    phrases = candidates(sayings)
    firm = [phrase for phrase in phrases if phrase.latest.wording > _FIRM_WORDING]
    recent = {one: sum(freshness[use.session] for use in one.repeats) for one in phrases}
    # One that nobody has said for long slowly gives way.
    strengths = {one: one.chance * recent[one] ** 0.2 for one in phrases}
    told: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda one: (-strengths[one], -one.clarity())):
        lasts = strengths[phrase] >= _LEAST_STRENGTH or phrase.clarity() >= _CLEAR or phrase.is_habit()
        if not phrase.latest.may_be_quoted or not (lasts or phrase.clarity() >= _FAIRLY_CLEAR):
            continue
        related = (other for other in told if max(other.share_in(phrase), phrase.share_in(other)) >= _RELATED)
        is_reversed = any(phrase.is_against(other) for other in firm if other.latest.ts > phrase.latest.ts)
        if not is_reversed and all(map(phrase.forbids_apart_from, related)):
            told.append(phrase)
            likelihood = max(phrase.chance, _LEAST_STRENGTH) * recent[phrase]
            yield likelihood, _line(phrase.latest, phrase.repeats, lasts or recent[phrase] >= _NEW)


def _line(quoted: Saying, repeats: list[Saying], is_for_start: bool) -> Line:
    triggers = quoted.triggers.split(",") if quoted.triggers else []
    return Line(
        quoted.key,
        quoted.event,
        quoted.start,
        quoted.end,
        repeats[0].ts,
        {use.session: use.event for use in repeats},
        sorted({quoted.key, *(use.key for use in repeats)}),
        triggers,
        [] if triggers else topics_of(quoted.distinctive.split()),
        is_for_start=is_for_start and not triggers,
    )
