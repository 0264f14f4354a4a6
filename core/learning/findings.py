"""What a history holds, for the user to confirm or silence: their standing words, and the traps."""

import re
from typing import NamedTuple

from core.errors import NotFoundError
from core.learning import layout
from core.learning.candidates import DISTILLED
from core.learning.distill.offers import Offers, Row, Wording
from core.learning.distill.queue import MESSAGE, Signal
from core.learning.entries import drafts, library, triggers
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BY_USER, LIMITS, Entry, checked, new_id
from core.memory.citations import cite
from core.memory.context import Context
from core.recall import answers
from core.recall.standing.lines import Line, every_line
from core.recall.standing.telling import text_of
from core.recall.team.matching import claims_of, says
from core.recall.team.reminders import lines_for
from core.recall.traps import telling
from core.recall.traps.index import every_trap
from core.recall.traps.trap import Trap
from core.store.queries import Events
from core.store.records import CANDIDATE, FEEDBACK, Record
from core.text.budget import Budget
from core.text.escaping import one_line, shorten
from core.text.words import fingerprint, stems_of, words_in

SAID, FAILED = "said", "failed"
_ID_CHARS, _TITLE_CHARS, _ROOM = 6, 70, 9000


class Finding(NamedTuple):
    kind: str
    keys: list[str]  # its own first, then those of its other wordings
    text: str
    sessions: int
    last: str
    events: list[int]  # the one that is quoted first
    when_using: list[str]
    keywords: list[str]  # with neither of these two, it always applies

    @property
    def id(self) -> str:
        return _id_of(self.keys[0])


def _id_of(key: str) -> str:
    return f"trap-{key[5 : 5 + _ID_CHARS]}" if key.startswith("trap-") else f"said-{key[:_ID_CHARS]}"


def known_traps(ctx: Context) -> dict[str, Trap]:
    """By their ids, answered or not. One that was met in a single session counts only if it is told."""
    traps = every_trap(ctx)
    worst = telling.worst(traps, "start", Budget(_ROOM))
    known = answers.answered(ctx.store).union(worst.keys if worst else ())
    return {_id_of(trap.key): trap for trap in traps if len(trap.sessions) > 1 or trap.key in known}


def every(ctx: Context) -> list[Finding]:
    """Answered or not, and the most frequent first."""
    found = [_of_line(line, text) for line in every_line(ctx) if (text := text_of(ctx, line))]
    found += map(_of_trap, known_traps(ctx).values())
    distinct = list[Finding]()
    for one in sorted(found, key=lambda one: -one.sessions):
        if all(set(one.keys) != set(other.keys) for other in distinct):  # a point may have two wordings
            distinct.append(one)
    return distinct


def unanswered(ctx: Context) -> list[Finding]:
    """Without what a rule in force says already."""
    settled = answers.answered(ctx.store)
    if not (found := [one for one in every(ctx) if settled.isdisjoint(one.keys)]):
        return []
    rules = [row.text for row in (*ctx.records.open(FEEDBACK), *ctx.global_records.open(FEEDBACK))]
    rules += [entry.advice for entry in library.in_force(library.here(ctx, library.all_entries(ctx.home)))]
    in_force, claims = claims_of(rules), claims_of(one.text for one in found)
    return [one for one, claim in zip(found, claims, strict=True) if not any(says(rule, claim) for rule in in_force)]


def silenced(ctx: Context) -> list[Finding]:
    keys = answers.silenced(ctx.store)
    return [one for one in every(ctx) if not keys.isdisjoint(one.keys)]


def find(ctx: Context, typed: str) -> Finding:
    """An id stays good when the user says the same again in other words."""
    wanted = typed.strip().lower()
    known = [*every(ctx), *(_of_line(line, line.written) for line in lines_for(ctx, None) if line.written)]
    for own_only in (True, False):
        for one in known:
            names = map(_id_of, one.keys[:1] if own_only else one.keys)
            if any(wanted in (name, name.partition("-")[2]) for name in names):
                return one
    raise NotFoundError(f"Nothing in this project's history has the id {typed[:40]!r}; `improve` lists what it holds.")


