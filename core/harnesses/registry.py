"""The harnesses, by name. A hook loads only its own."""

from importlib import import_module
from types import ModuleType

from core.history.reader import Reader

HARNESSES = ("dsh", "claude-code", "codex")
TITLES = {"dsh": "DeepSeek Harness", "claude-code": "Claude Code", "codex": "Codex"}
_READERS = {"dsh": "DshReader", "claude-code": "ClaudeCodeReader", "codex": "CodexReader"}


def harness_module(harness: str, part: str) -> ModuleType:
    """`transcript`, `payloads` or `wiring` from a harness's folder."""
    return import_module(f"core.harnesses.{harness.replace('-', '_')}.{part}")


def reader_class(harness: str) -> type[Reader]:
    found: type[Reader] = getattr(harness_module(harness, "transcript"), _READERS[harness])
    return found
