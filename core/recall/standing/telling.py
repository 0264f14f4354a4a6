"""The standing words that are due at a moment, as the model reads them."""

from collections.abc import Iterable

from core.memory.context import Context
from core.recall.block import Occasion, Recall, room_inside
from core.recall.standing.lines import Line, key_of
from core.store.queries import Events
from core.text.budget import Budget
from core.text.escaping import injectable, plural

_MOST_CHARS: dict[Occasion, int] = {"start": 1500, "compaction": 1500}
_MOST_CHARS_MID_SESSION = 500


def text_of(ctx: Context, line: Line) -> str:
    """Empty if the message is gone, private, taken back or no longer the same."""
    message = Events(ctx.store, None).get(line.event)
    if message and line.written:
        return line.written
    text = message.body[line.start : line.end] if message and not message.is_rewound else ""
    return text if key_of(text) == line.key else ""


def quoted(ctx: Context, line: Line) -> str:
    text = text_of(ctx, line)
    return f"{line.file} says, and the user still had to repeat: {text}" if text and line.file else text


def recall_of(ctx: Context, due: Iterable[Line], occasion: Occasion, budget: Budget) -> Recall | None:
    room = room_inside(occasion, budget, _MOST_CHARS.get(occasion, _MOST_CHARS_MID_SESSION), "standing")
    told, rows = [], []
    for line in due:
        if text := quoted(ctx, line):
            day = line.last[5 if line.last[:4] == ctx.now()[:4] else 0 : 10]
            row = f"- {injectable(text)} [{len(line.repeats)}×, {day}, event-{line.event}]"
            if len(row) < room:
                room -= len(row) + 1
                told.append(line)
                rows.append(row)
    if not told:
        return None
    sessions = [session for line in told for session, event in line.repeats.items() if event == line.event]
    keys = [key for line in told for key in line.alike]
    why = f"{plural(len(told), 'line')} that you said in earlier sessions"
    return Recall(occasion, rows, list(dict.fromkeys(sessions)), keys, why, "standing")
