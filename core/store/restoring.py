"""Taking the items of an export into a store. Taking them twice, or in either order, comes to the same."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import groupby

from core import clock
from core.store import erasure, hiding, homes, isolation, learned, order, picks, sessions, tombstones
from core.store.database import Store
from core.store.events import (
    PROVISIONAL,
    SEARCHABLE_KINDS,
    Event,
    make_private,
    name_of,
    rewrite_event,
    stored_event,
    to_json,
)
from core.store.exports import Json
from core.store.log import Appender
from core.store.misfiled import mend_user_messages
from core.store.pruning import with_our_output
from core.store.quotations import Forgetting
from core.store.record_merging import Change, merge_records
from core.store.records import RECORD_KINDS, STATUSES, STORED_FIELDS, Record
from core.store.shared_files import note_files
from core.store.usage import MOST_TOKENS, Usage, note_usage
from core.text.masking import mask
from core.text.redaction import FORGOTTEN, Redact, is_cut_from, kept_by_both


class Restorer:
    """Works inside the caller's transaction. A row keeps its id unless that id was ever used.

    What the arriving tombstones name is still there afterwards: the caller erases it, along with the quotations of
    `refused`, which holds the arriving rows that were forgotten here.
    """

    def __init__(self, store: Store, parse_event: Callable[[Json], Event], *, is_from_this_machine: bool) -> None:
        self.added = self.known = self.forgotten = self.records = self.updated = 0
        self.sessions: set[str] = set()
        self.refused = Forgetting()
        self.has_cut = False  # a stored event lost text, of which the store's files may keep traces
        self._store = store
        self._db = store.db
        self._parse_event = parse_event
        self._is_from_this_machine = is_from_this_machine
        self._appender = Appender(store, in_bulk=True)
        self._last_event: int = store.value("SELECT seq FROM sqlite_sequence WHERE name = 'events'") or 0
        self._moved_events: dict[int, int] = {}  # only those whose id changed; 0 for a forgotten one
        self._added_events: set[int] = set()  # by the ids that they came with
        self._arrived: set[int] = set()  # by their ids here
        self._versions = dict(self._db.execute("SELECT event, number FROM event_versions").fetchall())
        self._private = {number for (number,) in self._db.execute("SELECT id FROM events WHERE private = 1")}
        self._last_of: dict[str, int] = {}  # by session: the event that arrived last
        self._latest_unknown: dict[str, str] = {}
        self._records: list[Record] = []
        self._changes: list[Change] = []
        self._unsorted_tombstones: list[Json] = []
        self._their_tombstones: set[str] = set()
        self._new_tombstones: set[str] = set()
        self._forgotten_here_only: dict[str, bool] = {}

    def take(self, items: Iterable[Json]) -> None:
        takers: dict[str, Callable[[Json], object]] = {
            "forgotten": self._take_tombstone,
            "forgotten_rows": self._take_tombstones,
            "forgotten_text": lambda item: tombstones.take(self._store, item),
            "session": self._take_session,
            "event": self._take_event,
            "touch": self._take_touch,
            "applied": self._take_applied,
            "usage": self._take_usage,
            "late": self._take_late,
            "pick": self._take_pick,
            "read_by_model": self._take_pick,
            "record": self._take_record,
            "change": self._take_change,
            "learned": lambda item: learned.take(self._store, item),
            "shared_file": lambda item: note_files(self._store, [name_of(item["digest"])], is_written=True),
        }
        with hiding.lifted(self._store):
            for are_tombstones, some in groupby(items, key=lambda item: item["type"].startswith("forgotten")):
                for item in some:
                    takers[item["type"]](item)
                if are_tombstones and self._new_tombstones:
                    self._forget_sessions_here()
            self._sort_tombstones()
            merged = merge_records(self._store, self._records, self._changes)
        self.records, self.refused.records = merged.added, merged.refused
        self.updated += merged.updated

    def mend_messages(self) -> None:
        """Give the sessions that gained events the repair that a store gets on its way to format 3."""
        mend_user_messages(self._db, self.sessions)

    def _event(self, number: int | None) -> int | None:
        if not isinstance(number, int | None):
            raise TypeError("not an event's id")
        return self._moved_events.get(number, number) or None if number else None

    def _take_tombstone(self, item: Json) -> None:
        self._their_tombstones.add(item["hash"])
        if "deleted" not in item:
            self._unsorted_tombstones.append(item)
        elif tombstones.take(self._store, item):
            self._new_tombstones.add(item["hash"])

    def _may_be_forgotten_whole(self, session: str) -> bool:
        return not self._is_from_this_machine and session not in homes.ONE_IN_EACH_PROJECT

    def _forget_sessions_here(self) -> None:
        """All that this machine has of a session goes when it first hears that the other one forgot it."""
        new, self._new_tombstones, now = self._new_tombstones, set(), clock.now()
        for (session,) in self._db.execute("SELECT id FROM sessions").fetchall():
            times = tombstones.times_forgotten(session, self._their_tombstones.__contains__)
            if times and tombstones.of_session(session, times - 1) in new and self._may_be_forgotten_whole(session):
                erasure.condemn_session(self._store, session, now)

    def _is_forgotten_here_only(self, session: str) -> bool:
        """Then the other machine's rows of it date from before it knew, whatever the clocks say."""
        if session not in self._forgotten_here_only:
            ours = tombstones.times_forgotten(session, partial(tombstones.has, self._store))
            theirs = tombstones.times_forgotten(session, self._their_tombstones.__contains__)
            self._forgotten_here_only[session] = ours > theirs and self._may_be_forgotten_whole(session)
        return self._forgotten_here_only[session]

    def _take_tombstones(self, item: Json) -> None:
        for name in item["hashes"]:
            self._take_tombstone({"type": "forgotten", "hash": name, "ts": item["ts"], "deleted": True})

    def _sort_tombstones(self) -> None:
        """Format 1 gave a tombstone also to an event that only lost a text. Such an event is in the export."""
        if self._unsorted_tombstones:
            rows = self._db.execute("SELECT id, session, origin, uid FROM events").fetchall()
            kept = {name for number, *row in rows if number in self._arrived for name in tombstones.of_event(*row)}
            for item in self._unsorted_tombstones:
                tombstones.take(self._store, item | {"deleted": item["hash"] not in kept})

    def _take_session(self, item: Json) -> None:
        session = name_of(item["id"])
        sessions.note_session(self._store, session, item.get("harness"), item.get("parent"))
        if self._is_from_this_machine or session not in homes.ONE_IN_EACH_PROJECT:
            for since, until, from_message in item["isolation"]:
                span = isolation.Span(clock.parse_time(since), until and clock.parse_time(until), bool(from_message))
                isolation.merge_span(self._store, session, span)

    def _take_event(self, item: Json) -> None:
        event, number = self._parse_event(item["event"]), int(item["id"])
        version = int(item.get("version", 0))
        first_origin = name_of(item["first_origin"]) if "first_origin" in item else None
        names = tombstones.of_event(event.session, event.origin, event.uid, first_origin)
        self._follow_renaming(event, first_origin)
        if not self._deleted.isdisjoint(names) or self._is_forgotten_here_only(event.session):
            self._refuse(event, first_origin)
        elif self._appender.restore(event, number if number > self._last_event else None):
            self._last_event = event.id
            self._added_events.add(number)
            self._note_version(event.id, version, first_origin)
            self._place_in_session(event)
            self.added += 1
            self.sessions.add(event.session)
        elif event.id:
            self.known += 1
            self._merge_event(event, version, first_origin)
        else:
            self._refuse(event, first_origin)
        if event.id != number:
            self._moved_events[number] = max(event.id, 0)
        self._arrived.add(event.id)
        if event.id > 0 and order.is_ordered(event):
            self._last_of[event.session] = event.id

    def _place_in_session(self, event: Event) -> None:
        if order.is_ordered(event):
            if (session := event.session) not in self._latest_unknown:
                self._latest_unknown[session] = order.latest_unknown(self._store, session, 0, self._arrived)
            if event.ts < self._latest_unknown[session]:
                order.note_late(self._store, event, self._last_of.get(session, 0))

    def _take_late(self, item: Json) -> None:
        if item["event"] in self._added_events:
            event = stored_event(self._store, "id = ?", self._event(item["event"]))
            assert event
            order.note_late(self._store, event, self._event(item["follows"]) or 0)

    @cached_property
    def _deleted(self) -> set[str]:
        return tombstones.deleted(self._store)

    @cached_property
    def _redactor(self) -> Redact | None:
        return tombstones.text_redactor(self._store)

    def _refuse(self, event: Event, first_origin: str | None) -> None:
        self.forgotten += 1
        event.id = -self.forgotten  # no stored event has it
        self.refused.events[event.id] = event
        names = tombstones.left_by_event(event.session, event.origin, event.uid, first_origin)
        tombstones.add(self._store, names, event.ts)

    def _follow_renaming(self, event: Event, first_origin: str | None) -> None:
        """A message that a hook saw first gets another origin from its transcript, which only one machine has."""
        if first_origin:
            sql = "UPDATE OR IGNORE events SET origin = ? WHERE session = ? AND origin = ?"
            self._db.execute(sql, (event.origin, event.session, first_origin))
        elif event.origin.startswith(PROVISIONAL):
            sql = "SELECT origin FROM event_versions JOIN events ON id = event WHERE first_origin = ? AND +session = ?"
            event.origin = self._store.value(sql, (event.origin, event.session)) or event.origin

    def _note_version(self, number: int, version: int, first_origin: str | None) -> None:
        if version or first_origin or number in self._versions:
            self._db.execute(
                """INSERT INTO event_versions VALUES (?, ?, ?) ON CONFLICT (event) DO UPDATE
                   SET number = excluded.number, first_origin = coalesce(first_origin, excluded.first_origin)""",
                (number, version, first_origin),
            )

    def _merge_event(self, theirs: Event, their_version: int, first_origin: str | None) -> None:
        """It is private if either copy is."""
        if theirs.private and theirs.id not in self._private:
            make_private(self._store, theirs.id)
            self.updated += 1
        our_version = self._versions.get(theirs.id, 0)
        if their_version or FORGOTTEN in theirs.body:
            self._rewrite(theirs, their_version, our_version)
        self._note_version(theirs.id, max(their_version, our_version), first_origin)

    def _rewrite(self, theirs: Event, their_version: int, our_version: int) -> None:
        ours = stored_event(self._store, "id = ?", theirs.id)
        assert ours is not None
        with_our_output(theirs, ours)
        theirs.searchable = theirs.searchable and theirs.kind in SEARCHABLE_KINDS
        if _content(ours) == _content(theirs):
            return
        for event in (ours, theirs):
            event.mask()
            if self._redactor:
                event.redact(self._redactor)
        before = _content(ours)
        merged = _merged_event((our_version, ours), (their_version, theirs))
        if _content(merged) != before:
            rewrite_event(self._store, merged)
            self.updated += 1
            self.has_cut |= FORGOTTEN in _content(merged)

    def _take_touch(self, item: Json) -> None:
        """A known event's stand as they are, since text may have been forgotten from them."""
        if item["event"] in self._added_events:
            row = (mask(item["path"]), self._event(item["event"]))
            self._db.execute("INSERT OR IGNORE INTO touches VALUES (?, ?)", row)

    def _take_applied(self, item: Json) -> None:
        if event := self._event(item["event"]):
            self._db.execute("INSERT OR IGNORE INTO applied VALUES (?)", (event,))

    def _take_usage(self, item: Json) -> None:
        if event := self._event(item["event"]):
            counts = (min(max(int(item[name]), 0), MOST_TOKENS) for name in Usage._fields[2:])
            note_usage(self._store, event, Usage(name_of(item["request"]), name_of(item["model"]), *counts))

    def _take_pick(self, item: Json) -> None:
        if event := self._event(item["event"]):
            picks.take(self._store, event, item)

    def _take_change(self, item: Json) -> None:
        if event := self._event(item["event"]):
            action, actor = name_of(item["action"]), name_of(item["actor"])
            self._changes.append(Change(event, name_of(item["kind"]), int(item["number"]), action, actor))

    def _take_record(self, item: Json) -> None:
        record = Record(*(item.get(field) for field in STORED_FIELDS))  # type: ignore[arg-type]
        if record.kind not in RECORD_KINDS or record.status not in STATUSES:
            raise ValueError("not a record's kind and status")
        if self._is_forgotten_here_only(record.session):
            tombstones.add(self._store, [tombstones.of_uid(name_of(record.uid))], clock.now())
        self._records.append(
            record.masked()._replace(
                number=int(record.number),
                private=bool(record.private),
                source_event=self._event(record.source_event),
                created=clock.parse_time(record.created),
                updated=clock.parse_time(record.updated),
                uid=name_of(record.uid),
            )
        )


def _content(event: Event) -> str:
    facts = [event.kind, event.tool, event.call, event.error, event.searchable]
    return to_json([*facts, event.meta or None, event.input, event.body])


def _merged_event(*copies: tuple[int, Event]) -> Event:
    """The copy that was changed more often, without whatever was forgotten from the other."""
    (older_version, older), (newer_version, newer) = sorted(copies, key=lambda copy: (copy[0], _content(copy[1])))
    is_mended = older.body == FORGOTTEN and not older_version and newer_version  # format 1 blanked too much
    if FORGOTTEN in older.body and not is_mended:
        newer.body = kept_by_both(older.body, newer.body)
    if is_cut_from(to_json([older.meta, older.input]), to_json([newer.meta, newer.input])):
        newer.meta, newer.input = older.meta, older.input
    return newer
