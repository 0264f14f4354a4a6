"""Decisions, goals, feedback, assets, todos and candidates: one table, numbered by kind."""

import os
from collections.abc import Iterable
from typing import Any, Final, Literal, NamedTuple, get_args

from core.hashing import hash_of
from core.store import counters
from core.store.conditions import Conditions
from core.store.database import Store
from core.store.visibility import visible
from core.text.masking import mask
from core.text.redaction import Redact

RecordKind = Literal["decision", "goal", "feedback", "asset", "todo", "candidate"]
DECISION: Final = "decision"
GOAL: Final = "goal"
FEEDBACK: Final = "feedback"
ASSET: Final = "asset"
TODO: Final = "todo"
CANDIDATE: Final = "candidate"
RECORD_KINDS: tuple[RecordKind, ...] = (DECISION, GOAL, FEEDBACK, ASSET, TODO, CANDIDATE)

Status = Literal[
    "active",
    "pending",
    "superseded",
    "revoked",
    "completed",
    "abandoned",
    "done",
    "dropped",
    "confirmed",
    "ignored",
    "expired",
]
STATUSES: tuple[Status, ...] = get_args(Status)
OPEN_STATUSES: tuple[Status, ...] = ("active", "pending")
UNREVOKED: tuple[Status, ...] = tuple(status for status in STATUSES if status != "revoked")

Actor = Literal["user", "agent", "detected"]  # who makes a change; `detected` is a rule that read the user's words
Author = Literal[Actor, "distilled", "teammate"]  # whose words a record holds

TYPED_PREFIXES: dict[RecordKind, str] = {
    DECISION: "dec",
    GOAL: "gol",
    FEEDBACK: "fdb",
    ASSET: "asset",
    TODO: "todo",
    CANDIDATE: "cand",
}


class Record(NamedTuple):
    kind: RecordKind
    number: int
    session: str
    text: str  # an asset's title
    status: Status
    private: bool
    author: Author
    label: str | None  # preference or correction; what a candidate would become
    path: str | None
    source_event: int | None
    basis: str | None  # typed id of the goal behind a todo, or of the candidate behind a decision
    replaces: int | None
    replaced_by: int | None
    bans: str | None  # the names that a feedback row stops, one to a line
    created: str
    updated: str
    uid: str
    is_global: bool = False

    def masked(self) -> "Record":
        return self._replace(text=mask(self.text), path=self.path and mask(self.path))

    def redacted(self, redact: Redact) -> "Record":
        bans = "\n".join(name for name in (self.bans or "").splitlines() if redact(name) == name)
        return self._replace(text=redact(self.text), path=self.path and redact(self.path), bans=bans or None)

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def short_id(self) -> str:
        """As typed after a kind: #3, t#3, c#3 or g#3."""
        return f"{'g' if self.is_global else {TODO: 't', CANDIDATE: 'c'}.get(self.kind, '')}#{self.number}"

    @property
    def typed_id(self) -> str:
        """As `cat`, `why` and `forget` take it."""
        return f"{'global' if self.is_global else TYPED_PREFIXES[self.kind]}-{self.number}"

    @property
    def name(self) -> str:
        return f"{self.kind} {self.short_id}"


STORED_FIELDS = Record._fields[:-1]

# A private successor supersedes a shared decision for its own session alone, until it is published.
# `+later.kind` keeps SQLite on the predecessor index; on the primary key a list costs the square of its length.
_AS_SEEN = f"""
    WITH successors AS (
        SELECT records.*, CASE WHEN kind = 'decision' AND status = 'active' THEN (
            SELECT max(later.number) FROM records later WHERE later.replaces = records.number
            AND +later.kind = 'decision' AND later.status != 'revoked' AND {visible("later")}
        ) END AS private_successor
        FROM records WHERE {visible("records")}
    ), seen AS (
        SELECT kind, number, session, text, private, author, label,
            path, basis, bans, created, updated, uid, fingerprint,
            CASE WHEN private_successor THEN 'superseded'
                 WHEN kind = 'candidate' AND status = 'pending' AND created < :expire_before THEN 'expired'
                 ELSE status END AS status,
            coalesce(replaced_by, private_successor) AS replaced_by,
            (SELECT id FROM events WHERE id = source_event AND {visible("events")}) AS source_event,
            (SELECT number FROM records earlier WHERE earlier.kind = 'decision'
             AND earlier.number = successors.replaces AND {visible("earlier")}) AS replaces
        FROM successors
    )
"""


