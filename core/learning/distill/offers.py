"""Putting what was learnt before the user, once: as a candidate for the card, or as a draft of an entry."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from core.learning import candidates
from core.learning.distill.prompts import Remembered
from core.learning.distill.queue import Group
from core.learning.entries import drafts, library
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BUILTIN, Entry
from core.learning.entries.keywords import Vocabulary
from core.learning.entries.known import Known
from core.learning.entries.relevance import NEARLY_THE_SAME, overlap
from core.memory import citations
from core.memory.changes import clean_text, create
from core.memory.context import Context
from core.memory.evidence import citing
from core.recall.team.statements import TeamMemory
from core.store.records import CANDIDATE, DECISION, FEEDBACK, Record
from core.store.sessions import TERMINAL
from core.text.escaping import shorten
from core.text.words import content_terms, fingerprint

_EVIDENCE_CHARS = 300


class Row(NamedTuple):
    """The wording of a row for the card."""

    becomes: Literal["feedback", "decision"]
    text: str
    replaces: str = ""  # a typed id


Wording = Row | Entry


class Offers:
    """What one run offers in one project. `add` needs the memory lock, taken before this is made."""

    def __init__(self, ctx: Context, origin: str) -> None:
        self.ctx = ctx.but(viewer=None, isolated_then=False, source_event=None)
        self.origin = origin
        self.made: list[Draft | Record] = []
        self._entries = Known(ctx.home)
        self._records = self.ctx.records.where(kinds=[FEEDBACK, DECISION, CANDIDATE])
        self._records += ctx.global_records.open(FEEDBACK)

    def remembered(self) -> tuple[list[Remembered], list[Remembered], list[Remembered]]:
        """What is in force in this project, what waits, and what was rejected."""
        shown = {draft.id for draft in drafts.pending_here(self.ctx)}
        drafted = [entry for entry in self._entries.waiting if entry.id in shown]
        known, waiting, rejected = (
            [_remembered(entry, with_reason=listed is self._entries.rejected) for entry in self._own(listed)]
            for listed in (self._entries.entries, drafted, self._entries.rejected)
        )
        for record in self._records:
            one = Remembered(record.typed_id, record.text)
            if record.is_open:
                (waiting if record.kind == CANDIDATE else known).append(one)
            elif record.status in ("ignored", "revoked"):
                rejected.append(one)
        shared = (one for one in self._team.statements if one.reach != "outside")
        return [*known, *(Remembered(one.place, one.text, is_ours=False) for one in shared)], waiting, rejected

    @cached_property
    def _team(self) -> TeamMemory:
        return TeamMemory.of(self.ctx)

    def _own(self, entries: list[Entry]) -> Iterator[Entry]:
        return (entry for entry in library.here(self.ctx, entries) if entry.enabled and entry.attributed_to != BUILTIN)

    def has_used(self, group: Group) -> bool:
        """Whether most of these sightings already led to an offer, however that was worded."""
        used = sum(
            self._entries.has_seed(signal.seed, signal.cwd)
            or any(cited[3] in self._cited for cited in signal.sources[:1])
            for signal in group
        )
        return 2 * used > len(group)

    @cached_property
    def _cited(self) -> set[int]:
        offered = (record for record in self._records if record.kind == CANDIDATE)
        return {event.id for record in offered for event in candidates.said(self.ctx, record)}

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.ctx)

    def is_new(self, wording: Wording) -> bool:
        if self._team.that_says(wording.advice if isinstance(wording, Entry) else wording.text):
            return False
        if isinstance(wording, Entry):
            return not self._entries.covers(wording.but(project=self.ctx.project.label))
        same, words = fingerprint(wording.text), content_terms(wording.text)
        for record in self._records:
            if fingerprint(record.text) == same:
                return False
            # One that only resembles a row in force may well reverse it.
            is_offer = record.kind == CANDIDATE and record.status != "confirmed"
            if is_offer and overlap(words, content_terms(record.text)) >= NEARLY_THE_SAME:
                return False
        return True

    def add(self, wording: Wording, group: Group) -> None:
        if isinstance(wording, Entry):
            wording = self._placed(wording, group)
        if self.is_new(wording):
            self.put(wording, group)

    def put(self, wording: Wording, group: Group) -> None:
        """As it is, and whatever is known already."""
        if isinstance(wording, Row):
            self._records.append(record := self._propose(wording, group))
            self.made.append(record)
        else:
            entry = self._with_evidence(wording, group)
            self._entries.waiting.append(entry)
            self.made.append(
                drafts.write(self.ctx.home, entry, self.origin, drafts.in_turn(self.ctx.now(), len(self.made)))
            )

    def _placed(self, entry: Entry, group: Group) -> Wording:
        """With the keywords that are rare here. A lesson that nothing would ever bring in goes on the card."""
        error = next((signal.error for signal in group if signal.error), "")
        entry = entry.but(error=error, keywords=self._vocabulary.rare(entry.keywords.split(","), len(group)))
        if entry.keywords or entry.when_using or entry.error or entry.problem:
            return entry
        if keywords := self._vocabulary.rare(entry.title.split(), len(group)):
            return entry.but(keywords=keywords)
        return entry if entry.supersedes else Row(FEEDBACK, entry.advice)

    def _with_evidence(self, entry: Entry, group: Group) -> Entry:
        sessions = len({signal.origin for signal in group})
        seen = f"Seen {candidates.how_often(len(group), sessions)}. " if len(group) > 1 else ""
        # Only the first few citations are kept, so each sighting's own event comes before what surrounds it.
        cited = [one for signal in group for one in signal.sources[:1]] + list(group[0].sources[1:])
        return entry.but(
            project=self.ctx.project.label,
            evidence=shorten(f"{seen}{group[0].kind}: {group[0].text}", _EVIDENCE_CHARS),
            sources=citations.as_text(cited),
            seeds=" ".join(dict.fromkeys(signal.seed for signal in group)),
        )

    def _propose(self, row: Row, group: Group) -> Record:
        """It belongs to the session of its first sighting, and is forgotten with that."""
        cited = [signal.sources[0] for signal in group if signal.sources]
        source = citations.resolve(self.ctx, cited[0]) if cited else None
        # The change itself is not that session's, or an old session would pass for the latest.
        ctx = self.ctx.but(viewer=TERMINAL, source_event=source.id if source else None)
        fields = {"label": row.becomes, "author": candidates.DISTILLED, "basis": row.replaces or None}
        fields["session"] = group[0].origin or TERMINAL
        return create(ctx, CANDIDATE, clean_text(row.text), evidence=citing(cited), **fields)


def _remembered(entry: Entry, *, with_reason: bool) -> Remembered:
    reason = f" (because: {entry.evidence})" if with_reason and entry.evidence else ""
    return Remembered(entry.id, f"{entry.title}{reason}: {entry.advice}")
