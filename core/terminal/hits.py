"""Rich views of search results and navigation."""

import os

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from core import clock
from core.commands.listing import remarks_on
from core.search.hits import Hit
from core.store.sessions import short_name
from core.text.escaping import one_line, plural, printable

_SHORT_KINDS = {"user_message": "user", "assistant_message": "assistant", "compact_checkpoint": "summary"}


def results(console: Console, hits: list[Hit]) -> None:
    for position, hit in enumerate(hits):
        if position:
            console.print()
        _show(console, hit)


def node(console: Console, hit: Hit, links: list[Hit]) -> None:
    _show(console, hit)
    if links:
        console.print()
        console.print(table_of(links))


def _show(console: Console, hit: Hit) -> None:
    facts = [_kind(hit) + " failed" * ("error" in hit)]
    facts += [os.path.basename(project)] if (project := hit.get("project")) else []
    if (session := hit["session"]) and session != hit["id"]:
        facts.append(short_name(session) + (" (subagent)" if "agent" in hit else ""))
    facts += [plural(hit["events"], "event")] if "events" in hit else []
    facts += [clock.local(hit["ts"])] if hit["ts"] else []
    facts += [plural(hit["matches"], "time")] if hit.get("matches", 1) > 1 else []
    name = short_name(hit["id"]) if hit["id"] == hit["session"] else hit["id"]
    console.print(Text.assemble((one_line(name), "bold cyan"), "  ", (one_line(" · ".join(facts)), "dim")))
    if "title" in hit:
        title = one_line(hit["title"]) if hit["kind"] == "session" else f"in: {one_line(hit['title'])}"
        console.print(Text(f"  {title}", "green"), no_wrap=True, overflow="ellipsis")
    body = Text(printable(hit["body"]))
    for start, end in hit.get("marks", ()):
        body.stylize("bold yellow", start, end)
    for line in (body, *(Text(one_line(remark), "magenta") for remark in remarks_on(hit))):
        if line:
            console.print(Padding(line, (0, 0, 0, 2), expand=False))


def _kind(row: Hit) -> str:
    if row.get("tool"):
        return f"{row['tool']} {row['kind'].removeprefix('tool_')}"
    return str(_SHORT_KINDS.get(row["kind"], row["kind"]))


def table_of(listed: list[Hit]) -> Table:
    """One line a row. A column that would say nothing is left out, and the text gets the width that remains."""
    cells = {
        "link": [row.get("relation", "") for row in listed],
        "id": [row["id"] for row in listed],
        "kind": ["" if "calls" in row else _kind(row)[:16] for row in listed],
        "session": [short_name(row["session"] or "") if "calls" in row else "" for row in listed],
        "time": [clock.local(row["ts"]) if row["ts"] and "relation" not in row else "" for row in listed],
    }
    shown = {heading: list(map(one_line, column)) for heading, column in cells.items() if any(column)}
    table = Table(box=None, pad_edge=False, header_style="dim", expand=True)
    for heading in shown:
        style = {"id": "cyan", "link": "yellow"}.get(heading, "dim")
        table.add_column(heading, style=style, overflow="fold", max_width=32)
    has_paths = "calls" in listed[-1]  # a path says least when its end is cut
    table.add_column("text", ratio=1, no_wrap=not has_paths, overflow="fold" if has_paths else "ellipsis")
    for position, row in enumerate(listed):
        remarks = "".join(f"[{one_line(remark.partition(':')[0])}] " for remark in remarks_on(row))
        table.add_row(
            *(Text(column[position]) for column in shown.values()),
            Text.assemble((remarks, "magenta"), one_line(row["body"])),
        )
    return table
