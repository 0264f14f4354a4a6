"""Appending to the log: masked, stored once, and private when its session is isolated."""

import os

from core import clock
from core.hashing import digest
from core.project import Project
from core.store import privacy, sessions
from core.store.database import Store
from core.store.events import (
    ASSISTANT_MESSAGE,
    FACT,
    MAX_NAME_CHARS,
    SEARCHABLE_KINDS,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    pack,
    select_events,
    to_json,
)
from core.text.escaping import OWN_TAGS
from core.text.masking import mask
from core.text.phrases import command_line
from core.text.toolcalls import is_own_call, touched_paths

_OWN_OPENINGS = (*OWN_TAGS, '{"status": "found", "results"')
_PROVISIONAL = "live/"
_INSERT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"


def provisional_origin(body: str, suffix: str) -> str:
    """The origin of a message that a hook saw first. The transcript's copy later takes over that same row."""
    return f"{_PROVISIONAL}{digest((command_line(body) or body).strip())}/{suffix}"


def tombstones(event: Event) -> list[str]:
    return [digest(f"{event.session}\n{event.origin}"), *([digest(event.uid)] if event.uid else [])]


def session_tombstone(session: str) -> str:
    return digest(f"{session}\n")


def _storable(name: str) -> str:
    """A name built from a record's fields or a file's name may be one that SQLite or an import would refuse."""
    is_text = name.isascii() or name == name.encode(errors="replace").decode()
    return name if is_text and len(name) <= MAX_NAME_CHARS else digest(name)


