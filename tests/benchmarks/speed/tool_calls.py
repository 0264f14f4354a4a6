"""Our time around the tool calls of real sessions, played through whatever wiring `thread install` writes."""

import json
import re
import shutil
import tomllib
from collections import Counter
from pathlib import Path

from tests.benchmarks.speed import corpus
from tests.benchmarks.speed.history import HISTORY, make_checkout
from tests.benchmarks.speed.machine import Machine, McpServer, report
from tests.benchmarks.speed.recordings import Call, ClaudeCode, Codex, CopilotCli, GeminiCli, QwenCode, turns_of
from tests.data import needed
from tests.transcripts import write_lines

TARGETS = {ClaudeCode: 0.15, Codex: 0.25, QwenCode: 0.5, GeminiCli: 0.5, CopilotCli: 0.5}
_BANNED = Call("banned", "Bash", {"command": "yarn test"}, "", False)


class Player:
    """Fires a harness's hooks as its settings say, and adds up their CPU time."""

    def __init__(self, machine: Machine, harness: type[ClaudeCode]) -> None:
        self.machine, self.harness = machine, harness
        machine.run("thread", "install", harness.name)
        self._hooks = json.loads((machine.folder / harness.hooks_file).read_text())["hooks"]
        self.seconds: Counter[str] = Counter()
        self.answers = 0
        self.server: McpServer | None = None

    def fire(self, event: str, payload: dict, part: str = "tools") -> str:
        answers = ""
        for hook in (hook for group in self._hooks.get(event, ()) for hook in group.get("hooks", [group])):
            if hook["type"] == "mcp_tool":
                answers += self._ask_server(hook, payload).removeprefix("{}")
                continue
            line = hook.get("command") or hook["bash"]
            words = [line, *hook["args"]] if "args" in hook else ["/bin/sh", "-c", line]
            run = self.machine.run(*words, stdin=json.dumps(payload), **hook.get("env", {}))
            self.seconds[part] += run.seconds
            answers += run.output
        self.answers += part == "tools" and bool(answers)
        return answers

    def goes_to_server(self, event: str) -> bool:
        return self._hooks[event][0]["hooks"][0]["type"] == "mcp_tool"

    def _ask_server(self, hook: dict, payload: dict) -> str:
        if self.server is None:
            text = (self.machine.folder / self.harness.servers_file).read_text()
            servers = tomllib.loads(text)["mcp_servers"] if self.harness is Codex else json.loads(text)["mcpServers"]
            self.server = McpServer(self.machine, servers["thread"]["command"], *servers["thread"]["args"])

        def filled(template: str) -> object:
            value = payload.get(field[1], "") if (field := re.fullmatch(r"\$\{(\w+)\}", template)) else template
            return value if self.harness is Codex or isinstance(value, str) else json.dumps(value)

        meta = {"threadId": payload["session_id"]} if self.harness is Codex else {}
        return self.server.call(hook["tool"], {name: filled(one) for name, one in hook["input"].items()}, meta)

    def end_session(self) -> None:
        """The server's whole life counts, with its start. A version that sends it no hook is not charged for it."""
        if self.server:
            self.seconds["tools"] += self.server.cpu()
            self.seconds["server"] += self.server.cpu()
            self.server.close()
            self.server = None


def _play(player: Player, number: int, transcript: Path):
    """Yields each call when it is over, so that two versions can take turns."""
    machine, mark = player.machine, f"{player.harness.name}-{number}"
    session = player.harness(machine.folder, machine.project, mark)
    player.fire(*session.payload(session.start, source="startup"), "rest")
    for turn in turns_of(transcript, machine.project):
        player.fire(*session.payload(session.prompt, prompt=turn.prompt), "rest")
        session.said(turn.prompt)
        for step in turn.steps:
            calls = [own._replace(id=f"{mark}-{call.id}") for call in step if (own := session.own(call))]
            for call in calls:
                player.fire(*session.payload(session.before, **session.use(call)))
                for hook in session.after(call):
                    player.fire(*hook)
                yield call
            for hook in session.after_step(calls):
                player.fire(*hook)
        session.answered("Done.")
        player.fire(*session.payload(session.stop), "rest")
    assert "is banned" in player.fire(*session.payload(session.before, **session.use(session.own(_BANNED))), "check")
    player.end_session()
    listed = machine.run("thread", "ls", mark, "--kind", "tool_result", "--json").output
    assert json.loads(listed)["total"], f"nothing was captured of {mark}"


def _sessions(calls: int) -> list[Path]:
    """In the order of their random names, until they hold this many calls. None may outweigh the rest."""
    chosen, total = [], 0
    for transcript in sorted(needed(f"histories/{HISTORY}").iterdir()):
        count = sum(len(step) for turn in turns_of(transcript, Path("/")) for step in turn.steps)
        if 20 <= count <= calls * 0.6:
            chosen.append(transcript)
            if (total := total + count) >= calls * 0.9:
                break
    return chosen


def _prepared(folder: Path, program: str | None, played: list[Path]) -> Machine:
    """With the rest of the history, a ban and some lessons."""
    machine = Machine(folder, program)
    make_checkout(machine, [path for path in played[0].parent.iterdir() if path not in played])
    machine.run("thread-reg", "fdb", "never use yarn")
    write_lines(machine.home / "improve/memory/lessons.md", [corpus.lessons_file(20)])
    shutil.copytree(machine.home, folder / "prepared")
    return machine


def measure(folder: Path, earlier: str | None, calls: int, names: list[str]) -> None:
    played = _sessions(calls)
    programs = [None, *filter(None, [earlier])]
    machines = [_prepared(folder / str(number), program, played) for number, program in enumerate(programs)]
    for harness, target in TARGETS.items():
        if names and harness.name not in names:
            continue
        for machine in machines:
            shutil.rmtree(machine.home)
            shutil.copytree(machine.folder / "prepared", machine.home)
        ours, *others = players = [Player(machine, harness) for machine in machines]
        count = sum(
            1
            for number, transcript in enumerate(played)
            for _ in zip(*(_play(player, number, transcript) for player in players), strict=True)
        )
        each = {part: seconds / count for part, seconds in ours.seconds.items()}
        print(
            f"{harness.name}, {count} calls in {len(played)} sessions: {each['tools'] * 1000:.1f} ms a call, "
            f"{each.get('server', 0) * 1000:.1f} of them in the server; {ours.answers} tool hooks said something"
        )
        for other in others:
            report("  against the earlier version", each["tools"], other.seconds["tools"] / count, target)
            whole = [(player.seconds["tools"] + player.seconds["rest"]) / count for player in players]
            report("  the same with the hooks at starts, prompts and turns' ends", *whole)
