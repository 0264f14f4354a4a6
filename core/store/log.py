"""Appending to the log: masked, stored once, and private when its session is isolated."""

import os
import sqlite3
from contextlib import suppress
from functools import cached_property

from core import clock
from core.hashing import hash_of
from core.project import Project
from core.shell.own_calls import is_own_call
from core.store import homes, order, sessions, tombstones
from core.store.database import UNREADABLE, Store
from core.store.events import (
    ASSISTANT_MESSAGE,
    BOOKKEEPING_KINDS,
    FACT,
    MAX_NAME_CHARS,
    NOTICE,
    PROVISIONAL,
    SEARCHABLE_KINDS,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    expand,
    pack,
    stored_event,
    to_json,
)
from core.store.privacy import SessionPrivacy
from core.store.queries import Events
from core.store.reading import Reading
from core.text.escaping import OWN_TAGS
from core.text.masking import mask
from core.text.phrases import command_line
from core.text.redaction import FORGOTTEN, Redact
from core.text.toolcalls import touched_paths

IN_ANOTHER_PROJECT = -1  # as the id of an event that was not stored, because its session's home has it
# A statement that may abort first copies every page that it changes, which is slow.
_INSERT = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_IDENTIFIED = """SELECT id, session, private, uid, era, ts FROM events WHERE session = ? AND origin = ?
                 UNION ALL SELECT id, session, private, uid, era, ts FROM events WHERE uid = ?"""
_RECENT_EVENTS = 500


def provisional_origin(body: str, suffix: str) -> str:
    """The origin of a message that a hook saw first. The transcript's copy later takes over that same row."""
    return f"{PROVISIONAL}{hash_of((command_line(body) or body).strip())}/{suffix}"


def _storable(name: str) -> str:
    """A name built from a record's fields or a file's name may be one that SQLite or an import would refuse."""
    is_text = name.isascii() or name == name.encode(errors="replace").decode()
    return name if is_text and len(name) <= MAX_NAME_CHARS else hash_of(name)


class _Session:
    """What is known of one session for the length of a transaction."""

    def __init__(self, store: Store, name: str, reading: Reading) -> None:
        self.tombstones = tombstones.SessionTombstones(store, name)
        self.privacy = SessionPrivacy(store, name, reading, self.tombstones)
        self.place = self.privacy.place
        self.latest_unknown: str | None = None
        self.elsewhere = [other for other in homes.other_holders(store, name) if homes.has_conversation(other, name)]


