"""Claude Code, one process per session, driven through its stream-json input and output."""

import json
import uuid
from typing import Any

from tests.e2e.mock_model import Call
from tests.e2e.process import Process
from tests.e2e.rigs import INSTALLED, Rig, Session

_STREAMING = ("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json")


class ClaudeCodeRig(Rig):
    name = "claude-code"
    program = INSTALLED / "npm/node_modules/.bin/claude"

    def _configure(self) -> None:
        self._processes: dict[str, Process] = {}
        self.env.update(
            ANTHROPIC_BASE_URL=self.model.url,
            ANTHROPIC_API_KEY="dummy",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
            DISABLE_TELEMETRY="1",
        )
        permissions = {"defaultMode": "default", "allow": ["Bash", "Write", "mcp__thread__*"]}
        self._write_config(".claude/settings.json", json.dumps({"permissions": permissions}, indent=2) + "\n")

    def _open(self, *arguments: str) -> str:
        session_id = str(uuid.uuid4())
        self._processes[session_id] = self._launch(*_STREAMING, "--session-id", session_id, *arguments)
        return session_id

    def _prompt(self, session: Session, prompt: str) -> str:
        if session.id not in self._processes:
            self._processes[session.id] = self._launch(*_STREAMING, "--resume", session.id)
        self.type_ahead(session, prompt)
        return self.wait_for_turn(session)

    def type_ahead(self, session: Session, prompt: str) -> None:
        """Send a prompt without waiting for the agent."""
        self.model.expect_prompt(prompt)
        self._processes[session.id].send({"type": "user", "message": {"role": "user", "content": prompt}})

    def wait_for_turn(self, session: Session) -> str:
        process = self._processes[session.id]
        while (message := process.receive())["type"] != "result":
            if message["type"] == "system":
                self.messages += f"{message.get('content', '')}\n"
            if message["type"] == "control_request" and message["request"]["subtype"] == "elicitation":
                self._questions.append(message["request"]["message"])
                answer = (
                    {"action": "cancel"}
                    if self._agrees is None
                    else {"action": "accept", "content": {"yes": self._agrees}}
                )
                response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
                process.send({"type": "control_response", "response": response})
        if message["is_error"]:
            raise process.error(f"failed the turn: {message}")
        # /clear goes on under a new id.
        self._processes[message["session_id"]] = self._processes.pop(session.id)
        session.id = message["session_id"]
        return message["result"]

    def _compact(self, session: Session) -> str:
        return self._prompt(session, "/compact")

    def rewind_to(self, session: Session, uuid: str) -> None:
        """What /rewind does: the next prompt follows this message."""
        self._processes.pop(session.id).stop()
        self._processes[session.id] = self._launch(*_STREAMING, "--resume", session.id, "--resume-session-at", uuid)

    def fork(self, session: Session) -> Session:
        return Session(self._open("--resume", session.id, "--fork-session"))

    def stop(self) -> None:
        while self._processes:
            self._processes.popitem()[1].stop()

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("Write", {"file_path": str(self.machine.project / path), "content": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(f"mcp__thread__{name}", arguments)

    def _subagent(self, prompt: str) -> Call:
        task = {"description": "Subtask", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("Agent", {**task, "run_in_background": False})
