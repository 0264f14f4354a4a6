"""improve inject and improve fix: what a prompt or an error would bring, from the shell."""

from collections import Counter
from typing import TypedDict

from core import clock
from core.commands.improve.describe import entry_data
from core.commands.reply import Reply
from core.errors import UsageError
from core.learning.entries import blocks, library
from core.learning.entries.entry import BUILTIN
from core.learning.entries.index import EntryIndex
from core.memory.context import Context
from core.recall.failures import Fix, for_error
from core.text.budget import Budget
from core.text.escaping import one_line, plural

_MOST_ANSWERS = 5


def inject(ctx: Context, prompt: str) -> Reply:
    if not prompt:
        raise UsageError('Give the prompt, as in `improve inject "upgrade node"`.')
    settings, mode = ctx.settings, ctx.settings.improve_mode
    is_on = settings.improve_enabled and mode != "off"
    ranked = [entry for entry, _ in EntryIndex(ctx).for_prompt(prompt, strict=mode == "strict")] if is_on else []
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


class PastFix(TypedDict):
    remedy: str
    commands: list[str]
    times: int
    failed: str
    event: str
    session: str
    ts: str


def _past_fix(found: Fix, times: int) -> PastFix:
    return PastFix(
        remedy=found.advice,
        commands=found.commands,
        times=times,
        failed=found.failed,
        event=f"event-{found.event}",
        session=found.session,
        ts=found.ts,
    )


def fix(ctx: Context, error: str) -> Reply:
    if not error:
        raise UsageError("Give the error, or pipe it in with `improve fix -`.")
    index = EntryIndex(ctx)
    # A person may type a few words rather than paste an error.
    entries = index.for_error(error) or [entry for entry, _ in index.for_prompt(error)]
    entries = [entry for entry in entries if entry.attributed_to != BUILTIN][:_MOST_ANSWERS]
    seen, ways_out, is_refusal = for_error(ctx, error)
    times = Counter(way_out.change for way_out in ways_out)
    latest = {way_out.change: way_out for way_out in reversed(ways_out)}
    past = [_past_fix(latest[change], count) for change, count in times.most_common(_MOST_ANSWERS)]

    parts = [f"{blocks.shown(entry)}\n  ({one_line(entry.id)})" for entry in entries]
    if past:
        parts.append(f"Seen {plural(seen, 'time')} in this project. What worked then:")
        for one in past:
            seen_when = f"{plural(one['times'], 'time')}; last {clock.local(one['ts'])}, {one['event']}"
            parts[-1] += f"\n- {one_line(one['remedy'])}\n  ({seen_when})"
    nothing = (
        f"Seen {plural(seen, 'time')} here, with no fix after it." if seen else "Nothing is known about this error."
    )
    if is_refusal:
        nothing = f"Seen {plural(seen, 'time')}. This is refused here, so no way round it is offered."
    data = {"status": "found" if parts else "not-found", "entries": list(map(entry_data, entries)), "seen": seen}
    return Reply(data | {"history": past}, "\n\n".join(parts), bool(parts), () if parts else (nothing,))
