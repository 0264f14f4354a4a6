"""Where the message stands in a shell command that commits, so that a hit shows it and not the command around it."""

import re

from core.shell.lines import simple_commands
from core.store.events import TOOL_CALL, Event
from core.text.toolcalls import shell_command

_OPTION = r"\s(?:-[a-zA-Z]*m|--message)[ =]*"
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+')"""
_HERE = r"""<<-? ?['"]?(?P<mark>\w+)['"]?[^\n]*\n\s*(?P<here>.+?)\n\s*(?P=mark)\b"""
# The message is a here-document, or a quoted text, of which there may be several: one for each paragraph.
_MESSAGE = (
    rf"""(?s)\bgit\b[^\n;&|]{{0,200}} commit\b[^\n;&|]{{0,300}}?"""
    rf"""(?:(?:{_OPTION}"\$\(cat |\s(?:-[a-z]*F|--file)[ =]?- ?){_HERE}"""
    rf"""|{_OPTION}(?P<quoted>{_QUOTED}(?:{_OPTION}{_QUOTED})*))"""
)
_PART_OF_COMMITTING = frozenset({"git", "cd", "cat"})


def commit_message_in(event: Event, text: str) -> slice | None:
    """`text` is the event's, as it is searched."""
    if event.kind != TOOL_CALL or "commit" not in _command(event) or not (found := re.search(_MESSAGE, text)):
        return None
    return slice(*found.span("here")) if found["here"] else slice(found.start("quoted") + 1, found.end("quoted") - 1)


def only_commits(event: Event) -> bool:
    return all(words[0] in _PART_OF_COMMITTING for words in simple_commands(_command(event)))


def _command(event: Event) -> str:
    return shell_command(event.tool or "", event.input) or ""
