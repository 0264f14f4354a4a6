"""Standing words that the user's own model picked."""

from collections import Counter
from collections.abc import Iterator
from math import log

from core.recall.standing.lines import Line, key_of
from core.recall.standing.stance import gives_licence
from core.recall.standing.wording import odds_of, width
from core.store.picks import Picked, by_point
from core.text.words import content_terms

_LONGEST, _BEST_WIDTH = 200, 55  # a shorter quote tends to lose the point, and a longer one to hold the task too
# By the model's weight: how many recent repeats its opinion is worth.
_EXPECTED = {1: 0.1, 2: 0.3, 3: 1.0, 4: 2.0, 5: 4.0}
_LEAST_WEIGHT = 3  # of a point that was said in one session


def picked_lines(picked: list[Picked], freshness: dict[str, float]) -> Iterator[tuple[float, Line]]:
    """One for each point, in its clearest wording, with how likely the user is to have to say it again."""
    wording = odds_of({one.text for one in picked if one.pick.stands_alone})
    for oldest_first in by_point(picked).values():
        picks, sessions = oldest_first[::-1], {one.event.session for one in oldest_first}
        if len(sessions) == 1 and max(one.pick.weight for one in picks) < _LEAST_WEIGHT:
            continue
        clear = [one for one in picks if one.pick.stands_alone and len(one.text) <= _LONGEST]
        clear.sort(key=lambda one: abs(log(width(one.text) / _BEST_WIDTH)) - wording[one.text])
        if quoted := next((one for one in clear if not gives_licence(one.text)), None):
            expected = sum(_EXPECTED.get(one.pick.weight, 0) for one in picks) / len(picks)
            yield expected + sum(freshness.get(session, 0) for session in sessions), _line(quoted, picks)


def _line(quoted: Picked, picks: list[Picked]) -> Line:
    applies = Counter(one.pick.applies for one in picks).most_common(1)[0][0]
    cues = {" ".join(cue.lower().split()) for one in picks if one.pick.applies == applies for cue in one.pick.cues}
    return Line(
        key_of(quoted.text),
        quoted.event.id,
        quoted.start,
        quoted.end,
        picks[0].event.ts,
        {one.event.session: one.event.id for one in picks} | {quoted.event.session: quoted.event.id},
        sorted({key_of(one.text) for one in picks}),
        sorted(filter(None, cues)) if applies in ("command", "file") else [],
        sorted(filter(None, (sorted(content_terms(cue)) for cue in cues))) if applies == "topic" else [],
        is_for_start=applies == "always",
    )
