"""A running dsh session: turns what the plugin relays into moments."""

from collections.abc import Sequence

from core import clock
from core.config import Settings
from core.errors import ThreadError
from core.harnesses import moment as moments
from core.harnesses.dsh.transcript import DshReader
from core.harnesses.moment import Moment
from core.history.reader import Json, text_of
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event

_PRESSURE_SHARE = 0.6  # dsh's own compaction starts later, and in the middle of a turn
_WINDOW_IF_UNKNOWN = 128_000
_EXTENSION_POINTS = (
    *("session/event", "agent/pre-step", "agent/status", "tools/pre-execute", "tools/post-execute"),
    *("tools", "commands", "skills", "systemPrompt", "llm", "compaction", "tokenMeter", "approval"),
)


class LiveSession:
    def __init__(self, header: Json, parent: "LiveSession | None") -> None:
        self._reader = DshReader("")
        self._reader.read(header | {"type": "session"}, 0)
        state = self._reader.state
        if state.get("agent") and parent:
            state |= {"session": parent.root, "cwd": parent.cwd}
        self.root: str = state["session"]
        self.agent: str | None = state.get("agent")
        self.cwd: str | None = state.get("cwd")
        self._forked_from: str | None = state.get("forked_from")
        self._start_reason: str | None = None  # set while the first step is still to come
        self._was_compacted = False
        self._may_compact = True

    def moment(self, kind: str, events: Sequence[Event] = (), reason: str = "") -> Moment:
        return Moment(
            kind, "dsh", self.root, clock.now(), events, agent=self.agent, reason=reason, parent=self._forked_from
        )

    def opening(self, history: list[Json]) -> Moment:
        """The session as first seen. Its card waits for the first step, which is when dsh can take it."""
        kinds = [event.get("type") for event in history]
        spoken = [kind for kind in kinds if kind in ("assistant/message", "compaction/summary")]
        self._was_compacted = spoken[-1:] == ["compaction/summary"]
        self._may_compact = not self._was_compacted
        self._start_reason = "resume" if spoken else "startup"
        return self.moment(moments.SESSION_OPENED, reason=self._start_reason)

    def read(self, records: list[Json], *, live: bool = True) -> list[Event]:
        events = []
        for record in records:
            kind = record.get("type")
            if live and kind == "compaction/end" and not record.get("data", {}).get("error"):
                self._was_compacted, self._may_compact = True, False
            elif live and kind == "assistant/message":
                self._may_compact = True
            try:
                events += self._reader.events_in(record, 0)
            except ThreadError:  # past a limit; dsh's own log still has it
                continue
        return events

    def take_compaction_chance(self) -> bool:
        """Once for each thing that the model has said since, so that a failing compaction is not tried in a loop."""
        may, self._may_compact = self._may_compact and not self.agent, False
        return may

    def step(self, number: int, messages: list[Json]) -> list[Moment]:
        if self.agent:
            return []
        due = []
        if self._start_reason:
            due.append(self.moment(moments.SESSION_START, reason=self._start_reason))
        if self._was_compacted:
            due.append(self.moment(moments.COMPACTION))
        self._start_reason, self._was_compacted = None, False
        typed = self.read([{"type": "user/message", "time": clock.now(), "data": message} for message in messages])
        return [*due, self.moment(moments.PROMPT if number == 1 or typed else moments.STEP, typed)]

    def command(self, identity: str, line: str) -> Moment:
        return self.moment(moments.PROMPT, [Event(self.root, f"command/{identity}", clock.now(), USER_MESSAGE, line)])

    def tool_moment(self, kind: str, request: Json) -> Moment:
        now, names = clock.now(), {"agent": self.agent, "tool": request["tool"], "call": request["call"]}
        events = [Event(self.root, "call", now, TOOL_CALL, input=request.get("arguments"), **names)]
        if kind == moments.AFTER_TOOL:
            events.append(
                Event(self.root, "result", now, TOOL_RESULT, text_of(request.get("content"), []), error=True, **names)
            )
        return self.moment(kind, events)


def pressure_threshold(settings: Settings, window: int | None) -> int:
    return settings.compact_pressure_tokens or int((window or _WINDOW_IF_UNKNOWN) * _PRESSURE_SHARE)


def probe_report(worked: list[str]) -> dict[str, str]:
    """A listener that has not fired may only have had no occasion to."""
    return {
        point: "ok" if point in worked else "not seen" if "/" in point else "missing" for point in _EXTENSION_POINTS
    }
