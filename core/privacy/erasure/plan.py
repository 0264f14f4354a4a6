"""What a request to forget covers, in every store, and carrying it out."""

from collections.abc import Callable
from typing import NamedTuple

from core.errors import BusyError, StoreError, UsageError
from core.learning.erasure import erase
from core.live.capture import read_transcripts_of
from core.memory.context import Context
from core.memory.ids import EVENT, Reference, find_event, find_record
from core.memory.lifecycle import basis_of
from core.memory.session_names import contexts_holding
from core.privacy.erasure import erasing
from core.project import known_projects, nameless_projects
from core.store import erasure, tombstones
from core.store.changes import changes_in
from core.store.database import UNREADABLE, Store
from core.store.events import USER_MESSAGE, Event
from core.store.homes import TERMINAL
from core.store.quotations import LONGEST_COPY, SHORTEST_COPY, Forgetting, events_quoting
from core.store.records import Record, every_record
from core.store.visibility import can_see
from core.text.redaction import Finder

_SHORTEST_TEXT, _LONGEST_TEXT = 3, 20_000
CatchUp = Callable[[Context], None]  # takes in what waits in a project's spool, so that it is erased too


class Plan:
    """It counts and previews only rows that the viewer may see. Other sessions' isolated rows are erased too."""

    def __init__(self, ctx: Context, subject: str) -> None:
        self.ctx = ctx
        self.subject = subject
        self.events: list[Event] = []  # of a session or a project, only those that a lesson may have come from
        self.event_count = 0
        self.records: list[Record] = []
        self.quotations = 0
        self.may_hide_rows = False
        self.is_found = True
        self.unreadable: list[Context] = []
        self.rows: list[tuple[Context, Store, Forgetting]] = []
        self.is_whole_project = False
        self.text: _Text | None = None

    def add_rows(self, inside: Context, store: Store, going: Forgetting) -> None:
        if store.exists:
            self.rows.append((inside, store, going))
            self.quotations += sum(
                can_see(inside.viewer, one.session, one.private) for one in events_quoting(store, going)
            )

    @property
    def texts(self) -> list[str]:
        texts = [row.text for row in self.records] + [event.text.strip() for event in self.events]
        return [self.text.literal] if self.text else [one for one in texts if SHORTEST_COPY <= len(one) <= LONGEST_COPY]


class _Text(NamedTuple):
    literal: str
    finder: Finder
    projects: list[Context]
    kept_out_by: Store


def of_project(ctx: Context, sessions_on_disk: set[str]) -> Plan:
    """The sessions that the harnesses' folders hold for it are forgotten too, whether or not they were read."""
    made = Plan(ctx, f"everything in project {ctx.project.root}")
    made.is_whole_project = True
    read_transcripts_of(ctx, None)
    _count_whole(made, ctx, None)
    going = Forgetting((), every_record(ctx.store), {*erasure.sessions_in(ctx.store), *sessions_on_disk})
    if sessions_on_disk and not ctx.store.exists:
        made.rows.append((ctx, ctx.store, going))
    made.add_rows(ctx, ctx.store, going)
    return made


def of_session(ctx: Context, session: str, catch_up: CatchUp) -> Plan:
    places = contexts_holding(ctx, session)
    elsewhere = [inside.project.root for inside in places if inside is not ctx]
    made = Plan(places[0], f"session {session}" + (f" (held in {', '.join(elsewhere)})" if elsewhere else ""))
    for inside in places:
        try:
            catch_up(inside)
            read_transcripts_of(inside, session)
            _count_whole(made, inside, session)
            made.add_rows(inside, inside.store, _whole_session(inside.store, session))
        except UNREADABLE:
            if len(places) == 1:
                raise
            made.unreadable.append(inside)
    if session != TERMINAL and (in_global := _whole_session(ctx.global_store, session)).records:
        made.add_rows(ctx, ctx.global_store, in_global)
    return made


def _whole_session(store: Store, session: str) -> Forgetting:
    return Forgetting((), [row for row in every_record(store) if row.session == session], [session])


def _count_whole(made: Plan, inside: Context, session: str | None) -> None:
    made.may_hide_rows = True
    made.records += inside.records.where(session=session)
    for event in inside.events.where(session=session):
        made.event_count += 1
        if event.kind == USER_MESSAGE or event.error:
            made.events.append(event)


