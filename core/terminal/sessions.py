"""Rich views of projects, of a list of sessions, and of a file's story."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from core import clock
from core.commands.sessions.projects import ProjectRow
from core.files import with_tilde
from core.search.hits import Hit
from core.store.sessions import short_name
from core.terminal.hits import table_of
from core.terminal.pager import page
from core.text.escaping import one_line, plural

_NAMED_FILES = 4


def projects(console: Console, rows: list[ProjectRow]) -> None:
    for row in rows:
        name = Text.assemble("* " if row["current"] else "  ", (one_line(with_tilde(row["project"])), "bold cyan"))
        console.print(name if row["exists"] else name.append("  (no such folder here)", "yellow"), soft_wrap=True)
        facts = [
            plural(row["sessions"], "session"),
            row["last"] and f"last {clock.local(row['last'])[:10]}",
            row["title"],
        ]
        console.print(_line(Text(f"    {_joined(facts)}", "dim"), console))


def session_list(console: Console, rows: list[Hit]) -> None:
    page(console, _session_list(console, rows))


def _session_list(console: Console, rows: list[Hit]) -> Iterator[RenderableType]:
    sessions = [row for row in rows if row["kind"] == "session"]
    has_several_harnesses = len({row["harness"] for row in sessions}) > 1
    for place, (day, of_day) in enumerate(groupby(sessions, lambda row: clock.day_of(row["ts"]))):
        yield Text("\n" * bool(place) + day, "bold")
        for row in of_day:
            facts = [os.path.basename(row.get("project") or ""), has_several_harnesses and row["harness"]]
            about = _joined([*facts, *row["work"], row["branch"]])
            yield _headed(console, _name(row["id"]), row["title"], f"{clock.local(row['ts'])[11:]}  {about}")
    if records := [row for row in rows if row["kind"] != "session"]:
        yield Padding(table_of(records), (int(bool(sessions)), 0, 0, 0))


def story(console: Console, rows: list[Hit]) -> None:
    page(console, _story(console, rows))


def _story(console: Console, rows: list[Hit]) -> Iterator[RenderableType]:
    if assets := [row for row in rows if "calls" not in row]:
        yield Padding(table_of(assets), (0, 0, 1, 0))
    by_session: dict[str, list[Hit]] = {}
    for row in filter(lambda row: "edits" in row, rows):
        by_session.setdefault(row["session"] or "", []).append(row)
    paths = {row["path"] for row in rows if "edits" in row}
    folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    yield Text(one_line(min(paths) if len(paths) == 1 else f"{folder or '.'}/"), "bold")
    for session, changes in by_session.items():
        latest, edits = changes[0], plural(sum(row["edits"] for row in changes), "edit")
        about = _joined([clock.local(latest["ts"])[:10], edits, latest["branch"]])
        yield Text("\n").append_text(_headed(console, short_name(session), latest["title"], about))
        names = [row["path"].removeprefix(folder).lstrip("/") for row in changes] if len(paths) > 1 else []
        names[_NAMED_FILES:] = [f"and {len(names) - _NAMED_FILES} more"] * (len(names) > _NAMED_FILES)
        details = (("in", ", ".join(names)), ("for", latest.get("purpose")), ("then", latest.get("next_commit")))
        for label, text in details:
            if text:
                line = Text.assemble((f"{label} ", "yellow"), one_line(text))
                yield Padding(line, (0, 0, 0, len(short_name(session)) + 2), expand=False)
    if readers := {row["session"] or "" for row in rows if "calls" in row} - by_session.keys():
        named = ", ".join(dict.fromkeys(short_name(row["session"] or "") for row in rows if row["session"] in readers))
        yield Text(f"\nLooked at, and not changed, by {one_line(named)}", "dim")


def _name(session: str) -> str:
    name, at, tag = session.rpartition("@")
    return f"{short_name(name)}@{tag}" if at else short_name(session)


def _joined(facts: Iterable[object]) -> str:
    return one_line(" · ".join(map(str, filter(None, facts))))


def _headed(console: Console, name: str, title: str, about: str) -> Text:
    name = one_line(name)
    first = _line(Text.assemble((name, "cyan"), "  ", one_line(title)), console)
    return Text("\n").join([first, _line(Text(" " * (len(name) + 2) + about, "dim"), console)])


def _line(text: Text, console: Console) -> Text:
    text.truncate(console.width, overflow="ellipsis")
    return text
