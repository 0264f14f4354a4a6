"""Whether a tool call uses the tool, command or file that a rule is about. A hook asks this around every call.

A *trigger* names one, in lower case: `webfetch`, `git commit`, `schema.sql`, `docs/` or `*.test.ts`.
"""

from collections.abc import Collection

from core.shell.lines import only_looks, possible_commands
from core.store.events import Event
from core.text.toolcalls import action_of, shell_command, touched_paths

ON_CHANGE = ">"  # before a pattern that reading a file does not match
PUBLISHING = ("git commit", "git push", "gh pr create", "glab mr create")


def _herald_of(trigger: str) -> str:
    """The program whose use shows that a command draws near: `git status` comes before a commit or a pull request."""
    return "git" if trigger.startswith(PUBLISHING) else ""


def cues_of(triggers: Collection[str], *, after_call: bool) -> list[str]:
    """See core/cues.py. A program is found by its name, whatever folder the trigger gives."""
    heralds = filter(None, map(_herald_of, triggers)) if after_call else ()
    return [
        " ".join([first if "*" in first or first.endswith("/") else first.rpartition("/")[2], *rest])
        for first, *rest in (trigger.split(" ") for trigger in (*triggers, *heralds))
    ]


class Use:
    """What one call uses."""

    def __init__(self, call: Event) -> None:
        self._tool = (call.tool or "").lower()
        self._line = (shell_command(call.tool or "", call.input) or "").lower()
        self._commands = list(possible_commands(self._line))
        # Some agents read every file through the shell.
        named = [word for _, *words in self._commands for word in words if "." in word or "/" in word]
        paths = [*touched_paths(call.tool or "", call.input), *named]
        self._paths = [path.lower().replace("\\", "/") for path in paths]
        self._text = " ".join([self._tool, *self._paths, *(word for words in self._commands for word in words)])

    def matches(self, trigger: str) -> bool:
        if trigger.startswith(ON_CHANGE):
            return action_of(self._tool) == "write" and self._touches(trigger[1:])
        if "*" not in trigger and trigger.partition(" ")[0].removeprefix("./") not in self._text:
            return False
        if " " in trigger:
            return self._runs(trigger.split())
        return self._is_tool(trigger) or self._runs([trigger]) or self._touches(trigger)

    def calls_for(self, trigger: str) -> bool:
        return self.matches(trigger) or bool((herald := _herald_of(trigger)) and self.runs(herald))

    def acts_on(self, trigger: str) -> bool:
        """The call would change something, so what is said with its result comes too late."""
        if action_of(self._tool) == "write":
            return self._touches(trigger.removeprefix(ON_CHANGE))
        return self.runs(trigger) and not only_looks(self._line)

    def runs(self, trigger: str) -> bool:
        return bool(self._commands) and self._runs(trigger.split())

    def _is_tool(self, name: str) -> bool:
        """A tool's own name, or that of the server which provides it."""
        return name == self._tool or name in self._tool.split("__")[1:]

    def _runs(self, words: list[str]) -> bool:
        """The program, with the other words among its arguments in this order. `uv run pytest` runs pytest too."""
        program, *wanted = words
        for name, *rest in self._commands:
            arguments = iter(word.partition("=")[0] for word in rest)
            if name == program.rpartition("/")[2] and all(word in arguments for word in wanted):
                return True
        return False

    def _touches(self, pattern: str) -> bool:
        if not self._paths:
            return False
        pattern = pattern.removeprefix("./")
        if "*" not in pattern:
            return any(
                f"/{path}".endswith(f"/{pattern}") or (pattern[-1] == "/" and f"/{pattern}" in f"/{path}")
                for path in self._paths
            )
        from fnmatch import fnmatchcase

        return any(fnmatchcase(f"/{path}", f"*/{pattern.replace('**/', '*')}") for path in self._paths)
