"""What a bare `improve` finds in this history, and improve confirm, silence and unsilence."""

from typing import TypedDict

from core import clock
from core.commands.improve import review
from core.commands.improve.describe import BAN_WARNING
from core.commands.reply import PROSE, Reply
from core.errors import ThreadError, UsageError
from core.learning import findings
from core.learning.distill.offers import Row
from core.learning.entries.drafts import Draft
from core.learning.findings import SAID, Finding
from core.live import derived
from core.memory.bans import banned_names
from core.memory.context import Context
from core.recall import answers
from core.recall.team import adding
from core.recall.team.statements import TeamMemory
from core.text.escaping import one_line, plural
from core.text.masking import mask_unasked


class FindingJson(TypedDict):
    id: str
    kind: str
    text: str
    sessions: int
    last: str
    events: list[str]
    applies: str
    warnings: list[str]


class Written(TypedDict):
    id: str
    file: str
    sessions: int


class Held(TypedDict):
    findings: list[FindingJson]
    in_team_files: list[Written]
    silenced: int


def held(ctx: Context) -> Held:
    derived.for_findings(ctx)
    found = findings.unanswered(ctx)
    team = TeamMemory.of(ctx) if found else TeamMemory([])
    listed, written = [], []
    for one, statements in zip(found, team.saying([one.text for one in found]), strict=True):
        if statements:
            written.append(Written(id=one.id, file=statements[0].file, sessions=one.sessions))
        else:
            listed.append(as_json(ctx, one, team))
    return Held(findings=listed, in_team_files=written, silenced=len(findings.silenced(ctx)))


def as_json(ctx: Context, finding: Finding, team: TeamMemory, text: str = "") -> FindingJson:
    text, is_always = text or finding.text, isinstance(findings.wording_of(ctx, finding), Row)
    return FindingJson(
        id=finding.id,
        kind=finding.kind,
        text=mask_unasked(text),
        sessions=finding.sessions,
        last=finding.last,
        events=[f"event-{number}" for number in finding.events],
        applies="always" if is_always else _moment(finding),
        warnings=[*map(BAN_WARNING.format, banned_names(text) if is_always else ()), *team.objections(text)],
    )


def _moment(finding: Finding) -> str:
    if finding.when_using:
        return "at " + ", ".join(f"`{trigger}`" for trigger in finding.when_using)
    return "at its topic"


def how_often(one: FindingJson) -> str:
    what = "you said this" if one["kind"] == SAID else "this failed"
    return f"{what} in {plural(one['sessions'], 'session')}"


def row(one: FindingJson) -> str:
    return "\t".join(map(one_line, (one["id"], how_often(one), clock.local(one["last"])[:10], one["text"])))


def remarks(ctx: Context, found: Held) -> list[str]:
    """On what is not listed."""
    lines = []
    if written := found["in_team_files"]:
        files = one_line(", ".join(dict.fromkeys(one["file"] for one in written)))
        lines.append(f"Not listed: {plural(len(written), 'point')} already in {files}.")
    if found["silenced"]:
        lines.append(f"{found['silenced']:,} silenced; `improve unsilence` lists them.")
    if found["findings"] and not ctx.settings.recall:
        lines.append("Recall is off, so the agent is told only what you confirm.")
    return lines


def _named(ctx: Context, verb: str, typed: list[str]) -> list[Finding]:
    ctx.require_user(one_line(f"improve {verb} {' '.join(typed)}")[:200])
    if ctx.isolated:
        raise ThreadError("This session is isolated, and other sessions would see the change; run thread-uniso first.")
    derived.for_findings(ctx)
    return [findings.find(ctx, one) for one in typed]


def confirm(ctx: Context, typed: str, text: str = "", *, to_file: bool = False) -> Reply:
    (finding,) = _named(ctx, "confirm", [typed])
    if not (answers.answered(ctx.store) - answers.silenced(ctx.store)).isdisjoint(finding.keys):
        raise UsageError(f"{finding.id} is confirmed already; `thread-reg fdb` and `improve list` show your rules.")
    return confirm_found(ctx, finding, text, to_file=to_file)


def confirm_found(ctx: Context, finding: Finding, text: str = "", *, to_file: bool = False) -> Reply:
    if to_file:
        adding.check(ctx, adding.project_file(ctx))
    twins = findings.mined_twins(ctx, finding)
    made = findings.offer(ctx, finding, text or mask_unasked(finding.text))
    reply = review.approve(ctx, made.id if isinstance(made, Draft) else made.typed_id, to_file=to_file)
    for twin in twins:
        review.withdraw(ctx, twin)
    with ctx.store.transaction():
        answers.take_back(ctx.store, finding.keys[1:])
        answers.note_answer(ctx.store, finding.keys[0], "confirmed")
    moment = f"\nThe agent is told it {_moment(finding)}." if isinstance(made, Draft) else ""
    return reply._replace(data={**reply.data, "finding": finding.id}, text=reply.text + moment, view=PROSE)


def silence(ctx: Context, typed: str) -> Reply:
    replies = [silence_found(ctx, one) for one in _named(ctx, "silence", typed.replace(",", " ").split())]
    data = {"status": "silenced", "ids": [reply.data["id"] for reply in replies]}
    return Reply(data, "\n".join(reply.text for reply in replies), view=PROSE)


def silence_found(ctx: Context, finding: Finding) -> Reply:
    for twin in findings.mined_twins(ctx, finding):
        review.withdraw(ctx, twin)
    with ctx.store.transaction():
        answers.note_answer(ctx.store, finding.keys[0], "silenced")
    text = f"Silenced: {one_line(mask_unasked(finding.text))}\nTo undo it, type: improve unsilence {finding.id}"
    return Reply({"status": "silenced", "id": finding.id}, text)


def unsilence(ctx: Context, typed: str = "") -> Reply:
    if not typed:
        derived.for_findings(ctx)
        listed = [as_json(ctx, one, TeamMemory([])) for one in findings.silenced(ctx)]
        return Reply({"findings": listed}, "\n".join(map(row, listed)) or "Nothing is silenced in this project.")
    named, silenced = _named(ctx, "unsilence", typed.replace(",", " ").split()), answers.silenced(ctx.store)
    if unsilenced := [one.id for one in named if silenced.isdisjoint(one.keys)]:
        raise UsageError(f"{unsilenced[0]} is not silenced; `improve unsilence` lists what is.")
    with ctx.store.transaction():
        answers.take_back(ctx.store, silenced.intersection(key for one in named for key in one.keys))
    lines = (f"It may be told again: {one_line(mask_unasked(one.text))}" for one in named)
    return Reply({"status": "unsilenced", "ids": [one.id for one in named]}, "\n".join(lines), view=PROSE)
