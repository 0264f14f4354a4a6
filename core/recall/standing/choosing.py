"""Which standing words are told at a start, and which wait for their moment."""

from collections.abc import Collection

from core.recall.standing.lines import Line
from core.recall.standing.picked import picked_lines
from core.recall.standing.ranking import recurring
from core.recall.standing.sayings import CITATION_CHARS, Saying
from core.store.picks import Picked

_MOST_LINES = 60
_START_CHARS = 1100
_HALF_LIFE_SESSIONS = 40
_HABIT_SESSIONS = 2  # said this often, a line is told at the start, before the user says it again with the task


def choose(sayings: list[Saying], picked: list[Picked], read_by_model: Collection[int]) -> list[Line]:
    """The best first. `sayings` come oldest first. Of a message that a model has read, only its picks count."""
    sessions = dict.fromkeys(saying.session for saying in reversed(sayings))
    freshness = {session: 0.5 ** (age / _HALF_LIFE_SESSIONS) for age, session in enumerate(sessions)}
    scored = [*picked_lines(picked, freshness)]
    known = {key for _, line in scored for key in line.alike}
    unread = [saying for saying in sayings if saying.event not in read_by_model and saying.key not in known]
    scored += recurring(unread, freshness)
    chosen, room = [], _START_CHARS
    for _, line in sorted(scored, key=lambda pair: -pair[0] / _size(pair[1]))[:_MOST_LINES]:
        size = _size(line)
        is_for_start = (line.is_for_start or len(line.repeats) >= _HABIT_SESSIONS) and size <= room
        room -= size * is_for_start
        chosen.append(line._replace(is_for_start=is_for_start))
    return chosen


def _size(line: Line) -> int:
    return line.end - line.start + CITATION_CHARS