def of_text(ctx: Context, text: str, catch_up: CatchUp, *, this_project_only: bool) -> Plan:
    if not _SHORTEST_TEXT <= len(text) <= _LONGEST_TEXT:
        raise UsageError(f"--text takes {_SHORTEST_TEXT} to {_LONGEST_TEXT:,} characters.")
    made, finder = Plan(ctx, "that text in this project"), Finder(text)
    made.text = _Text(text, finder, [], ctx.store if this_project_only else ctx.global_store)
    made.may_hide_rows = True
    made.is_found = erasure.holds(ctx.global_store, finder) or erasing.improve_files_hold(ctx, finder)
    rows, holders = ctx.global_records.where(), []
    everywhere = [*known_projects(ctx.home), *nameless_projects(ctx.home)]
    for inside in [ctx] if this_project_only else map(ctx.in_project, everywhere):
        try:
            catch_up(inside)
            found = [event for event in inside.events if event.redact(finder)]
            made.is_found = made.is_found or bool(found) or erasure.holds(inside.store, finder)
            rows += inside.records.where()
            made.events += found
            made.text.projects.append(inside)
            holders += [inside.project.root] if found else []
        except UNREADABLE:
            made.unreadable.append(inside)
        inside.store.close()
    made.event_count = len(made.events)
    made.records = [row for row in rows if finder(whole := f"{row.text} {row.path or ''}") != whole]
    if not this_project_only:
        made.subject = "that text in every project" + (f" (found in {', '.join(holders)})" if holders else "")
    return made


def of_row(ctx: Context, reference: Reference) -> Plan:
    """A record and the line that made it say the same thing, so they go together."""
    if reference.kind == EVENT:
        event = find_event(ctx, reference.number)
        subject, events = event.typed_id, [event]
        rows = [row for row in ctx.records.where(source_events=[event.id]) if row.text in event.text]
        changed = (ctx.records.get(one.kind, one.number) for one in changes_in(ctx.events.where(ids=[event.id])))
        rows += filter(None, changed)
    else:
        record = find_record(ctx, reference)
        subject, rows = record.name, [record]
        source = None if record.is_global else ctx.events.get(record.source_event or 0)
        events = [source] if source and source.kind == USER_MESSAGE and record.text in source.text else []
    for row in [row for row in rows if not row.is_global]:
        kin = [*ctx.records.where(basis=row.typed_id), basis_of(ctx, row)]
        rows += [other for other in kin if other and other.text == row.text]
    made = Plan(ctx, subject)
    made.events, made.event_count, made.records = events, len(events), list(dict.fromkeys(rows))
    _add_row_everywhere(made, Forgetting(made.events, made.records))
    return made


def _add_row_everywhere(made: Plan, going: Forgetting) -> None:
    """Every project's card may have quoted global feedback. Another project may hold a copy of a session."""
    ctx = made.ctx
    if is_global := any(row.is_global for row in going.records):
        made.add_rows(ctx, ctx.global_store, going)
        others = [ctx.in_project(project) for project in known_projects(ctx.home)]
    else:
        made.add_rows(ctx, ctx.store, going)
        sessions = {row.session for row in made.events} | {row.session for row in made.records}
        holding = {one.project.folder: one for session in sessions for one in contexts_holding(ctx, session)}
        others = [inside for inside in holding.values() if inside is not ctx]
    names = {name for one in made.events for name in tombstones.of_event(one.session, one.origin, one.uid)}
    names |= {tombstones.of_uid(row.uid) for row in made.records}
    for inside in others:
        try:
            there = going if is_global else erasure.rows_named_by(inside.store, names)
            if events_quoting(inside.store, there) if is_global else there.events or there.records:
                made.add_rows(inside, inside.store, there)
        except UNREADABLE:
            made.unreadable.append(inside)


def carry_out(made: Plan) -> list[erasing.Leftover]:
    """A store that is busy or full does not stop the others."""
    if text := made.text:
        return erasing.erase_text(made.ctx, text.literal, text.finder, text.projects, text.kept_out_by)
    left = []
    for inside, store, going in made.rows:
        whole = made.is_whole_project
        sessions = [] if whole else list(going.sessions)
        try:
            erase(inside, texts=made.texts, events=made.events, sessions=sessions, whole_project=whole, literal=None)
            with store.transaction():
                if whole:  # with what was stored while the user read the preview
                    going.sessions.update(erasure.sessions_in(store))
                going.records += [row for row in every_record(store) if row.session in going.sessions]
                going.records = list(dict.fromkeys(going.records))
                erasure.erase_rows(store, going, inside.now())
        except (BusyError, StoreError) as error:
            left.append(erasing.Leftover(store.path, "rows", error))
            continue
        if store is inside.store and going.sessions:  # capture goes on from where the transcripts end now
            read_transcripts_of(inside, None if whole else sessions[0])
        left += erasing.remove_traces(store)
    return left
