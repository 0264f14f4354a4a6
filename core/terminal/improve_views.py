"""Entries, drafts and rules on a terminal."""

import re
from difflib import SequenceMatcher
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from core.commands.improve.describe import facts, heading, what_it_becomes, wording
from core.commands.improve.review import counted
from core.terminal.tables import plain_table
from core.text.escaping import one_line, shorten

Data = dict[str, Any]
_WIDE = 110
_FACT_STYLES = {"warning": "yellow", "applies in": "", "would write": "", "said": ""}


def _id(console: Console, name: str, others: list[Data]) -> Text:
    """On a narrow screen a made-up id is shown by its last part, which every command accepts."""
    end = re.search(r"-\d{14}-(\w{6})$", name)
    is_enough = end and sum(other["id"].endswith(end[1]) for other in others) == 1
    return Text(end[1] if end and is_enough and console.width < _WIDE else one_line(name), "cyan")


def _table(*headings: str) -> Table:
    table = plain_table(*headings)
    table.columns[0].no_wrap = True
    return table


def entries(console: Console, listed: list[Data]) -> None:
    table = _table("id", "kind", "maturity", "uses", "title")
    for one in listed:
        title = Text(shorten(one["title"], 200))
        title.append("  (the agent's own)" if one["attributed_to"].startswith("agent") else "", "dim")
        cells = (_id(console, one["id"], listed), one["kind"], one["status"], str(one["hits"]), title)
        table.add_row(*cells, style=None if one["enabled"] and one["confirmed"] else "dim")
    console.print(table)


def drafts(console: Console, listed: list[Data]) -> None:
    table = _table("id", "kind", "from", "title")
    for one in listed:
        title = Text(shorten(one["title"], 200))
        title.append(f"  ({one['sessions']} sessions)" if one["sessions"] > 1 else "", "dim")
        title.append("".join(f"\n{one_line(warning)}" for warning in one["warnings"]), "yellow")
        kind = what_it_becomes(one)
        table.add_row(_id(console, one["id"], listed), kind, Text(one_line(one["from"])), title)
    console.print(table)
    console.print(f"{counted(listed)} waiting; `improve review` steps through them.", style="dim")


def rules(console: Console, listed: list[Data], traps: list[Data]) -> None:
    table = _table("id", "mode", "state", "failed", "call and error")
    for rule in listed:
        what = Text.assemble(one_line(f"{rule['tool']} {rule['call']}"), (f"\n{one_line(rule['error'])}", "dim"))
        what.append(f"\nsee {one_line(rule['lesson'])}" if rule["lesson"] else "", "cyan")
        table.add_row(
            Text(one_line(rule["id"]), "cyan"), Text(one_line(rule["mode"])), rule["state"], str(rule["count"]), what
        )
    for trap in traps:
        table.add_row(Text(trap["id"], "cyan"), "trap", trap["state"], str(trap["count"]), Text(one_line(trap["text"])))
    console.print(table)


def entry(console: Console, data: Data) -> None:
    console.print(Text.assemble((one_line(data["id"]), "cyan"), ("  " + one_line(heading(data)), "dim")))
    rows = grid()
    for label, text in wording(data):
        rows.add_row(label, Text(text, "bold" if label in ("title", "text") else ""))
    rows.add_row()
    for label, text in facts(data):
        rows.add_row(label, Text(text, _FACT_STYLES.get(label, "dim")))
    console.print(rows)
    if data.get("replaces"):
        console.print(Text.assemble("\nChanges from ", (one_line(data["replaces"]["id"]), "cyan")))
        console.print(_difference(dict(wording(data["replaces"])), dict(wording(data))))


def grid() -> Table:
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="dim", no_wrap=True, min_width=12)
    rows.add_column(overflow="fold")
    return rows


def _difference(old: dict[str, str], new: dict[str, str]) -> Table:
    """Signs carry the meaning where there is no colour; bold marks the words that differ."""
    rows = grid()
    for label in new | old:
        before, after = old.get(label, "").split(), new.get(label, "").split()
        if before == after:
            continue
        removed, added = Text("-", "red"), Text("+", "green")
        for action, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            for line, words in ((removed, before[start:end]), (added, after[new_start:new_end])):
                line.append("".join(f" {word}" for word in words), "" if action == "equal" else "bold")
        rows.add_row(label, Text("\n").join(line for line, words in ((removed, before), (added, after)) if words))
    return rows
