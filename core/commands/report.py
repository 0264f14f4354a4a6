"""thread report: a period's or a branch's work, for a screen or as Markdown."""

from collections.abc import Iterator
from functools import partial

from core import clock
from core.commands.pointers import damage_notice, nothing_here, other_projects
from core.commands.reply import Reply
from core.commands.sessions.rows import names_branch
from core.commands.sessions.show import marked
from core.commands.views import Clipped
from core.errors import UsageError
from core.memory import digests
from core.memory.context import Context
from core.store.database import UNREADABLE
from core.store.sessions import short_name
from core.store.usage import Tokens
from core.text.dates import typed_time
from core.text.escaping import markdown_literal, one_line, plural, shorten
from core.work.pieces import NO_END
from core.work.report import Item, PieceRow, Report, Scope, joined, report_of

_SCREEN_LINES = 40
_ITEMS, _OPEN_IN_A_PIECE, _COMMITS_IN_MARKDOWN = 3, 3, 5
_IN_DETAIL = 3  # pieces that keep all their lines, however busy the week
_LINE_CHARS = 200
TOKEN_HEADINGS = ("Requests", "Input", "Output", "Cache read", "Cache write")


def run(
    ctx: Context,
    *,
    since: str | None = None,
    until: str | None = None,
    branch: str | None = None,
    all_projects: bool = False,
    full: bool = False,
    markdown: bool = False,
) -> Reply:
    reply = summary(ctx, since, until, branch, all_projects=all_projects, full=full, markdown=markdown)
    return reply._replace(text=marked(ctx, "report", reply.text)) if reply.text else reply


def summary(
    ctx: Context,
    since: str | None,
    until: str | None,
    branch: str | None,
    *,
    all_projects: bool = False,
    full: bool = False,
    markdown: bool = False,
    lines: int = _SCREEN_LINES,
) -> Reply:
    scope, notes, reports = scope_of(ctx, since, until, branch), [], []
    homes = [ctx, *other_projects(ctx)] if all_projects else [ctx]
    for home in homes:
        try:
            digests.refresh_before_reading(home)
            # Markdown is passed on, so it holds shared rows only.
            reports.append(report_of(home.but(viewer=None) if markdown else home, scope))
        except UNREADABLE:
            if len(homes) == 1:
                raise
            notes.append(damage_notice(home))
    report = joined(reports)
    data = {"since": scope.since or None, "until": None if scope.until == NO_END else scope.until, **report}
    title = " ".join(filter(None, (branch and f"Branch {one_line(branch)}", period_of(ctx, scope))))
    if not (report["pieces"] or report["decided"] or report["open"]):
        return Reply(data, "", False, (f"{title}: no sessions.", *notes, *_advice(ctx, branch)))
    is_whole = full or (bool(branch) and len(report["pieces"]) == 1)  # as a pull request needs it
    if markdown:
        return Reply(data, "\n".join(_markdown(report, title, is_whole)), notes=tuple(notes))
    text = "\n".join(_screen(report, title, is_whole, lines))
    return Reply(data, text, notes=tuple(notes), view=None if full else Clipped())


def scope_of(ctx: Context, since: str | None, until: str | None, branch: str | None) -> Scope:
    """Seven days, unless a start or a branch is given."""
    if branch is not None and not branch.strip():
        raise UsageError("The branch's name is empty.")
    end = typed_time(until, end_of_day=True) if until is not None else NO_END
    default = "" if branch else week_before(min(end, ctx.now()))
    start = default if since is None else typed_time(since)
    if start > end:
        raise UsageError("The period ends before it starts.")
    return Scope(start, end, partial(names_branch, branch.strip()) if branch else None)


def week_before(time: str) -> str:
    return clock.parse_time(clock.local(clock.shifted(time, -6 * 86_400))[:10])


def period_of(ctx: Context, scope: Scope) -> str:
    last = clock.local(min(scope.until, max(ctx.now(), scope.since)))[:10]
    if not scope.since:
        return "" if scope.until == NO_END else f"until {last}"
    first = clock.local(scope.since)[:10]
    return first if first == last else f"{first} to {last}"


