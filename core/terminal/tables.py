"""Rich tables and trees for records and lineage."""

import json
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from core import clock
from core.commands import repeats
from core.commands.records import owner_of, state_of
from core.commands.stats import Stats, headline
from core.memory.describe import RecordJson
from core.store.sessions import short_name
from core.text.escaping import one_line, printable, shorten

if TYPE_CHECKING:
    from core.commands.config import SettingRow
    from core.memory.lineage import Node

_ROWS_ON_SCREEN = 50


def plain_table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def records(console: Console, rows: list[RecordJson]) -> None:
    is_mixed = len({row["kind"] for row in rows}) > 1 or rows[0]["isolated"]
    table = plain_table("id", *(["kind"] if is_mixed else []), "state", "text", "session")
    table.columns[0].no_wrap = True
    for row in rows[:_ROWS_ON_SCREEN]:
        text = Text(shorten(row["text"], 300))
        if "path" in row:
            text.append(f"  {one_line(row['path'])}", "dim")
        cells: list[Text | str] = [
            Text(row["ref"], "cyan"),
            *([row["kind"]] if is_mixed else []),
            state_of(row),
            text,
            Text(owner_of(row), "dim"),
        ]
        table.add_row(*cells, style=None if row["status"] in ("active", "pending") else "dim")
    console.print(table)
    if len(rows) > _ROWS_ON_SCREEN:
        console.print(f"{len(rows) - _ROWS_ON_SCREEN} more; --json or a pipe gives them all.", style="dim")


def lineage(console: Console, root: "Node") -> None:
    def grow(tree: Tree, node: "Node") -> Tree:
        for child in node["children"]:
            grow(tree.add(_label(child)), child)
        return tree

    console.print(grow(Tree(_label(root), guide_style="dim"), root))


def _label(node: "Node") -> Text:
    facts = [node.get("status") or node["kind"]]
    facts += [f"session {short_name(node['session'])}"] if node.get("session") else []
    facts += [clock.local(node["ts"])] if node.get("ts") else []
    label = Text.assemble(
        (f"{node['relation']} " if node["relation"] else "", "yellow"), (one_line(node["id"]), "cyan")
    )
    label.append("  " + one_line(" · ".join(facts)), "dim")
    return label.append(f"\n{one_line(node['text'])}" if node["text"] else "")


def settings(console: Console, rows: list["SettingRow"]) -> None:
    table = plain_table("setting", "value", "meaning")
    table.columns[0].no_wrap = True
    for row in rows:
        value, default = (one_line(json.dumps(one, ensure_ascii=False)) for one in (row["value"], row["default"]))
        facts = [row["allowed"]] if not row["allowed"].startswith(("true", "up to", "a list")) else []
        facts += [f"default {default}"] if value != default else []
        meaning = Text.assemble(row["help"], (f" ({'; '.join(facts)})" if facts else "", "dim"))
        table.add_row(Text(row["name"], "cyan"), Text(value, "bold" if value != default else ""), meaning)
    console.print(table)


def stats(console: Console, data: Stats) -> None:
    console.print("\n".join(map(one_line, headline(data))))
    harnesses, activity = plain_table("harness", "sessions", "events", "stored"), plain_table("when", "events", "")
    injections = plain_table("sent to models", "times", "characters")
    for row in data["harnesses"]:
        harnesses.add_row(
            one_line(row["harness"]), f"{row['sessions']:,}", f"{row['events']:,}", f"{row['bytes'] / 1e6:.2f} MB"
        )
    busiest, room = max((row["events"] for row in data["activity"]), default=1), max(5, min(40, console.width - 25))
    for period in data["activity"]:
        bar = Text("█" * max(1, period["events"] * room // busiest), "cyan")
        activity.add_row(period["period"], f"{period['events']:,}", bar)
    for sent in data["injections"]:
        injections.add_row(sent["what"], f"{sent['count']:,}", f"{sent['characters']:,}")
    for table in (harnesses, activity, injections):
        for column in table.columns[1:]:
            column.justify = "right" if column.header else "left"
        if table.row_count:
            console.print()
            console.print(table)
    console.print("\n".join(["", *repeats.described(data["repeats"])]))


def overview(console: Console, remarks: list[str], groups: list[tuple[str, list[tuple[str, str]]]]) -> None:
    for remark in remarks:
        console.print(printable(remark))
    for heading, rows in groups:
        console.print(f"\n{heading}", style="bold")
        grid = Table.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for name, text in rows:
            grid.add_row(Text(f"  {name}", "cyan"), Text(one_line(text)))
        console.print(grid)
