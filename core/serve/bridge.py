"""The dsh plugin's Python child: `python -I -m core.serve.bridge [DATA CONFIG]`. JSON lines in and out."""

import json
import os
import signal
import sys
import threading
from queue import Empty, SimpleQueue
from typing import IO

from core.commands.table import COMMANDS
from core.commands.tools import TOOLS, call_tool, question_for_user
from core.config import Home, is_excluded, load_settings
from core.errors import ThreadError
from core.files import write_atomically
from core.harnesses import moment as moments
from core.harnesses.dsh.live import LiveSession, pressure_threshold, probe_report
from core.harnesses.moment import Answer, Moment
from core.history.reader import Json
from core.live.lessons import distil_in_background, failing_apart
from core.live.pipeline import respond, respond_while_excluded
from core.live.situation import Host
from core.memory.context import Context
from core.memory.contract import CONTRACT, SKILL_DESCRIPTION
from core.serve.contexts import Contexts
from core.serve.host import run_command
from core.store import health
from core.store.database import IN_A_HOOK
from core.text.escaping import tag_safe
from core.text.phrases import SLASH_COMMANDS, command_line

_CONTEXT_LIMIT = 100_000  # dsh has none of its own, so the settings decide
_MODEL_SECONDS, _FAREWELL_SECONDS = 150, 20