def _advice(ctx: Context, branch: str | None) -> list[str]:
    if not (latest := digests.latest(ctx, 1)):
        return nothing_here(ctx)
    if branch:
        return ["For the sessions and their branches, run: thread ls"]
    day = clock.local(latest[0].last)[:10]
    return [f"For the last week with work here, run: thread report --until {day}"]


def totals(pieces: list[PieceRow]) -> str:
    counts = (
        (sum(len(piece["sessions"]) for piece in pieces), "session"),
        (sum(len(piece["commits"]) for piece in pieces), "commit"),
        (len({one["url"] for piece in pieces for one in piece["pull_requests"]}), "pull request"),
    )
    return ", ".join(plural(count, noun) for count, noun in counts if count) or "no sessions"


def facts_of(piece: PieceRow, *, names_project: bool = False) -> str:
    first, last = clock.local(piece["first"])[5:10], clock.local(piece["last"])[5:10]
    counts = ((len(piece["commits"]), "commit"), (piece["files"], "file"))
    numbers = [f"#{one['number']}" + " merged" * one["merged"] for one in piece["pull_requests"]]
    numbers[4:] = [f"and {len(numbers) - 4} more"] * (len(numbers) > 4)
    facts = [
        names_project and piece["project"],
        first if first == last else f"{first} to {last}",
        ", ".join(numbers),
        *(plural(count, noun) for count, noun in counts if count),
        piece["branch"],
    ]
    return one_line(" · ".join(fact for fact in facts if fact))


def token_cells(row: Tokens) -> list[str]:
    counts = (row["input"], row["output"], row["cache_read"], row["cache_write"])
    return [shorten(row["model"], 40), f"{row['requests']:,}", *map(_rounded, counts)]


def _rounded(count: int) -> str:
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= size:
            return f"{count / size:.1f}{letter}"
    return str(count)


def uncounted(report: Report) -> str:
    count = report["sessions_without_tokens"]
    return f"No tokens are recorded for {plural(count, 'session')}." if count else ""


def _spans_projects(report: Report) -> bool:
    rows: list[PieceRow | Item] = [*report["pieces"], *report["decided"], *report["open"]]
    return len({row["project"] for row in rows}) > 1


def _screen(report: Report, title: str, full: bool, lines: int) -> Iterator[str]:
    """Where the screen lacks room, the smallest pieces shrink to a line each, and then to one line for all."""
    ending = list(_screen_ending(report, full))
    changed = [piece for piece in report["pieces"] if piece["size"] or full]
    idle, names_project = report["pieces"][len(changed) :], _spans_projects(report)
    yield from (f"{title}: {totals(report['pieces'])}", "")
    room = max(lines - len(ending) - 4, _IN_DETAIL * 4)
    blocks = [list(_piece_lines(piece, full, names_project)) for piece in changed]
    for place in reversed(range(len(blocks)) if not full else ()):
        if place >= _IN_DETAIL and sum(map(len, blocks)) > room:
            piece = changed[place]
            line = f"{shorten(piece['title'], 64)} · {facts_of(piece, names_project=names_project)}"
            blocks[place] = [line, *(line for line in blocks[place] if line.startswith("  Open: "))]
    while not full and sum(map(len, blocks)) > room:
        blocks.pop()
    yield from (line for block in blocks for line in block)
    if rest := changed[len(blocks) :]:
        unfinished = f", {count} with open work" if (count := sum(bool(piece["open"]) for piece in rest)) else ""
        yield f"And {plural(len(rest), 'smaller piece')} ({totals(rest)}){unfinished}; --full lists all."
    if idle:
        titles = "; ".join(shorten(piece["title"], 50) for piece in idle[:6])
        yield shorten(f"Changed no file: {totals(idle)} — {titles}", _LINE_CHARS)
    yield from ending


