"""What every transcript reader has in common."""

import json
from typing import Any

from core import clock
from core.errors import LimitError, ThreadError
from core.hashing import digest
from core.history.source import Source
from core.history.tally import Tally
from core.store.events import FACT, NOTICE, RAW, USER_MESSAGE, Event, EventKind, FactName, Via, to_json
from core.store.events import name_of as name_of
from core.text.envelopes import unwrap
from core.text.masking import mask_json
from core.text.phrases import command_line

Json = dict[str, Any]
Images = list[tuple[str, bytes]]


class Reader:
    """Turns one file's records into events. `state` is JSON, saved with the cursor, and never holds user text."""

    harness: str | None = None

    def __init__(self, path: str) -> None:
        self.path = path
        self.state: Json = {}
        self.tally = Tally()

    @staticmethod
    def recognises(record: Json) -> bool:
        """Whether a record shows that a file of JSON lines is this harness's."""
        return False

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        """The sources in a file of this harness that is not JSON lines; None for any other file.

        Where a file holds many sessions, `session` narrows them to that one and its subagents.
        """
        return None

    @staticmethod
    def parent_files(path: str, session: str) -> list[str]:
        """Where the transcript of a subagent's session may lie."""
        return []

    @property
    def awaits_copy(self) -> bool:
        """A coming record may repeat an event under its proper name, so a batch had better not end here."""
        return False

    def saved_state(self) -> Json:
        """A copy, since reading may go on before the cursor is stored."""
        copy: Json = json.loads(json.dumps(self.state))
        return copy

    def events_in(self, record: Json, line: int) -> list[Event]:
        """A record of an unexpected shape is kept raw, so that a new harness version loses nothing."""
        try:
            try:
                return self.read(record, line)
            except (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError):
                return self.salvage(record)
            except LimitError:
                raise
            except ThreadError:
                if self.harness is None:
                    raise
                return self.salvage(record)
        except RecursionError:
            raise LimitError("nested too deeply") from None

    def read(self, record: Json, line: int) -> list[Event]:
        raise NotImplementedError

    def salvage(self, record: Json) -> list[Event]:
        """What becomes of a record whose shape `read` did not expect."""
        return self.raw(record, f"unexpected {str(record.get('type'))[:40]}")

    def event(self, origin: str, kind: EventKind, body: str = "", **fields: Any) -> Event:
        state = self.state
        ts = state.get("ts") or clock.now()
        return Event(state["session"], origin, ts, kind, body, agent=state.get("agent"), cwd=state.get("cwd"), **fields)

    def origin_by_time(self, content: str) -> str:
        """For a record without an id. Its place in a file will not do: a file can be cut back and continued."""
        ts = self.state.get("ts", "")
        count = self.state["same_time"][1] + 1 if self.state.get("same_time", [None])[0] == ts else 0
        self.state["same_time"] = [ts, count]
        return self._own(f"{ts}/{count}/{digest(content)[:3]}")  # too short a digest to give away a secret

    def prompt(self, origin: str, texts: list[str], images: Images | None = None) -> list[Event]:
        """The user's turn: a notice of what is wrapped around the typed words, then those. Either may be missing."""
        found = [unwrap(text) for text in texts]
        typed = "\n".join(one.typed for one in found if one.typed)
        wrapping = "\n".join(block for one in found for block in one.wrapping)
        is_telling = any(one.is_telling for one in found)
        if self.state.get("agent") or (wrapping and not typed):  # a subagent's task was written by a model
            return [self.event(origin, NOTICE, "\n".join(texts), searchable=is_telling or bool(typed), images=images)]
        message = self.event(origin, USER_MESSAGE, typed, images=images)
        if not wrapping:
            return [message]
        notice = self.event(f"{origin}/notice", NOTICE, wrapping, searchable=is_telling)
        notice.part_of = message
        return [notice, message]

    def reply(self, result: Event, words: str, via: Via, question: str | None = None) -> list[Event]:
        """The user's words inside a tool's result. A tool could forge them, so they never act as a command."""
        if not words.strip() or command_line(words):
            return []
        origin = f"{result.origin}/{digest(question)[:8] if question else via}"
        meta = {"via": via, "question": question} if question else {"via": via}
        message = self.event(origin, USER_MESSAGE, words.strip(), call=result.call, meta=meta)
        message.agent, message.part_of = None, result
        return [message]

    def rewound(self, since: str, until: str) -> list[Event]:
        """The user took back what lies between these times, both included."""
        return self.fact("rewound", f"{since}/{until}")

    def fact(self, name: FactName, value: object, about: str | None = None) -> list[Event]:
        """A fact about the session, if it has changed. `about` is the uid of the last event that a title sums up."""
        if not isinstance(value, str) or not value.strip() or self.state.get("agent"):
            return []
        mark, marks = digest(f"{self.state['session']}\n{value}\n{about}"), self.state.setdefault("facts", {})
        if marks.get(name) == mark:
            return []
        marks[name] = mark
        meta: Json = {"name": name, "about": about} if about else {"name": name}
        if name in ("title", "user_title"):  # it may sum up what was said in isolation, whenever it is written
            meta["undated"] = True
        return [self.event(f"fact/{name}/{mark}/{self.state.get('ts', '')}", FACT, value, meta=meta)]

    def _own(self, origin: str) -> str:
        """A subagent shares its parent's session, so its origins carry its own id."""
        return f"{self.state['agent']}:{origin}" if self.state.get("agent") else origin

    def drop(self, name: str) -> list[Event]:
        self.tally.dropped[name] += 1
        return []

    def raw(self, record: Json, name: str, uid: str | None = None) -> list[Event]:
        self.tally.kept_raw[name] += 1
        body = to_json(mask_json(record))
        # Without a time of its own, or quoting our own output, it may hold what an isolated session saw.
        undated = "<thread_memory" in body or not ("timestamp" in record or "time" in record or "ts" in record)
        meta = {"type": name, "undated": True} if undated else {"type": name}
        return [self.event(f"raw/{uid or digest(body)}", RAW, body, uid=uid, meta=meta, is_masked=True)]


def text_of(content: Any, images: Images) -> str:
    """The text of a string or of content blocks. Inline images are moved to `images`; unknown blocks stay as JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, (text_of(block, images) for block in content)))
    if isinstance(content, dict):
        if isinstance(text := content.get("text"), str):
            return text
        if image := _image(content):
            images.append(image)
            return ""
    return "" if content is None else json.dumps(content, ensure_ascii=False)


def _image(block: Json) -> tuple[str, bytes] | None:
    from binascii import Error, a2b_base64

    source = block["source"] if isinstance(block.get("source"), dict) else block
    media_type, data = source.get("media_type") or source.get("mimeType") or source.get("mediaType"), source.get("data")
    if isinstance(address := block.get("image_url"), str) and address.startswith("data:"):
        media_type, _, data = address.removeprefix("data:").partition(";base64,")
    if not isinstance(data, str) or not data or not str(media_type).startswith(("image/", "application/pdf")):
        return None
    try:
        return str(media_type), a2b_base64(data)
    except (Error, ValueError):
        return None


def arguments_of(value: Any) -> Any:
    """Arguments that a harness logged as a JSON string."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def path_of(value: Any) -> str | None:
    """A recorded path, unless no file could have it."""
    is_usable = isinstance(value, str) and "\0" not in value and value == value.encode(errors="replace").decode()
    return value if is_usable and value else None
