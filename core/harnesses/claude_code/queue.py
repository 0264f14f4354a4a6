"""Prompts typed while the agent is busy. Some come again as a `user` record; for the rest, this is the only copy."""

from core import clock
from core.hashing import hash_of
from core.history.fields import Json
from core.store.events import QUEUED
from core.text.envelopes import unwrap

_REMEMBERED = 32
_PUT_BACK_SECONDS = 2


class Queue:
    """A view of the reader's state, which knows the waiting prompts by a mark of their text."""

    def __init__(self, state: Json) -> None:
        self._state = state
        self._entries: list[Json] = state.setdefault("queue", [])

    @property
    def is_waiting(self) -> bool:
        return any(entry["stage"] in ("waiting", "handed over") for entry in self._entries)

    def origin_for(self, texts: list[str], ts: str) -> str:
        """A front end may hand over several prompts in one instant."""
        earlier = sum(entry["ts"] == ts for entry in self._entries)
        return f"{QUEUED}{ts}/{_mark(texts)[:2]}{earlier or ''}"

    def add(self, texts: list[str], origin: str, ts: str) -> None:
        mark, size = _mark(texts), len("\n".join(texts))
        self._entries[:] = [one for one in self._entries if (one["mark"], one["stage"]) != (mark, "withdrawn")]
        self._entries.append({"mark": mark, "size": size, "origin": origin, "ts": ts, "stage": "waiting"})
        del self._entries[:-_REMEMBERED]

    def put_back(self, texts: list[str], ts: str) -> bool:
        """Whether this prompt has just left the queue undelivered. Claude Code can take and return one endlessly."""
        mark = _mark(texts)
        for entry in self._entries:
            if entry["mark"] == mark and entry["stage"] != "withdrawn" and ts < entry.get("may_return_until", ""):
                entry["stage"] = "waiting"
                return True
        return False

    def note(self, operation: str, texts: list[str], ts: str) -> None:
        """Only newer versions say which prompt an operation took."""
        if operation == "dequeue":
            self._state["dequeued"] = True
        for entry in self._entries if operation in ("dequeue", "remove") else ():
            if entry["stage"] == "waiting" and (not texts or entry["mark"] == _mark(texts)):
                entry["may_return_until"] = ts and clock.shifted(ts, _PUT_BACK_SECONDS)
                entry["stage"] = "handed over" if operation == "remove" else "waiting"

    def note_answer(self) -> None:
        self._state["dequeued"] = False
        for entry in self._entries:
            if entry["stage"] == "handed over":
                entry["stage"] = "answered"

    def withdraw(self, texts: list[str]) -> str | None:
        """The user took a prompt back to edit it. Returns when it was typed."""
        mark = _mark(texts)
        for entry in reversed(self._entries):
            if entry["mark"] == mark:
                entry["stage"] = "withdrawn"
                return str(entry["ts"])
        return None

    def parted(self, texts: list[str]) -> list[list[str]]:
        """The prompts in a record. Those that waited together are delivered as one, with line breaks between them."""
        rest, prompts = "\n".join(texts), []
        for entry in self._entries:
            if entry["stage"] == "waiting" and _mark(first := [rest[: entry["size"]]]) == entry["mark"]:
                prompts.append(first)
                rest = rest[entry["size"] :].removeprefix("\n")
        return prompts if len(prompts) > 1 and not rest else [texts]

    def holds(self, texts: list[str]) -> bool:
        return any(entry["mark"] == _mark(texts) for entry in self._entries)

    def take(self, texts: list[str], *, is_from_queue: bool = False) -> str | None:
        """The origin of the prompt that a later record repeats.

        One that was answered may have been typed again, unless the record says that it comes from the queue.
        """
        mark = _mark(texts)
        alike = [entry for entry in self._entries if entry["mark"] == mark]
        open_ = [entry for entry in alike if entry["stage"] != "answered"]
        if not (found := open_ or (alike[-1:] if is_from_queue or self._state.get("dequeued") else [])):
            return None
        self._entries.remove(found[0])
        return str(found[0]["origin"])


def _mark(texts: list[str]) -> str:
    """Enough to tell the prompts of a queue apart, and too little to give away a secret in one."""
    return hash_of(" ".join(" ".join(unwrap(text).typed or text for text in texts).split()))[:5]
