"""The event, and reading the log."""

import json
import zlib
from _thread import get_ident
from collections.abc import Iterator
from functools import cache
from typing import Any, Final, Literal, NamedTuple, TypedDict

from core.store.database import Store
from core.text.masking import mask, mask_json
from core.text.redaction import Redact, redact_json
from core.text.toolcalls import describe_arguments

EventKind = Literal[
    "user_message",
    "assistant_message",
    "reasoning",
    "tool_call",
    "tool_result",
    "compact_checkpoint",
    "notice",
    "change",
    "fact",
    "raw",
]
USER_MESSAGE: Final = "user_message"
ASSISTANT_MESSAGE: Final = "assistant_message"
REASONING: Final = "reasoning"
TOOL_CALL: Final = "tool_call"
TOOL_RESULT: Final = "tool_result"
CHECKPOINT: Final = "compact_checkpoint"
NOTICE: Final = "notice"  # text in the user's turn that the user did not type, a subagent's task included
CHANGE: Final = "change"  # what happened to a record
FACT: Final = "fact"  # what the harness noted about the session: the body is the value, `meta["name"]` a FactName
RAW: Final = "raw"  # a transcript record that we do not interpret

SEARCHABLE_KINDS: Final = (USER_MESSAGE, ASSISTANT_MESSAGE, REASONING, TOOL_CALL, TOOL_RESULT, CHECKPOINT, NOTICE)
EVENT_KINDS: tuple[EventKind, ...] = (*SEARCHABLE_KINDS, CHANGE, FACT, RAW)
BOOKKEEPING_KINDS: Final = (FACT, RAW)  # nobody said or did these, and their times may be the time of reading

FactName = Literal["folder", "branch", "title", "user_title", "pull_request", "commit", "remote", "rewound"]
# How a user's message arrived, if not as a prompt: typed on refusing a call, typed or picked in answer to the agent's
# question, as the agent's plan, which the user approved, or from a script that ran the harness once.
Via = Literal["refusal", "answer", "choice", "plan", "script"]

QUEUED = "queued/"  # starts the origin of a prompt that was seen waiting, which a later record may repeat
PROVISIONAL = "live/"  # starts the origin of a message that a hook saw before the transcript had it
SECOND_COPY = "second copy"  # the type of a raw event that stands where a release had stored a message twice

COLUMNS = "id, session, origin, uid, ts, kind, agent, tool, call, error, private, searchable, meta, body"
MAX_NAME_CHARS = 512  # of a session, an origin or a tool
_COMPRESS_FROM_CHARS = 512  # a shorter text saves little, and each of its readers pays for it
_SHORTEST_TASK_CHARS = 12
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode  # `loads` also looks for spaces at both ends, which takes as long


class Meta(TypedDict, total=False):
    """What only some events have. Imported event lines may bring other keys, which are kept and never read."""

    rewound: bool  # any event: the user took this part of the conversation back
    undated: bool  # any event: its time does not show whether the session was isolated then
    via: Via  # a user's message
    question: str  # a user's message: what the agent had asked
    around_paste: list[str]  # a user's message: its typed parts, where the harness showed the rest to be pasted
    exit_code: int | None  # a tool's result
    pruned: bool  # a tool's result or a raw event: `thread prune` emptied it
    running: bool  # a tool's result: the command had not ended yet
    outcome_unknown: bool  # a tool's result: the hook was not told whether it failed
    name: FactName  # a fact
    guessed: bool  # a folder: it is gone, and only the ASCII words of its path are known
    about: str  # a title: the uid of the last event that it sums up
    said: list[list[Any]]  # a change: citations of the words that the record rests on
    type: str  # a raw event: the kind of record
    isolates: bool  # a raw event: a prompt follows that was queued behind the line that isolates
    injected: bool  # a raw event: it holds what a hook gave the model
    occasion: str  # a recall: the moment at which it was sent
    sessions: list[str]  # a recall: the sessions that it quotes
    keys: list[str]  # a recall: of the standing words or traps in it
    why: str  # a recall: why they were chosen
    kind: str  # a recall: what it holds, if not earlier work


