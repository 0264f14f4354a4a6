"""thread why: a trace, as data and in words."""

from collections.abc import Iterator
from itertools import groupby
from typing import TypedDict

from core import clock
from core.commands.reply import PROSE, Reply
from core.memory import digests
from core.memory.context import Context
from core.store.events import FACT
from core.store.sessions import short_name
from core.text.escaping import one_line, plural, shell_word, shorten
from core.text.masking import mask
from core.work.commits import GitCommit
from core.work.makers import Lead, Maker, Sureness
from core.work.reasons import MESSAGE_CHARS, Remark, decisions_on, remarks_on
from core.work.tracing import Trace

_TOLD_IN_FULL, _NAMED, _LISTED_COMMITS = 3, 8, 5
_LINE_CHARS = 160


class Quote(TypedDict):
    id: str
    kind: str
    text: str
    role: str


class SessionRow(TypedDict):
    kind: str
    session: str
    title: str
    ts: str
    branch: str | None
    sureness: Sureness
    ground: str
    event: str | None
    quotes: list[Quote]


class LeadRow(TypedDict):
    kind: str
    session: str
    title: str
    ts: str
    ground: str
    event: str


class CommitRow(TypedDict):
    hash: str
    authored: str
    subject: str
    explanation: str


class DecisionRow(TypedDict):
    id: str
    kind: str
    text: str
    status: str


class Why(TypedDict):
    about: str
    commits: list[CommitRow]
    sessions: list[SessionRow]
    lead: LeadRow | None
    decisions: list[DecisionRow]


def reply_with(ctx: Context, trace: Trace) -> Reply:
    files = [trace.heading] if trace.kind == "file" else [file for commit in trace.commits for file in commit.files]
    topic = _topic(trace, files)
    told = len(trace.makers) if trace.kind == "file" else _TOLD_IN_FULL
    data = Why(
        about=trace.kind,
        commits=[*map(_commit_row, trace.commits)],
        sessions=[
            _session_row(ctx, maker, _remarks(ctx, trace, maker, topic, place) if place < told else [])
            for place, maker in enumerate(trace.makers[:_NAMED])
        ],
        lead=_lead_row(trace.lead) if trace.lead else None,
        decisions=[
            DecisionRow(id=record.typed_id, kind=record.kind, text=record.text, status=record.status)
            for record in decisions_on(ctx, topic, files, trace.makers)
        ],
    )
    return Reply(data, "\n".join(_lines(ctx, trace, data)), bool(trace.makers), view=PROSE)


def _commit_row(commit: GitCommit) -> CommitRow:
    explanation = shorten(mask(commit.explanation), MESSAGE_CHARS)
    return CommitRow(hash=commit.hash, authored=commit.authored, subject=mask(commit.subject), explanation=explanation)


def _topic(trace: Trace, files: list[str]) -> str:
    """The words by which what was said about a change is found."""
    names = [file.rpartition("/")[2].partition(".")[0] for file in files[:5]]
    commits = [] if trace.kind == "file" else trace.commits[:_LISTED_COMMITS]
    bodies = [one.explanation[:300] for one in commits[:1]]
    subjects = [one.topic for one in commits]
    return "\n".join([trace.text[:400], *subjects, *bodies, *names]).strip() or " ".join(
        m.digest.title.text for m in trace.makers
    )


def _remarks(ctx: Context, trace: Trace, maker: Maker, topic: str, place: int) -> list[Remark]:
    if trace.kind == "file":
        last = maker.edits[-1].call.id if maker.edits else 0
        topic += "\n" + next((own.subject for own in maker.digest.commits if own.event > last), "")
    printed = [_commit_row(commit)["explanation"] for commit in trace.commits]
    remarks = [one for one in remarks_on(ctx, maker, topic) if one.text not in printed]
    if place or trace.kind == "file":  # a shorter account
        roles = groupby(remarks, lambda remark: remark.role)
        remarks = [max(same, key=lambda remark: len(remark.text)) for _, same in roles]
    return remarks


