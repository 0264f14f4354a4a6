"""Adding a rule to the project's own file, which is how teammates get it."""

import os
import re

from core.errors import ThreadError
from core.files import is_within, read_text, real_path
from core.harnesses import registry
from core.memory.context import Context
from core.recall.team.files import Found, MemoryFile
from core.store.sessions import count_by_harness
from core.text.escaping import one_line
from core.text.words import fingerprint

_USUAL = "AGENTS.md"  # nearly every harness reads it
_HEADING = "## Standing rules"


def project_file(ctx: Context) -> str:
    """Of the team's files at the top of the checkout, the one that most sessions here read; else a new AGENTS.md."""
    checkout = real_path(ctx.project.worktree)
    found = Found(ctx.but(settings=ctx.settings.but({"team_files": True})), checkout)
    declared = [names.split("|") for one in registry.harnesses() for names in one.memory_files.in_project]
    paths = [os.path.join(checkout, name) for names in declared for name in names if "*" not in name]
    reals = {real_path(path) for path in paths}
    if files := [file for file in found.files.values() if file.reach == "team" and file.path in reals]:
        used = count_by_harness(ctx.store)

        def audience(file: MemoryFile) -> tuple[bool, int, int]:
            return ".override." not in file.name, sum(used.get(name, 0) for name in file.readers), len(file.readers)

        return max(files, key=audience).path
    # One that could not be read is named, so that the user is told why and gets no second file beside it.
    return next(filter(os.path.isfile, paths), os.path.join(checkout, _USUAL))


def check(ctx: Context, path: str) -> str:
    """The file's text, if a rule can be added to it."""
    if not os.path.isdir(ctx.project.worktree):
        raise ThreadError(f"There is no folder {ctx.project.worktree} to keep {_USUAL} in.")
    if not is_within(real_path(path), real_path(ctx.project.worktree)):
        raise ThreadError(f"{path} links to a file outside this project; add the rule there by hand.")
    if "\0" in (text := read_text(path) or ""):
        raise ThreadError(f"{path} is not UTF-8 text; save it as UTF-8.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise ThreadError(f"{path} is read-only.")
    return text


def add(ctx: Context, path: str, rule: str) -> bool:
    """False if the file has it already. It only appends, so every byte that was there stays."""
    text = check(ctx, path)
    # An import or a comment in the rule would act on the file.
    rule = re.sub(r"(?<!\S)@[\w~./-]*\w|<!--", lambda found: f"`{found[0]}`", one_line(rule))
    lines = text.splitlines()
    if fingerprint(f"- {rule}") in map(fingerprint, lines):
        return False
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    added = [""] if text and not text.endswith(("\n", "\r")) else []
    fences = [line.strip()[:3] for line in lines if line.strip().startswith(("```", "~~~"))]
    added += fences[-1:] if len(fences) % 2 else []
    if next((line.strip() for line in reversed(lines) if line.startswith("#")), "") != _HEADING:
        added += [*([""] if lines and lines[-1].strip() else []), _HEADING, ""]
    with open(path, "ab") as file:
        file.write(newline.join([*added, f"- {rule}", ""]).encode())
    return True