def _piece_lines(piece: PieceRow, full: bool, names_project: bool) -> Iterator[str]:
    names = [short_name(session) for session in piece["sessions"]]
    sessions = ", ".join(names) if full or len(names) == 1 else f"{names[-1]} and {len(names) - 1} more"
    yield shorten(piece["title"], _LINE_CHARS)
    yield f"  {facts_of(piece, names_project=names_project)} · {one_line(sessions)}"
    if full:
        yield from (f"  Shipped: {one['hash']} {shorten(one['subject'], _LINE_CHARS)}" for one in piece["commits"])
        yield from (f"  Open: {shorten(text, _LINE_CHARS)}" for text in piece["open"])
        return
    subjects = [one["subject"] for one in piece["commits"] if one["subject"] not in ("", piece["title"])]
    for label, texts in (("Shipped", subjects), ("Open", piece["open"])):
        if texts:
            yield f"  {label}: {shorten('; '.join(texts), _LINE_CHARS)}"


def _screen_ending(report: Report, full: bool) -> Iterator[str]:
    for heading, items in (("Decided", report["decided"]), ("Open goals and todos", report["open"])):
        if items:
            shown = items if full else items[:_ITEMS]
            yield from ("", heading + (f" ({len(shown)} of {len(items)})" if len(shown) < len(items) else ""))
            for item in shown:
                project = f"{one_line(item['project'])}: " * _spans_projects(report)
                yield f"  {project}{shorten(item['text'], _LINE_CHARS * 2)} [{item['id']}]"
    if report["tokens"]:
        rows = [["Tokens", *TOKEN_HEADINGS], *map(token_cells, report["tokens"])]
        width = max(len(row[0]) for row in rows) + 2
        yield ""
        for place, (model, *cells) in enumerate(rows):
            padded = (cell.rjust(len(heading) + 2) for cell, heading in zip(cells, TOKEN_HEADINGS, strict=True))
            yield ("  " * bool(place) + model).ljust(width) + "".join(padded)
    if remark := uncounted(report):
        yield f"  {remark}" if report["tokens"] else remark


def _markdown(report: Report, title: str, full: bool) -> Iterator[str]:
    """Every piece that changed something. Ids are left out, since they mean nothing to another reader."""
    yield from (f"## {markdown_literal(title)}", "", f"{totals(report['pieces']).capitalize()}.", "")
    for piece in (piece for piece in report["pieces"] if piece["size"] or full):
        facts = markdown_literal(facts_of(piece, names_project=_spans_projects(report)))
        yield f"- **{markdown_literal(piece['title'])}** ({facts})"
        left_out = ("",) if full and len(piece["commits"]) > 1 else ("", piece["title"])
        commits = [one for one in piece["commits"] if one["subject"] not in left_out]
        shown = commits if full else commits[:_COMMITS_IN_MARKDOWN]
        yield from (f"  - {markdown_literal(one['subject'])}" for one in shown)
        if len(commits) > len(shown):
            yield f"  - and {plural(len(commits) - len(shown), 'more commit')}"
        yield from (
            f"  - Open: {markdown_literal(text)}" for text in piece["open"][: None if full else _OPEN_IN_A_PIECE]
        )
    if not full and (idle := [piece for piece in report["pieces"] if not piece["size"]]):
        yield f"- Changed no file: {markdown_literal('; '.join(shorten(piece['title'], 60) for piece in idle[:8]))}"
    for heading, items in (("Decided", report["decided"]), ("Open goals and todos", report["open"])):
        if items:
            yield from ("", f"### {heading}", "", *(f"- {markdown_literal(item['text'])}" for item in items))
    if report["tokens"]:
        yield from ("", "### Tokens", "", f"| Model | {' | '.join(TOKEN_HEADINGS)} |", "|---" + "|--:" * 5 + "|")
        yield from (f"| {' | '.join(map(markdown_literal, token_cells(row)))} |" for row in report["tokens"])
        yield from ("", remark) if (remark := uncounted(report)) else ()