class Bridge:
    def __init__(self, home: Home, output: IO[bytes]) -> None:
        self._home = home
        self._contexts = Contexts(home, IN_A_HOOK)
        self._output = output
        self._writing = threading.Lock()
        self._sessions: dict[str, LiveSession] = {}
        self._model_answers: SimpleQueue[Json] = SimpleQueue()
        self._distilling: threading.Thread | None = None

    def serve(self, requests: IO[bytes]) -> None:
        for line in requests:
            request: Json = {}
            try:
                request = json.loads(line)
                answer = getattr(self, f"_on_{request['type']}")(request)
            except Exception as unexplained:
                answer = {"error": str(health.as_thread_error(self._home, unexplained))}
                kind = request.get("type") if isinstance(request, dict) else None
                if kind != "tool":
                    health.note_failure(self._home, "dsh", health.SETUP, answer["error"])
                    answer["message"] = health.take_warning(self._home, "dsh", health.SETUP) if kind == "step" else ""
            if answer is not None and isinstance(request, dict) and "id" in request:
                self._send({"id": request["id"], **answer})
        self._contexts.close()

    def _send(self, message: Json) -> None:
        with self._writing:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _session(self, request: Json) -> LiveSession:
        header = request["header"]
        if header["id"] not in self._sessions:
            self._sessions[header["id"]] = LiveSession(header, self._sessions.get(header.get("parentSession", "")))
        return self._sessions[header["id"]]

    def _context(self, session: LiveSession) -> Context:
        return self._contexts.get(os.environ.get("THREAD_CWD") or session.cwd or os.getcwd(), session.root)

    def _respond(self, session: LiveSession, moment: Moment) -> Answer:
        ctx = self._context(session)
        if is_excluded(ctx.settings, ctx.cwd, ctx.project.root):
            return respond_while_excluded(moment)
        return respond(
            ctx, moment, Host(_CONTEXT_LIMIT, len, run_command, lambda: self._distil(ctx, session), sends_events=True)
        )

    def _on_hello(self, request: Json) -> Json:
        try:
            auto_compact = load_settings(self._home).auto_compact
        except ThreadError:  # the first step reports it
            auto_compact = False
        return {
            "tools": [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in TOOLS
            ],
            "commands": [
                {
                    "name": command.name,
                    "description": command.summary,
                    **({"input": {"hint": command.usage}} if command.usage else {}),
                }
                for command in COMMANDS
                if command.name in SLASH_COMMANDS
            ],
            "skill": {"name": "thread", "description": SKILL_DESCRIPTION, "content": CONTRACT},
            "auto_compact": auto_compact,
        }

    def _on_history(self, request: Json) -> None:
        session = self._session(request)
        if not session.agent:
            self._respond(session, session.opening(request["events"]))
        self._respond(session, session.moment(moments.PROGRESS, session.read(request["events"], live=False)))

    def _on_events(self, request: Json) -> Json:
        session = self._session(request)
        ends_turn = any(event.get("type") == "turn/end" for event in request["events"])
        if (events := session.read(request["events"])) or ends_turn:
            self._respond(session, session.moment(moments.TURN_END if ends_turn else moments.PROGRESS, events))
        return {}

    def _on_recognise(self, request: Json) -> Json:
        """A slash line in a subagent's task is not the user's act."""
        return {"lines": [] if self._session(request).agent else [command_line(text) for text in request["texts"]]}

    def _on_command(self, request: Json) -> Json:
        session = self._session(request)
        if session.agent:
            return {"error": "Type this in the main session."}
        return {"reply": self._respond(session, session.command(request["commandId"], request["line"])).reply}

    def _on_step(self, request: Json) -> Json:
        session, context, message = self._session(request), [], ""
        for moment in session.step(request["step"], request["messages"]):
            answer = self._respond(session, moment)
            context += answer.context
            message = message or answer.message
            if moment.kind == moments.SESSION_START and answer.message:  # dsh shows a plugin's words to the model alone
                context.append(
                    f'<thread_memory form="notice">\nTell the user once: {tag_safe(answer.message)}\n</thread_memory>'
                )
        return {"context": context, "message": message}

    def _on_before_tool(self, request: Json) -> Json:
        session = self._session(request)
        return {"denial": self._respond(session, session.tool_moment(moments.BEFORE_TOOL, request)).denial}

    def _on_failure(self, request: Json) -> Json:
        session = self._session(request)
        return {"context": self._respond(session, session.tool_moment(moments.AFTER_TOOL, request)).context}

    def _on_tool(self, request: Json) -> Json:
        ctx = self._context(self._session(request)) if request.get("header") else self._contexts.get(os.getcwd(), None)
        if "agreed" not in request and (question := question_for_user(ctx, request["tool"], request["arguments"])):
            return {"question": question}
        return {
            "text": call_tool(ctx, request["tool"], request["arguments"], request["call"], request.get("agreed")).text
        }

    def _on_pressure(self, request: Json) -> Json:
        session = self._session(request)
        threshold = pressure_threshold(load_settings(self._home), request.get("window"))
        return {"compact": request["tokens"] >= threshold and session.take_compaction_chance()}

    def _on_end(self, request: Json) -> None:
        session = self._session(request)
        self._respond(session, session.moment(moments.SESSION_END))
        del self._sessions[request["header"]["id"]]

    def _on_probe(self, request: Json) -> None:
        report = probe_report(request["worked"])
        write_atomically(self._home.path("dsh-probe.json"), json.dumps(report, indent=2) + "\n", durable=False)
        print(f"thread-memory probe: {json.dumps(report)}", file=sys.stderr, flush=True)

    def _on_goodbye(self, request: Json) -> None:
        """Gives a distillation a little time to finish, while this thread goes on taking the model's answers."""

        def leave() -> None:
            if self._distilling:
                self._distilling.join(_FAREWELL_SECONDS)
            self._send({"id": request["id"]})

        threading.Thread(target=leave, daemon=True).start()

    def _on_answer(self, request: Json) -> None:
        self._model_answers.put(request)

    def _distil(self, ctx: Context, session: LiveSession) -> None:
        def complete(system: str, user: str) -> str:
            route = {"provider": ctx.settings.capture_provider, "model": ctx.settings.capture_model}
            identity = os.urandom(8).hex()
            self._send(
                {"type": "complete", "id": identity, "session": session.root, "system": system, "user": user, **route}
            )
            try:
                while (answer := self._model_answers.get(timeout=_MODEL_SECONDS))["id"] != identity:
                    pass
            except Empty:
                answer = {"error": "no answer in time"}
            if "error" in answer:
                raise ThreadError(f"dsh's model call failed ({answer['error']}).")
            return str(answer["text"])

        def work() -> None:
            own = Context(ctx.home, ctx.settings, ctx.project, None)  # connections are not shared between threads
            with failing_apart(own, "dsh"):
                distil_in_background(own, complete)
            own.close()

        if not (self._distilling and self._distilling.is_alive()):
            self._distilling = threading.Thread(target=work, daemon=True)
            self._distilling.start()


def main(folders: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the host's; this ends when its input closes
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        Bridge(Home.find(Home(*folders) if folders else None), output).serve(sys.stdin.buffer)
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:3])
