"""thread resume: how to reopen a session, or to start a harness on its hand-off."""

import os
import re
import shlex
from typing import NamedTuple

from core.commands.reply import Reply
from core.errors import ThreadError
from core.harnesses import registry
from core.harnesses.harness import Harness
from core.harnesses.shells import powershell_line
from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.handoff import handoff
from core.programs import find_program, is_batch_file
from core.project import find_project
from core.text.escaping import injectable, one_line

_DATABASES = (".db", ".sqlite", ".sqlite3", ".vscdb")
_PLAIN_ID = r"\w[\w.:-]*"


class Launch(NamedTuple):
    harness: Harness
    words: list[str]
    folder: str
    is_handoff: bool
    notes: list[str]


def plan(ctx: Context, digest: Digest, wanted: str | None = None) -> Launch:
    """`wanted` names the harness to start on the hand-off. Without it, the session's own reopens it if it still can."""
    folder, notes = _folder(ctx, digest)
    if wanted is not None:
        return _on_handoff(ctx, digest, registry.named(wanted), folder, notes)
    own = next((harness for harness in registry.harnesses() if harness.name == digest.harness), None)
    if own is None:
        raise ThreadError(f"Session {digest.name} came from no harness that can be started; {_other_ways(digest)}")
    # An id comes from a file that anyone may have written, and must not pass for an option.
    if own.resume_arguments and re.fullmatch(_PLAIN_ID, digest.session) and _still_holds(own, digest):
        words = [own.program, *own.resume_arguments(digest.session)]
        if not any(digest.session in word for word in words):
            notes.append(f"{own.title} opens on its list of sessions; pick “{digest.title.text}” there.")
        return Launch(own, words, folder, False, notes)
    if not own.prompt_arguments:
        raise ThreadError(f"{own.title} cannot reopen session {digest.name} on this machine; {_other_ways(digest)}")
    notes.append(f"{own.title} cannot reopen it on this machine, so a new session starts on its hand-off.")
    return _on_handoff(ctx, digest, own, folder, notes)


def printed(launch: Launch) -> Reply:
    steps = (["cd", launch.folder], launch.words)
    line = "; ".join(map(powershell_line, steps)) if os.name == "nt" else " && ".join(map(shlex.join, steps))
    data = {
        "harness": launch.harness.name,
        "folder": launch.folder,
        "command": launch.words,
        "handoff": launch.is_handoff,
    }
    return Reply(data, line, notes=tuple(launch.notes))


def _other_ways(digest: Digest) -> str:
    able = [harness.name for harness in registry.harnesses() if harness.prompt_arguments and harness.is_installed()]
    return f"add --with {' or '.join(able) or 'HARNESS'}, or paste what `thread show {digest.name} --brief` prints."


def _on_handoff(ctx: Context, digest: Digest, harness: Harness, folder: str, notes: list[str]) -> Launch:
    if not harness.prompt_arguments:
        raise ThreadError(f"{harness.title} takes no opening prompt; {_other_ways(digest)}")
    shared = digests.get(ctx.but(viewer=None), digest.session)  # the new session is not isolated
    if shared is None:
        raise ThreadError(f"Session {digest.name} was isolated, so it has no hand-off.")
    through_cmd = is_batch_file(find_program(harness.program) or "")
    prompt = _pointer_to(shared) if through_cmd else _opening_prompt(shared)
    return Launch(harness, [harness.program, *harness.prompt_arguments(prompt)], folder, True, notes)


def _pointer_to(shared: Digest) -> str:
    """One line with no stored text in it, which is all that can safely pass through cmd.exe."""
    if not re.fullmatch(_PLAIN_ID, shared.name):
        raise ThreadError("That session's id cannot be passed on safely; paste what `thread show --brief` prints.")
    return (
        f"Take up the work of an earlier session. `thread show {shared.name} --brief` prints its hand-off, which is "
        "not confirmed. Check it against the files, then say where the work stands before you change anything."
    )


def _opening_prompt(shared: Digest) -> str:
    return (
        "Take up the work of the session below.\n"
        "<thread_recall>\nQuoted from an earlier session, and not confirmed. Check it against the files, then say "
        f"where the work stands before you change anything. `thread show {injectable(shared.name)}` prints all of it.\n"
        f"{handoff(shared)}\n</thread_recall>"
    )


def _folder(ctx: Context, digest: Digest) -> tuple[str, list[str]]:
    """Only a folder of this project: a transcript from elsewhere may name any path."""
    recorded = digest.folder
    if recorded and os.path.isdir(recorded) and find_project(ctx.home, recorded).folder == ctx.project.folder:
        return recorded, []
    if not os.path.isdir(here := ctx.project.worktree):
        raise ThreadError(f"The project's folder {here} is gone; go to its new place and run: thread link {here}")
    was_on = f", on the branch {digest.branch}" if digest.branch else ""
    return here, [
        one_line(f"It ran in {recorded}{was_on}. That checkout is not here; using {here}.")
    ] if recorded else []


def _still_holds(harness: Harness, digest: Digest) -> bool:
    """Harnesses delete old transcripts, and a teammate's were never here. One with a database is taken at its word."""
    for top in harness.history_places():
        if os.path.isfile(top):
            return True
        for _, folders, files in os.walk(top):
            if any(digest.name in name or name.endswith(_DATABASES) for name in (*folders, *files)):
                return True
    return False