class Records:
    """The records of one store as one viewer sees them."""

    def __init__(
        self,
        store: Store,
        viewer: str | None,
        expire_before: str = "",
        *,
        is_global: bool = False,
        as_stored: bool = False,
    ) -> None:
        self.store = store
        self.is_global = is_global
        self.as_stored = as_stored
        self._viewpoint = {"viewer": viewer, "expire_before": expire_before}

    def _select(self, where: str = "1", limit: int = -1, **values: Any) -> list[Record]:
        """Newest first. `where` is SQL over the fields of Record, with named parameters."""
        if self.is_global and not self.store.exists:
            return []
        sql = (
            f"{_AS_SEEN} SELECT {', '.join(STORED_FIELDS)} FROM seen WHERE {where} ORDER BY number DESC LIMIT {limit:d}"
        )
        rows = self.store.db.execute(sql, self._viewpoint | values)
        found = [Record._make((*row[:5], bool(row[5]), *row[6:], self.is_global)) for row in rows]
        may_hold_secrets = found and not self.as_stored and self.store.last_old_event
        return [record.masked() for record in found] if may_hold_secrets else found

    def where(
        self,
        *,
        kinds: Iterable[RecordKind] | None = None,
        statuses: Iterable[Status] | None = None,
        session: str | None = None,
        source_events: Iterable[int] | None = None,
        basis: str | None = None,
        private: bool | None = None,
        has_bans: bool | None = None,
        limit: int = -1,
    ) -> list[Record]:
        """The records that meet every condition given, newest first."""
        test = (
            Conditions()
            .one_of("kind", kinds)
            .one_of("status", statuses)
            .one_of("source_event", source_events)
            .plus("session = {}", session)
            .plus("basis = {}", basis)
            .flag("private", private)
            .flag("bans IS NOT NULL", has_bans)
        )
        return self._select(test.sql, limit, **test.values)

    def get(self, kind: str, number: int) -> Record | None:
        return next(iter(self._select("kind = :kind AND number = :number", kind=kind, number=number)), None)

    def open(self, kind: str) -> list[Record]:
        return self._select("kind = :kind AND status IN ('active', 'pending')", kind=kind)

    def alike(self, kind: str, text: str) -> list[Record]:
        """Rows in any state that say the same thing. An asset is matched by its path."""
        return self._select("kind = :kind AND fingerprint = :print", kind=kind, print=_fingerprint(kind, text))

    def predecessor(self, decision: Record) -> Record | None:
        where = "kind = 'decision' AND number < :this AND (number = :replaces OR replaced_by = :this)"
        return next(iter(self._select(where, 1, this=decision.number, replaces=decision.replaces)), None)

    def current(self, decision: Record) -> Record | None:
        """The decision that holds now in this one's chain, if any does. Two machines may each have continued it."""
        waiting, seen = [decision], set()
        while waiting:
            if (found := waiting.pop()).is_open:
                return found
            if found.number not in seen and found.replaced_by:
                seen.add(found.number)
                later = "kind = 'decision' AND (number = :named OR (replaces = :this AND NOT private))"
                named = found.replaced_by  # it is tried first, since every machine names the same one
                waiting += sorted(
                    self._select(later, named=named, this=found.number), key=lambda one: one.number == named
                )
        return None


def _fingerprint(kind: str, text: str) -> str:
    from core.text.words import fingerprint  # a tool hook only reads records

    return hash_of(text if kind == ASSET else fingerprint(text))


def new_uid() -> str:
    return os.urandom(12).hex()


def next_number(store: Store, kind: str) -> int:
    """Numbers are never used twice, even after `forget`."""
    counters.add(store, kind)
    return counters.get(store, kind)


def insert_record(store: Store, record: Record) -> None:
    row = (*record[:-1], _fingerprint(record.kind, (record.path or "") if record.kind == ASSET else record.text))
    store.db.execute(f"INSERT INTO records VALUES ({', '.join('?' * len(row))})", row)
    counters.put(store, record.kind, max(record.number, counters.get(store, record.kind)))


def replace_record(store: Store, record: Record) -> None:
    """In place of the one with its uid, if there is one."""
    store.db.execute("DELETE FROM records WHERE uid = ?", (record.uid,))
    insert_record(store, record)


def update_record(store: Store, record: Record, **fields: Any) -> Record:
    assignments = ", ".join(f"{field} = :{field}" for field in fields)
    store.db.execute(
        f"UPDATE records SET {assignments} WHERE kind = :kind AND number = :number",
        {"kind": record.kind, "number": record.number, **fields},
    )
    return record._replace(**fields)


def every_record(store: Store) -> list[Record]:
    """Isolated records too, as stored. Only for code that copies or erases them, never for an answer."""
    rows = store.db.execute(f"SELECT {', '.join(STORED_FIELDS)} FROM records ORDER BY kind, number")
    return [Record._make((*row[:5], bool(row[5]), *row[6:], False)) for row in rows]
