"""The files that the agent opens. They tell more of its work than a short prompt does."""

import posixpath
import re

from core.memory import digests
from core.memory.context import Context
from core.shell.lines import simple_commands
from core.store.events import Event
from core.text.toolcalls import action_of, shell_command, touched_paths

_RECENT_SESSIONS = 40
_COMMAND_CHARS = 2000
_READERS = ("cat", "sed", "head", "nl", "bat", "type", "get-content")
_READING = rf"(?i)(?:^|[;&\n]) *(?:{'|'.join(_READERS)}) "
_FILE = r"[\w./\\:@+\[\]()-]*\.[A-Za-z]\w*"


def paths_opened(call: Event) -> list[str]:
    """As the call names them. Some harnesses read files through the shell."""
    if not (command := shell_command(call.tool or "", call.input)):
        return touched_paths(call.tool or "", call.input) if action_of(call.tool) == "read" else []
    if len(command) > _COMMAND_CHARS or not re.search(_READING, command):
        return []
    paths, folder = [], ""
    for program, *words in filter(None, simple_commands(command)):
        if program == "cd" and words:
            folder = posixpath.join(folder, words[-1])
        elif program.lower() in _READERS and ">" not in command.replace("2>", ""):
            paths += [posixpath.join(folder, word) for word in words if re.fullmatch(_FILE, word)]
    return paths


def files_opened(call: Event) -> set[str]:
    """Their names, in lower case."""
    return {re.split(r"[/\\]", path)[-1].lower() for path in paths_opened(call)}


def files_worked_on(ctx: Context) -> set[str]:
    """The names of those that the latest sessions changed. Opening any other costs the agent no look-up."""
    latest = digests.latest(ctx, _RECENT_SESSIONS, but=ctx.session)
    return {file.path.rpartition("/")[2].lower() for digest in latest for file in digest.files}
