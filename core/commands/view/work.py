"""The page's views across sessions: the last week's report, and who changed each file."""

from core import clock
from core.commands.report import TOKEN_HEADINGS, facts_of, period_of, token_cells, totals, uncounted, week_before
from core.commands.view.markup import Section, command, folded, session_link, stored, text
from core.memory.context import Context
from core.memory.digest import Digest, FileChange
from core.store.sessions import short_name
from core.text.escaping import plural, shorten
from core.work.report import Item, PieceRow, Report, Scope, report_of

_UNFOLDED_PIECES, _UNFOLDED_ITEMS = 6, 4


def report(ctx: Context, sessions: list[Digest]) -> Section:
    """Of the last seven days with work, however long ago they were."""
    if not sessions:
        return Section("report", "Report", [], "")
    scope = Scope(week_before(sessions[0].last), sessions[0].last)
    found = report_of(ctx, scope)
    pieces = list(map(_piece, found["pieces"]))
    decided, unfinished = list(map(_item, found["decided"])), list(map(_item, found["open"]))
    about = f"{period_of(ctx, scope)}: {totals(found['pieces'])}. For other days, run {command('thread report')}"
    markup = f'<p class="about">{about}</p>{_first(pieces, _UNFOLDED_PIECES)}'
    for heading, items in (("Decided", decided), ("Open goals and todos", unfinished)):
        markup += f'<div class="group"><h3>{heading}</h3>{_first(items, _UNFOLDED_ITEMS)}</div>' * bool(items)
    return Section("report", "Report", pieces + decided + unfinished, "", markup + _tokens(found))


def _first(items: list[str], count: int) -> str:
    rest = items[count:]
    return "".join(items[:count]) + folded(f"and {len(rest):,} more", "".join(rest)) * bool(rest)


def _piece(piece: PieceRow) -> str:
    links = ", ".join(session_link(session, short_name(session)) for session in piece["sessions"])
    commits = "\n".join(f"{one['hash']} {one['subject']}".strip() for one in piece["commits"])
    shipped = folded(f"Shipped {plural(len(piece['commits']), 'commit')}", stored(commits)) * (
        len(piece["commits"]) > 1
    )
    unfinished = "".join(f'<p class="stored open">{text(one)}</p>' for one in piece["open"])
    facts = f"<small>{text(facts_of(piece))} · {links}</small>"
    return f'<div class="item piece">{stored(piece["title"], tag="b")}{facts}{unfinished}{shipped}</div>'


def _item(item: Item) -> str:
    return f'<div class="item piece">{stored(item["text"], tag="span")} <code>{item["id"]}</code></div>'


def _tokens(found: Report) -> str:
    if not found["tokens"]:
        return ""
    head = "".join(f"<th>{heading}</th>" for heading in ("Model", *TOKEN_HEADINGS))
    cells = ("".join(f"<td>{text(cell)}</td>" for cell in token_cells(row)) for row in found["tokens"])
    rows = "".join(f"<tr>{row}</tr>" for row in (head, *cells))
    return f'<div class="item uncounted"><h3>Tokens</h3><table>{rows}</table><small>{uncounted(found)}</small></div>'


def changed_files(sessions: list[Digest]) -> Section:
    changes: dict[str, list[tuple[Digest, FileChange]]] = {}
    for digest in sessions:
        for change in digest.files:
            changes.setdefault(change.path, []).append((digest, change))
    items = [
        f'<div class="item file">{stored(path, tag="code")}{"".join(_change(*pair) for pair in changes[path])}</div>'
        for path in sorted(changes)
    ]
    summary = "Which sessions changed a file? Type its name into the filter, or open the whole list."
    return Section("files", "Changed files", items, "", folded(summary, "".join(items)))


def _change(digest: Digest, change: FileChange) -> str:
    link = session_link(digest.session, shorten(digest.title.text, 70))
    return f"<small>{clock.local(change.ts)[:10]} {link}, {plural(change.edits, 'edit')}</small>"
