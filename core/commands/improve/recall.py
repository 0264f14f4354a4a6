"""improve inject and improve fix: what a prompt or an error would bring, from the shell."""

from typing import Any

from core import clock
from core.commands.improve.describe import entry_data
from core.commands.reply import Reply
from core.errors import UsageError
from core.learning.entries import blocks, library
from core.learning.entries.entry import BUILTIN
from core.learning.entries.index import Index
from core.learning.history import past_fixes
from core.memory import calls
from core.memory.context import Context
from core.text.budget import Budget
from core.text.escaping import one_line, plural

_MOST_ANSWERS = 5


def inject(ctx: Context, prompt: str) -> Reply:
    if not prompt:
        raise UsageError('Give the prompt, as in `improve inject "upgrade node"`.')
    settings, mode = ctx.settings, ctx.settings.improve_mode
    is_on = settings.improve_enabled and mode != "off"
    ranked = [entry for entry, _ in Index(ctx).for_prompt(prompt, strict=mode == "strict")] if is_on else []
    made = blocks.compose(ranked, settings, Budget(settings.improve_max_chars + 1))
    data = {"mode": mode, "text": made.text, "ids": [entry.id for entry in made.new]}
    notes = library.file_warnings(ctx.home)
    if not is_on:
        notes.append("Injection is off; see improve.mode and improve.enabled in `thread config`.")
    elif made.did_not_fit:
        notes.append(f"{made.did_not_fit} did not fit into improve.max_chars ({settings.improve_max_chars}).")
    elif not made.text:
        notes.append("No confirmed entry matches this prompt.")
    return Reply(data | {"omitted": len(ranked) - len(made.new)}, made.text, bool(made.text), tuple(notes))


def fix(ctx: Context, error: str) -> Reply:
    if not error:
        raise UsageError("Give the error, or pipe it in with `improve fix -`.")
    index = Index(ctx)
    # A person may type a few words rather than paste an error.
    entries = index.for_error(error) or [entry for entry, _ in index.for_prompt(error)]
    entries = [entry for entry in entries if entry.attributed_to != BUILTIN][:_MOST_ANSWERS]
    seen, fixes = past_fixes(ctx, error)
    remedies: dict[str, dict[str, Any]] = {}
    for found in fixes:
        call, result = found.failed
        facts = {"failed": calls.hint(call), "event": result.typed_id, "session": result.session, "ts": result.ts}
        commands = [calls.command_of(found.worked.call)] if found.is_variant else found.commands
        remedy = found.remedy
        remedies.setdefault(remedy, {"remedy": remedy, "commands": commands, "times": 0, **facts})["times"] += 1
    past = sorted(remedies.values(), key=lambda one: -one["times"])[:_MOST_ANSWERS]
    parts = [f"{blocks.shown(entry)}\n  ({one_line(entry.id)})" for entry in entries]
    if past:
        parts.append(f"Seen {plural(seen, 'time')} in this project. What was done before it went away:")
        parts[-1] += "".join(
            f"\n- {one['remedy']}\n  ({plural(one['times'], 'time')}; last {clock.local(one['ts'])}, {one['event']})"
            for one in past
        )
    nothing = (
        f"Seen {plural(seen, 'time')} here, with no fix after it." if seen else "Nothing is known about this error."
    )
    data = {"status": "found" if parts else "not-found", "entries": list(map(entry_data, entries)), "seen": seen}
    return Reply(data | {"history": past}, "\n\n".join(parts), bool(parts), () if parts else (nothing,))