class Appender:
    """Appends events within one transaction, for whose length it caches what it looks up."""

    def __init__(
        self,
        store: Store,
        project: Project | None = None,
        harness: str | None = None,
        reading: Reading | None = None,
        *,
        in_bulk: bool = False,
    ) -> None:
        self._in_bulk = in_bulk
        self._store = store
        self._db = store.db
        self._project = project
        self._harness = harness
        self._reading = reading or Reading(store)
        self._roots: dict[tuple[str, str | None], str] = {}
        self._sessions: dict[str, _Session] = {}
        self._calls: dict[tuple[str, str | None], Event] = {}
        self._paths: dict[tuple[str, str | None], str] = {}
        self._has_provisional: dict[str, bool] = {}

    def append(self, event: Event) -> bool:
        """Store an event unless it is known or was forgotten. Sets `event.id`, which stays 0 for a forgotten one."""
        event.session, event.origin = _storable(event.session), _storable(event.origin)
        event.uid, event.agent = event.uid and _storable(event.uid), event.agent and _storable(event.agent)
        if event.kind == FACT:
            self._send_to_its_session(event)
        event.session = self._root(event)
        session = self._session(event.session)
        if self._is_known(event) or self._repeats_forgotten(event, session) or self._is_in_another_project(event):
            return False
        is_message = event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE, NOTICE) and not event.agent
        if is_message and (self._has_twin(event) or self._was_forgotten_unread(event)):
            return False
        if session.place.is_in_forgotten_part and not self._follows_from_stored_event(event):
            return False
        session.place.is_in_forgotten_part = False
        event.mask()
        session.privacy.follow_switch(event)
        self.classify(event)
        is_late = order.is_ordered(event) and event.ts < self._latest_unknown(event.session, session)
        self.insert(event, era=session.privacy.era)
        if is_late:
            order.note_late(self._store, event, session.place.last_event)
        if event.kind not in BOOKKEEPING_KINDS:
            session.place.last_event = event.id
        return True

    def _latest_unknown(self, name: str, session: _Session) -> str:
        """What a hook reports as it happens is never late."""
        if session.latest_unknown is None and self._reading.has_source:
            session.latest_unknown = order.latest_unknown(self._store, name, session.place.last_event)
        return session.latest_unknown or ""

    def restore(self, event: Event, number: int | None) -> bool:
        """Like `append`, for an event from another store, which has already classified it."""
        if self._is_known(event, is_restored=True) or self.is_forgotten(event):
            return False
        event.mask()
        self._redact(event)
        event.searchable = event.searchable and event.kind in SEARCHABLE_KINDS
        self.insert(event, number)
        return True

    def insert(self, event: Event, number: int | None = None, *, era: int | None = None) -> None:
        """Write an event exactly as given."""
        meta = to_json(event.meta) if event.meta else None
        identity = (number, event.session, event.origin, event.uid, event.ts, event.kind, event.agent)
        facts = (event.tool, event.call, int(event.error), int(event.private), int(event.searchable), meta)
        row = (*identity, *facts, pack(event, in_bulk=self._in_bulk), era)
        written = self._db.execute(_INSERT, row)
        if not written.rowcount:
            raise sqlite3.IntegrityError("the event breaks a constraint of the log")
        event.id = written.lastrowid or 0
        if event.images:
            self._attach_images(event)
        if event.kind == TOOL_CALL and self._project:
            for path in touched_paths(event.tool or "", event.input):
                if (stored := self._paths.get((path, event.cwd))) is None:
                    base = event.cwd if event.cwd and os.path.isabs(event.cwd) else None
                    stored = self._paths[path, event.cwd] = self._project.relative(path, base)
                self._db.execute("INSERT OR IGNORE INTO touches VALUES (?, ?)", (stored, event.id))

    def _send_to_its_session(self, fact: Event) -> None:
        """A harness may write one session's title into another's transcript, naming only the event that it ends on."""
        if not isinstance(about := fact.meta.get("about"), str):
            return
        if session := self._store.value("SELECT session FROM events WHERE uid = ?", (about,)):
            fact.session = session
            del fact.meta["about"]
        elif tombstones.has(self._store, tombstones.of_uid(about)):
            fact.body = FORGOTTEN
        else:
            fact.private = True  # the session that it describes may be isolated

    def _attach_images(self, event: Event) -> None:
        for media_type, data in event.images or ():
            self._db.execute("INSERT OR IGNORE INTO images VALUES (?, ?, ?)", (name := hash_of(data), media_type, data))
            self._db.execute("INSERT OR IGNORE INTO event_images VALUES (?, ?)", (event.id, name))

    def _root(self, event: Event) -> str:
        if (root := self._roots.get((event.session, event.agent))) is None:
            root = self._roots[event.session, event.agent] = sessions.root_of(self._store, event.session)
            sessions.note_session(self._store, root, self._harness)
            if event.agent and event.agent != root:
                sessions.note_session(self._store, event.agent, self._harness, parent=root)
        return root

    def _session(self, name: str) -> _Session:
        if name not in self._sessions:
            self._sessions[name] = _Session(self._store, name, self._reading)
        return self._sessions[name]

    def _is_known(self, event: Event, *, is_restored: bool = False) -> bool:
        if (row := self._db.execute(_IDENTIFIED, (event.session, event.origin, event.uid)).fetchone()) is None:
            return False
        event.id, first_session, was_private, uid, era, _ = row
        if event.uid and not uid:  # a hook saw it first, without the uuid that a fork will repeat
            self._db.execute("UPDATE OR IGNORE events SET uid = ? WHERE id = ?", (event.uid, event.id))
        if is_restored:
            return True
        if first_session == event.session:
            self._pass_known(event, era)
        elif event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE) and not self._has_own_history(event.session):
            self._session(event.session).privacy.follow_copied_message(first_session, bool(was_private), event.ts)
        return True

    def _repeats_forgotten(self, event: Event, session: _Session) -> bool:
        """A fork that copies a forgotten event may retell it, just as the session that said it may."""
        if (is_forgotten := session.tombstones.name(event)) and not session.tombstones.has_lost_rows:
            tombstones.add(self._store, [tombstones.of_loss(event.session)], event.ts)
            session.tombstones.has_lost_rows = True
        return is_forgotten

    def _is_in_another_project(self, event: Event) -> bool:
        """If the event is to be copied here all the same, it stays as private as it is there."""
        for other in self._session(event.session).elsewhere:
            with suppress(*UNREADABLE):
                if row := other.db.execute(_IDENTIFIED, (event.session, event.origin, event.uid)).fetchone():
                    _, _, was_private, uid, era, ts = row
                    self._pass_known(event, era)
                    event.private = event.private or bool(was_private)
                    if not self._reading.may_copy and (ts == event.ts or (uid and uid == event.uid)):
                        event.id = IN_ANOTHER_PROJECT
                        return True
        return False

    def _pass_known(self, event: Event, era: int | None) -> None:
        # Bookkeeping is known by its content, which may come again, and event lines come in any order.
        if event.kind not in BOOKKEEPING_KINDS and self._harness:
            session = self._session(event.session)
            session.privacy.pass_known(era)
            session.place.is_in_forgotten_part = False
            session.place.last_event, session.latest_unknown = event.id, None

    def _has_own_history(self, session: str) -> bool:
        sql = "SELECT 1 FROM events WHERE session = ? AND kind NOT IN ('raw', 'fact') AND origin NOT LIKE 'live/%'"
        return self._store.value(sql, (session,)) is not None

    def inherit_isolation(self, successor: str, parent: str, ts: str, *, is_starting: bool = True) -> None:
        self._session(successor).privacy.follow_parent(parent, ts, is_starting=is_starting)

    def is_forgotten(self, event: Event) -> bool:
        return self._session(event.session).tombstones.name(event)

    def _follows_from_stored_event(self, event: Event) -> bool:
        """A subagent's task, or output that was moved to a file, is as recent as the stored event that names it."""
        recent = Events(self._store, event.session).where(session=event.session)
        if event.kind == NOTICE and event.agent:
            return any(call.gives(event.body) for call in recent.where(kinds=[TOOL_CALL]).newest_first(_RECENT_EVENTS))
        if event.kind == TOOL_RESULT and event.meta.get("undated"):
            return any(
                event.origin in one.body for one in recent.where(kinds=[TOOL_RESULT]).newest_first(_RECENT_EVENTS)
            )
        return False

    def _has_twin(self, event: Event) -> bool:
        """A hook and a transcript give one message no common id, so they are matched by text."""
        if event.origin.startswith(PROVISIONAL):
            self._has_provisional[event.session] = True
            event.id = self._transcript_copy(event)
        else:
            event.id = self._provisional_copy(event)
            if event.id:
                self._db.execute(
                    "UPDATE events SET origin = ?, uid = ? WHERE id = ?", (event.origin, event.uid, event.id)
                )
                self._attach_images(event)
                self._pass_known(event, self._store.value("SELECT era FROM events WHERE id = ?", (event.id,)))
        return bool(event.id)

    def _was_forgotten_unread(self, event: Event) -> bool:
        return not event.origin.startswith(PROVISIONAL) and self._session(event.session).tombstones.name_unread(
            event.session, lambda: provisional_origin(mask(event.body), "")
        )

    def _provisional_copy(self, event: Event) -> int:
        sql = "SELECT min(id) FROM events WHERE session = ? AND origin > ? AND origin < ? || char(127)"
        if event.session not in self._has_provisional:
            self._has_provisional[event.session] = bool(
                self._store.value(sql, (event.session, PROVISIONAL, PROVISIONAL))
            )
        if not self._has_provisional[event.session]:
            return 0
        prefix = provisional_origin(mask(event.body), "")
        kind = USER_MESSAGE if event.kind == NOTICE else event.kind  # a hook takes every prompt for the user's
        return self._store.value(f"{sql} AND +kind = ?", (event.session, prefix, prefix, kind)) or 0

    def _transcript_copy(self, event: Event) -> int:
        """The same words as the session's last message, or as one written since the hook ran or still queued."""
        rows = self._db.execute(
            """SELECT id, body FROM events WHERE session = :session AND kind = :kind AND origin NOT LIKE 'live/%'
               AND id NOT IN applied
               AND id IN (SELECT id FROM events WHERE session = :session ORDER BY id DESC LIMIT 500)
               AND (ts >= :ts OR (origin LIKE 'queued/%' AND uid IS NULL) OR id = (
                   SELECT id FROM events WHERE session = :session AND kind NOT IN ('raw', 'fact') ORDER BY id DESC
               )) ORDER BY id""",
            {"session": event.session, "kind": event.kind, "ts": clock.shifted(event.ts, -1)},
        )
        said = (self._redactor(event.body) if self._redactor else event.body).strip()
        found = [(number, expand(body).strip()) for number, body in rows.fetchall()]
        return next((number for number, body in found if body == said), 0) or _last_of_joined(found, said)

    @cached_property
    def _redactor(self) -> Redact | None:
        return tombstones.text_redactor(self._store)

    def _redact(self, event: Event) -> None:
        if self._redactor:
            event.redact(self._redactor)

    def classify(self, event: Event) -> None:
        """Take forgotten texts out of a masked event, and decide whether it is searchable and whether it is private."""
        self._redact(event)
        call = self._call_of(event) if event.kind == TOOL_RESULT and event.call else None
        event.tool = event.tool or (call.tool if call else None)
        event.searchable = event.searchable and event.kind in SEARCHABLE_KINDS and not _is_all_ours(event, call)
        privacy = self._session(event.session).privacy
        event.private = privacy.is_private(event, call, is_dated_by_its_writer=self._harness is None)
        if event.kind == TOOL_CALL:
            self._calls[event.session, event.call] = event

    def _call_of(self, result: Event) -> Event | None:
        if cached := self._calls.get((result.session, result.call)):
            return cached
        where = """kind = 'tool_call' AND call = ?
                   AND id IN (SELECT id FROM events WHERE session = ? ORDER BY id DESC LIMIT ?) ORDER BY id DESC"""
        return stored_event(self._store, where, result.call, result.session, _RECENT_EVENTS)


def _last_of_joined(messages: list[tuple[int, str]], said: str) -> int:
    """Prompts that waited together reach a hook as one text."""
    last = 0
    for number, body in messages:
        if body and said.startswith(body):
            last, said = number, said.removeprefix(body).lstrip()
    return 0 if said else last


def _is_all_ours(event: Event, call: Event | None) -> bool:
    """Where our output stands beside other text, the event is searchable, and the index leaves out our part."""
    if event.kind == TOOL_CALL:
        return is_own_call(event.tool or "", event.input)
    if call and is_own_call(call.tool or "", call.input):
        return True
    return event.kind != TOOL_RESULT and event.body[:64].lstrip().startswith(OWN_TAGS)
