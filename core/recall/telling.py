"""Earlier work in the few lines that the model is given, with what became of it. No tool's output is quoted."""

from itertools import groupby

from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.digesting.wording import is_objection, without_bold
from core.memory.handoff import handoff
from core.memory.typed import typed_text
from core.recall import score
from core.recall.block import length_of
from core.recall.checkout import changed_since, commits_since
from core.recall.index import Finding
from core.recall.names import terms_in
from core.recall.start import pointer
from core.store.events import ASSISTANT_MESSAGE, USER_MESSAGE
from core.store.queries import MAIN_AGENT, Events
from core.store.records import DECISION, Record, Records
from core.store.sessions import short_name
from core.text.escaping import injectable, one_line, plural, shorten

_OBJECTION_CHARS, _TASKS_CHARS, _DECISION_CHARS = 200, 160, 300
_PROMPTS_READ = 3


def words_of(ctx: Context, finding: Finding) -> str:
    """Empty if the user has taken that turn back since it was indexed."""
    event = Events(ctx.store, None).get(finding.event)
    return "" if not event or event.is_rewound else one_line(without_bold(event.body[finding.start : finding.end]))


def of_findings(ctx: Context, findings: list[Finding]) -> list[str]:
    """By session, and within one in the order in which they were said."""
    lines = []
    for session in dict.fromkeys(finding.turn.session for finding in findings):
        if not (digest := digests.get(ctx, session)):
            continue
        own = sorted(finding for finding in findings if finding.turn.session == session)
        lines.append(f"Session {pointer(digest)}")
        for event, group in groupby(own, lambda finding: finding.event):
            said = list(group)
            words = " … ".join(words_of(ctx, finding) for finding in said)
            who = "Found, before later edits" if any(file.event > event for file in digest.files) else "Found"
            who = "The user said" if said[0].cues & score.USER else who
            lines.append(injectable(f"{who} (event-{event}): {words}"))
            lines += _objection(ctx, said[0], words, {finding.event for finding in own})
        lines += _since(ctx, digest, own[0].turn.prompt, own[-1].event)
    return list(reversed(dict.fromkeys(reversed(lines))))  # one objection may follow two findings


def _objection(ctx: Context, finding: Finding, words: str, quoted: set[int]) -> list[str]:
    """What the user said against it: straight after it, or a little later and in its own terms."""
    later = Events(ctx.store, None).where(session=finding.turn.session, agent=MAIN_AGENT, after=finding.event)
    for place, prompt in enumerate(later.where(kinds=[USER_MESSAGE]).oldest_first(_PROMPTS_READ)):
        if prompt.id in quoted or finding.cues & score.USER or not is_objection(typed := typed_text(prompt)):
            continue
        terms = terms_in(typed).keys()
        is_next = not place and not later.where(kinds=[ASSISTANT_MESSAGE], before=prompt.id).first_id()
        shared = len(terms & terms_in(words).keys())
        if shared + is_next > 1 or (is_next and len(terms) < 4):
            return [injectable(f"Then the user said ({prompt.typed_id}): {shorten(typed, _OBJECTION_CHARS)}")]
    return []


def of_session(ctx: Context, digest: Digest, room: int) -> list[str]:
    """The hand-off, then what has happened to it since."""
    since = [line for line in _since(ctx, digest, 0, None) + newer_commits(ctx, digest) if len(line) < room // 3]
    return [*handoff(digest, room - length_of(since)).split("\n"), *since]


def open_tasks(digest: Digest) -> list[str]:
    tasks = "; ".join(task.text for task in digest.open_tasks)
    return [injectable(f"Open tasks: {shorten(tasks, _TASKS_CHARS)}")] if tasks else []


def newer_commits(ctx: Context, digest: Digest) -> list[str]:
    count = commits_since(ctx, digest) if digest.open_tasks else 0
    return [f"This checkout has {plural(count, 'newer commit')}, so the open tasks may be done."] if count else []


def _since(ctx: Context, digest: Digest, after: int, until: int | None) -> list[str]:
    changed = [path.rpartition("/")[2] for path in changed_since(ctx, digest, after, until)]
    lines = [f"Changed again since then: {', '.join(dict.fromkeys(changed))}"] if changed else []
    shared = Records(ctx.store, None)
    for one in shared.where(kinds=[DECISION], statuses=["superseded", "revoked"], session=digest.session, limit=2):
        lines.append(f"Its decision {one.typed_id} ({shorten(one.text, 60)}) {_fate(shared, one, 80)}")
    return [*map(injectable, lines)]


def of_decision(ctx: Context, decision: Record) -> str:
    author = "the agent" if decision.author == "agent" else "the user"
    about = f"{decision.created[:10]}, by {author}, session {short_name(decision.session)}"
    fate = _fate(Records(ctx.store, None), decision, _DECISION_CHARS)
    return injectable(f"Decision {decision.typed_id} ({about}): {shorten(decision.text, _DECISION_CHARS)} | It {fate}")


def _fate(records: Records, decision: Record, limit: int) -> str:
    if decision.is_open:
        return "still holds."
    if current := records.current(decision):
        return f"no longer holds; {current.typed_id} does: {shorten(current.text, limit)}"
    return "no longer holds."
