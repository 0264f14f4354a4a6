"""improve rules and improve backtest."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from core import clock
from core.commands.reply import Reply
from core.commands.views import RuleTable
from core.errors import ThreadError, UsageError
from core.harnesses.registry import readers
from core.learning.guard import rules
from core.learning.guard.state import Streak
from core.learning.guard.streaks import DENY, WARN
from core.memory.context import Context
from core.project import find_project
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.escaping import one_line, plural, shorten

_KEPT_CHARS = 6000
_REPLAYED = (USER_MESSAGE, TOOL_CALL, TOOL_RESULT)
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
    if not found:
        times = ctx.settings.enforcement_threshold
        return Reply({"rules": []}, f"No rules. One is made when a call fails {times} times with the same error.")
    columns = ("id", "mode", "state", "count", "tool", "call", "error")
    text = "\n".join("\t".join(one_line(str(rule[name])) for name in columns) for rule in found)
    return Reply({"rules": found}, text, view=RuleTable(found))


def backtest(ctx: Context, paths: list[str]) -> Reply:
    from core.learning.guard.backtest import replay

    notes: list[str] = []
    data = replay(_from_files(ctx, paths, notes) if paths else _from_store(ctx), ctx.settings)
    if not data["calls"]:
        raise ThreadError(" ".join([*notes, "There are no tool calls to replay; name a transcript or event lines."]))
    stops, wrongly = data["intercepted"], data["stopped_but_succeeded"]
    lines = [
        f"Replayed {plural(data['calls'], 'call')}: {data['succeeded']:,} succeeded and {data['failed']:,} failed.",
        f"The guard would have stopped {len(stops):,}, of which {wrongly:,} in fact succeeded"
        f" ({1000 * wrongly / max(1, data['succeeded']):.2f} in 1,000 successful calls).",
    ]
    outcomes = {True: "failed", False: "succeeded", None: "no result"}
    lines += [f"  {outcomes[stop['failed']]}: {shorten(stop['input'], 100)}" for stop in stops[:_MOST_SHOWN]]
    lines += ["  --json lists the rest."] if len(stops) > _MOST_SHOWN else []
    return Reply(data, "\n".join(lines), notes=tuple(notes))


def _from_store(ctx: Context) -> Iterator[tuple[str, Event]]:
    events = ctx.events.where(kinds=(USER_MESSAGE, TOOL_CALL, TOOL_RESULT))
    return (("", event) for event in events.oldest_first(by="time"))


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
            event.images = None
            if len(event.body) > 2 * _KEPT_CHARS:  # all of them are held in memory
                event.body = f"{event.body[:_KEPT_CHARS]}\n{event.body[-_KEPT_CHARS:]}"
            events.setdefault(event.uid or (event.session, event.origin), (root_of(event.cwd), event))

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