class Replay(NamedTuple):
    """Says that an event may repeat, under a new id and time, one of these sessions."""

    sessions: list[str]
    is_certain: bool


class Event:
    """One entry of the log. A subagent's events carry the parent's `session` and their own `agent`.

    Code that makes thousands gives the arguments by position, which takes a third of the time.
    """

    # On the way in only:
    formerly: str | None = None  # another origin under which it may be stored
    part_of: "Event | None" = None  # what it was cut out of, and is forgotten with
    replay: Replay | None = None
    is_scripted = False  # the harness ran without a terminal

    def __init__(
        self,
        session: str,
        origin: str,
        ts: str,
        kind: EventKind,
        body: str = "",
        uid: str | None = None,
        agent: str | None = None,
        tool: str | None = None,
        call: str | None = None,
        input: Any = None,
        error: bool = False,
        private: bool = False,
        searchable: bool = True,
        meta: Meta | None = None,
        id: int = 0,
        images: list[tuple[str, bytes]] | None = None,
        cwd: str | None = None,
        is_masked: bool = False,
    ) -> None:
        self.id = id
        self.session = session
        self.origin = origin  # identity within the session
        self.uid = uid  # the harness's own uuid: identity across sessions
        self.ts = ts
        self.kind = kind
        self.body = body
        self.agent = agent
        self.tool = tool
        self.call = call
        self.input = input  # a tool call's arguments
        self.error = error
        self.private = private
        self.searchable = searchable  # false for raw records and for the echo of our own output
        self.meta: Meta = meta or {}
        self.images = images  # media type and bytes, on the way in only
        self.is_masked = is_masked  # already, on its way in
        self.cwd = cwd  # on the way in only

    @property
    def has_more_than_arguments(self) -> bool:
        return bool(self.formerly or self.part_of or self.replay or self.is_scripted)

    @property
    def via(self) -> Via | None:
        return self.meta.get("via")

    @property
    def is_rewound(self) -> bool:
        """It lies on a branch of the conversation that the user took back."""
        return bool(self.meta.get("rewound"))

    @property
    def arguments(self) -> dict[str, Any]:
        """A call's input, if that is an object."""
        return self.input if isinstance(self.input, dict) else {}

    @property
    def text(self) -> str:
        """What a person reads and what search indexes."""
        if self.input is None:
            return self.body
        return "\n".join(filter(None, (self.body, describe_arguments(self.input))))

    def mask(self) -> None:
        if not self.is_masked:
            self.body = mask(self.body)
            if self.input is not None or self.meta:
                self.input, self.meta = mask_json(self.input), mask_json(self.meta)

    def redact(self, redact: Redact) -> bool:
        """True if that changed it."""
        before = (self.body, self.input, self.meta)
        self.body, self.input = redact(self.body), redact_json(self.input, redact)
        if self.kind != FACT:  # whose `meta` holds only our own words
            self.meta = redact_json(self.meta, redact)
        return (self.body, self.input, self.meta) != before

    def gives(self, text: str) -> bool:
        """Whether one of this call's arguments is the text or, as a shell line does, holds it."""
        given = [one for one in self.arguments.values() if isinstance(one, str)]
        return text in given or (len(text) >= _SHORTEST_TASK_CHARS and any(text in one for one in given))

    @property
    def typed_id(self) -> str:
        return f"event-{self.id}"


@cache
def _zstd(thread: int) -> tuple[Any, Any]:
    """A pair for each thread, since two must not share one."""
    import zstandard

    return zstandard.ZstdCompressor(level=1), zstandard.ZstdDecompressor()


