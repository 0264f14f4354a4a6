"""What search and navigation share: the memory of every project, limits, and rows as lines of text."""

from typing import Any

from core.commands.reply import Reply
from core.commands.views import Excerpts
from core.errors import ThreadError, UsageError
from core.learning import layout
from core.learning.entries import library
from core.memory.context import Context
from core.search.hits import Hit, qualified
from core.search.items import Item, Shared, record_item
from core.store.sessions import short_name
from core.text.escaping import one_line, plural

WEAK = "These are weak matches: none holds most of the query in one place."


def shared_memory(ctx: Context) -> Shared:
    def load() -> list[Item]:
        feedback = [record_item(record) for record in ctx.global_records.where() if record.is_open]
        try:
            entries = library.searchable_entries(ctx)
        except ThreadError:  # for `thread doctor` to report; the history can still be searched
            return feedback
        return feedback + [Item(entry.id, entry.kind, entry.title, entry.body_text, entry.updated) for entry in entries]

    return Shared((layout.signature(ctx.home), ctx.settings.improve_enabled), load)


def checked_limit(limit: int | None, default: int) -> int:
    if limit is not None and limit < 1:
        raise UsageError(f"--limit must be 1 or more, not {limit}.")
    return min(limit or default, 10**9)


def checked_offset(offset: int) -> int:
    if offset < 0:
        raise UsageError(f"--offset must be 0 or more, not {offset}.")
    return min(offset, 10**12)


def seen_from(ctx: Context, home: Context, rows: list[Hit]) -> list[Hit]:
    """Rows of another project get ids that resolve from this one."""
    return rows if home is ctx else [qualified(row, home) for row in rows]


def hits_reply(hits: list[Hit], has_more: bool, notes: list[str], *, is_weak: bool = False) -> Reply:
    data: dict[str, Any] = {"status": "found" if hits else "not-found", "results": hits, "more": has_more}
    if is_weak:
        data["weak"], notes = True, [WEAK, *notes]
    if notes:
        data["note"] = " ".join(notes)
    return Reply(data, "\n".join(map(row_line, hits)), bool(hits), tuple(notes), Excerpts(hits) if hits else None)


def remarks_on(hit: Hit) -> list[str]:
    remarks = [hit["note"]] if "note" in hit else []
    if not remarks and hit.get("status", "active") != "active":
        remarks.append(hit["status"])
    if hit.get("author") == "agent" and "path" not in hit:
        remarks.append("recorded by the agent")
    if "via" in hit:
        remarks.append(f"matches only through its neighbour {hit['via']}")
    if "rewound" in hit:
        remarks.append("rewound: the user took this turn back")
    if "similar" in hit:
        remarks.append(f"and {len(hit['similar'])} like it")
    if "isolated" in hit:
        remarks.append("isolated")
    return remarks


def row_line(row: Hit) -> str:
    """Id, kind, session, time, text and a search hit's session title, with tabs between them.

    A listed session has its size in place of a session.
    """
    body = f"{row['relation']}: {row['body']}" if "relation" in row else row["body"]
    if "work" in row:
        body = " · ".join(filter(None, (row["title"], row["branch"], *row["work"])))
    where = plural(row["events"], "event") if "events" in row else short_name(row["session"] or "-")
    cells = (row["id"], row["kind"], where, row["ts"], body + "".join(f" [{remark}]" for remark in remarks_on(row)))
    title = [row["title"]] if "title" in row and "score" in row else []
    return "\t".join(map(one_line, (*cells, *title)))
