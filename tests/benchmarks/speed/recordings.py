"""Real Claude Code sessions, and what five harnesses would write and send if the same work were done in them."""

import gzip
import json
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from core import clock
from core.history.fields import text_of
from tests.transcripts import Claude, write_lines


class Call(NamedTuple):
    id: str
    tool: str
    input: dict[str, Any]
    output: str
    failed: bool


class Turn(NamedTuple):
    prompt: str
    steps: list[list[Call]]  # the calls of each request to the model


def turns_of(transcript: Path, project: Path) -> list[Turn]:
    """The main agent's turns, as if they had taken place in `project`."""
    text = gzip.decompress(transcript.read_bytes()).decode()
    folder = next(record["cwd"] for record in map(json.loads, text.split("\n")[:-1]) if "cwd" in record)
    turns, uses, steps = [], {}, {}
    for record in map(json.loads, text.replace(folder, str(project)).split("\n")[:-1]):
        if record.get("type") not in ("user", "assistant") or record.get("isSidechain") or record.get("isMeta"):
            continue
        content = record["message"]["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "text" and record["type"] == "user" and not block["text"].startswith(("<", "[")):
                turns.append(Turn(block["text"], []))
            elif block["type"] == "tool_use":
                uses[block["id"]] = block, record["message"].get("id")
            elif block["type"] == "tool_result" and turns and block["tool_use_id"] in uses:
                use, request = uses[block["tool_use_id"]]
                if request not in steps:
                    turns[-1].steps.append(steps.setdefault(request, []))
                output = text_of(block.get("content"), [])
                steps[request].append(Call(use["id"], use["name"], use["input"], output, bool(block.get("is_error"))))
    return turns


class ClaudeCode:
    """Each method appends to the transcript, and gives the hooks that fire, as an event and its payload."""

    name, hooks_file, servers_file = "claude-code", ".claude/settings.json", ".claude.json"
    start, prompt, before, stop = "SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"
    tools: tuple[str, ...] = ("Bash", "Read", "Edit", "Write", "Grep", "Glob")

    def __init__(self, home: Path, project: Path, session: str) -> None:
        self.project, self.session = project, session
        self.transcript = home / ".copilot/session-state" / session / "events.jsonl"  # Copilot CLI does not name it

    def payload(self, event, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.project)}
        return event, {**common, "hook_event_name": event, **fields}

    def write(self, *records):
        write_lines(self.transcript, records, "a")

    def own(self, call):
        """The call under this harness's name for its tool, or None if it has no such tool."""
        return call._replace(tool=dict(zip(ClaudeCode.tools, self.tools, strict=True)).get(call.tool, call.tool))

    def use(self, call):
        return {"tool_name": call.tool, "tool_input": call.input, "tool_use_id": call.id}

    def _now(self):
        return Claude(self.project, self.session, timestamp=clock.now())

    def said(self, prompt):
        self.write(self._now().user(prompt))

    def answered(self, text):
        self.write(self._now().assistant(text))

    def after(self, call):
        self.write(*self._now().tool(call.tool, call.input, call.output, call.id, call.failed))
        if call.output.startswith("<tool_use_error>"):
            return []
        if call.failed:
            return [self.payload("PostToolUseFailure", **self.use(call), error=call.output, is_interrupt=False)]
        return [self.payload("PostToolUse", **self.use(call), tool_response={"stdout": call.output})]

    def after_step(self, calls):
        uses = [self.use(call) | {"tool_response": call.output} for call in calls]
        return [self.payload("PostToolBatch", tool_calls=uses)]


class Codex(ClaudeCode):
    name, hooks_file, servers_file = "codex", ".codex/hooks.json", ".codex/config.toml"

    def own(self, call):
        path, pattern = call.input.get("file_path"), call.input.get("pattern")
        if call.tool in ("Edit", "Write"):
            lines = str(call.input.get("new_string") or call.input.get("content")).replace("\n", "\n+")
            patch = f"*** Begin Patch\n*** Update File: {path}\n+{lines}\n*** End Patch\n"
            return call._replace(tool="apply_patch", input={"command": patch})
        commands = {"Read": f"cat {path}", "Grep": f"rg {pattern!r}", "Glob": f"rg --files -g {pattern!r}"}
        command = commands.get(call.tool, call.input.get("command"))
        return call._replace(tool="Bash", input={"command": command}) if command else None

    def _record(self, kind, **payload):
        self.write({"timestamp": clock.now(), "type": kind, "payload": payload})

    def said(self, prompt):
        if not self.transcript.exists():
            self._record("session_meta", id=self.session, cwd=str(self.project))
        item = {"type": "UserMessage", "id": str(uuid4()), "content": [{"type": "text", "text": prompt}]}
        self._record("event_msg", type="item_completed", item=item)

    def answered(self, text):
        self._record(
            "event_msg",
            type="item_completed",
            item={"type": "AgentMessage", "id": str(uuid4()), "content": [{"type": "Text", "text": text}]},
        )

    def after(self, call):
        if call.tool == "Bash":
            item = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", call.input["command"]]}
            item |= {"aggregated_output": call.output, "exit_code": int(call.failed)}
            self._record("event_msg", type="item_completed", item=item | {"id": call.id})
        else:
            patch = call.input["command"]
            self._record("response_item", type="custom_tool_call", call_id=call.id, name=call.tool, input=patch)
            self._record("response_item", type="custom_tool_call_output", call_id=call.id, output=call.output)
        is_silent = call.failed and call.tool != "Bash"
        return [] if is_silent else [self.payload("PostToolUse", **self.use(call), tool_response=call.output)]

    def after_step(self, calls):
        return []


class QwenCode(ClaudeCode):
    name, hooks_file, servers_file = "qwen-code", ".qwen/settings.json", ""
    tools = ("run_shell_command", "read_file", "edit", "write_file", "grep_search", "glob")

    def _record(self, kind, part, **fields):
        self.write(self._now().record(kind, message={"parts": [part]}, **fields))

    def said(self, prompt):
        self._record("user", {"text": prompt})

    def answered(self, text):
        self._record("assistant", {"text": text})

    def after(self, call):
        named, response = {"id": call.id, "name": call.tool}, {"error" if call.failed else "output": call.output}
        self._record("assistant", {"functionCall": named | {"args": call.input}})
        status = {"status": "error" if call.failed else "success"}
        self._record("tool_result", {"functionResponse": named | {"response": response}}, toolCallResult=status)
        event = "PostToolUseFailure" if call.failed else "PostToolUse"
        return [self.payload(event, **self.use(call), **response)]

    def after_step(self, calls):
        return [self.payload("UserPromptSubmit", prompt="")]


class GeminiCli(ClaudeCode):
    name, hooks_file, servers_file = "gemini-cli", ".gemini/settings.json", ""
    prompt, before, stop = "BeforeAgent", "BeforeTool", "AfterAgent"
    tools = ("run_shell_command", "read_file", "replace", "write_file", "grep_search", "glob")

    def use(self, call):
        return {"tool_name": call.tool, "tool_input": call.input}

    def said(self, prompt):
        if not self.transcript.exists():
            self.write({"sessionId": self.session, "projectHash": "0", "startTime": clock.now()})
        self.write({"id": str(uuid4()), "timestamp": clock.now(), "type": "user", "content": prompt})

    def answered(self, text):
        self.write({"id": str(uuid4()), "timestamp": clock.now(), "type": "gemini", "content": text})

    def after(self, call):
        result = [{"functionResponse": {"id": call.id, "name": call.tool, "response": {"output": call.output}}}]
        used = {"id": call.id, "name": call.tool, "args": call.input, "result": result}
        used["status"] = "error" if call.failed else "success"
        self.write({"id": str(uuid4()), "timestamp": clock.now(), "type": "gemini", "toolCalls": [used]})
        response = {"llmContent": call.output} | ({"error": {"message": call.output}} if call.failed else {})
        return [self.payload("AfterTool", **self.use(call), tool_response=response)]

    def after_step(self, calls):
        return []


class CopilotCli(ClaudeCode):
    name, hooks_file, servers_file = "copilot-cli", ".copilot/hooks/thread-memory.json", ""
    start, prompt, before, stop = "sessionStart", "userPromptSubmitted", "preToolUse", "agentStop"
    tools = ("bash", "view", "edit", "create", "grep", "glob")

    def payload(self, event, **fields):
        if event == self.stop:
            self._record("hook.start", hookType=event)
        return event, {"sessionId": self.session, "cwd": str(self.project), **fields}

    def use(self, call):
        return {"toolName": call.tool, "toolArgs": call.input}

    def _record(self, kind, **data):
        record = {"type": kind, "data": data, "id": str(uuid4()), "timestamp": clock.now(), "parentId": None}
        self.write(json.dumps(record, separators=(",", ":")) + "\n")

    def said(self, prompt):
        self._record("user.message", content=prompt)

    def answered(self, text):
        self._record("assistant.message", content=text)

    def after(self, call):
        self._record("tool.execution_start", toolCallId=call.id, toolName=call.tool, arguments=call.input)
        result = {"content": call.output}
        self._record("tool.execution_complete", toolCallId=call.id, success=not call.failed, result=result)
        outcome = {"resultType": "failure" if call.failed else "success", "textResultForLlm": call.output}
        return [self.payload("postToolUse", **self.use(call), toolResult=outcome)]

    def after_step(self, calls):
        return []
