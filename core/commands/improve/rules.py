"""improve rules and improve backtest."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Final

from core import clock
from core.commands.reply import Reply
from core.commands.views import RuleTable
from core.errors import BusyError, StoreError, ThreadError, UsageError
from core.harnesses.registry import readers
from core.learning.findings import known_traps
from core.learning.guard import rules
from core.learning.guard.state import Streak
from core.learning.guard.streaks import DENY, WARN
from core.memory.context import Context
from core.project import find_project
from core.recall.block import BLOCK_CHARS
from core.recall.traps import index, telling
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.budget import Budget
from core.text.escaping import one_line, plural, shorten
from core.text.masking import mask, mask_unasked

_KEPT_CHARS = 6000
_REPLAYED: Final = (USER_MESSAGE, TOOL_CALL, TOOL_RESULT)
_MOST_SHOWN = 20


def run(ctx: Context, action: str = "", rule_id: str = "", mode: str = "", *, all_projects: bool = False) -> Reply:
    action, mode = action.lower(), mode.lower()
    if action in ("", "list") and not rule_id:
        return _listing(ctx, all_projects)
    if action in (WARN, DENY) and not mode:
        action, mode = "mode", action
    if not rule_id or (action, bool(mode)) not in (("remove", False), ("mode", True)):
        raise UsageError("Write `improve rules`, `improve rules remove ID` or `improve rules mode ID warn|deny`.")
    ctx.require_user(one_line(f"improve rules {action} {rule_id[:40]} {mode[:10]}"))
    if rule_id.startswith("trap-"):
        from core.commands.improve.findings import silence

        if action == "mode":
            raise UsageError("A trap has no mode: it stops a call once. `improve confirm ID` makes a lesson of it.")
        return silence(ctx, rule_id)
    if action == "remove":
        rule = rules.remove(ctx, rule_id)
        return Reply({"status": "removed", **_data(rule)}, f"Removed {rule['id']}.")
    rule = rules.set_mode(ctx, rule_id, mode)
    effect = "stops the call until you remove it" if mode == DENY else "warns once and lets a retry pass"
    return Reply(_data(rule), f"{rule['id']} now {effect}.")


def _data(rule: Streak) -> dict[str, Any]:
    state = "pinned" if rule.get("pinned") else "armed" if rule.get("armed") else "lifted"
    known = {name: rule.get(name) for name in ("id", "mode", "tool", "count", "project")}
    text = {"call": rule.get("argsHint", ""), "error": rule.get("sample", ""), "lesson": rule.get("lessonId")}
    return known | text | {"state": state, "stops": rule.get("stops", 0), "last": clock.parse_time(rule["lastAt"])}


def _listing(ctx: Context, all_projects: bool) -> Reply:
    found = [_data(rule) for rule in rules.current(ctx, all_projects=all_projects)]
    try:
        traps, notes = _traps(ctx), tuple[str, ...]()
    except StoreError as error:  # as on a full disk, where the rules can still be read
        traps, notes = [], (f"Traps are left out. {error}",)
    data = {"rules": found, "traps": traps}
    if not (found or traps or notes):
        times = ctx.settings.enforcement_threshold
        return Reply(data, f"No rules or traps. A rule is made when a call fails {times} times with the same error.")
    columns = ("id", "mode", "state", "count", "tool", "call", "error")
    rows = [[rule[name] for name in columns] for rule in found]
    rows += [[trap["id"], "trap", trap["state"], trap["count"], "shell", trap["text"], ""] for trap in traps]
    text = "\n".join("\t".join(one_line(str(cell)) for cell in row) for row in rows)
    return Reply(data, text, view=RuleTable(found, traps), notes=notes)


def _traps(ctx: Context) -> list[dict[str, Any]]:
    """Those that stop a call first. One that is only `known` is told when it is met again."""
    if ctx.store.writable:
        with suppress(BusyError):
            index.update(ctx)
    listed = index.listed(ctx)
    worst = telling.worst(listed, "start", Budget(BLOCK_CHARS))
    told = {trap.family or trap.key for trap in listed if worst and trap.key in worst.keys}
    states = {trap.key: "told" if (trap.family or trap.key) in told else "known" for trap in listed}
    states |= {trap.key: "armed" for trap in index.stopping(ctx)}
    rows = [
        {"id": name, "state": states[trap.key], "text": mask_unasked(trap.line), "count": trap.times}
        | {"sessions": len(trap.sessions), "last": trap.last}
        for name, trap in known_traps(ctx).items()
        if trap.key in states
    ]
    return sorted(rows, key=lambda row: row["state"] != "armed")


def backtest(ctx: Context, paths: list[str]) -> Reply:
    from core.learning.guard.backtest import replay

    notes: list[str] = []
    events = _from_files(ctx, paths, notes) if paths else _from_store(ctx)
    data = replay(events, ctx.settings)
    if not data["calls"]:
        raise ThreadError(" ".join([*notes, "There are no tool calls to replay; name a transcript or event lines."]))
    stops, wrongly = data["intercepted"], data["stopped_but_succeeded"]
    lines = [
        f"Replayed {plural(data['calls'], 'call')}: {data['succeeded']:,} succeeded and {data['failed']:,} failed.",
        f"The guard would have stopped {len(stops):,}, of which {wrongly:,} in fact succeeded"
        f" ({1000 * wrongly / max(1, data['succeeded']):.2f} in 1,000 successful calls).",
    ]
    data["traps"] = trapped = _trap_stops(ctx, events)
    worked = sum(not stop["failed"] for stop in trapped)
    lines += _stop_lines(stops)
    lines += [
        f"Traps would have stopped {len(trapped):,}, of which {worked:,} in fact succeeded.",
        *_stop_lines(trapped),
    ]
    return Reply(data, "\n".join(lines), notes=tuple(notes))


def _stop_lines(stops: list[dict[str, Any]]) -> Iterator[str]:
    outcomes = {True: "failed", False: "succeeded", None: "no result"}
    for stop in stops[:_MOST_SHOWN]:
        yield f"  {outcomes[stop['failed']]}: {shorten(stop.get('trap') or stop['input'], 100)}"
    if len(stops) > _MOST_SHOWN:
        yield "  --json lists the rest."


def _trap_stops(ctx: Context, events: list[tuple[str, Event]]) -> list[dict[str, Any]]:
    from core.memory.calls import hint
    from core.recall.traps.backtest import stops_in

    projects: dict[str, list[Event]] = {}
    for project, event in events:
        if not event.private:
            projects.setdefault(project, []).append(event)
    return [
        {"session": call.session, "call": call.call, "failed": result.error}
        | {"input": mask(hint(call)), "trap": mask(trap.line)}
        for own in projects.values()
        for (call, result), trap in stops_in(own, ctx.settings.enforcement_threshold)
    ]


def _from_store(ctx: Context) -> list[tuple[str, Event]]:
    return [("", _abridged(event)) for event in ctx.events.where(kinds=_REPLAYED).oldest_first(by="time")]


def _abridged(event: Event) -> Event:
    """All of them are held in memory."""
    event.images = None
    if len(event.body) > 2 * _KEPT_CHARS:
        event.body = f"{event.body[:_KEPT_CHARS]}\n{event.body[-_KEPT_CHARS:]}"
    return event


def _from_files(ctx: Context, paths: list[str], notes: list[str]) -> list[tuple[str, Event]]:
    """One file is replayed in its own order; several, in time order, with a fork's copied history once."""
    from core.history.discovery import discover, files_under
    from core.history.event_lines import EventLineReader
    from core.history.line_source import PipeSource
    from core.history.source import Source
    from core.history.tally import Tally

    tally, files = Tally(), 0
    events: dict[object, tuple[str, Event]] = {}
    root_of = cache(lambda folder: find_project(ctx.home, folder).root if folder else "")

    def take(source: Source) -> None:
        found = (event for batch in source.read(None, tally) for _, event in batch.events)
        for event in (event for event in found if event.kind in _REPLAYED):
            events.setdefault(event.uid or (event.session, event.origin), (root_of(event.cwd), _abridged(event)))

    if "-" in paths:
        take(PipeSource(EventLineReader, sys.stdin.buffer))
    for path in files_under(path for path in paths if path != "-"):
        try:
            for source in discover(path, readers()):
                take(source)
            files += 1
        except (ThreadError, OSError) as error:
            notes.append(f"Passed over {path}: {error}.")
    notes += [f"{one.file}, line {one.line}: {one.reason}" for one in tally.problems[:_MOST_SHOWN] if one.line]
    return sorted(events.values(), key=lambda pair: pair[1].ts) if files > 1 else list(events.values())
