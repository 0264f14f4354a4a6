"""Where a source of history stands with regard to its session's isolation and forgetting.

A transcript lags behind its session, and times cannot say by how much. So after a switch into or out of isolation, what
a source brings counts as said before the switch, until the source has been read to its end or has passed an event that
was stored since. An *era* is the number of switches so far.
"""

import os

from core.store import isolation
from core.store.database import Store

BEHIND = -1  # in place of a count of switches: the source is known to lag behind the last one


class Place:
    __slots__ = ("era", "era_at_start", "is_in_forgotten_part", "last_event", "times_forgotten")

    def __init__(self, era: int, era_at_start: int, is_in_forgotten_part: bool, last_event: int = 0) -> None:
        self.era = era  # how many switches the source is known to be past
        self.era_at_start = era_at_start  # how many there had been when this reading began
        self.is_in_forgotten_part = is_in_forgotten_part
        self.last_event = last_event
        self.times_forgotten: int | None = None  # when this reading last looked

    @property
    def row(self) -> tuple[int, bool, int]:
        return self.era, self.is_in_forgotten_part, self.last_event


class Reading:
    """One pass over a source. Without a source it stands for what a hook reports as it happens."""

    def __init__(
        self,
        store: Store,
        source: str | None = None,
        path: str = "",
        harness: str | None = None,
        *,
        may_copy: bool = False,
    ) -> None:
        self._store = store
        self._source = source
        self.has_source = source is not None
        self._path = path if path == "-" else os.path.abspath(path).encode(errors="replace").decode()
        self._harness = harness
        self.may_copy = may_copy or not harness  # what another project has is stored here too
        self.has_left_out = False  # something was refused, so the cursor must not pass it
        self._saved: dict[str, tuple[int, bool, int]] = {}
        self._places: dict[str, Place] = {}
        if source is not None:
            sql = "SELECT session, era, is_in_forgotten_part, last_event FROM readings WHERE source = ?"
            for session, era, is_in_forgotten_part, last_event in store.db.execute(sql, (source,)).fetchall():
                present = isolation.era_of(isolation.spans(store, session))
                self._places[session] = Place(era, present, bool(is_in_forgotten_part), last_event)
                self._saved[session] = self._places[session].row

    def place_in(self, session: str, era: int, times_forgotten: int) -> Place:
        """A source that is new starts before every switch, and before the forgetting."""
        if session not in self._places:
            self._places[session] = Place(0, era, times_forgotten > 0) if self._harness else Place(era, era, False)
        place = self._places[session]
        if self._harness and place.times_forgotten not in (None, times_forgotten):  # it was forgotten meanwhile
            place.is_in_forgotten_part = True
        place.times_forgotten = times_forgotten
        return place

    def save(self) -> None:
        """Call it in the transaction that saves the source's cursor."""
        if not (self._source and self._harness and self._path != "-"):
            return
        for session, place in self._places.items():
            if place.row != self._saved.get(session):
                row = (self._source, session, self._path, self._harness, *place.row)
                self._store.db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                self._saved[session] = place.row

    def reach_end(self) -> None:
        """Its last event is marked too, for a source that is read from the start again, or under another name."""
        for session, place in self._places.items():
            if place.era < place.era_at_start or place.is_in_forgotten_part:
                place.era, place.is_in_forgotten_part = max(place.era, place.era_at_start), False
                with self._store.transaction():
                    sql = "UPDATE events SET era = ? WHERE id = ? AND session = ?"
                    self._store.db.execute(sql, (place.era or None, place.last_event, session))
                    self.save()


def forget_unread(store: Store, session: str) -> None:
    """What the session's transcripts hold beyond their cursors is forgotten too."""
    store.db.execute("UPDATE readings SET is_in_forgotten_part = 1 WHERE session = ?", (session,))


def transcripts_of(store: Store, sessions: list[str] | None) -> list[tuple[str, str, str]]:
    """Harness, path and session of each source that was read for these sessions, or for any."""
    test = "1" if sessions is None else f"session IN ({', '.join('?' * len(sessions))})"
    sql = f"SELECT DISTINCT harness, path, session FROM readings WHERE {test}"
    return store.db.execute(sql, sessions or ()).fetchall()
