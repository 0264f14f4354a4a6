"""Finding other programs to start. On Windows the system's own search is neither safe nor enough."""

import os
import shlex
import shutil

_STARTABLE = (".com", ".exe", ".bat", ".cmd")


def find_program(name: str) -> str | None:
    """Windows would miss npm's `.cmd` files, and look first in the current folder, which may be a stranger's."""
    if os.name != "nt":
        found = shutil.which(name)
    else:
        files = [name] if name.lower().endswith(_STARTABLE) else [name + ending for ending in _STARTABLE]
        folders = [""] if os.path.dirname(name) else [one.strip('"') for one in os.get_exec_path() if one]
        found = next(filter(os.path.isfile, (os.path.join(folder, file) for folder in folders for file in files)), None)
    return found and os.path.abspath(found)


def is_batch_file(program: str) -> bool:
    """cmd.exe runs such a file, and would take parts of its arguments for commands."""
    return os.name == "nt" and program.lower().endswith((".cmd", ".bat"))


def command_words(line: str) -> list[str]:
    """A setting such as $EDITOR, ready to start. Raises ValueError for an empty line or an open quote."""
    if os.path.isabs(line) and os.path.isfile(line):  # a path with spaces, and no quotes
        return [line]
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""
    program, *arguments = words
    return [find_program(program) or program, *arguments]