def pack(event: Event, *, in_bulk: bool = False) -> str | bytes:
    """The `body` column: text, compressed if it is long. A tool call holds the JSON pair of its body and input.

    zstd is several times faster than zlib, but importing it would cost a hook more than all its writing.
    """
    text = to_json([event.body, event.input]) if event.kind == TOOL_CALL else event.body
    if len(text) < _COMPRESS_FROM_CHARS:
        return text
    is_said = event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE)  # hooks read these, to recall them
    packed: bytes = (
        _zstd(get_ident())[0].compress(text.encode()) if in_bulk and not is_said else zlib.compress(text.encode(), 1)
    )
    return packed


def expand(packed: str | bytes) -> str:
    if isinstance(packed, str):
        return packed
    data: bytes = (
        _zstd(get_ident())[1].decompress(packed) if packed.startswith(_ZSTD_MAGIC) else zlib.decompress(packed)
    )
    return data.decode()


def unpack(kind: str, packed: str | bytes) -> tuple[str, Any]:
    """The body and the input."""
    text = expand(packed)
    body, arguments = _from_json(text)[0] if kind == TOOL_CALL else (text, None)
    return body, arguments


def masked_if_old(event: Event, last_old_event: int) -> Event:
    if event.id <= last_old_event:
        event.mask()
    return event


def from_row(row: tuple[Any, ...]) -> Event:
    number, session, origin, uid, ts, kind, agent, tool, call, error, private, searchable, meta, body = row
    body, arguments = unpack(kind, body)
    error, private, searchable, meta = error != 0, private != 0, searchable != 0, meta and _from_json(meta)[0]
    return Event(
        session, origin, ts, kind, body, uid, agent, tool, call, arguments, error, private, searchable, meta, number
    )


def name_of(value: Any) -> str:
    """An id or a tool name. Anything but short text means that the record has another shape than we know."""
    if not isinstance(value, str) or not 0 < len(value) <= MAX_NAME_CHARS:
        raise TypeError("not a name")
    value.encode()
    return value


def stored_event(store: Store, where: str, *values: object) -> Event | None:
    """The first that meets an SQL test, isolated or not: only for code that writes the log."""
    row = store.db.execute(f"SELECT {COLUMNS} FROM events WHERE {where}", values).fetchone()
    return from_row(row) if row else None


def content_of(event: Event) -> tuple[Any, ...]:
    """The columns that may change once it is stored."""
    meta = to_json(event.meta) if event.meta else None
    return event.kind, event.tool, event.call, event.error, event.searchable, meta, pack(event)


def rewrite_event(store: Store, event: Event) -> None:
    sql = "UPDATE events SET (kind, tool, call, error, searchable, meta, body) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
    store.db.execute(sql, (*content_of(event), event.id))
    store.new_epoch()


def make_private(store: Store, number: int) -> None:
    if store.db.execute("UPDATE events SET private = 1 WHERE id = ? AND private != 1", (number,)).rowcount:
        store.new_epoch()


def every_event(store: Store, session: str | None = None) -> Iterator[Event]:
    """Isolated events too: only for code that copies or erases the log. Rows may be changed meanwhile."""
    test = "session = :session" if session else "1"
    sql = f"SELECT {COLUMNS} FROM events WHERE id > :last AND {test} ORDER BY id LIMIT 100"
    last = 0
    while rows := store.db.execute(sql, {"last": last, "session": session}).fetchall():
        last = rows[-1][0]
        yield from map(from_row, rows)


def last_event_id(store: Store) -> int:
    return store.value("SELECT max(id) FROM events") or 0


def images_of(store: Store, event: Event) -> list[tuple[str, str, bytes]]:
    """Hash, media type and bytes of each image in an event."""
    sql = (
        "SELECT hash, media_type, data FROM event_images JOIN images USING (hash) WHERE event = ? ORDER BY images.rowid"
    )
    return store.db.execute(sql, (event.id,)).fetchall()


def is_applied(store: Store, event: int) -> bool:
    return store.value("SELECT 1 FROM applied WHERE event = ?", (event,)) is not None


def mark_applied(store: Store, event: int) -> bool:
    """Note that the command in a message has run. False if it had already."""
    return store.db.execute("INSERT OR IGNORE INTO applied VALUES (?)", (event,)).rowcount == 1
