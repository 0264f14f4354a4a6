"""A running dsh session: turns what the plugin relays into moments."""

import json
import sys
from collections.abc import Callable, Sequence

from core import clock
from core.config import Home, Settings, load_settings
from core.errors import ThreadError
from core.files import write_atomically
from core.harnesses import moment as moments
from core.harnesses.dsh.transcript import DshReader
from core.harnesses.harness import Harness
from core.harnesses.moment import Moment
from core.harnesses.relay import Relay, Respond
from core.history.fields import Json, text_of
from core.store.events import FACT, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.phrases import command_line

_PRESSURE_SHARE = 0.6  # dsh's own compaction starts later, and in the middle of a turn
_WINDOW_IF_UNKNOWN = 128_000
_EXTENSION_POINTS = (
    *("session/event", "agent/pre-step", "agent/status", "tools/pre-execute", "tools/post-execute"),
    *("tools", "commands", "skills", "systemPrompt", "llm", "compaction", "tokenMeter", "approval"),
)


class DshRelay(Relay):
    def __init__(self, harness: Harness, home: Home) -> None:
        super().__init__(harness, home)
        self._sessions: dict[str, LiveSession] = {}

    def offer(self) -> Json:
        try:
            return {"auto_compact": load_settings(self.home).auto_compact}
        except ThreadError:  # the first step reports it
            return {"auto_compact": False}

    def caller(self, request: Json) -> tuple[str | None, str | None]:
        if not request.get("header"):
            return None, None
        session = self._session(request)
        return session.cwd, session.root

    def shows_warning(self, request: Json) -> bool:
        return request.get("type") == "step"

    def answer(self, request: Json, respond: Respond) -> Json | None:
        handlers: dict[str, Callable[[Json, Respond], Json | None]] = {
            "history": self._on_history,
            "events": self._on_events,
            "recognise": self._on_recognise,
            "command": self._on_command,
            "step": self._on_step,
            "before_tool": self._on_before_tool,
            "failure": self._on_failure,
            "pressure": self._on_pressure,
            "end": self._on_end,
            "probe": self._on_probe,
        }
        return handlers[request["type"]](request, respond)

    def _session(self, request: Json) -> "LiveSession":
        header = request["header"]
        if header["id"] not in self._sessions:
            self._sessions[header["id"]] = LiveSession(header, self._sessions.get(header.get("parentSession", "")))
        return self._sessions[header["id"]]

    def _on_history(self, request: Json, respond: Respond) -> None:
        session = self._session(request)
        if not session.agent:
            respond(session.opening(request["events"]), session.cwd)
        respond(
            session.moment(moments.PROGRESS, session.facts + session.read(request["events"], live=False)), session.cwd
        )

    def _on_events(self, request: Json, respond: Respond) -> Json:
        session = self._session(request)
        ends_turn = any(event.get("type") == "turn/end" for event in request["events"])
        if (events := session.read(request["events"])) or ends_turn:
            respond(session.moment(moments.TURN_END if ends_turn else moments.PROGRESS, events), session.cwd)
        return {}

    def _on_recognise(self, request: Json, respond: Respond) -> Json:
        """A slash line in a subagent's task is not the user's act."""
        return {"lines": [] if self._session(request).agent else [command_line(text) for text in request["texts"]]}

    def _on_command(self, request: Json, respond: Respond) -> Json:
        session = self._session(request)
        if session.agent:
            return {"error": "Type this in the main session."}
        return {"reply": respond(session.command(request["commandId"], request["line"]), session.cwd).reply}

    def _on_step(self, request: Json, respond: Respond) -> Json:
        session, context, message = self._session(request), [], ""
        for moment in session.step(request["step"], request["messages"]):
            answer = respond(moment, session.cwd)
            context += answer.context_with_message() if moment.kind == moments.SESSION_START else answer.context
            message = message or answer.message
        return {"context": context, "message": message}

    def _on_before_tool(self, request: Json, respond: Respond) -> Json:
        session = self._session(request)
        return {"denial": respond(session.tool_moment(moments.BEFORE_TOOL, request), session.cwd).denial}

    def _on_failure(self, request: Json, respond: Respond) -> Json:
        session = self._session(request)
        return {"context": respond(session.tool_moment(moments.AFTER_TOOL, request), session.cwd).context}

    def _on_pressure(self, request: Json, respond: Respond) -> Json:
        session = self._session(request)
        threshold = _pressure_threshold(load_settings(self.home), request.get("window"))
        return {"compact": request["tokens"] >= threshold and session.take_compaction_chance()}

    def _on_end(self, request: Json, respond: Respond) -> None:
        session = self._session(request)
        respond(session.moment(moments.SESSION_END), session.cwd)
        del self._sessions[request["header"]["id"]]

    def _on_probe(self, request: Json, respond: Respond) -> None:
        report = _probe_report(request["worked"])
        write_atomically(self.home.path("dsh-probe.json"), json.dumps(report, indent=2) + "\n", durable=False)
        print(f"thread-memory probe: {json.dumps(report)}", file=sys.stderr, flush=True)


class LiveSession:
    def __init__(self, header: Json, parent: "LiveSession | None") -> None:
        self._reader = DshReader("")
        self.facts = [event for event in self._reader.read(header | {"type": "session"}, 0) if event.kind == FACT]
        state = self._reader.state
        if state.get("agent") and parent:
            state |= {"session": parent.root, "cwd": parent.cwd}
        self.root: str = state["session"]
        self.agent: str | None = state.get("agent")
        self.cwd: str | None = state.get("cwd")
        self._forked_from: str | None = state.get("forked_from")
        self._start_reason: str | None = None  # set while the first step is still to come
        self._has_stepped = False
        self._was_compacted = False
        self._may_compact = True

    def moment(self, kind: str, events: Sequence[Event] = (), reason: str = "") -> Moment:
        parent, usage = self._forked_from, self._reader.take_usage()
        return Moment(
            kind, "dsh", self.root, clock.now(), events, agent=self.agent, reason=reason, parent=parent, usage=usage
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
        """True once after each message of the model's, so that a failing compaction is not retried in a loop."""
        may, self._may_compact = self._may_compact and not self.agent, False
        return may

    def step(self, number: int, messages: list[Json]) -> list[Moment]:
        if self.agent:
            is_first, self._has_stepped = not self._has_stepped, True
            return [self.moment(moments.SUBAGENT_START)] if is_first else []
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


def _pressure_threshold(settings: Settings, window: int | None) -> int:
    return settings.compact_pressure_tokens or int((window or _WINDOW_IF_UNKNOWN) * _PRESSURE_SHARE)


def _probe_report(worked: list[str]) -> dict[str, str]:
    """A listener that has not fired is "not seen" rather than "missing": its event may not have happened."""
    return {
        point: "ok" if point in worked else "not seen" if "/" in point else "missing" for point in _EXTENSION_POINTS
    }
