"""Rich tables and trees for records and lineage."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from core import clock
from core.commands.records import owner_of, state_of
from core.store.sessions import short_name
from core.text.escaping import one_line, shorten

_ROWS_ON_SCREEN = 50


def plain_table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def records(console: Console, data: dict[str, Any]) -> None:
    rows = data["records"]
    is_mixed = len({row["kind"] for row in rows}) > 1 or rows[0]["isolated"]
    table = plain_table("id", *(["kind"] if is_mixed else []), "state", "text", "session")
    table.columns[0].no_wrap = True
    for row in rows[:_ROWS_ON_SCREEN]:
        text = Text(shorten(row["text"], 300))
        if "path" in row:
            text.append(f"  {one_line(row['path'])}", "dim")
        cells = [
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


def lineage(console: Console, root: dict[str, Any]) -> None:
    def grow(tree: Tree, node: dict[str, Any]) -> Tree:
        for child in node["children"]:
            grow(tree.add(_label(child)), child)
        return tree

    console.print(grow(Tree(_label(root), guide_style="dim"), root))


def _label(node: dict[str, Any]) -> Text:
    facts = [node.get("status") or node["kind"]]
    facts += [f"session {short_name(node['session'])}"] if node.get("session") else []
    facts += [clock.local(node["ts"])] if node.get("ts") else []
    label = Text.assemble(
        (f"{node['relation']} " if node["relation"] else "", "yellow"), (one_line(node["id"]), "cyan")
    )
    label.append("  " + one_line(" · ".join(facts)), "dim")
    return label.append(f"\n{one_line(node['text'])}" if node["text"] else "")
