"""For `thread stats`: what recall told and stopped, and what came up again all the same."""

from collections import Counter, defaultdict
from typing import TypedDict

from core.live import derived
from core.memory.context import Context
from core.recall import sent
from core.recall.standing.lines import every_line
from core.recall.standing.telling import text_of
from core.recall.team.reminders import lines_for
from core.recall.traps.index import every_trap
from core.text.escaping import one_line, plural
from core.text.masking import mask_unasked

_NAMED, _CATCHING_UP_SECONDS = 5, 3.0


class Again(TypedDict):
    kind: str  # said or failed
    text: str
    told: int  # sessions
    again: int  # those of them in which it came up afterwards


class Repeats(TypedDict):
    sessions_told_words: int
    sessions_told_traps: int
    calls_held: int
    calls_stopped: int
    said_again: int
    failed_again: int
    again: list[Again]


def count(ctx: Context) -> Repeats:
    sessions, stops = defaultdict(set), Counter[str]()
    told: dict[str, dict[str, str]] = defaultdict(dict)  # by key, when each session was first told it
    for one in sent.of_repeats(ctx):
        sessions[one.kind].add(one.session)
        stops[one.kind] += one.occasion == "stop"
        for key in one.keys:
            told[key.split()[1] if key.startswith("stop ") else key].setdefault(one.session, one.ts)
    again = _again(ctx, told) if told else []
    return Repeats(
        sessions_told_words=len(sessions["standing"]),
        sessions_told_traps=len(sessions["trap"]),
        calls_held=stops["standing"],
        calls_stopped=stops["trap"],
        said_again=sum(one["again"] for one in again if one["kind"] == "said"),
        failed_again=sum(one["again"] for one in again if one["kind"] == "failed"),
        again=again,
    )


def _again(ctx: Context, told: dict[str, dict[str, str]]) -> list[Again]:
    derived.for_findings(ctx, _CATCHING_UP_SECONDS)
    found, counted = list[Again](), set[int]()
    for line in (*(one for one in lines_for(ctx, None) if one.written), *every_line(ctx)):
        first = dict(sorted((pair for key in line.alike for pair in told[key].items()), reverse=True))
        said = ctx.events.where(ids={line.repeats[session] for session in first if session in line.repeats} - counted)
        if (later := [one.id for one in said if one.ts > first[one.session]]) and (text := text_of(ctx, line)):
            counted.update(later)
            found.append(Again(kind="said", text=mask_unasked(text), told=len(first), again=len(later)))
    for trap in every_trap(ctx):
        if failed := told[trap.key].keys() & trap.sessions:
            found.append(
                Again(kind="failed", text=mask_unasked(trap.line), told=len(told[trap.key]), again=len(failed))
            )
    return sorted(found, key=lambda one: -one["again"])


def described(data: Repeats) -> list[str]:
    if not (data["sessions_told_words"] or data["sessions_told_traps"]):
        return ["No session has been told your standing words or a trap yet."]
    lines = [
        f"Standing words: told to {plural(data['sessions_told_words'], 'session')}, "
        f"{plural(data['calls_held'], 'call')} held, {data['said_again']:,} said again all the same.",
        f"Traps: told to {plural(data['sessions_told_traps'], 'session')}, "
        f"{plural(data['calls_stopped'], 'call')} stopped, {data['failed_again']:,} met again all the same.",
    ]
    for one in data["again"][:_NAMED]:
        lines.append(
            f"  {one['kind']} again in {one['again']} of {plural(one['told'], 'session')}: {one_line(one['text'])}"
        )
    return lines
