"""Adding and changing entries from a shell, where their wording may come from stdin or an editor."""

from core.commands.improve import entries
from core.errors import UsageError
from core.terminal.call import Call
from core.terminal.editor import edit_in_editor
from core.terminal.stdin import or_stdin


def add(call: Call, kind: str, *, here: bool = False, supersedes: str = "", **typed: str) -> None:
    wording = {field: or_stdin(text) for field, text in typed.items()}
    call.run(lambda ctx: entries.add(ctx, kind, wording, here=here or bool(call.project), supersedes=supersedes))


def edit(call: Call, entry: str, *, here: bool = False, everywhere: bool = False, **typed: str) -> None:
    if here and everywhere:
        raise UsageError("--here and --everywhere exclude each other.")
    changes = {field: or_stdin(text) for field, text in typed.items()}
    with call.acting() as ctx:
        if here or everywhere:
            changes["project"] = ctx.project.label if here else ""
        call.finish(entries.edit(ctx, entry, changes) if changes else edit_in_editor(ctx, entry))


def enable(call: Call, entry: str) -> None:
    call.run(lambda ctx: entries.switch(ctx, entry, enabled=True))


def disable(call: Call, entry: str) -> None:
    call.run(lambda ctx: entries.switch(ctx, entry, enabled=False))
