"""DeepSeek Harness, driven through the API of `dsh web`: the one profile that dispatches slash commands."""

import json
import re
import time
import urllib.request
import uuid
from collections import Counter
from itertools import dropwhile
from typing import Any

import zstandard

from tests.e2e.dialects import Json
from tests.e2e.mock_model import Call, Step
from tests.e2e.process import TIMEOUT, Process
from tests.e2e.rigs import INSTALLED, Rig, Session, Turn

_PATCH = """\
# No title requests, and no copy of the session log in each request.
- id: session-title-llm
  disabled: true
- id: session-log-deepseek
  disabled: true
"""

# By default dsh keeps the last 160,000 tokens verbatim, which leaves nothing of a test's session to compact. The web
# profile's compactor is inside a preset that a patch cannot reach, so this switches on the top-level one as well.
_EAGER_COMPACTION = """\
- id: compaction-basic
  disabled: false
  config: {retainTokens: 1}
"""

# Stands where the browser does, as the one who answers dsh's approval prompt.
_ANSWERING_PLUGIN = """\
import { appendFileSync } from 'node:fs'
export const name = 'test-user'
export function apply(ctx) {
  const answer = ({ reason }) => (appendFileSync(`${process.env.HOME}/asked.txt`, reason), 'OUTCOME')
  ctx.on('approval/request', answer, { prepend: true })
}
"""


def _is_idle(events: list[Json]) -> bool:
    """Whether the events since a prompt show it answered, and every subagent's report too."""
    count = Counter(event["type"] for event in events)
    reports = sum(
        event["type"] == "user/message" and event["data"]["source"]["kind"] == "subagent-settled" for event in events
    )
    return 0 < count["turn/start"] == count["turn/end"] and reports >= count["subagent/catalog"]


class DshRig(Rig):
    name = "dsh"
    program = INSTALLED / "dsh/bin/dsh"
    needs = ("bwrap",)

    def _configure(self) -> None:
        self._process: Process | None = None
        self._overlay: tuple[str, ...] = ()
        self.env.update(
            DSH_HOME=str(self.machine.home / ".dsh"),
            DSH_TELEMETRY_DISABLED="1",
            DEEPSEEK_API_KEY="dummy",
            DEEPSEEK_BASE_URL=self.model.url,
        )
        self._write_config(".dsh/cordis.patch.yml", _PATCH)

    def request(self, method: str, **arguments: Any) -> Any:
        """Call the web API, starting the server if need be."""
        if self._process is None:
            self._serve()
        call = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": method, "payload": {"args": arguments}}
        post = urllib.request.Request(
            f"{self._url}/api/{method}", json.dumps(call).encode(), {"Content-Type": "application/json"}
        )
        with self._browser.open(post, timeout=TIMEOUT) as response:
            result = json.load(response)["result"]
        if not result["ok"]:
            raise self._process.error(f"refused {method}: {result}")
        return result.get("value")

    def _serve(self) -> None:
        self._process = self._launch("web", *self._overlay, "--no-open", "--port", "0")
        while not (login := re.search(r"(http://127\.0\.0\.1:\d+)/\S*token=\S+", self._process.read_line())):
            pass
        self._url = login[1]
        no_proxy = urllib.request.ProxyHandler({})
        self._browser = urllib.request.build_opener(no_proxy, urllib.request.HTTPCookieProcessor())
        self._browser.open(login[0], timeout=TIMEOUT).close()

    def events(self, session: Session) -> list[Json]:
        """The session's log as far as it is on disk, header first."""
        for log in self.machine.home.glob(f".dsh/sessions/*/{session.id}/session.*.jsonl.zstd"):
            with zstandard.ZstdDecompressor().stream_reader(log.read_bytes(), read_across_frames=True) as reader:
                *lines, _unfinished = reader.read().split(b"\n")
            return [json.loads(line) for line in lines]
        return []

    def _open(self) -> str:
        return self.request("session/create", request={"cwd": str(self.machine.project)})["sessionId"]

    def open_with_preset(self, preset: str) -> Session:
        request = {"cwd": str(self.machine.project), "agentPreset": preset}
        return Session(self.request("session/create", request=request)["sessionId"])

    def _prompt(self, session: Session, prompt: str) -> str:
        request_id = str(uuid.uuid4())
        content = [{"type": "text", "text": prompt}]
        message = {"requestId": request_id, "sessionId": session.id, "mode": "queue", "content": content}
        self.request("session/prompt", request=message)
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            events = list(dropwhile(lambda event: request_id not in str(event), self.events(session)))
            if _is_idle(events):
                return self._output(events)
            time.sleep(0.03)
        raise self._process.error("did not finish the turn")

    def _output(self, events: list[Json]) -> str:
        output = ""
        for event in events:
            if event["type"] == "turn/end" and event["data"]["reason"]["kind"] == "error":
                raise self._process.error(f"failed the turn: {event['data']}")
            if event["type"] == "assistant/message":
                output = "".join(block.get("text", "") for block in event["data"]["message"]["content"])
            elif event["type"] == "command/done":
                output = event["data"].get("text", "")
        return output

    def _execute(self, session: Session, line: str) -> str:
        outcome = self.request("commands/execute", agentId=session.id, line=line, submittedAttachments=[])
        assert outcome, f"dsh does not know the command {line}\n{self._process.stderr}"
        return outcome["result"].get("text", "")

    def _compact(self, session: Session) -> str:
        return self._execute(session, "/compact")

    def command(self, session: Session, line: str) -> Turn:
        return self._record(session, lambda: self._execute(session, line))

    def headless(self, prompt: str, *steps: Step) -> Session:
        """A session of one turn in `dsh headless`, which hands slash commands to plugins as plain user text."""
        self._script(prompt, steps)
        session = Session(id="")

        def run() -> str:
            printed = self.machine.run(self.program, "headless", *self._overlay, "--json", prompt).stdout
            session.id = json.loads(printed.splitlines()[0])["sessionId"]
            return self._output(self.events(session))

        self._record(session, run)
        return session

    def answer_prompts(self, agrees: bool) -> None:
        outcome = "allowed-once" if agrees else "rejected"
        self._write_config(".dsh/user.mjs", _ANSWERING_PLUGIN.replace("OUTCOME", outcome))
        self._write_config(".dsh/cordis.patch.yml", _PATCH + "- insert: [{id: test-user, name: ./user.mjs}]\n")

    @property
    def questions(self) -> list[str]:
        asked = self.machine.home / "asked.txt"
        return [asked.read_text(encoding="utf-8")] if asked.exists() else []

    def allow_auto_compaction(self) -> None:
        self._write_config("eager-compaction.yml", _EAGER_COMPACTION)
        self._overlay = ("--patch", str(self.machine.home / "eager-compaction.yml"))

    def fork(self, session: Session) -> Session:
        return Session(self.request("session/fork", request={"sessionId": session.id})["sessionId"])

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop(terminate=True)

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run a command"})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"file_path": str(self.machine.project / path), "content": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(name, arguments)

    def _subagent(self, prompt: str) -> Call:
        return Call("subagent", {"description": "Subtask", "prompt": prompt})
