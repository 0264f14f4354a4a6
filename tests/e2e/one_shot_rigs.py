"""Harnesses that are run once for each turn, as a script would run them, resuming the session each time."""

import json
import re
import uuid
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from core.harnesses import registry
from tests.e2e.mock_model import Call, Say
from tests.e2e.rigs import INSTALLED, Rig, Session, Turn

_PROGRAMS = INSTALLED / "more/node_modules/.bin"
_WINDOW = 200_000


class OneShotRig(Rig):
    full_context: ClassVar[int] = 197_000  # reported as input tokens, this makes it compact
    has_subagents: ClassVar[bool] = True
    briefs_subagents: ClassVar[bool] = True
    run_options: ClassVar[tuple[str, ...]] = ("--yolo",)

    def _configure(self) -> None:
        self._begun: set[str] = set()
        self.env["NODE_COMPILE_CACHE"] = str(INSTALLED / "node-cache")  # starting takes most of a test's time
        self._set_up()

    def _open(self) -> str:
        return str(uuid.uuid4())

    def _prompt(self, session: Session, prompt: str) -> str:
        naming = self._resuming(session) if session.id in self._begun else ["--session-id", session.id]
        self._begun.add(session.id)
        return self._run(*self.run_options, *naming, "-p", prompt)

    def _run(self, *arguments: str) -> str:
        done = self.machine.run(self.program, *arguments, check=False)  # some exit 1 when a hook answers
        return done.stdout + done.stderr

    def _resuming(self, session: Session) -> list[str]:
        """With the words of `thread resume`, so that every later turn tests them."""
        return registry.harness(self.name).resume_arguments(session.id)

    def _compact(self, session: Session) -> str:
        """Automatically, in the middle of a turn."""
        full = Call(**vars(self.shell("echo full")) | {"input_tokens": self.full_context})
        self._script(
            "fill the context", (self.shell("seq 3000"), full, self.shell("sleep 1"), self.shell("true"), Say("on"))
        )
        return self._prompt(session, "fill the context")

    def _write_json(self, path: str, settings: object) -> None:
        self._write_config(path, json.dumps(settings, indent=2))

    def fork(self, session: Session) -> Session:
        raise NotImplementedError(f"{self.name} is not forked in the tests")

    def stop(self) -> None:
        """It has ended with its turn."""

    @abstractmethod
    def _set_up(self) -> None: ...


class QwenCodeRig(OneShotRig):
    name = "qwen-code"
    program = _PROGRAMS / "qwen"
    full_context = 172_000
    briefs_subagents = False  # only those whose definition asks for it

    def _set_up(self) -> None:
        self.env.update(OPENAI_API_KEY="dummy", OPENAI_BASE_URL=f"{self.model.url}/v1", OPENAI_MODEL="mock")
        self.env["QWEN_CODE_NO_RELAUNCH"] = "true"  # it would start a second time, with a larger heap
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
        }
        self._write_json(".qwen/settings.json", settings)
        # It stops reading when a command exits, so on a busy machine a quick one loses its output.
        (lingering := self.machine.home / "linger.sh").write_text("trap 'sleep 0.1' EXIT\n")
        self.env["BASH_ENV"] = str(lingering)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write_file", {"file_path": str(self.machine.project / path), "content": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(f"mcp__thread__{name}", arguments)

    def _subagent(self, prompt: str) -> Call:
        task = {"description": "Subtask", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("agent", {**task, "run_in_background": False})


class GeminiCliRig(OneShotRig):
    name = "gemini-cli"
    program = _PROGRAMS / "gemini"
    full_context = 900_000
    briefs_subagents = False

    def _set_up(self) -> None:
        self.env.update(
            GEMINI_API_KEY="dummy", GOOGLE_GEMINI_BASE_URL=self.model.url, GEMINI_CLI_TRUST_WORKSPACE="true"
        )
        self.env["GEMINI_CLI_NO_RELAUNCH"] = "true"  # it would start a second time, with a larger heap
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-flash"},
        }
        self._write_json(".gemini/settings.json", settings)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write_file", {"file_path": str(self.machine.project / path), "content": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(f"mcp_thread_{name}", arguments)

    def _subagent(self, prompt: str) -> Call:
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


