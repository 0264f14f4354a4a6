"""Noticing, without a model, what a turn could teach: corrections, repeated errors and fixes."""

import re
from collections.abc import Iterator

from core.hashing import hash_of
from core.learning.distill import messages
from core.learning.distill.queue import CORRECTION, FIX, REPEAT_ERROR, Signal, grouped
from core.memory import calls
from core.memory.citations import cite
from core.memory.context import Context
from core.memory.typed import typed_text
from core.recall.remedies import CALLS_AHEAD, Remedy, Step, for_command, steps_in, words_of
from core.shell.errors import error_line, error_signature
from core.shell.refusals import refuser
from core.store.events import Event

_COMMAND_CHARS = 300
# The openings that the original plugin queues by. All else that lasts is found by recurrence, or by a model.
REFUSAL = r"(?:no|nope|wrong|actually|remember|不对|不是|错了|不行|记住)\s*[,.!:，。！：]\s*"
STANDING = r"(?:always|never(?! ?mind)|from now on)\b|以后(?!再)|永远"
_PROHIBITION = r"(?:don['’]?t|do not) (?!worry|know|hesitate|bother|mind)|不要(?!紧)|别(?![的人担急客])"


def signals_in(ctx: Context, events: list[Event]) -> list[Signal]:
    """From one session's events, in order. The caller leaves out those of subagents and of isolation."""
    root, steps = ctx.project.label, steps_in(events)
    corrections = [
        messages.signal_of(ctx, event)._replace(kind=CORRECTION)
        for event in events
        if messages.is_typed(event) and is_correction(typed_text(event))
    ]
    fixes = list(_fixes_in(root, steps))
    solved = {error_signature(fix.error) for fix in fixes}
    failures = [_from_failure(root, step) for step in steps if step.result.error and not refuser(step.result.body)]
    unsolved = grouped(one for one in failures if one.error and error_signature(one.error) not in solved)
    return [*corrections, *fixes, *(_repeated(group) for group in unsolved if len(group) > 1)]


def is_correction(text: str) -> bool:
    return any(re.match(opening, text, re.IGNORECASE) for opening in (REFUSAL, STANDING, _PROHIBITION))


def _fixes_in(root: str, steps: list[Step]) -> Iterator[Signal]:
    for place, step in enumerate(steps):
        remedy = for_command(step, steps[place + 1 : place + 1 + CALLS_AHEAD]) if step.result.error else None
        if remedy and remedy.is_sure and not _is_in_the_error(remedy):
            yield _from_remedy(root, remedy)


def _change(remedy: Remedy) -> list[str]:
    """The words of the fix that the failed call lacked."""
    words = words_of(" ; ".join(remedy.right)) - (set() if remedy.retried else words_of(remedy.wrong))
    return sorted(word for word in words if not word.lstrip("-").isdigit())


def _is_in_the_error(remedy: Remedy) -> bool:
    """An error that names its own way out leaves nothing to learn."""
    change = _change(remedy)
    telling = [word for word in change if not word.startswith("-")] or change
    return bool(telling) and set(telling) <= set(re.findall(r"[\w./-]*\w", remedy.failed.result.body))


def _from_remedy(root: str, remedy: Remedy) -> Signal:
    """Two fixes share a seed when they answer one error by one change, whatever else their commands name."""
    signal = fix(root, remedy.failed, remedy.worked.call, remedy.right, remedy.retried)
    return signal._replace(seed=hash_of(f"{error_signature(signal.error)}\n{_change(remedy)}")[:12])


def fix(root: str, failed: Step, worked: Event, commands: list[str], is_retried: bool) -> Signal:
    signal = _from_failure(root, failed)
    named = " and ".join(f"`{calls.plain_command(command)}`" for command in commands)
    advice = f"Run {named}, then try again." if is_retried else f"Run {named} instead."
    text, sources = f"`{signal.call}` failed: {signal.error}", [*signal.sources, cite(root, worked)]
    return signal._replace(kind=FIX, text=text, detail=f"What worked: {advice}", sources=sources, remedy=advice)


def _from_failure(root: str, step: Step) -> Signal:
    call, result = step
    error, asked = error_line(result.body), calls.hint(call, _COMMAND_CHARS)
    text, detail, seed = f"{call.tool} failed: {error}", f"The last call: {asked}", hash_of(error_signature(error))[:12]
    return Signal(REPEAT_ERROR, text, detail, root, call.session, result.ts, seed, [cite(root, result)], asked, error)


def _repeated(group: list[Signal]) -> Signal:
    return group[-1]._replace(
        text=group[-1].text.replace(" failed:", f" failed {len(group)} times:", 1),
        sources=[source for one in group[-3:] for source in one.sources],
    )
