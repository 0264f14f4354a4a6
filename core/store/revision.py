"""Storing events that the log may already hold in another form: under an earlier name, misfiled, or since rewritten."""

from typing import Literal

from core import clock
from core.hashing import hash_of
from core.shell.own_calls import is_own_call
from core.store import sessions, tombstones
from core.store.database import Store
from core.store.events import (
    BOOKKEEPING_KINDS,
    COLUMNS,
    NOTICE,
    SEARCHABLE_KINDS,
    SECOND_COPY,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    EventKind,
    Replay,
    content_of,
    from_row,
    rewrite_event,
    stored_event,
)
from core.store.log import Appender
from core.store.queries import Events
from core.text.masking import mask
from core.text.redaction import FORGOTTEN

Outcome = Literal["added", "corrected", "known", "forgotten"]
_Likeness = tuple[EventKind, str]

_COMPARED_CHARS = 24
_EARLY_COPY = "copy-of/"
_HOOK_SECONDS = 10


class Reviser:
    """Appends a source's events in their order, within one transaction."""

    def __init__(self, store: Store, appender: Appender, *, follows_rewrites: bool = False) -> None:
        self._store = store
        self._appender = appender
        self._follows_rewrites = follows_rewrites
        self._replayed: dict[str, dict[_Likeness, list[Event]]] = {}
        self._early_copies: dict[str, dict[_Likeness, list[Event]]] = {}
        self._has_left_replay = False
        self.redacted: list[tuple[str, str]] = []  # rows that format 1 took a text out of, each with its original

    def append(self, event: Event) -> Outcome:
        if event.part_of:
            self._take_former_name(event.part_of)
            if self._appender.is_forgotten(event.part_of):
                return "forgotten"
        self._take_former_name(event)
        if event.replay and (outcome := self._match_replay(event, event.replay)):
            return outcome
        self._claim_early_copy(event)
        if self._appender.append(event):
            return "added"
        if not event.id:
            return "forgotten"
        stored = None if event.kind in BOOKKEEPING_KINDS else stored_event(self._store, "id = ?", event.id)
        return "corrected" if stored and stored.session == event.session and self._correct(stored, event) else "known"

    def _take_former_name(self, event: Event) -> None:
        """A row keeps its origin for good, since exports and tombstones know it by that."""
        former, event.formerly = event.formerly, None
        if not former:
            return
        session = sessions.root_of(self._store, event.session)
        stored = stored_event(self._store, "session = ? AND origin = ?", session, former)
        # A line's number stood for another event in another file of the session, whose uid its row may have taken.
        is_same = stored and _is_same(stored, event)
        if stored and (is_same or stored.uid == event.uid) and (uid := event.uid if is_same else None) != stored.uid:
            self._store.db.execute("UPDATE OR IGNORE events SET uid = ? WHERE id = ?", (uid, stored.id))
        if is_same or self._appender.is_forgotten(Event(session, former, event.ts, event.kind)):
            event.origin = former

    def _match_replay(self, event: Event, replay: Replay) -> Outcome | None:
        """A fork's copy takes the name of what it repeats. None if the event is to be appended."""
        if self._has_left_replay and not replay.is_certain:
            return None
        for session in replay.sessions:
            if session not in self._replayed:
                self._replayed[session] = {}
                for earlier in Events(self._store, session).where(session=session, kinds=SEARCHABLE_KINDS):
                    self._replayed[session].setdefault(_likeness(earlier, earlier.body), []).append(earlier)
        likeness = _likeness(event, mask(event.body))
        for session in replay.sessions:
            if alike := self._replayed[session].get(likeness):
                original = alike.pop(0)
                event.uid = original.uid or f"{session}/{original.origin}"
                self._store.db.execute("UPDATE OR IGNORE events SET uid = ? WHERE id = ?", (event.uid, original.id))
                self._appender.append(event)  # which knows it now, and lets the fork follow its isolation
                return "known"
        self._has_left_replay = self._has_left_replay or event.kind == USER_MESSAGE
        if replay.is_certain and tombstones.any_in(self._store) and any(map(self._is_held, replay.sessions)):
            return "forgotten"
        if replay.is_certain and event.uid == f"{event.session}/{event.origin}":  # it has no id of its own
            event.uid = f"{_EARLY_COPY}{replay.sessions[0]}/{event.uid}"
        return None

    def _claim_early_copy(self, event: Event) -> None:
        """A fork that was read before its parent holds this event already. That row takes its name and its time."""
        if event.session not in self._early_copies:
            prefix = f"{_EARLY_COPY}{event.session}/"
            sql = f"SELECT {COLUMNS} FROM events WHERE uid > ? AND uid < ? || char(127) ORDER BY +id"
            copies = self._early_copies[event.session] = {}
            for copy in map(from_row, self._store.db.execute(sql, (prefix, prefix))):
                copies.setdefault(_likeness(copy, copy.body), []).append(copy)
        copies = self._early_copies[event.session]
        if not copies or not event.uid or stored_event(self._store, "uid = ?", event.uid):
            return
        if alike := copies.get(_likeness(event, mask(event.body))):
            sql = "UPDATE events SET uid = ?, ts = ? WHERE id = ?"
            self._store.db.execute(sql, (event.uid, event.ts, alike.pop(0).id))

    def _is_held(self, session: str) -> bool:
        return bool(self._replayed[session]) or tombstones.has(self._store, tombstones.of_session(session))

    def _correct(self, stored: Event, event: Event) -> bool:
        if stored.meta.get("type") == SECOND_COPY or stored.meta.get("pruned"):
            return False
        is_blanked = stored.kind == TOOL_RESULT and stored.body == FORGOTTEN != event.body
        if self._appender.is_forgotten(stored):
            if not is_blanked and FORGOTTEN in stored.text:
                self.redacted.append((stored.text, event.text))
            return False
        if FORGOTTEN in stored.text and not is_blanked:
            return False
        if is_blanked or (stored.kind in (TOOL_CALL, TOOL_RESULT) and not stored.searchable):
            if not self._reveal(stored, event, is_blanked=is_blanked):
                return False
        elif not self._differs(stored, event):
            return False
        event.mask()
        self._appender.classify(event)
        event.meta = stored.meta | event.meta if stored.kind == event.kind else event.meta
        event.id, event.tool = stored.id, event.tool or stored.tool
        if content_of(event) == content_of(stored):
            return False
        rewrite_event(self._store, event)
        return True

    def _reveal(self, stored: Event, event: Event, *, is_blanked: bool) -> bool:
        """Whether a call or its result, which was taken for ours alone, is more than that."""
        call = stored if stored.kind == TOOL_CALL else Events(self._store, stored.session).call_of(stored)
        if call is None or is_own_call(call.tool or "", call.input):
            return False
        if not is_blanked:
            event.body, event.input = stored.body, stored.input
            return True
        from core.store.repair import foreign_part

        event.body = foreign_part(event.body, call) or FORGOTTEN
        return event.body != FORGOTTEN

    def _differs(self, stored: Event, event: Event) -> bool:
        if stored.kind != event.kind or stored.via != event.via:
            return True
        if "around_paste" in event.meta and "around_paste" not in stored.meta:
            return True
        if event.kind == TOOL_RESULT and event.error and not stored.error and not stored.meta:
            return True
        # A hook's copy of a tool call differs from the transcript's in small ways, and either will do.
        is_compared = self._follows_rewrites or event.kind in (USER_MESSAGE, NOTICE)
        return is_compared and (stored.body.strip(), stored.input) != (event.body.strip(), event.input)


