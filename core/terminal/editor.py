"""Editing an entry in the user's editor."""

import os
import subprocess

from core.commands.improve import entries
from core.commands.reply import Reply
from core.errors import LimitError, ThreadError, UsageError
from core.files import read_text, remove, write_atomically
from core.learning import layout
from core.learning.entries import authoring
from core.memory.context import Context
from core.programs import command_words
from core.terminal.output import agrees, is_interactive, say


def edit_in_editor(ctx: Context, typed: str) -> Reply:
    entries.check_may_edit(ctx, typed)
    entry, _ = authoring.find_any(ctx, typed)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not is_interactive():
        raise UsageError("There is no terminal and no $EDITOR; pass the new wording, as in --title TEXT.")
    # Beside the other files, where it is owner-only and `thread forget` finds it.
    path = layout.folder(ctx.home, f"editing-{os.urandom(4).hex()}.md")
    write_atomically(path, entries.text_to_edit(entry), durable=False)
    try:
        while True:
            _open(editor or ("notepad" if os.name == "nt" else "vi"), path)
            try:
                return entries.edit(ctx, entry.id, entries.changes_in(read_text(path) or "", entry))
            except (UsageError, LimitError) as error:
                if not is_interactive():
                    raise
                say(str(error))
                if not agrees("Open it again?"):
                    raise ThreadError("Nothing was changed.") from None
    finally:
        remove(path)


def _open(editor: str, path: str) -> None:
    try:
        code = subprocess.run([*command_words(editor), path]).returncode
    except (OSError, ValueError) as error:
        raise ThreadError(f"Cannot start the editor {editor!r} ({error}); set $EDITOR.") from None
    if code:
        raise ThreadError(f"The editor ended with code {code}, so nothing was changed.")
