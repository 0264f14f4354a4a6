"""The spans of the user's messages that their own model picked as lasting, and which messages it has read.

A row points into its message and holds no copy of it. It is seen only while that message is shared, and goes with it.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Final, NamedTuple

from core.hashing import hash_of
from core.store.database import Store
from core.store.events import USER_MESSAGE, Event, to_json
from core.store.queries import Events
from core.text.masking import mask

ALWAYS: Final = "always"
APPLIES: Final = (ALWAYS, "topic", "command", "file")
_READ_AT_ONCE = 500


class Pick(NamedTuple):
    """What the model said of a span."""

    point: str  # its name for what is asked for, such as "draft-prs". Picks that restate each other share it
    contradicts: str  # the name of a point that cannot hold together with this one, if any
    applies: str  # one of APPLIES
    cues: tuple[str, ...]  # a topic's words, command prefixes such as "git commit", or path patterns
    weight: int  # from 1 to 5: how much a new colleague needs the point
    stands_alone: bool  # the span can be understood without its conversation


class Picked(NamedTuple):
    event: Event
    start: int
    end: int
    pick: Pick

    @property
    def text(self) -> str:
        return self.event.body[self.start : self.end]


def shared(store: Store) -> list[Picked]:
    """Oldest first, with those that were reversed since."""
    rows = store.db.execute("SELECT * FROM picks").fetchall()
    ids, messages = sorted({row[0] for row in rows}), Events(store, None).where(kinds=[USER_MESSAGE], searchable=True)
    events = {
        event.id: event
        for start in range(0, len(ids), _READ_AT_ONCE)
        for event in messages.where(ids=ids[start : start + _READ_AT_ONCE])
        if not event.is_rewound and event.via in (None, "refusal", "answer")
    }
    found = []
    for number, start, end, text_hash, point, contradicts, applies, cues, weight, stands_alone in rows:
        # Another machine's copy of the message may differ from ours.
        if number in events and _hash(events[number].body[start:end]) == text_hash:
            pick = Pick(point, contradicts, applies, tuple(json.loads(cues)), weight, bool(stands_alone))
            found.append(Picked(events[number], start, end, pick))
    return sorted(found, key=lambda one: (one.event.ts, one.event.id, one.start))


def by_point(picked: Iterable[Picked]) -> dict[str, list[Picked]]:
    """The picks that still hold, oldest first. Of two points that contradict each other, the one said last wins."""
    ordered = sorted(picked, key=lambda one: (one.event.ts, one.event.id, one.start))
    rivals: dict[str, set[str]] = {}
    for point, rival in {(one.pick.point, one.pick.contradicts) for one in ordered if one.pick.contradicts}:
        rivals.setdefault(point, set()).add(rival)
        rivals.setdefault(rival, set()).add(point)
    points: dict[str, list[Picked]] = {}
    for one in ordered:
        for rival in rivals.get(one.pick.point, set()) - {one.pick.point}:
            points.pop(rival, None)
        if one.pick.contradicts == one.pick.point:  # a reversal under the old name
            points.pop(one.pick.point, None)
        points.setdefault(one.pick.point, []).append(one)
    return points


def stamp(store: Store) -> str:
    """Changes when a pick is added. Erasing or hiding changes the store's epoch."""
    return str(store.value("SELECT count(*) || '-' || total(event + start) FROM picks"))


def add(store: Store, picked: Iterable[Picked]) -> None:
    for one in picked:
        _insert(store, one.event.id, one.start, one.end, _hash(one.text), one.pick)


def _insert(store: Store, event: int, start: int, end: int, text_hash: str, pick: Pick) -> None:
    row = (event, start, end, text_hash, *pick._replace(cues=to_json(pick.cues)))  # type: ignore[arg-type]
    store.db.execute("INSERT OR IGNORE INTO picks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _hash(text: str) -> str:
    return hash_of(text)[:8]


def read_messages(store: Store) -> set[int]:
    return {number for (number,) in store.db.execute("SELECT event FROM read_by_model")}


def note_read(store: Store, events: Iterable[int]) -> None:
    store.db.executemany("INSERT OR IGNORE INTO read_by_model VALUES (?)", [(number,) for number in events])


def items(store: Store) -> Iterator[dict[str, Any]]:
    """For an export."""
    names = ("event", "start", "end", "hash", *Pick._fields)
    yield from ({"type": "read_by_model", "event": number} for number in sorted(read_messages(store)))
    for row in store.db.execute("SELECT * FROM picks ORDER BY event, start, end"):
        item = dict(zip(names, row, strict=True))
        yield {"type": "pick", **item, "cues": json.loads(item["cues"])}


def take(store: Store, event: int, item: dict[str, Any]) -> None:
    """One of `items`, for the event that has this id here."""
    note_read(store, [event])
    if item["type"] == "pick":
        point, contradicts, *cues = map(mask, (item["point"], item["contradicts"], *item["cues"]))
        applies = APPLIES[APPLIES.index(item["applies"])]
        pick = Pick(point, contradicts, applies, tuple(cues), int(item["weight"]), bool(item["stands_alone"]))
        _insert(store, event, int(item["start"]), int(item["end"]), str(item["hash"]), pick)