def _session_row(ctx: Context, maker: Maker, remarks: list[Remark]) -> SessionRow:
    act = maker.act or (maker.edits[-1].call if maker.edits else None)
    return SessionRow(
        kind="session",
        session=maker.digest.session,
        title=maker.digest.title.text,
        ts=act.ts if act else maker.digest.last,
        branch=_branch_at(ctx, maker, act.ts if act else maker.digest.last),
        sureness=maker.sureness,
        ground=maker.ground,
        event=act.typed_id if act else None,
        quotes=[Quote(id=one.event.typed_id, kind=one.event.kind, text=one.text, role=one.role) for one in remarks],
    )


def _branch_at(ctx: Context, maker: Maker, time: str) -> str | None:
    if len(maker.digest.branches) < 2:
        return maker.digest.branch
    facts = ctx.events.where(session=maker.digest.session, kinds=[FACT], until=time).newest_first(by="time")
    return next((fact.body for fact in facts if fact.meta.get("name") == "branch"), None)


def _lead_row(lead: Lead) -> LeadRow:
    session, title, event = lead.digest.session, lead.digest.title.text, f"event-{lead.event}"
    return LeadRow(kind="session", session=session, title=title, ts=lead.ts, ground=lead.ground, event=event)


def _lines(ctx: Context, trace: Trace, data: Why) -> Iterator[str]:
    if trace.heading:
        yield one_line(trace.heading)
    yield from (f"  | {shorten(line, _LINE_CHARS)}" for line in trace.text.splitlines()[:3])
    listed = data["commits"][:_LISTED_COMMITS]
    for commit in listed:
        yield _commit_line(commit)
        if commit["explanation"] and commit is listed[-1 if trace.kind == "file" else 0]:
            yield f"  {commit['explanation']}"
    if (more := len(trace.commits) - _LISTED_COMMITS) > 0:
        yield f"and {plural(more, 'more commit')}"
    for row in data["sessions"]:
        yield ""
        yield f"Session {one_line(short_name(row['session']))}: {one_line(row['title'])}"
        yield "  " + one_line(" · ".join(filter(None, (clock.local(row["ts"]), row["branch"]))))
        yield f"  {row['sureness'].title()}: {row['ground']}" + (f" [{row['event']}]" if row["event"] else "")
        yield from (f"  {one['role'].title()}: {one_line(one['text'])} [{one['id']}]" for one in row["quotes"])
    if others := trace.others + len(trace.makers[_NAMED:]):
        listing = f"; to list them, run: thread ls {shell_word(trace.heading)}" if trace.kind == "file" else "."
        yield f"\n{plural(others, 'more session')} had a part in it{listing}"
    if not trace.makers:
        yield f"\n{_nobody(ctx, trace)}"
    if lead := data["lead"]:
        yield f"Only a lead: session {one_line(short_name(lead['session']))}: {one_line(lead['title'])}"
        yield f"  Before that, on {clock.local(lead['ts'])}, it {one_line(lead['ground'])} [{lead['event']}]"
    if data["decisions"]:
        yield "\nDecisions that bear on it:"
        yield from (f"  {row['id']} ({row['status']}): {shorten(row['text'], 300)}" for row in data["decisions"])


def _commit_line(row: CommitRow) -> str:
    return f"Commit {row['hash'][:8]}, {clock.local(row['authored'])}: {shorten(row['subject'], _LINE_CHARS)}"


def _nobody(ctx: Context, trace: Trace) -> str:
    verb = {"file": "changed", "line": "wrote"}.get(trace.kind, "made")
    began = digests.beginning(ctx)
    if began is None:
        return f"No stored session {verb} it: this project has none yet."
    if trace.commits and trace.commits[0].authored < began:
        return f"No stored session {verb} it: it is older than the history, which starts on {clock.local(began)[:10]}."
    return f"No stored session {verb} it. It may be a person's work, or that of a session which is not stored here."
