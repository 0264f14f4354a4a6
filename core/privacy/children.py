"""Sessions that another agent started, by running a harness in its shell.

Such a session is stored as a subagent of the one that started it. So it is isolated, hidden and forgotten with its
parent, and its prompts are notices. The link is a file, since the two may be in different projects.
"""

import re
from contextlib import suppress

from core import clock
from core.config import Home
from core.errors import BusyError
from core.files import read_text, write_atomically
from core.harnesses import registry
from core.hashing import hash_of
from core.memory.context import Context
from core.project import known_projects
from core.store import children, homes, isolation
from core.store.database import UNREADABLE, Store
from core.store.events import FACT, NOTICE, USER_MESSAGE, Event
from core.text.masking import mask
from core.text.toolcalls import shell_command

BY_THE_USER = ""  # noted where the transcript alone would suggest a script
_LONGEST_CHAIN = 8
_LONGEST_CALL_SECONDS, _STARTING_SECONDS, _CLOCK_SECONDS = 3600, 60, 2
_COMPARED_CHARS, _FEWEST_CHARS = 60, 8


def note_starter(home: Home, session: str, starter: str) -> None:
    if starter_of(home, session) != starter and (not starter or root_parent(home, starter) != session):
        with suppress(OSError):
            write_atomically(home.path("starters", hash_of(session)), starter, durable=False)


def starter_of(home: Home, session: str) -> str | None:
    """A session, BY_THE_USER, or None if nothing is noted."""
    return read_text(home.path("starters", hash_of(session)))


def root_parent(home: Home, session: str) -> str | None:
    """The session at the top of a chain of agents that started each other."""
    parent = None
    for _ in range(_LONGEST_CHAIN):
        if not (starter := starter_of(home, parent or session)):
            break
        parent = starter
    return parent


def adopt(event: Event, parent: str) -> None:
    """Make a child's event one of its parent's session."""
    child = event.session
    if child == parent:
        return
    event.session, event.agent = parent, event.agent or child
    event.origin, event.formerly = f"{child}:{event.origin}", event.formerly and f"{child}:{event.formerly}"
    if event.kind == USER_MESSAGE:
        event.kind, event.meta = NOTICE, {}
    if event.part_of:
        adopt(event.part_of, parent)


def describes_only_child(event: Event) -> bool:
    """Its title and branch are not its parent's. Its folder is kept, so that excluding it later hides both."""
    return event.kind == FACT and event.meta.get("name") != "folder"


def starting_call(store: Store, harness: str, prompt: Event) -> Event | None:
    """The shell call that sent a session its first prompt, for when no hook saw who started it.

    Other projects are searched only if they have known isolation, since only there would a miss share something.
    """
    since, until = clock.shifted(prompt.ts, -_LONGEST_CALL_SECONDS), clock.shifted(prompt.ts, _CLOCK_SECONDS)
    program = registry.harness(harness).program if harness in registry.NAMES else harness
    named = "" if prompt.is_scripted else program
    for holder in dict.fromkeys([store, *homes.holders(store, homes.ANY_ISOLATED)]):
        with suppress(*UNREADABLE):
            calls = children.shell_calls_between(holder, since, until, prompt.session, named)
            weighed = [(_evidence(holder, call, program, prompt), call) for call in calls]
            weight, call = max(weighed, key=lambda pair: pair[0], default=(0, None))
            if weight:
                return call
    return None


def follow_private_call(store: Store, harness: str, prompt: Event) -> None:
    """A child that was stored before its parent stays a session of its own, but becomes as private."""
    if (call := starting_call(store, harness, prompt)) and call.private and not isolation.spans(store, prompt.session):
        with store.transaction():
            isolation.isolate(store, prompt.session, prompt.ts)
            children.make_all_private(store, prompt.session)


def follow_imported_isolation(ctx: Context, imported: set[str]) -> None:
    """After an import that brought an isolated session: its children may have come earlier, to any project."""
    if isolation.was_any_isolated(ctx.store, imported):
        for inside in map(ctx.in_project, known_projects(ctx.home)):
            with suppress(BusyError, *UNREADABLE):
                for harness, prompt in children.scripted_openings(inside.store):
                    follow_private_call(inside.store, harness, prompt)


def _evidence(store: Store, call: Event, program: str, prompt: Event) -> int:
    """0 for none. A call that names neither the program nor the prompt may run a script that does."""
    command = shell_command(call.tool or "", call.input)
    if not command or not (prompt.is_scripted or program in command):
        return 0
    from core.shell.lines import possible_commands, program_name

    runs_it = program in command and any(program_name(words[0]) == program for words in possible_commands(command))
    opening = _letters(mask(prompt.body[: _COMPARED_CHARS * 4]))[:_COMPARED_CHARS]
    says_it = len(opening) >= _FEWEST_CHARS and opening in _letters(command)
    if runs_it and says_it and (prompt.is_scripted or prompt.ts < clock.shifted(call.ts, _STARTING_SECONDS)):
        return 4
    if prompt.is_scripted and (runs_it or says_it or call.private) and children.was_running(store, call, prompt.ts):
        return 1 + runs_it + says_it
    return 0


def _letters(text: str) -> str:
    """The same for a text and for its quoted form in a shell."""
    return re.sub(r"\\n|\W", "", text)