def _of_line(line: Line, text: str) -> Finding:
    events = list(dict.fromkeys([line.event, *line.repeats.values()]))
    keywords = []
    if not (line.triggers or line.is_for_start):
        spelt = {stems[0]: word for word, stems in stems_of(words_in(text)).items() if stems}
        keywords = ["-".join(spelt.get(term, term) for term in topic) for topic in line.topics]
    keys = list(dict.fromkeys([line.key, *line.alike]))
    return Finding(SAID, keys, one_line(text), len(line.repeats), line.last, events, line.triggers, keywords)


def _of_trap(trap: Trap) -> Finding:
    """A cue is a command only if the trap's line names it. A quirk of the shell may meet any command."""
    cues = (" ".join(cue.split()) for cue in trap.cues)
    commands = [cue for cue in cues if f"`{cue}" in trap.line and triggers.is_specific(cue) and "," not in cue]
    events = [*reversed(trap.events), *([trap.way_out.event] if trap.way_out else [])]
    return Finding(FAILED, [trap.key], trap.line, len(trap.sessions), trap.last, events, commands, [])


def wording_of(ctx: Context, finding: Finding, text: str = "") -> Wording:
    """An entry waits for its moment, and a row of the card is always there. With entries off, only a row is sent."""
    text = text or finding.text
    has_entries = ctx.settings.improve_enabled and ctx.settings.improve_mode != "off"
    if not (has_entries and (finding.when_using or finding.keywords)):
        return Row(FEEDBACK, text)
    return Entry(
        new_id(layout.LESSON, ctx.now()),
        shorten(text, _TITLE_CHARS),
        prevention=text,
        when_using=_within(finding.when_using, ", ", LIMITS["when_using"]),
        keywords=_within(finding.keywords, " ", LIMITS["keywords"]),
        attributed_to=BY_USER,
    )


def _within(parts: list[str], between: str, limit: int) -> str:
    joined = between.join(parts)
    return joined if len(joined) <= limit else joined[:limit].rpartition(between)[0]


def offer(ctx: Context, finding: Finding, text: str = "") -> Draft | Record:
    """As mining would have made it, with the events behind it."""
    events = {event.id: event for event in Events(ctx.store, None).where(ids=finding.events)}
    label, kind = ctx.project.label, MESSAGE if finding.kind == SAID else "trap"
    group = [
        Signal(kind, text or finding.text, "", label, event.session, event.ts, finding.keys[0], [cite(label, event)])
        for event in filter(None, map(events.get, finding.events))
    ]
    if not group:
        raise NotFoundError(f"What {finding.id} rested on has been forgotten or hidden.")
    wording = wording_of(ctx, finding, text)
    with layout.memory_lock(ctx):
        offers = Offers(ctx, "history")
        offers.put(checked(wording) if isinstance(wording, Entry) else wording, group)
    return offers.made[0]


def mined_twins(ctx: Context, finding: Finding) -> list[str]:
    """The ids of the waiting offers that mining made of the same words."""
    rows = [row for row in ctx.records.open(CANDIDATE) if row.author == DISTILLED]
    found = [row.typed_id for row in rows if is_offer_of(finding, row.text)]
    return found + [draft.id for draft in drafts.pending_here(ctx) if is_offer_of(finding, draft.entry.title)]


def is_offer_of(finding: Finding, title: str) -> bool:
    whole = fingerprint(finding.text)
    return whole == fingerprint(title) or (
        title.endswith("…") and whole.startswith(fingerprint(re.sub("…$", "", title)))
    )


def note_answer_to(ctx: Context, title: str, answer: answers.Answer) -> None:
    """An answer to a mined offer also settles the words or the trap that it was made of."""
    for finding in (one for one in every(ctx) if is_offer_of(one, title)):
        with ctx.store.transaction():
            answers.note_answer(ctx.store, finding.keys[0], answer)
