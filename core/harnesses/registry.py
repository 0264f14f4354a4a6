"""The harnesses, by name, each loaded when first asked for. Any layer may ask here what they declare."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from core.errors import UsageError
from core.harnesses.harness import Harness, Live, ToolAction

if TYPE_CHECKING:
    from core.history.reader import Reader

NAMES = (
    "dsh",
    "claude-code",
    "codex",
    "qwen-code",
    "pi",
    "kilo",  # must come before the next one, whose reader would also accept its database
    "opencode",
    "gemini-cli",
    "copilot-cli",
    "cursor",
    "kimi-code",
    "cline",
)
# What they all declare, so that a hook or a command need not load them to find none set. A test compares.
SESSION_VARIABLES = (
    "DSH_SESSION_ID",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "QWEN_CODE_SESSION_ID",
    "PI_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
)
AGENT_VARIABLES = ("KILO", "OPENCODE", "GEMINI_CLI", "COPILOT_CLI")
DEFAULT_RELAY = "dsh"  # whose bridge it is when the command line names no harness
_loaded: dict[str, Harness] = {}


def harness(name: str) -> Harness:
    if name not in _loaded:
        module = __import__(f"core.harnesses.{name.replace('-', '_')}.declaration", fromlist=["HARNESS"])
        _loaded[name] = module.HARNESS
    return _loaded[name]


def harnesses() -> Iterator[Harness]:
    return map(harness, NAMES)


def find(typed: str) -> Harness | None:
    return next((one for one in harnesses() if typed.strip().lower() in (one.name, *one.aliases)), None)


def named(typed: str) -> Harness:
    if (found := find(typed)) is None:
        raise UsageError(f"{typed[:40]!r} is not a harness; use one of {', '.join(NAMES)}.")
    return found


@cache
def live_harnesses() -> Mapping[str, Live]:
    """Those that can be wired."""
    return {one.name: one.live for one in harnesses() if one.live}


def live_harness(name: str) -> Live:
    if (live := harness(name).live) is None:
        raise LookupError(f"{name} cannot be wired")
    return live


def declared_action(tool: str) -> ToolAction | None:
    """A tool name means the same in every harness, so loaded ones are asked first, which saves a hook imports."""
    for name in (*_loaded, *NAMES):
        for action, tools in harness(name).tools.items():
            if tool in tools:
                return action
    return None


def readers() -> "list[type[Reader]]":
    return [one.reader() for one in harnesses()]
