"""Whether a new event is private. This is the only place that decides it; `visibility.py` says what follows from it."""

import re
from functools import cached_property

from core.shell.own_calls import may_ask_us
from core.store import isolation
from core.store.database import Store
from core.store.events import (
    ASSISTANT_MESSAGE,
    BOOKKEEPING_KINDS,
    CHECKPOINT,
    COLUMNS,
    FACT,
    NOTICE,
    PROVISIONAL,
    RAW,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    from_row,
    make_private,
    unpack,
)
from core.store.queries import MAIN_AGENT, Events
from core.store.reading import BEHIND, Reading
from core.store.tombstones import SessionTombstones
from core.text.phrases import asks_for_isolation, command_line
from core.text.toolcalls import action_of

_SHORTEST_RECORD, _SHORTEST_LINE = 8, 16  # a shorter text also occurs by chance
_CALLS_SEARCHED = 200
_LABEL_WORDS = 3  # that a script may put before a line, such as its number


def switch_in(event: Event) -> bool | None:
    """True for isolation, False for its end: a line that was typed or still waits in a queue, or our own notice."""
    if event.agent:
        return None
    if event.kind == USER_MESSAGE:
        return asks_for_isolation(event.body) or (False if command_line(event.body) == "/thread-uniso" else None)
    if event.kind == RAW and event.meta.get("injected"):
        from core.text.own_output import isolation_told_in

        return isolation_told_in(event.body)
    return event.meta.get("isolates") if event.kind == RAW else None


