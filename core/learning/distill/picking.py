"""Turning the Curator's quotations into picks. It chooses among the user's words, and cannot add any."""

import re
from collections.abc import Iterable, Iterator

from core.learning.distill.prompts import Item, places_in, text_in
from core.learning.distill.queue import Group
from core.memory import citations
from core.memory.context import Context
from core.memory.typed import typed_spans
from core.store import picks
from core.store.events import Event
from core.store.picks import APPLIES, Pick, Picked

_LONGEST_QUOTE, _NAME_CHARS = 300, 48
_MOST_CUES, _CUE_CHARS = 8, 80
_WEIGHTS, _USUAL_WEIGHT = ("1", "2", "3", "4", "5"), 3


def picks_in(ctx: Context, actions: Iterable[Item], batch: list[Group]) -> Iterator[Picked]:
    """A quotation that its message does not hold, as typed, is dropped."""
    for action in actions:
        quote, pick = text_in(action, "quote"), _pick_in(action)
        if not (pick.point and 0 < len(quote) <= _LONGEST_QUOTE):
            continue
        for signal in (one for place in places_in(action, len(batch)) for one in batch[place] if one.is_typed):
            event = citations.resolve(ctx, signal.sources[0]) if signal.sources else None
            if event and (span := _typed_span(event, quote)):
                yield Picked(event, *span, pick)


def _typed_span(event: Event, quote: str) -> tuple[int, int] | None:
    """Letter case and spacing may differ. It may run over several typed lines."""
    spans = typed_spans(event)
    for found in re.finditer(r"\s+".join(map(re.escape, quote.split())), event.body, re.IGNORECASE):
        typed = (event.body[max(start, found.start()) : min(end, found.end())] for start, end in spans)
        if "".join("".join(typed).split()) == "".join(found[0].split()):
            return found.span()
    return None


def _pick_in(action: Item) -> Pick:
    point, contradicts = (_name(text_in(action, field)) for field in ("point", "contradicts"))
    cues = [cue.strip()[:_CUE_CHARS] for cue in text_in(action, "cues").splitlines() if cue.strip()][:_MOST_CUES]
    applies = text_in(action, "applies").lower()
    if applies == picks.ALWAYS:
        cues = []
    elif applies not in APPLIES or not cues:
        applies, cues = "topic", cues or point.split("-")
    weight = int(given) if (given := str(action.get("weight"))) in _WEIGHTS else _USUAL_WEIGHT
    return Pick(point, contradicts, applies, tuple(cues), weight, action.get("stands_alone") is True)


def _name(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", re.sub(r":\d+$", "", text).lower()))[:_NAME_CHARS]


def point_names(picked: Iterable[Picked]) -> list[str]:
    """Each with its count of sessions. Those said in most come first, then the weightiest and the latest."""

    def rank(said: list[Picked]) -> tuple[int, int, str]:
        return len({one.event.session for one in said}), max(one.pick.weight for one in said), said[-1].event.ts

    points = sorted(picks.by_point(picked).values(), key=rank, reverse=True)
    return [f"{said[0].pick.point}:{rank(said)[0]}" for said in points]