def _is_same(stored: Event, event: Event) -> bool:
    """A row that a hook made first has the hook's time."""
    if stored.ts == event.ts and (stored.kind == event.kind or NOTICE in (stored.kind, event.kind)):
        return True
    return stored.uid in (None, event.uid) and mask(event.body).strip()[:_COMPARED_CHARS] in stored.body


def _likeness(event: Event, masked_body: str) -> _Likeness:
    """In a subagent's copy, the user's words are a notice."""
    if event.kind in (TOOL_CALL, TOOL_RESULT) and event.call:
        return event.kind, event.call
    return NOTICE if event.kind == USER_MESSAGE else event.kind, hash_of(masked_body.strip())


def mark_rewound(store: Store, session: str, since: str, until: str) -> list[int]:
    """Mark what was said and done in a stretch that the user took back. Returns the ids."""
    if since:  # a prompt that a hook stored has the hook's time, which is just before its record's
        last_said = store.db.execute(
            """SELECT kind, ts FROM events WHERE session = ? AND ts BETWEEN ? AND ? AND agent IS NULL
               AND kind IN ('user_message', 'assistant_message', 'tool_result') ORDER BY ts DESC, id DESC""",
            (session, clock.shifted(since, -_HOOK_SECONDS), since),
        ).fetchone()
        since = last_said[1] if last_said and last_said[0] == USER_MESSAGE else since
    rows = store.db.execute(
        """SELECT id FROM events WHERE session = ? AND ts BETWEEN ? AND ?
           AND kind NOT IN ('raw', 'fact', 'change') AND origin NOT LIKE 'live/%'""",
        (session, since, until),
    ).fetchall()
    sql = "UPDATE events SET meta = json_set(coalesce(meta, '{}'), '$.rewound', json('true')) WHERE id = ?"
    store.db.executemany(sql, rows)
    return [number for (number,) in rows]
