"""Instructions that the user gives again and again, in whatever words.

Tasks recur too ("fix the lint errors"), and are not worth keeping. What marks a habit is that the same thing is asked
for in the same manner: a word that says how, where or when keeps turning up beside the same other word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from core.learning.distill.instructions import Instruction
from core.learning.distill.queue import Signal

LEAST_SESSIONS = 3
_BOUND = 0.6  # of the sessions that use the rarer of two words at all, the share in which they come together
_TIED = 0.7  # from this share on, a word of manner means the same without its partner
_STRAY_WORD = 0.3


class Said(NamedTuple):
    instruction: Instruction
    signal: Signal


def habits(said: list[Said]) -> list[list[Said]]:
    """Each habit's sightings, with the one that words it best first."""
    with_word: dict[str, set[int]] = defaultdict(set)
    with_manner: dict[str, set[int]] = defaultdict(set)
    with_pair: dict[tuple[str, str], set[int]] = defaultdict(set)
    for place, (instruction, _) in enumerate(said):
        for word in instruction.words | instruction.manner | instruction.action:
            with_word[word].add(place)
        for manner in instruction.manner:
            with_manner[manner].add(place)
            for action in instruction.action:
                with_pair[manner, action].add(place)

    def sessions(places: Iterable[int]) -> int:
        return len({said[place].signal.origin for place in places})

    bound = []
    for (manner, action), places in sorted(with_pair.items()):
        if (together := sessions(places)) < LEAST_SESSIONS:
            continue
        if together >= _TIED * sessions(with_word[manner]):
            bound.append(with_manner[manner])
        elif together >= _BOUND * min(sessions(with_word[manner]), sessions(with_word[action])):
            bound.append(places)
    merged: list[set[int]] = []
    for places in sorted(bound, key=sessions, reverse=True):
        if same := next((known for known in merged if 2 * len(known & places) >= len(places)), None):
            same |= places
        else:
            merged.append(set(places))
    ordered = (_best_first([said[place] for place in sorted(places)]) for places in merged)
    return [sightings for sightings in ordered if sightings[0].instruction.stands_alone]


def _best_first(sightings: list[Said]) -> list[Said]:
    """The best wording has what the others share, and the least that belongs to its own task."""
    counts = Counter(word for one in sightings for word in one.instruction.words)

    def merit(one: Said) -> tuple[bool, float]:
        shares = ((counts[word] - 1) / (len(sightings) - 1) for word in one.instruction.words)
        return one.instruction.stands_alone, sum(share - _STRAY_WORD for share in shares)

    return sorted(sightings, key=merit, reverse=True)
