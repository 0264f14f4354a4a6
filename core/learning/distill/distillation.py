"""Curator, then Writer: from candidates to drafts. A candidate leaves the queue only once it has been dealt with."""

from contextlib import ExitStack, suppress
from typing import Any

from core import clock
from core.errors import BusyError, LimitError, ThreadError, UsageError
from core.files import locked
from core.learning import citations, layout, state
from core.learning.distill import gates, plain, prompts, queue
from core.learning.distill.endpoint import Complete
from core.learning.distill.queue import Signal
from core.learning.entries import drafts
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BODY_FIELDS, Entry, checked, new_id
from core.learning.entries.known import Known
from core.learning.entries.relevance import overlap, terms
from core.learning.layout import LESSON, RECIPE
from core.memory.context import Context
from core.memory.register import propose_once
from core.project import project_labelled
from core.text.escaping import shorten
from core.text.masking import mask

Group = list[Signal]
ORIGIN = "distillation"
_OVERHEAD_CHARS = 64
_MOST_PASSES, _MOST_PLAIN_DRAFTS = 3, 20


class Outcome:
    def __init__(self, refusal: str | None = None) -> None:
        self.refusal = refusal
        self.drafts: list[Draft] = []
        self.decisions: list[str] = []
        self.consumed = 0
        self.is_complete = False  # every candidate of the batch was dealt with


def distil_plainly(ctx: Context) -> Outcome:
    """As many as a person can review: those that hold advice first, and of those the most repeated."""
    outcome = Outcome()
    groups = plain.grouped(queue.load(ctx.home))
    groups.sort(key=lambda group: (not any(one.kind == queue.CORRECTION or one.remedy for one in group), -len(group)))
    if groups := groups[:_MOST_PLAIN_DRAFTS]:
        _commit(ctx, [(plain.draft_of(group, ctx.now()), group) for group in groups], groups, [], outcome)
    return outcome


