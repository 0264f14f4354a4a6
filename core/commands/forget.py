"""thread forget: erase an event, a record, a session, a project or a text for good."""

import os
from typing import NamedTuple

from core.commands.catch_up import catch_up
from core.commands.reply import PROSE, Reply
from core.errors import NotFoundError, UsageError
from core.files import names_in, remove_file_or_folder
from core.learning.erasure import entries_quoting, erase
from core.memory.changes import store_of
from core.memory.context import Context
from core.memory.ids import EVENT, Reference, context_for, find_record, parse_reference
from core.memory.lifecycle import basis_of
from core.project import known_projects
from core.store import sessions
from core.store.database import MEMORY_FILE, Store
from core.store.erasure import Eraser, events_where, holds, redact_event, redactor, scrub_files
from core.store.events import CHANGE, USER_MESSAGE, Event, select_events
from core.store.records import Record, every_record
from core.text.escaping import one_line, plural, shorten

_SHORTEST_TEXT, _LONGEST_TEXT = 3, 20_000
_SHORTEST_COPY = 8  # a shorter text also occurs by chance
_PREVIEWED = 8


class Plan(NamedTuple):
    ctx: Context
    subject: str
    events: list[Event]  # for a session, a project or a text: only what the viewer may see of it
    records: list[Record]
    session: str | None = None
    literal: str | None = None
    everything: bool = False
    projects: tuple[Context, ...] = ()  # where a literal is looked for
    event_count: int | None = None


def plan(
    ctx: Context,
    target: str = "",
    *,
    text: str | None = None,
    everything: bool = False,
    this_project_only: bool = False,
) -> Plan:
    if bool(target) + (text is not None) + everything != 1:
        raise UsageError(
            "Name one thing to forget: an id such as event-12 or dec-3, a session, --text TEXT, or --everything."
        )
    ctx.require_user(f"thread forget {target or ('--everything' if everything else '--text TEXT')}")
    if text is not None:
        return _plan_text(ctx, text, this_project_only)
    if everything:
        return _plan_wide(ctx, f"everything in project {ctx.project.root}", "1", ctx.records.where())._replace(
            everything=True
        )
    reference = parse_reference(target)
    if (reference and reference.kind) and not _is_session(ctx, target):
        return _plan_row(context_for(ctx, reference), reference)
    found = [target] if _is_session(ctx, target) else sessions.matching(ctx.store, ctx.viewer, target)
    if len(found) != 1:
        problem = "Several sessions start with" if found else "There is no session or typed id (event-12, dec-3)"
        raise NotFoundError(f"{problem} {target[:80]!r}; `thread ls` lists the sessions.")
    rows = ctx.records.select("session = :session", session=found[0])
    return _plan_wide(ctx, f"session {found[0]}", "session = :session", rows, session=found[0])._replace(
        session=found[0]
    )


def _is_session(ctx: Context, name: str) -> bool:
    return ctx.store.value("SELECT 1 FROM events WHERE session = ? LIMIT 1", (name,)) is not None


def _plan_wide(ctx: Context, subject: str, where: str, rows: list[Record], **values: str) -> Plan:
    count, said = 0, []
    for count, event in enumerate(select_events(ctx.store, ctx.viewer, where, **values), 1):  # noqa: B007
        if event.kind == USER_MESSAGE or event.error:  # what a lesson may have come from
            said.append(event)
    return Plan(ctx, subject, said, rows, event_count=count)


def _plan_text(ctx: Context, text: str, this_project_only: bool) -> Plan:
    text = text.strip()
    if not _SHORTEST_TEXT <= len(text) <= _LONGEST_TEXT:
        raise UsageError(f"--text takes {_SHORTEST_TEXT} to {_LONGEST_TEXT:,} characters.")
    projects = (ctx,) if this_project_only else tuple(map(ctx.in_project, known_projects(ctx.home)))
    redact, events, rows, holders = redactor([text]), [], ctx.global_records.where(), []
    for inside in projects:
        catch_up(inside)
        found = [event for event in select_events(inside.store, inside.viewer) if redact_event(event, redact)]
        events += found
        rows += inside.records.where()
        holders += [inside.project.root] if found else []
        inside.store.close()
    rows = [row for row in rows if redact(whole := f"{row.text} {row.path or ''}") != whole]
    where = (
        "this project"
        if this_project_only
        else "every project" + (f" (found in {', '.join(holders)})" if holders else "")
    )
    return Plan(ctx, f"that text in {where}", events, rows, literal=text, projects=projects)


def _plan_row(ctx: Context, reference: Reference) -> Plan:
    """A record and the line that made it say the same thing, so they go together."""
    if reference.kind == EVENT:
        if (event := ctx.events.get(reference.number)) is None:
            raise NotFoundError(f"There is no event-{reference.number} here; `thread search` prints event ids.")
        subject, events = event.typed_id, [event]
        rows = [row for row in ctx.records.select("source_event = :id", id=event.id) if row.text in event.text]
        if event.kind == CHANGE:
            rows += ctx.records.select(
                "(kind, number) IN (SELECT kind, number FROM changes WHERE event = :id)", id=event.id
            )
    else:
        record = find_record(ctx, reference)
        subject, rows = record.name, [record]
        source = None if record.is_global else ctx.events.get(record.source_event or 0)
        events = [source] if source and source.kind == USER_MESSAGE and record.text in source.text else []
    for row in [row for row in rows if not row.is_global]:
        kin = [*ctx.records.select("basis = :id", id=row.typed_id), basis_of(ctx, row)]
        rows += [other for other in kin if other and other.text == row.text]
    return Plan(ctx, subject, events, list(dict.fromkeys(rows)))


