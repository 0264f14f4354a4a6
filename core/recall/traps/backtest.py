"""Which calls of a history traps would have stopped, each call meeting only the failures before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from core.memory.calls import is_unfinished
from core.recall import remedies
from core.recall.remedies import CALLS_AHEAD, Step
from core.recall.traps import telling
from core.recall.traps.counting import Worked, traps_among
from core.recall.traps.learning import MISHAPS_WEIGHED, count_successes
from core.recall.traps.mishaps import Mishap, mishap_of
from core.recall.traps.trap import Trap
from core.store.events import TOOL_CALL, TOOL_RESULT, Event
from core.text.toolcalls import action_of


def stops_in(events: Iterable[Event], threshold: int) -> Iterator[tuple[Step, Trap]]:
    """The events are one project's, in time order."""
    steps, threads = _steps(events)
    worked: dict[int, Worked] = {}
    mishaps: list[Mishap] = []
    began: dict[str, str] = {}
    stopping: list[Trap] = []
    heeded: set[tuple[str, str]] = set()

    def learnt() -> list[Trap]:
        traps = traps_among(mishaps[-MISHAPS_WEIGHED:], lambda key: worked.get(key, Worked()), sorted(began.values()))
        return [trap for trap in traps if trap.stops(threshold)]

    def met_by(call: Event) -> dict[tuple[str, str], Trap]:
        met = {(call.session, telling.stop_key(trap, call.agent)): trap for trap in telling.met_by(call, stopping)}
        return {key: trap for key, trap in met.items() if key not in heeded}

    for step, place in steps:
        call = step.call
        if stopping and met_by(call):
            stopping = learnt()  # it may have worked since
            if met := met_by(call):
                heeded.update(met)
                yield step, next(iter(met.values()))
        began.setdefault(call.session, call.ts)
        if count_successes(worked, step):
            continue
        ahead = threads[call.session, call.agent][place + 1 : place + 1 + CALLS_AHEAD * 2 + 1]
        if mishap := mishap_of(step, remedies.steps_in(ahead)):
            mishaps.append(mishap)
            if sum(one.way == mishap.way for one in mishaps) >= threshold:
                stopping = learnt()


def _steps(events: Iterable[Event]) -> tuple[list[tuple[Step, int]], dict[tuple[str, str | None], list[Event]]]:
    """The shell calls, each with its place among the calls and results of its agent."""
    threads: dict[tuple[str, str | None], list[Event]] = defaultdict(list)
    asked: dict[tuple[str, str | None, str | None], tuple[Event, int]] = {}
    steps = []
    for event in events:
        if event.kind not in (TOOL_CALL, TOOL_RESULT) or not event.searchable:
            continue
        thread, key = threads[event.session, event.agent], (event.session, event.agent, event.call)
        if event.kind == TOOL_CALL and action_of(event.tool) == "shell":
            asked[key] = event, len(thread)
        elif event.kind == TOOL_RESULT and key in asked and not is_unfinished(event):
            steps.append((Step(asked[key][0], event), asked[key][1]))
        thread.append(event)
    return steps, threads