def distil(ctx: Context, complete: Complete, *, gated: bool) -> Outcome:
    """One batch. `gated` is off when the user asks for it."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(layout.folder(ctx.home, "distill.lock"), 0))
        except BusyError:
            return Outcome("in-flight")
        if refusal := gates.refusal(ctx) if gated else None:
            return Outcome(refusal)
        if not (batch := _batch(ctx)):
            return Outcome("queue-too-small")
        _note_usage(ctx, runs=1)
        outcome = Outcome()
        _Run(ctx, complete, batch, outcome).run()
        return outcome


def _batch(ctx: Context) -> list[Group]:
    room = ctx.settings.capture_max_candidate_chars
    batch: list[Group] = []
    for group in plain.grouped(queue.load(ctx.home)):
        room -= len(group[0].text) + len(group[0].detail) + _OVERHEAD_CHARS
        if batch and room < 0:
            break
        batch.append(group)
    return batch


def _note_usage(ctx: Context, **amounts: int) -> None:
    with state.changing(ctx) as found:
        usage = found["distill"]
        usage |= {name: usage.get(name, 0) + amount for name, amount in amounts.items()}
        usage["lastRunAt"] = clock.epoch_ms(ctx.now())


class _Run:
    def __init__(self, ctx: Context, complete: Complete, batch: list[Group], outcome: Outcome) -> None:
        self.ctx, self.complete, self.batch, self.outcome = ctx, complete, batch, outcome
        self.known = Known(ctx.home)
        self.done: list[Group] = []
        self.written: list[tuple[Entry, Group]] = []

    def run(self) -> None:
        try:
            if survivors := self._curate():
                self._write(survivors)
        except ThreadError:
            _note_usage(self.ctx, failures=1)
            _commit(self.ctx, [], self.done, [], self.outcome)
            raise
        passed = [group for group in self.batch if group not in self.done]
        self.outcome.is_complete = not passed
        # What a model keeps leaving out would be paid for again and again, so in the end the user gets it as it is.
        stale = [group for group in passed if group[0].passes + 1 >= _MOST_PASSES]
        self.written += [(plain.draft_of(group, self.ctx.now()), group) for group in stale]
        _commit(self.ctx, self.written, self.done + stale, passed, self.outcome)

    def _ask(self, system: str, user: str) -> str:
        _note_usage(self.ctx, calls=1, charsSent=len(system) + len(user))
        try:
            reply = self.complete(system, user)
        except ThreadError:
            raise
        except Exception as error:  # a host's route can fail in any way
            raise ThreadError(f"The model call failed ({shorten(mask(str(error)), 200)}); nothing was lost.") from None
        _note_usage(self.ctx, charsReceived=len(reply))
        return reply

    def _curate(self) -> list[tuple[Group, Entry | None]]:
        projects = {"", *(group[0].cwd for group in self.batch)}
        entries, waiting, rejected = (
            [entry for entry in listed if entry.project in projects and entry.enabled]
            for listed in (self.known.entries, self.known.waiting, self.known.rejected)
        )
        asked = prompts.curator_input([group[0] for group in self.batch], entries, waiting, rejected)
        actions = prompts.items_in(self._ask(prompts.CURATOR, asked), "actions", "Curator")
        by_place = {prompts.number_in(action.get("candidate"), len(self.batch)): action for action in actions}
        ids, survivors = {"", *(entry.id for entry in (*entries, *waiting, *rejected))}, []
        for place, group in enumerate(self.batch):
            action = by_place.get(place, {})
            verdict, target = prompts.text_in(action, "verdict").lower(), prompts.text_in(action, "target_id")
            if verdict in ("new", "update"):
                old = (entry for entry in entries if entry.id == target and entry.project in ("", group[0].cwd))
                survivors.append((group, next(old, None)))
            elif self._is_settled(group, verdict, target in ids, prompts.text_in(action, "decision")):
                self.done.append(group)
        return survivors

    def _is_settled(self, group: Group, verdict: str, knows_target: bool, decision: str) -> bool:
        if verdict == "decision":
            return self._propose(group, decision)
        return verdict == "reject" or (verdict == "duplicate" and knows_target)

    def _propose(self, group: Group, text: str) -> bool:
        first = group[0]
        if not text or not first.cwd or first not in queue.load(self.ctx.home):
            return False
        project = project_labelled(self.ctx.home, first.cwd)
        ctx = self.ctx.but(project=project, viewer=first.origin or None, isolated_then=False, source_event=None)
        if first.sources and (source := citations.resolve(ctx, first.sources[0])):
            ctx.source_event = source.id
        if made := propose_once(ctx, shorten(text, 1000), "decision", "distilled"):
            self.outcome.decisions.append(made.short_id)
        return True

    def _write(self, survivors: list[tuple[Group, Entry | None]]) -> None:
        groups = [group for group, _ in survivors]
        asked = prompts.writer_input([group[0] for group in groups], [old for _, old in survivors])
        items = prompts.items_in(self._ask(prompts.WRITER, asked), "entries", "Writer")
        for item in items:
            with suppress(UsageError, LimitError):
                entry = _entry_in(item, self.ctx.now())
                places = _places_behind(item, entry, groups, is_alone=len(items) == 1)
                for project in dict.fromkeys(groups[place][0].cwd for place in places):
                    own = [survivors[place] for place in places if groups[place][0].cwd == project]
                    self._keep(entry, own, prompts.text_in(item, "supersedes"))

    def _keep(self, entry: Entry, own: list[tuple[Group, Entry | None]], supersedes: str) -> None:
        evidence = [candidate for group, _ in own for candidate in group]
        allowed = {old.id for old in self.known.entries if old.enabled and old.project in ("", evidence[0].cwd)}
        supersedes = supersedes if supersedes in allowed else next((old.id for _, old in own if old), "")
        entry = entry.but(id=new_id(entry.kind, self.ctx.now()), supersedes=supersedes)
        self.written.append((plain.with_evidence(entry, evidence), evidence))
        self.done += [group for group, _ in own]


def _entry_in(item: dict[str, Any], now: str) -> Entry:
    kind: layout.EntryKind = RECIPE if prompts.text_in(item, "kind").lower() == RECIPE else LESSON
    wording = {name: prompts.text_in(item, name) for name in ("title", "applies_when", "keywords", *BODY_FIELDS[kind])}
    return checked(Entry(new_id(kind, now), kind=kind, attributed_to="distill:llm").but(**wording))


def _places_behind(item: dict[str, Any], entry: Entry, groups: list[Group], *, is_alone: bool) -> list[int]:
    """The candidates that an entry names. If it names none, those whose words it shares."""
    named = item.get("candidates", item.get("candidate"))
    places = [prompts.number_in(value, len(groups)) for value in (named if isinstance(named, list) else [named])]
    if found := list(dict.fromkeys(place for place in places if place is not None)):
        return found
    words = terms(f"{entry.title} {entry.body_text}")
    shares = [overlap(words, terms(group[0].text)) for group in groups]
    best = max(shares)
    close = [place for place, share in enumerate(shares) if share and share >= best * (0.5 if is_alone else 0.8)]
    return close or [0]


def _commit(
    ctx: Context, written: list[tuple[Entry, Group]], done: list[Group], passed: list[Group], outcome: Outcome
) -> None:
    """Drafts first, then the queue: after a crash in between, the repeat is recognised."""
    with layout.memory_lock(ctx):
        queued, known, now = queue.load(ctx.home), Known(ctx.home), ctx.now()
        present = {candidate.id for candidate in queued}
        for entry, evidence in written:
            was_forgotten = any(candidate.id not in present for candidate in evidence)
            if not was_forgotten and not known.covers(entry):
                outcome.drafts.append(drafts.write(ctx.home, entry, ORIGIN, drafts.in_turn(now, outcome.drafts)))
                known.waiting.append(entry)
        gone, again = ({candidate.id for group in groups for candidate in group} for groups in (done, passed))
        if gone or again:
            kept = (one._replace(passes=one.passes + (one.id in again)) for one in queued if one.id not in gone)
            queue.store(ctx.home, kept)
        outcome.consumed += len(gone & present)