class Appender:
    """Appends events within one transaction, for whose length it caches what it looks up."""

    def __init__(
        self, store: Store, project: Project | None = None, harness: str | None = None, *, in_bulk: bool = False
    ) -> None:
        self._in_bulk = in_bulk
        self._store = store
        self._db = store.db
        self._project = project
        self._harness = harness
        self._roots: dict[tuple[str, str | None], str] = {}
        self._spans: dict[str, list[sessions.Span]] = {}
        self._calls: dict[tuple[str, str | None], tuple[str | None, bool, bool]] = {}
        self._paths: dict[tuple[str, str | None], str] = {}
        self._has_provisional: dict[str, bool] = {}
        self._has_tombstones = store.value("SELECT 1 FROM forgotten LIMIT 1") is not None

    def append(self, event: Event) -> bool:
        """Store an event unless it is known or was forgotten. Sets `event.id`, which stays 0 for a forgotten one."""
        event.session, event.origin = _storable(event.session), _storable(event.origin)
        event.uid, event.agent = event.uid and _storable(event.uid), event.agent and _storable(event.agent)
        if event.kind == FACT:
            self._send_to_its_session(event)
        event.session = self._root(event)
        if self._is_known(event) or (self.is_forgotten(event)):
            return False
        if event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE) and not event.agent and self._has_twin(event):
            return False
        event.mask()
        self.classify(event)
        self.insert(event)
        return True

    def restore(self, event: Event, number: int | None) -> bool:
        """Like `append`, for an event from another store, which has already classified it."""
        if self._is_known(event) or (self.is_forgotten(event)):
            return False
        event.mask()
        event.searchable = event.searchable and event.kind in SEARCHABLE_KINDS
        self.insert(event, number)
        return True

    def insert(self, event: Event, number: int | None = None) -> None:
        """Write an event exactly as given."""
        meta = to_json(event.meta) if event.meta else None
        identity = (number, event.session, event.origin, event.uid, event.ts, event.kind, event.agent)
        facts = (event.tool, event.call, int(event.error), int(event.private), int(event.searchable), meta)
        event.id = self._db.execute(_INSERT, (*identity, *facts, pack(event, in_bulk=self._in_bulk))).lastrowid or 0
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
        about = fact.meta and fact.meta.get("about")
        if isinstance(about, str) and (
            session := self._store.value("SELECT session FROM events WHERE uid = ?", (about,))
        ):
            fact.session, fact.meta = (
                session,
                {key: value for key, value in (fact.meta or {}).items() if key != "about"},
            )

    def _attach_images(self, event: Event) -> None:
        for media_type, data in event.images or ():
            self._db.execute("INSERT OR IGNORE INTO images VALUES (?, ?, ?)", (name := digest(data), media_type, data))
            self._db.execute("INSERT OR IGNORE INTO event_images VALUES (?, ?)", (event.id, name))

    def _root(self, event: Event) -> str:
        if (root := self._roots.get((event.session, event.agent))) is None:
            root = self._roots[event.session, event.agent] = sessions.root_of(self._store, event.session)
            sessions.note_session(self._store, root, self._harness)
            privacy.follow(self._store, root)
            self._has_tombstones = self._store.value("SELECT 1 FROM forgotten LIMIT 1") is not None
            if event.agent and event.agent != root:
                sessions.note_session(self._store, event.agent, self._harness, parent=root)
        return root

    def _is_known(self, event: Event) -> bool:
        row = self._db.execute(
            """SELECT id, session, private, uid FROM events WHERE session = ? AND origin = ?
               UNION ALL SELECT id, session, private, uid FROM events WHERE uid = ?""",
            (event.session, event.origin, event.uid),
        ).fetchone()
        if row is None:
            return False
        event.id, first_session, was_private, uid = row
        if first_session != event.session and event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE):
            self._follow_copied_history(event, first_session, was_private)
        if event.uid and not uid:  # a hook saw it first, without the uuid that a fork will repeat
            self._db.execute("UPDATE OR IGNORE events SET uid = ? WHERE id = ?", (event.uid, event.id))
        return True

    def _follow_copied_history(self, event: Event, parent: str, was_private: bool) -> None:
        """A fork starts as isolated as the last message that it copied, or as a parent isolated from outside."""
        fork = event.session
        if self._store.value(
            "SELECT 1 FROM events WHERE session = ? AND kind NOT IN ('raw', 'fact') AND origin NOT LIKE 'live/%'",
            (fork,),
        ):
            return
        switched_outside = any(not span.until and not span.from_message for span in self._spans_of(parent))
        if was_private or switched_outside:
            sessions.isolate(self._store, fork, event.ts, from_message=True)
        else:
            self._db.execute(
                "DELETE FROM isolation WHERE session = ? AND since <= ? AND from_message", (fork, event.ts)
            )
        self._spans.pop(fork, None)

    def inherit_isolation(self, successor: str, parent: str, ts: str) -> None:
        """What follows a session that was isolated at that time starts isolated."""
        was_isolated = any(not span.until or span.since <= ts < span.until for span in self._spans_of(parent))
        if was_isolated and not self._spans_of(successor):
            sessions.isolate(self._store, successor, ts)
            del self._spans[successor]

    def is_forgotten(self, event: Event) -> bool:
        if not self._has_tombstones:
            return False
        sql = "SELECT ts FROM forgotten WHERE hash = ?"
        if any(self._store.value(sql, (name,)) for name in tombstones(event)):
            return True
        session_forgotten_at = self._store.value(sql, (session_tombstone(event.session),))
        return session_forgotten_at is not None and event.ts <= session_forgotten_at

    def _has_twin(self, event: Event) -> bool:
        """A hook and a transcript give one message no common id, so they are matched by text."""
        if event.origin.startswith(_PROVISIONAL):
            self._has_provisional[event.session] = True
            event.id = self._transcript_copy(event)
        else:
            event.id = self._provisional_copy(event)
            if event.id:
                self._db.execute(
                    "UPDATE events SET origin = ?, uid = ? WHERE id = ?", (event.origin, event.uid, event.id)
                )
                self._attach_images(event)
        return bool(event.id)

    def _provisional_copy(self, event: Event) -> int:
        sql = "SELECT min(id) FROM events WHERE session = ? AND origin > ? AND origin < ? || char(127)"
        if event.session not in self._has_provisional:
            self._has_provisional[event.session] = bool(
                self._store.value(sql, (event.session, _PROVISIONAL, _PROVISIONAL))
            )
        if not self._has_provisional[event.session]:
            return 0
        prefix = provisional_origin(mask(event.body), "")
        return self._store.value(f"{sql} AND +kind = ?", (event.session, prefix, prefix, event.kind)) or 0

    def _transcript_copy(self, event: Event) -> int:
        """The same words as the session's last message, or as one written since the hook ran or still queued."""
        where = """session = :viewer AND kind = :kind AND origin NOT LIKE 'live/%' AND id NOT IN applied
            AND id IN (SELECT id FROM events WHERE session = :viewer ORDER BY id DESC LIMIT 500)
            AND (ts >= :ts OR (origin LIKE 'queued/%' AND uid IS NULL) OR id = (SELECT id FROM events
                WHERE session = :viewer AND kind NOT IN ('raw', 'fact') ORDER BY id DESC))"""
        recent = select_events(self._store, event.session, where, kind=event.kind, ts=clock.shifted(event.ts, -1))
        return next((twin.id for twin in list(recent) if twin.body.strip() == event.body.strip()), 0)

    def classify(self, event: Event) -> None:
        """Decide whether an event is searchable and whether it is private."""
        is_echo = event.body[:64].lstrip().startswith(_OWN_OPENINGS)
        if event.kind == USER_MESSAGE and not event.agent:
            self._follow_isolation_line(event)
        elif event.kind == TOOL_CALL:
            is_echo = is_own_call(event.tool or "", event.input)
        elif event.kind == TOOL_RESULT and event.call:
            tool, answers_us, call_was_private = self._call(event)
            event.tool = event.tool or tool
            event.private = event.private or call_was_private
            is_echo = is_echo or answers_us
        if spans := self._spans_of(event.session):
            # What we told a session may quote its private rows, even after it has left isolation.
            undated = bool(event.meta and event.meta.get("undated"))
            event.private = event.private or is_echo or undated or any(_covers(span, event) for span in spans)
        event.searchable = event.searchable and not is_echo and event.kind in SEARCHABLE_KINDS
        if event.kind == TOOL_CALL:
            self._calls[event.session, event.call] = (event.tool, is_echo, event.private)

    def _follow_isolation_line(self, event: Event) -> None:
        line = command_line(event.body)
        if line in ("/thread-iso", "/thread-uniso"):
            switch = sessions.unisolate if line == "/thread-uniso" else sessions.isolate
            switch(self._store, event.session, event.ts, from_message=True)
            self._spans.pop(event.session, None)

    def _call(self, result: Event) -> tuple[str | None, bool, bool]:
        if cached := self._calls.get((result.session, result.call)):
            return cached
        row = self._db.execute(
            """SELECT tool, NOT searchable, private FROM (
                   SELECT kind, call, tool, searchable, private FROM events WHERE session = ? ORDER BY id DESC LIMIT 500
               ) WHERE kind = 'tool_call' AND call = ?""",
            (result.session, result.call),
        ).fetchone()
        return (row[0], bool(row[1]), bool(row[2])) if row else (None, False, False)

    def _spans_of(self, session: str) -> list[sessions.Span]:
        if (spans := self._spans.get(session)) is None:
            spans = self._spans[session] = sessions.spans(self._store, session)
        return spans


def _covers(span: sessions.Span, event: Event) -> bool:
    if span.until is not None:
        return span.since <= event.ts < span.until
    # Times can step back, so the order of arrival decides. Only a subagent's file is read out of that order.
    return not (event.agent and span.from_message and event.ts < span.since)
