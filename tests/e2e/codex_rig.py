"""Codex, driven through its app-server, which is what its terminal UI talks to."""

import json
import tomllib
from typing import Any

from tests.e2e.dialects import Json
from tests.e2e.mock_model import Call
from tests.e2e.process import Process
from tests.e2e.rigs import INSTALLED, Rig, Session, Turn

# gpt-5.5 is the one bundled model that calls tools directly and not from JavaScript.
_CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
approval_policy = "never"
web_search = "disabled"
allow_login_shell = false

[analytics]
enabled = false

[features]
plugins = false
apps = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
shell_snapshot = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""


class CodexRig(Rig):
    name = "codex"
    program = INSTALLED / "npm/node_modules/.bin/codex"
    lists_skills_by_name = True

    def _configure(self) -> None:
        self._process: Process | None = None
        self._loaded: set[str] = set()
        self._notifications: list[Json] = []
        self.env["MOCK_KEY"] = "dummy"
        self._write_config(".codex/config.toml", _CONFIG.format(url=self.model.url))

    def answer_prompts(self, agrees: bool) -> None:
        super().answer_prompts(agrees)
        self._change_config('"never"', '"on-request"')

    def use_code_mode(self) -> None:
        """Switch to a model that calls its tools from JavaScript. Call before the first turn."""
        self._change_config('"gpt-5.5"', '"gpt-6.2-sol"')

    def script(self, *calls: Call) -> Call:
        """In code mode, one `exec` call that makes these calls and prints what each returns."""
        names = [f"{call.namespace}__{call.name}" if call.namespace else call.name for call in calls]
        lines = [
            f"text(await tools.{name}({json.dumps(call.arguments)}));" for name, call in zip(names, calls, strict=True)
        ]
        return Call("exec", "\n".join(lines))

    def _change_config(self, old: str, new: str) -> None:
        file = self.machine.home / ".codex/config.toml"
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    def request(self, method: str, **params: Any) -> Json:
        """Call the app-server, starting it if need be."""
        if self._process is None:
            self._process = self._launch("app-server")
            client = {"name": "thread-tests", "version": "1"}
            self.request("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            self._process.send({"method": "initialized"})
        self._process.send({"id": method, "method": method, "params": params})
        while (message := self._receive()).get("id") != method:
            pass
        if "error" in message:
            raise self._process.error(f"refused {method}: {message['error']}")
        return message["result"]

    def _receive(self) -> Json:
        message = self._process.receive()
        if "method" in message:
            if message["method"] == "mcpServer/elicitation/request":
                self._questions.append(message["params"]["message"])
                self._process.send(
                    {"id": message["id"], "result": {"action": "accept", "content": {"yes": self._agrees}}}
                )
            elif message["method"] == "hook/completed":
                entries = message["params"]["run"]["entries"]
                self.messages += "".join(f"{entry['text']}\n" for entry in entries if entry["kind"] != "context")
            elif "id" in message:
                raise self._process.error(f"asked a question that no test answers: {message}")
            self._notifications.append(message)
        return message

    def _run_turn(self, session: Session, method: str, **params: Any) -> str:
        if session.id not in self._loaded:
            self._load("thread/resume", threadId=session.id)
        self._notifications.clear()
        self.request(method, threadId=session.id, **params)
        while not self._finished(session.id):
            self._receive()
        return self._output(session)

    def _seen(self, method: str, thread_id: str) -> list[Json]:
        sent = [message["params"] for message in self._notifications if message["method"] == method]
        return [params for params in sent if params.get("threadId") == thread_id]

    def _finished(self, thread_id: str) -> bool:
        """Whether the turn is over, and those of the subagents that it spawned."""
        items = [params["item"] for params in self._seen("item/completed", thread_id)]
        children = [child for item in items for child in item.get("receiverThreadIds", [])]
        return bool(self._seen("turn/completed", thread_id)) and all(map(self._finished, children))

    def _output(self, session: Session) -> str:
        turn = self._seen("turn/completed", session.id)[-1]["turn"]
        if turn["status"] == "failed":
            raise self._process.error(f"failed the turn: {turn['error']}")
        items = [params["item"] for params in self._seen("item/completed", session.id)]
        if answers := [item["text"] for item in items if item["type"] == "agentMessage"]:
            return answers[-1]
        runs = [params["run"] for params in self._seen("hook/completed", session.id)]
        return "\n".join(entry["text"] for run in runs for entry in run["entries"] if entry["kind"] != "context")

    def _load(self, method: str, **params: Any) -> str:
        thread_id = self.request(method, cwd=str(self.machine.project), **params)["thread"]["id"]
        if not self._loaded:  # later threads reuse the tool lists and start a server when it is called
            self._wait_for_mcp_servers(thread_id)
        self._loaded.add(thread_id)
        return thread_id

    def _wait_for_mcp_servers(self, thread_id: str) -> None:
        """Codex starts a turn without a server that is slow to come up; a user takes longer to type."""
        config = tomllib.loads((self.machine.home / ".codex/config.toml").read_text(encoding="utf-8"))
        servers = {name for name, server in config.get("mcp_servers", {}).items() if server.get("enabled", True)}
        while True:
            updates = self._seen("mcpServer/startupStatus/updated", thread_id)
            if servers <= {update["name"] for update in updates if update["status"] != "starting"}:
                return
            self._receive()

    def _open(self) -> str:
        return self._load("thread/start")

    def open_with_history(self, mode: str) -> Session:
        """The fork of a `legacy` session repeats its records; that of a `paginated` one refers to them."""
        return Session(self._load("thread/start", historyMode=mode))

    def _prompt(self, session: Session, prompt: str) -> str:
        return self._run_turn(session, "turn/start", input=[{"type": "text", "text": prompt}])

    def _compact(self, session: Session) -> str:
        return self._run_turn(session, "thread/compact/start")

    def command(self, session: Session, line: str) -> Turn:
        # The terminal UI rejects slash commands that it does not know.
        return self.resume(session, "$" + line.removeprefix("/"))

    def tools_offered(self, session: Session) -> str:
        # They sit behind tool search, so a request does not name them.
        return " ".join(tool for server in self.request("mcpServerStatus/list")["data"] for tool in server["tools"])

    def trust_hooks(self) -> None:
        self.stop()  # a running server may not have read the hooks
        (project,) = self.request("hooks/list", cwds=[str(self.machine.project)])["data"]
        assert project["hooks"], f"Codex found no hooks to trust: {project}"
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in project["hooks"]}
        edit = {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}
        self.request("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def fork(self, session: Session) -> Session:
        return Session(self._load("thread/fork", threadId=session.id))

    def side_conversation(self, session: Session) -> Session:
        """A fork that is never saved."""
        return Session(self._load("thread/fork", threadId=session.id, ephemeral=True, excludeTurns=True))

    def rewind_to_start(self, session: Session) -> None:
        """What editing the first message does."""
        turns = self.request("thread/read", threadId=session.id, includeTurns=True)["thread"]["turns"]
        self.request("thread/revert", threadId=session.id, beforeTurnId=turns[0]["id"])

    def stop(self) -> None:
        process, self._process = self._process, None
        self._loaded.clear()
        self._notifications.clear()
        if process:
            process.stop()

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def write(self, path: str, content: str) -> Call:
        added = "".join(f"+{line}\n" for line in content.splitlines())
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")

    def tool(self, name: str, /, **arguments: Any) -> Call:
        # A real model finds the tool with tool_search first, but Codex takes the call without that.
        return Call(name, arguments, namespace="mcp__thread")

    def _subagent(self, prompt: str) -> Call:
        return Call("spawn_agent", {"message": prompt}, namespace="multi_agent_v1")