def _texts(made: Plan) -> list[str]:
    texts = [row.text for row in made.records] + [event.text.strip() for event in made.events]
    return [made.literal] if made.literal else [text for text in texts if _SHORTEST_COPY <= len(text) <= _LONGEST_TEXT]


def describe(made: Plan, *, done: bool) -> Reply:
    """Call it before erasing, in either form: afterwards nothing quotes a forgotten text."""
    quoting = entries_quoting(made.ctx, _texts(made), [] if made.literal else made.events)
    count = len(made.events) if made.event_count is None else made.event_count
    verb = "Forgot" if done else "This would erase"
    lines = [f"{verb} {one_line(made.subject)}: {plural(count, 'event')} and {plural(len(made.records), 'record')}."]
    if made.literal or made.event_count is not None:
        lines.append(f"Any isolated rows {'went' if done else 'go'} too, and are not counted or shown.")
    if not done:
        lines += [f"  {row.typed_id}  {shorten(row.text, 64)}" for row in made.records[:_PREVIEWED]]
        lines += [f"  {event.typed_id}  {shorten(event.text, 64)}" for event in made.events[:_PREVIEWED]]
    if not (done and made.literal):
        fate = "the text goes from it too" if made.literal else "it stays until you edit it: improve edit {}"
        lines += [
            f"The {entry.kind} {entry.id} ({shorten(entry.title, 40)}) quotes it; {fate.format(entry.id)}"
            for entry in quoting
        ]
    elif quoting:
        lines.append(f"It was also removed from: {', '.join(entry.id for entry in quoting)}")
    data = {
        "forgotten": done,
        "events": count,
        "records": [row.typed_id for row in made.records],
        "quoted_by": [entry.id for entry in quoting],
    }
    return Reply(
        data,
        "\n".join(lines),
        ok=done,
        notes=() if done else ("Nothing was erased; add --yes to go ahead.",),
        view=PROSE,
    )


def carry_out(made: Plan) -> Reply:
    ctx = made.ctx
    reply = describe(made, done=True)
    cited = [] if made.literal else made.events
    erase(
        ctx,
        texts=_texts(made),
        events=cited,
        sessions=[made.session] if made.session else [],
        whole_project=made.everything,
        literal=made.literal,
    )
    stores = [inside.store for inside in made.projects] if made.literal else [ctx.store]
    if made.literal or made.session not in (None, sessions.TERMINAL) or any(row.is_global for row in made.records):
        stores.append(ctx.global_store)
    for store in filter(lambda store: store.exists, stores):
        is_affected = not made.literal or holds(store, redactor([made.literal]))
        if is_affected:
            with store.transaction():
                _erase_rows(made, store)
        _remove_derived_files(store, index_too=is_affected)
        if is_affected or (os.path.exists(store.path + "-wal") and os.path.getsize(store.path + "-wal")):
            scrub_files(store)
        store.close()
    return reply


def run(ctx: Context, target: str, *, text: str | None = None, everything: bool = False, yes: bool = False) -> Reply:
    made = plan(ctx, target, text=text, everything=everything)
    return carry_out(made) if yes else describe(made, done=False)


def _erase_rows(made: Plan, store: Store) -> None:
    eraser = Eraser(store, made.ctx.now())
    if made.literal:
        eraser.redact_everywhere(redactor([made.literal]))
        return
    rows = [row for row in made.records if store_of(made.ctx, row) is store]
    first = min((event.id for event in made.events), default=0) if not rows else 0
    if made.everything or made.session:
        rows = [row for row in every_record(store) if made.everything or row.session == made.session]
        held = [session for (session,) in store.db.execute("SELECT DISTINCT session FROM events").fetchall()]
        first = store.value("SELECT min(id) FROM events WHERE session = ?", (made.session,)) or 0
        for session in [made.session] if made.session else held:
            eraser.delete_session(session)
    elif store is made.ctx.store:
        for event in made.events:
            for stored in events_where(store, "id = ?", (event.id,)):
                eraser.delete_event(stored)
    for row in rows:
        eraser.delete_record(row)
    if made.everything:
        store.db.execute("DELETE FROM cursors")
    eraser.clear_copies(
        redactor([row.text for row in rows if len(row.text) >= _SHORTEST_COPY] if made.session else _texts(made)), first
    )
    eraser.tidy()


def _remove_derived_files(store: Store, *, index_too: bool) -> None:
    """The index, the page, the REPL's history and files set aside as damaged: any of them may hold a copy."""
    kept = {"project.json", "spool", MEMORY_FILE, f"{MEMORY_FILE}-wal", f"{MEMORY_FILE}-shm"}
    kept |= set() if index_too else {name for name in names_in(store.folder) if name.startswith("index")}
    spool = os.path.join(store.folder, "spool")
    paths = [os.path.join(store.folder, name) for name in set(names_in(store.folder)) - kept]
    for path in paths + [os.path.join(spool, name) for name in names_in(spool) if not name.endswith(".json")]:
        remove_file_or_folder(path)