class CopilotCliRig(OneShotRig):
    name = "copilot-cli"
    program = _PROGRAMS / "copilot"
    run_options = ("--allow-all-tools", "--allow-all-paths")

    def _set_up(self) -> None:
        self.model.seconds_per_answer = 0.5  # its history is written in batches, which no real model outruns
        self.env.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_BASE_URL=f"{self.model.url}/v1",
            COPILOT_PROVIDER_API_KEY="dummy",
            COPILOT_MODEL="mock",
            COPILOT_PROVIDER_MAX_PROMPT_TOKENS=str(_WINDOW),
            COPILOT_CACHE_HOME=str(INSTALLED / "copilot-cache"),  # it unpacks itself there
        )
        self._write_json(".copilot/config.json", {"trustedFolders": [str(self.machine.project)]})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, path: str, content: str) -> Call:
        return Call("create", {"path": str(self.machine.project / path), "file_text": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(f"thread-{name}", arguments)

    def _subagent(self, prompt: str) -> Call:
        return Call(
            "task", {"name": "sub", "description": "Subtask", "prompt": prompt, "agent_type": "general-purpose"}
        )


class PiRig(OneShotRig):
    name = "pi"
    program = _PROGRAMS / "pi"
    has_subagents = False
    run_options = ()

    def _set_up(self) -> None:
        self.env["PI_OFFLINE"] = "1"
        settings = {"defaultProvider": "mock", "defaultModel": "mock", "compaction": {"keepRecentTokens": 20}}
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        self._write_json(".pi/agent/settings.json", settings)
        models = [{"id": "mock", "contextWindow": _WINDOW}]
        self._write_json(".pi/agent/models.json", {"providers": {"mock": provider | {"models": models}}})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"path": path, "content": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(name, arguments)

    def _subagent(self, prompt: str) -> Call:
        raise NotImplementedError("pi has no subagents")


class OpenCodeRig(OneShotRig):
    name = "opencode"
    program: ClassVar[Path] = _PROGRAMS / "opencode"
    run_options = ("--auto",)

    def _set_up(self) -> None:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.env[f"{self.name.upper()}_DISABLE_{feature}"] = "1"
        self.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"mock": {"limit": {"context": _WINDOW, "output": 8000}}},
        }
        settings = {"model": "mock/mock", "enabled_providers": ["mock"], "provider": {"mock": provider}}
        self._write_json(f".config/{self.name}/{self.name}.json", settings)

    def _open(self) -> str:
        return ""  # it chooses the id with the first prompt

    def _prompt(self, session: Session, prompt: str, *options: str) -> str:
        resuming = self._resuming(session) if session.id else []
        # A prompt that is given as one argument would be put in quotes.
        output = self._run("run", *self.run_options, "--format=json", *resuming, *options, *prompt.split(" "))
        if not session.id and (found := re.search(r'"sessionID":"(\w+)"', output)):
            session.id = found[1]
        return output

    def command(self, session: Session, line: str) -> Turn:
        name, _, rest = line.removeprefix("/").partition(" ")
        return self._record(session, lambda: self._prompt(session, rest, "--command", name))

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"filePath": str(self.machine.project / path), "content": content})

    def tool(self, name: str, /, **arguments: Any) -> Call:
        return Call(name, arguments)

    def _subagent(self, prompt: str) -> Call:
        return Call("task", {"description": "Subtask", "prompt": prompt, "subagent_type": "general"})


class OpenCode2Rig(OpenCodeRig):
    program = INSTALLED / "opencode-2/node_modules/.bin/opencode"
    run_options = ("--auto", "--standalone")

    def command(self, session: Session, line: str) -> Turn:
        return self.resume(session, line)

    def shell(self, command: str) -> Call:
        return Call("shell", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"path": path, "content": content})

    def _subagent(self, prompt: str) -> Call:
        return Call("subagent", {"description": "Subtask", "prompt": prompt, "agent": "general"})


class KiloRig(OpenCodeRig):
    name = "kilo"
    program = INSTALLED / "kilo/node_modules/.bin/kilo"

    def _set_up(self) -> None:
        super()._set_up()
        self.env["KILO_TELEMETRY_LEVEL"] = "off"


ONE_SHOT_RIGS: dict[str, type[OneShotRig]] = {
    "qwen": QwenCodeRig,
    "pi": PiRig,
    "opencode1": OpenCodeRig,
    "opencode2": OpenCode2Rig,
    "kilo": KiloRig,
    "gemini": GeminiCliRig,
    "copilot": CopilotCliRig,
}
