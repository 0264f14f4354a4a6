"""The harnesses, by name. A hook loads only its own."""

from importlib import import_module

from core.harness.reader import Reader

HARNESSES = ("dsh", "claude-code", "codex")
TITLES = {"dsh": "DeepSeek Harness", "claude-code": "Claude Code", "codex": "Codex"}
_READERS = {"dsh": "DshReader", "claude-code": "ClaudeCodeReader", "codex": "CodexReader"}


def package_of(harness: str) -> str:
    return f"core.harness.{harness.replace('-', '_')}"


def reader_class(harness: str) -> type[Reader]:
    found: type[Reader] = getattr(import_module(f"{package_of(harness)}.transcript"), _READERS[harness])
    return found
