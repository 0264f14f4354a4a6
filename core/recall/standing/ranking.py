"""Which sentences stand: by their wording, and by how like words come back in other sessions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import filterfalse
from math import exp, log, log1p, sqrt

from core.recall.standing.lines import Line
from core.recall.standing.moments import topics_of
from core.recall.standing.sayings import Saying
from core.recall.standing.wording import weighed, weights

_LEAST_STRENGTH = 0.43
# A clear sentence needs no repeats. A fairly clear one moves from the start to its topic once it is no longer new.
_CLEAR, _FAIRLY_CLEAR = 3.5, 1.8
_NEW = 0.9  # the freshness of a dozen sessions ago
_LEAST_WORDING = -4.0
_MOST_CANDIDATES = 120
_TAG_USES = 2
_HABIT_USES, _LEAST_HABIT_WORDING = 3, -2.5
# Cosines. Related lines are not told together, a like one counts as a repeat, and the same differ in a detail.
_RELATED, _ALIKE, _SAME = 0.15, 0.3, 0.6
_FIRM_WORDING = 0.0  # a sentence that sounds like a rule by itself
_WHOLE = 0.9  # this share of a message is all of it


class Phrase:
    """One wording, and each time that it was said."""

    def __init__(self, uses: list[Saying]) -> None:
        self.uses = uses
        self.latest = uses[-1]
        self.terms = self.latest.terms.split()
        self.likeness: dict[Phrase, float] = {}  # of the related phrases and itself, once it is a candidate
        self.norm = 1.0
        self.company = 0.0  # how much better than usual the sentences of other sessions that hold its terms are worded
        self.locality = 0.0  # how far its terms are the talk of its own session alone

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
        return is_exchanged and is_firm and self.likeness.get(other, 0) >= _ALIKE

    def forbids_apart_from(self, other: "Phrase") -> bool:
        """Two bans in the same words, on different things."""
        is_firm = min(self.latest.wording, other.latest.wording) > _FIRM_WORDING
        return is_firm and bool(self.refused - other.refused and other.refused - self.refused)

    @cached_property
    def repeats(self) -> list[tuple[Saying, float]]:
        """The likest saying of each session, with its likeness; the latest first."""
        best: dict[str, tuple[Saying, float]] = {}
        for other, likeness in sorted(self.likeness.items(), key=lambda pair: pair[1]):
            if other is self or (
                likeness >= _ALIKE and not self.is_against(other) and not self.forbids_apart_from(other)
            ):
                best |= {use.session: (use, likeness) for use in other.uses}
        return sorted(best.values(), key=lambda pair: pair[0].ts, reverse=True)

    def features(self) -> dict[str, float]:
        own = self.latest
        others = [(use, likeness) for use, likeness in self.repeats if use.session != own.session]
        return {
            "": 1,
            "wording": own.wording,
            "support": log1p(sum(likeness for _, likeness in others)),
            "company": self.company,
            "locality": self.locality,
            "refuses": bool(own.refused),
            "share": own.share,
            # A message tends to open with its task, and to end with how it is to be done.
            "opens": own.start == 0 and own.share < _WHOLE,
            # A wish is a tag on messages that differ, while a routine task is the whole message.
            "tags": log1p(len({use.share for use, likeness in others if likeness > _SAME and use.share < _WHOLE})),
        }

    @cached_property
    def chance(self) -> float:
        return 1 / (1 + exp(-weighed(self.features(), weights()["standing"])))

    def is_habit(self) -> bool:
        """The same words, added to other messages in session after session, need only not sound like a task."""
        tags = {use.session: use.share for use in self.uses if use.share < _WHOLE}
        return len(set(tags.values())) >= _HABIT_USES and self.latest.wording > _LEAST_HABIT_WORDING

    def clarity(self) -> float:
        """How much it sounds like a rule, for its length."""
        return (self.latest.wording + bool(self.refused)) / self.latest.bulk


def candidates(sayings: Iterable[Saying]) -> list[Phrase]:
    """The phrases that may stand, each knowing its like. `sayings` come oldest first."""
    uses = defaultdict(list)
    for saying in sayings:
        uses[saying.key].append(saying)
    phrases = [Phrase(same) for same in uses.values() if not same[-1].whole or _is_a_tag(same)]
    holders: dict[str, list[Phrase]] = defaultdict(list)
    for phrase in phrases:
        for term in phrase.terms:
            holders[term].append(phrase)
    squares = {term: log(1 + len(phrases) / len(held)) ** 2 for term, held in holders.items()}
    for phrase in phrases:
        phrase.norm = sqrt(sum(map(squares.__getitem__, phrase.terms)))

    likely = [one for one in phrases if one.latest.wording > _LEAST_WORDING and one.latest.distinctive]
    likely = sorted(likely, key=lambda one: -one.latest.wording - log(len(one.uses)))[:_MOST_CANDIDATES]
    for phrase in likely:
        shared = Counter(other for term in phrase.terms for other in holders[term])
        terms, distinctive = set(phrase.terms), set(phrase.latest.distinctive.split())
        for other in (other for other, count in shared.items() if count > 1 or other is phrase):
            common = terms.intersection(other.terms)
            likeness = sum(map(squares.__getitem__, common)) / (phrase.norm * other.norm or 1)
            if other is phrase or (likeness >= _RELATED and not distinctive.isdisjoint(common)):
                phrase.likeness[other] = likeness
    _weigh_company(likely, phrases, holders)
    return likely


def _is_a_tag(uses: list[Saying]) -> bool:
    """A clause counts once it has come back apart from its sentence."""
    wholes = {use.whole for use in uses}
    return "" in wholes or (len(wholes) >= _TAG_USES and len({use.session for use in uses}) >= _TAG_USES)


def _weigh_company(likely: list[Phrase], phrases: list[Phrase], holders: dict[str, list[Phrase]]) -> None:
    """The weights know no project's own words. The user's other sentences show which of them come with wishes."""
    wordings = [use.wording for phrase in phrases for use in phrase.uses]
    usual = sum(wordings) / max(1, len(wordings))
    uses_of = cache(lambda term: [use for holder in holders[term] for use in holder.uses])
    for phrase in likely:
        session = phrase.latest.session
        for uses in map(uses_of, phrase.terms):
            elsewhere = [use.wording for use in uses if use.session != session]
            phrase.company += (sum(elsewhere) - usual * len(elsewhere)) / (len(elsewhere) + 2) / len(phrase.terms)
            phrase.locality += (len(uses) - len(elsewhere) - 1) / (len(uses) + 1) / len(phrase.terms)


def recurring(sayings: list[Saying], freshness: dict[str, float]) -> Iterator[tuple[float, Line]]:
    """Lines that do not say the same, each with how likely the user is to have to say it again."""
    phrases = candidates(sayings)
    firm = [phrase for phrase in phrases if phrase.latest.wording > _FIRM_WORDING]
    covered: set[Phrase] = set()
    recent = {one: sum(likeness * freshness[use.session] for use, likeness in one.repeats) for one in phrases}
    # A long sentence tends to hold a task as well, and one that nobody has said for long slowly gives way.
    strengths = {one: one.chance * recent[one] ** 0.2 / sqrt(one.latest.bulk) for one in phrases}
    for phrase in sorted(phrases, key=lambda one: -strengths[one]):
        lasts = strengths[phrase] >= _LEAST_STRENGTH or phrase.clarity() >= _CLEAR or phrase.is_habit()
        if phrase in covered or not phrase.latest.may_be_quoted or not (lasts or phrase.clarity() >= _FAIRLY_CLEAR):
            continue
        if not any(phrase.is_against(other) for other in firm if other.latest.ts > phrase.latest.ts):
            covered.update(filterfalse(phrase.forbids_apart_from, phrase.likeness))
            line = _line(phrase.latest, [use for use, _ in phrase.repeats], lasts or recent[phrase] >= _NEW)
            yield phrase.chance * recent[phrase], line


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
