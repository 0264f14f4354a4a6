"""Merging another store's records into this one's. No time decides anything: a record only ever moves on.

It goes from open to closed, from private to shared, and from the agent's to the user's. Numbers belong to one store, so
records are compared and linked by uid.
"""

from collections import Counter
from typing import NamedTuple

from core import clock
from core.store import tombstones
from core.store.conflicts import rival_decisions
from core.store.database import Store
from core.store.records import (
    ASSET,
    Record,
    Status,
    every_record,
    replace_record,
    update_record,
)
from core.text.redaction import FORGOTTEN, kept_by_both
from core.text.words import fingerprint

# Where two machines closed one record in different ways, the later in this list stands.
_PRECEDENCE: tuple[Status, ...] = (
    *("active", "pending", "expired", "ignored", "confirmed", "dropped", "done"),
    *("abandoned", "completed", "revoked", "superseded"),
)


class Change(NamedTuple):
    event: int  # its id here
    kind: str
    number: int  # the record's, in the other store
    action: str
    actor: str


class Merged(NamedTuple):
    added: int
    updated: int
    refused: list[Record]  # arriving, but forgotten


class _Side:
    """The records of one store, with their links as uids that lead past whatever was forgotten."""

    def __init__(self, records: list[Record], gone: set[str]) -> None:
        self.by_uid = {record.uid: record for record in records}
        self._by_id = {record.typed_id: record for record in records}
        self._gone = gone

    def basis(self, record: Record) -> Record | None:
        return self._by_id.get(record.basis or "")

    def link(self, uid: str, field: str) -> str | None:
        """`field` is basis, replaces or replaced_by."""
        record, passed = self.by_uid.get(uid), set()
        while record and record.uid not in passed:
            passed.add(record.uid)
            record = self.basis(record) if field == "basis" else self._by_id.get(f"dec-{getattr(record, field)}")
            if record and record.uid not in self._gone:
                return record.uid
            if field == "basis":
                break
        return None


def merge_records(store: Store, arriving: list[Record], changes: list[Change]) -> Merged:
    """Records that are forgotten stay out, but those that are stored here are left for the caller to erase."""
    stored, gone = every_record(store), set[str]()
    ours, theirs = sides = _Side(stored, gone), _Side(arriving, gone)
    gone |= _forgotten(store, sides)
    numbers = _numbers(store, ours, [record for record in arriving if record.uid not in gone])
    our_changes = Counter(store.db.execute("SELECT kind, number FROM changes"))
    their_changes = Counter((change.kind, change.number) for change in changes)
    added = updated = 0
    for record in (record for record in theirs.by_uid.values() if record.uid not in gone):
        merged = record._replace(number=numbers[record.uid].number)
        if mine := ours.by_uid.get(record.uid):
            lead = their_changes[record.kind, record.number] - our_changes[mine.kind, mine.number]
            merged = _joined(mine, merged, lead)
        merged = _linked(merged, sides, numbers)
        if merged != mine:
            replace_record(store, merged)
            added, updated = added + (not mine), updated + bool(mine)
    _take_changes(store, changes, {(row.kind, row.number): numbers.get(row.uid) for row in arriving})
    _close_twins(store, gone)
    refused = [record._replace(number=-1) for record in arriving if record.uid in gone]
    return Merged(added, updated, refused)


def _forgotten(store: Store, sides: tuple[_Side, _Side]) -> set[str]:
    """A record that was made from a forgotten one and says the same goes with it, as it would have on one machine."""
    deleted = tombstones.deleted(store)
    gone = {uid for side in sides for uid in side.by_uid if tombstones.of_uid(uid) in deleted}
    for side in sides:
        for record in side.by_uid.values():
            if (basis := side.basis(record)) and basis.text == record.text and {basis.uid, record.uid} & gone:
                gone |= {basis.uid, record.uid}
    tombstones.add(store, map(tombstones.of_uid, gone), clock.now())
    return gone


def _numbers(store: Store, ours: _Side, arriving: list[Record]) -> dict[str, Record]:
    """Every record under the number that it has here. A new one keeps its own unless that was ever used."""
    used = dict(store.db.execute("SELECT name, value FROM counters").fetchall())
    numbered = dict(ours.by_uid)
    for record in arriving:
        if record.uid not in numbered:
            used[record.kind] = max(record.number, used.get(record.kind, 0) + 1)
            numbered[record.uid] = record._replace(number=used[record.kind])
    return numbered


def _joined(mine: Record, theirs: Record, their_lead: int) -> Record:
    """`their_lead` is how many more changes the other store knows of. Only an asset's title is ever reworded."""
    text = mine.text
    if mine.kind == ASSET and their_lead >= 0:
        text = theirs.text if their_lead else max(mine.text, theirs.text)
    elif mine.kind != ASSET and FORGOTTEN in theirs.text:
        text = kept_by_both(mine.text, theirs.text)
    return mine._replace(
        text=text,
        status=max(mine.status, theirs.status, key=_PRECEDENCE.index),
        private=mine.private and theirs.private,
        author="user" if theirs.author == "user" else mine.author,
        source_event=mine.source_event or theirs.source_event,
        updated=max(mine.updated, theirs.updated),
    )


def _linked(record: Record, sides: tuple[_Side, _Side], numbers: dict[str, Record]) -> Record:
    """Of two successors one is named, the same on every machine. The other still names what it replaces."""

    def target(field: str) -> Record | None:
        uids = [uid for side in sides if (uid := side.link(record.uid, field))]
        return numbers[min(uids)] if uids else None

    basis, replaces, replaced_by = map(target, ("basis", "replaces", "replaced_by"))
    return record._replace(
        basis=basis.typed_id if basis else None,
        replaces=replaces.number if replaces else None,
        replaced_by=replaced_by.number if replaced_by else None,
    )


def _take_changes(store: Store, changes: list[Change], records: dict[tuple[str, int], Record | None]) -> None:
    for change in changes:
        if record := records.get((change.kind, change.number)):
            row = change._replace(number=record.number)
            store.db.execute("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?)", row)
        elif (change.kind, change.number) in records:  # its event quotes a forgotten record
            identity = store.db.execute("SELECT session, origin, uid FROM events WHERE id = ?", (change.event,))
            tombstones.add(store, [name for row in identity for name in tombstones.of_event(*row)], clock.now())


def _close_twins(store: Store, gone: set[str]) -> None:
    """Two successors that say the same are no conflict."""
    for rivals in rival_decisions([row for row in every_record(store) if row.uid not in gone]):
        first: dict[str, Record] = {}
        for record in sorted(rivals, key=lambda record: (record.author != "user", record.uid)):
            if (twin := first.setdefault(fingerprint(record.text), record)) is not record:
                update_record(store, record, status="superseded", replaced_by=twin.number)