class SessionPrivacy:
    """Follows one session through one source, for the length of a transaction."""

    def __init__(self, store: Store, session: str, reading: Reading, forgotten: SessionTombstones) -> None:
        self._store = store
        self._session = session
        self._spans = isolation.spans(store, session)
        self._era = isolation.era_of(self._spans)
        self._forgotten = forgotten
        self.place = reading.place_in(session, self._era, forgotten.times_forgotten)

    @property
    def era(self) -> int | None:
        """What an event is stored with: how many switches are known to have come before it."""
        return self._era if self._era and self._is_current else None

    @property
    def _is_current(self) -> bool:
        return self.place.era == self._era

    def is_private(self, event: Event, call: Event | None, *, is_dated_by_its_writer: bool) -> bool:
        """`call` is the one that a result answers."""
        if event.private or (call and call.private):
            return True
        if self._forgotten.has_lost_rows and _sums_up(event):
            return True
        if not self._spans:
            return False
        if event.kind == NOTICE and event.agent and not self._is_current and self._is_task_of_shared_call(event):
            self.place.era = self._era
        if isolation.has_open(self._spans) or not self._is_current:
            return True
        # Event lines have no transcript whose end could be found. Their own times can only hide more.
        if is_dated_by_its_writer and any(span.since <= event.ts < (span.until or "") for span in self._spans):
            return True
        return self._may_quote_private_rows(event, call)

    def pass_known(self, era: int | None) -> None:
        """The source has come to an event that is stored already, and so tells where it stands."""
        if self._spans:
            self.place.era = self._era if era == self._era else BEHIND

    def follow_switch(self, event: Event) -> None:
        """Switch the session from this event on, if it says so."""
        if (isolates := switch_in(event)) is None:
            return
        if event.kind == USER_MESSAGE:
            self.switch(isolates, event.ts, is_written=not event.origin.startswith(PROVISIONAL))
        elif self._is_current and isolates != isolation.has_open(self._spans):  # a source that lags brings old news
            self.switch(isolates, event.ts)
            if isolates and event.meta.get("injected"):
                self._hide_unanswered_prompt()
        else:
            return
        if isolates and not event.origin.startswith(PROVISIONAL):
            self._hide_subagents_since(event.ts)

    def switch(self, isolates: bool, ts: str, *, is_written: bool = True) -> None:
        was_current, era_before = self._is_current, self._era
        change = isolation.isolate if isolates else isolation.unisolate
        change(self._store, self._session, ts, is_written=is_written)
        self._spans = isolation.spans(self._store, self._session)
        self._era = isolation.era_of(self._spans)
        self.place.era_at_start += self._era - era_before
        self.place.era = self._era if was_current else BEHIND

    def follow_parent(self, parent: str, ts: str, *, is_starting: bool) -> None:
        """A successor that is starting is as isolated as its parent. One read later may stem from any earlier time."""
        spans = isolation.spans(self._store, parent)
        if not self._spans and (isolation.has_open(spans) if is_starting else spans):
            self.switch(True, ts, is_written=not is_starting)

    def follow_copied_message(self, parent: str, was_private: bool, ts: str) -> None:
        """A fork starts as isolated as the last message that it copied, or as a parent that a command isolated."""
        spans = isolation.spans(self._store, parent)
        self.switch(was_private or isolation.has_open([span for span in spans if not span.is_written]), ts)

    def _hide_unanswered_prompt(self) -> None:
        """The notice is logged after the prompt that it went with."""
        said = Events(self._store, None).where(session=self._session, agent=MAIN_AGENT)
        last = said.where(kinds=(USER_MESSAGE, ASSISTANT_MESSAGE, TOOL_CALL)).last()
        if last and last.kind == USER_MESSAGE:
            make_private(self._store, last.id)

    def _hide_subagents_since(self, ts: str) -> None:
        """Their files may have been read before the transcript that shows the isolation."""
        sql = "UPDATE events SET private = 1 WHERE session = ? AND agent IS NOT NULL AND ts >= ? AND private != 1"
        if self._store.db.execute(sql, (self._session, ts)).rowcount:
            self._store.new_epoch()

    def _is_task_of_shared_call(self, task: Event) -> bool:
        """A subagent's file names no place in its parent's, but opens with the words that the parent's call gave it."""
        rows = self._store.db.execute(
            f"""SELECT {COLUMNS} FROM events WHERE session = ? AND kind = 'tool_call' AND era = ? AND NOT private
               ORDER BY id DESC LIMIT ?""",
            (self._session, self._era, _CALLS_SEARCHED),
        )
        return any(from_row(row).gives(task.body) for row in rows.fetchall())

    def _may_quote_private_rows(self, event: Event, call: Event | None) -> bool:
        """A session still sees its private rows after isolation, so its summary or what we tell it may quote them."""
        if event.kind in (RAW, CHECKPOINT) or event.meta.get("undated"):
            return True
        if event.kind in BOOKKEEPING_KINDS or event.kind == ASSISTANT_MESSAGE:
            return False
        from core.text.own_output import own_spans

        if event.kind == TOOL_CALL:
            return may_ask_us(event.tool or "", event.input)
        if own_spans(event.body):
            return True
        if event.kind not in (TOOL_RESULT, NOTICE):
            return False
        words = _words_of(event.body)
        return any(quotation in words for quotation in self._private_words) or self._repeats_private_output(event)

    def _repeats_private_output(self, event: Event) -> bool:
        """Whether it has a line of the session's work that only private rows hold. Any script may run `thread cat`."""
        if action_of(event.tool) == "write":
            return False
        lines = [line.split() for line in _lines_of(event.body)]
        ends = {" ".join(words[start:]) for words in lines for start in range(_LABEL_WORDS + 1)}
        repeated = ends & self._private_output
        return bool(repeated) and not repeated <= self._output(private=False)

    @cached_property
    def _private_output(self) -> set[str]:
        return self._output(private=True)

    def _output(self, *, private: bool) -> set[str]:
        """The lines of the session's work, as opposed to its messages."""
        sql = f"""SELECT {COLUMNS} FROM events WHERE session = ? AND (private != 0) = ? AND searchable
                  AND kind IN ('tool_call', 'tool_result', 'reasoning', 'notice', 'compact_checkpoint')"""
        texts = (_lines_of(from_row(row).text) for row in self._store.db.execute(sql, (self._session, private)))
        return {
            line
            for lines in texts
            for line in lines
            if len(line) >= (_SHORTEST_LINE if private and len(lines) > 1 else _SHORTEST_RECORD)
        }

    @cached_property
    def _private_words(self) -> set[str]:
        """What `cat` would print of the session's private records and messages."""
        db, own = self._store.db, (self._session,)
        records = [
            _words_of(text) for (text,) in db.execute("SELECT text FROM records WHERE session = ? AND private", own)
        ]
        messages = db.execute(
            """SELECT kind, body FROM events WHERE session = ? AND private AND searchable
               AND kind IN ('user_message', 'assistant_message')""",
            own,
        )
        lines = [_words_of(line) for kind, body in messages for line in unpack(kind, body)[0].splitlines()]
        return {text for text in records if len(text) >= _SHORTEST_RECORD} | {
            line for line in lines if len(line) >= _SHORTEST_LINE
        }


def _sums_up(event: Event) -> bool:
    """The harness writes a summary or a title from all that its agent holds, forgotten or not."""
    return event.kind == CHECKPOINT or (event.kind == FACT and bool(event.meta.get("undated")))


def _lines_of(text: str) -> list[str]:
    """Each as its words. In JSON a string's start and end count as line breaks."""
    return list(filter(None, map(_words_of, re.split(r'\n|\\+n|": ?\[?"|"[,}\]]', text))))


def _words_of(text: str) -> str:
    """The same for a text and for its copy inside JSON."""
    text = re.sub(r"\\+u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), text) if "\\u" in text else text
    return " ".join(re.findall(r"\w+", re.sub(r"\\+[nrt]", " ", text)))
