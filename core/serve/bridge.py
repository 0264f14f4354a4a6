"""A plugin's Python child: `python -I -m core.serve.bridge [DATA CONFIG [HARNESS]]`. JSON lines in and out."""

import json
import os
import signal
import sys
import threading
from queue import Empty, SimpleQueue
from typing import IO

from core.commands.table import COMMANDS
from core.commands.tools import TOOLS, call_tool, question_for_user
from core.config import Home
from core.errors import ThreadError
from core.harnesses import registry
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json
from core.live.lessons import distil_in_background, failing_apart
from core.memory.context import Context
from core.serve.contexts import Contexts
from core.serve.host import answer_moment, is_switched_off, leave_out
from core.store import health
from core.store.database import IN_A_HOOK
from core.text.phrases import SLASH_COMMANDS

_MODEL_SECONDS, _FAREWELL_SECONDS = 150, 20


class Bridge:
    def __init__(self, home: Home, output: IO[bytes], harness: str = registry.DEFAULT_RELAY) -> None:
        self._harness, self._live = harness, registry.live_harness(harness)
        self._relay = registry.harness(harness).relay(home)
        self._home = home
        self._contexts = Contexts(home, IN_A_HOOK)
        self._output = output
        self._writing = threading.Lock()
        self._model_answers: SimpleQueue[Json] = SimpleQueue()
        self._distilling: threading.Thread | None = None

    def serve(self, requests: IO[bytes]) -> None:
        for line in requests:
            request: Json = {}
            try:
                request = json.loads(line)
                answer = self._answer(request)
            except Exception as unexplained:
                answer = self._failure(request if isinstance(request, dict) else {}, unexplained)
            self._contexts.rest()
            if answer is not None and isinstance(request, dict) and "id" in request:
                self._send({"id": request["id"], **answer})
        self._contexts.close()

    def _send(self, message: Json) -> None:
        with self._writing:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _answer(self, request: Json) -> Json | None:
        match request["type"]:
            case "hello":
                return {} if is_switched_off() else self._offer()
            case "tool":
                return self._call_tool(request)
            case "answer":
                self._model_answers.put(request)
            case "goodbye":
                self._leave(request)
            case _:
                return self._relay.answer(request, self._respond)
        return None

    def _failure(self, request: Json, error: Exception) -> Json:
        cause = str(health.as_thread_error(self._home, error))
        if request.get("type") == "tool":
            return {"error": cause}
        health.note_failure(self._home, self._harness, health.SETUP, cause)
        is_shown = self._relay.shows_warning(request)
        return {
            "error": cause,
            "message": health.take_warning(self._home, self._harness, health.SETUP) if is_shown else "",
        }

    def _context(self, folder: str | None, session: str | None) -> Context:
        return self._contexts.get(os.environ.get("THREAD_CWD") or folder or os.getcwd(), session)

    def _respond(self, moment: Moment, folder: str | None) -> Answer:
        if is_switched_off():
            leave_out(self._home, moment)
            return Answer()
        ctx = self._context(folder, moment.session)
        return answer_moment(ctx, moment, (lambda: self._distil(ctx, moment.kind)) if self._live.lends_model else None)

    def _offer(self) -> Json:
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
            **self._relay.offer(),
        }

    def _call_tool(self, request: Json) -> Json:
        ctx = self._context(*self._relay.caller(request))
        if "agreed" not in request and (question := question_for_user(ctx, request["tool"], request["arguments"])):
            return {"question": question}
        return {
            "text": call_tool(ctx, request["tool"], request["arguments"], request["call"], request.get("agreed")).text
        }

    def _leave(self, request: Json) -> None:
        """Gives a distillation a little time to finish, while this thread goes on taking the model's answers."""

        def leave() -> None:
            if self._distilling:
                self._distilling.join(_FAREWELL_SECONDS)
            self._send({"id": request["id"]})

        threading.Thread(target=leave, daemon=True).start()

    def _distil(self, ctx: Context, moment: str) -> None:
        def complete(system: str, user: str) -> str:
            route = {"provider": ctx.settings.capture_provider, "model": ctx.settings.capture_model}
            identity = os.urandom(8).hex()
            self._send(
                {"type": "complete", "id": identity, "session": ctx.session, "system": system, "user": user, **route}
            )
            try:
                while (answer := self._model_answers.get(timeout=_MODEL_SECONDS))["id"] != identity:
                    pass
            except Empty:
                answer = {"error": "no answer in time"}
            if "error" in answer:
                raise ThreadError(f"{self._harness}'s model call failed ({answer['error']}).")
            return str(answer["text"])

        def work() -> None:
            own = Context(ctx.home, ctx.settings, ctx.project, ctx.viewer)  # connections are not shared between threads
            with failing_apart(own, self._harness):
                distil_in_background(own, complete, moment)
            own.close()

        if not (self._distilling and self._distilling.is_alive()):
            self._distilling = threading.Thread(target=work, daemon=True)
            self._distilling.start()


def main(arguments: list[str]) -> None:
    folders, harness = arguments[:2], arguments[2:3]
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the host's; this ends when its input closes
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        Bridge(Home.find(Home(*folders) if folders else None), output, *harness).serve(sys.stdin.buffer)
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
