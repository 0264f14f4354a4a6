"""The files that the agent opens. They tell more of its work than a short prompt does."""

import re

from core.memory import digests
from core.memory.context import Context
from core.shell.lines import only_looks, simple_commands
from core.store.events import Event
from core.text.toolcalls import action_of, shell_command, touched_paths

_RECENT_SESSIONS = 40
_COMMAND_CHARS = 2000


def files_opened(call: Event) -> set[str]:
    """Their names, in lower case. Some harnesses read files through the shell."""
    if command := shell_command(call.tool or "", call.input):
        is_reading = len(command) < _COMMAND_CHARS and only_looks(command)
        paths = [word for words in simple_commands(command) for word in words[1:]] if is_reading else []
    else:
        paths = touched_paths(call.tool or "", call.input) if action_of(call.tool) in ("read", "search") else []
    names = (re.split(r"[/\\]", path)[-1].lower() for path in paths)
    return {name for name in names if re.fullmatch(r"[\w.+-]*\.\w+", name) or (name and not command)}


def files_worked_on(ctx: Context) -> set[str]:
    """The names of those that the latest sessions changed. Opening any other costs the agent no look-up."""
    latest = digests.latest(ctx, _RECENT_SESSIONS, but=ctx.session)
    return {file.path.rpartition("/")[2].lower() for digest in latest for file in digest.files}
