"""What the model is told of traps: the worst few at a start, and the one that a call is about to meet."""

import re

from core import clock
from core.memory.calls import command_of
from core.recall.block import Occasion, Recall, room_inside
from core.recall.traps.trap import Trap
from core.store.events import Event
from core.text.budget import Budget
from core.text.escaping import injectable, plural, shorten
from core.text.toolcalls import GUARD_MARK

WORST = "traps"  # the key under which a context window holds the worst few
_BLOCK_CHARS, _LINE_CHARS = 700, 220
_LEAST_WEIGHT = 0.15


def worst(traps: list[Trap], occasion: Occasion, budget: Budget) -> Recall | None:
    room = room_inside(occasion, budget, _BLOCK_CHARS, "trap")
    told: dict[str, Trap] = {}
    subjects = set()
    for trap in _by_family(traps):
        line = injectable(f"- {trap.line}" + (f" ({len(trap.sessions)} sessions)" if len(trap.sessions) > 1 else ""))
        subject = " ".join(trap.line.split()[:3]) if trap.is_refusal else trap.line.partition(";")[0].rstrip(".")
        if trap.weight >= _LEAST_WEIGHT and len(line) < min(room, _LINE_CHARS) and subject not in subjects:
            subjects.add(subject)
            told[line] = trap
            room -= len(line) + 1
    if not told:
        return None
    sessions = list(dict.fromkeys(trap.sessions[0] for trap in told.values()))
    events = ", ".join(f"event-{trap.events[-1]}" for trap in told.values())
    keys = [WORST, *(trap.key for trap in told.values())]
    return Recall(occasion, list(told), sessions, keys, f"these commands failed in earlier sessions ({events})", "trap")


def _by_family(traps: list[Trap]) -> list[Trap]:
    """Kin share one line, and their weights add up."""
    joined: dict[str, Trap] = {}
    for trap in traps:
        if first := joined.get(trap.family):
            sessions = list(dict.fromkeys(first.sessions + trap.sessions))
            joined[trap.family] = first._replace(weight=first.weight + trap.weight, sessions=sessions)
        else:
            joined[trap.family or trap.key] = trap._replace(line=trap.family or trap.line)
    return sorted(joined.values(), key=lambda trap: -trap.weight)


def met_by(call: Event, traps: list[Trap]) -> list[Trap]:
    words = set(re.findall(r"[a-z0-9]+", (command_of(call) or "").lower()))
    near = [trap for trap in traps if any(words.issuperset(re.findall(r"[a-z0-9]+", cue.lower())) for cue in trap.cues)]
    if not near:
        return []
    from core.recall.remedies import commands_of  # few calls come this far
    from core.recall.traps.mishaps import key_of

    parts = {key_of(part) for command in commands_of(call) for part in command.parts}
    return [trap for trap in near if trap.part in parts]


def stop_key(trap: Trap, agent: str | None) -> str:
    return f"stop {trap.key} {agent or ''}"


def stop(traps: list[Trap], agent: str | None) -> Recall:
    """All that the call meets, so that its retry meets none."""
    lines = [injectable(f"{GUARD_MARK} {trap.line}{_what_worked(trap)} {evidence(trap)}") for trap in traps]
    is_refused = any(trap.is_refusal for trap in traps)
    lines.append(f"This call was not run. {'Do not look for a way round a refusal. ' * is_refused}A retry will pass.")
    why = f"it has failed {plural(traps[0].times, 'time')}, and has not worked since"
    return Recall("stop", lines, traps[0].sessions[:1], [stop_key(trap, agent) for trap in traps], why, "trap")


def _what_worked(trap: Trap) -> str:
    """The whole command, where the trap's line leaves it out."""
    if not trap.way_out or (command := shorten(trap.way_out.commands[-1], _LINE_CHARS)) in trap.line:
        return ""
    return f" What worked then: `{command}`"


def evidence(trap: Trap) -> str:
    often = f"{plural(trap.times, 'time')} in {plural(len(trap.sessions), 'session')}"
    return f"({often}; last {clock.local(trap.last)[:10]}, event-{trap.events[-1]})"
