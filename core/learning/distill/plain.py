"""Offers made without a model, in the user's own words. It offers little, so that what it offers is right."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from core.learning import layout
from core.learning.candidates import DISTILLED
from core.learning.distill import messages, noticing, queue
from core.learning.distill.instructions import as_a_rule, instructions_in, silences_a_check
from core.learning.distill.offers import Offers, Row, Wording
from core.learning.distill.queue import FIX, Group
from core.learning.distill.recurring import Said, habits
from core.learning.entries import drafts
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import LIMITS, PLAINLY, Entry, new_id
from core.learning.entries.relevance import NEARLY_THE_SAME, overlap
from core.learning.layout import LESSON, RECIPE
from core.memory.context import Context
from core.recall.remedies import steps_in
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE
from core.store.records import CANDIDATE, FEEDBACK, Record
from core.text.escaping import shorten

FROM_HISTORY, FROM_QUEUE = "history", "distillation"
_TITLE_CHARS, _MOST_FROM_QUEUE = 70, 20
_FEWEST_READ_UNASKED, _MOST_READ_UNASKED, _MOST_WAITING_UNASKED = 30, 1000, 5


class Finding(NamedTuple):
    wording: Wording
    group: Group

    @property
    def strength(self) -> tuple[int, int, str]:
        return len({signal.origin for signal in self.group}), len(self.group), max(one.ts for one in self.group)


def in_messages(ctx: Context, after: int = 0) -> list[Finding]:
    """What the user has said in three sessions, and the rules that they stated as standing."""
    said = []
    for message in messages.typed(messages.shared_events(ctx).where(after=after)):
        if instructions := instructions_in(message.body):
            signal = messages.signal_of(ctx, message)
            said += [Said(instruction, signal) for instruction in instructions]
    found = habits(said)
    in_a_habit = {id(one) for sightings in found for one in sightings}
    for one in said:
        if one.instruction.is_standing and one.instruction.stands_alone and id(one) not in in_a_habit:
            alike = (
                own for own in found if overlap(own[0].instruction.words, one.instruction.words) >= NEARLY_THE_SAME
            )
            if same := next(alike, None):
                same.insert(0, one)  # the later wording holds
            else:
                found.append([one])
    return [_of_sightings(sightings) for sightings in found]


def _of_sightings(sightings: list[Said]) -> Finding:
    distinct = {one.signal.id: one.signal for one in sightings}
    return Finding(Row(FEEDBACK, as_a_rule(sightings[0].instruction)), list(distinct.values()))


def in_tool_calls(ctx: Context) -> list[Finding]:
    """The fixes that held more than once."""
    events = messages.shared_events(ctx).where(kinds=[TOOL_CALL, TOOL_RESULT]).oldest_first(by="session")
    sessions = groupby(events, key=lambda event: event.session)
    fixes = [fix for _, own in sessions for fix in noticing.fixes_in(ctx.project.label, steps_in(own))]
    return [found for group in queue.grouped(fixes) if len(group) > 1 for found in _recipe(ctx, group)]


def offer(ctx: Context, findings: list[Finding], room: int) -> tuple[list[Draft | Record], int]:
    """The strongest of those that are new, and how many more there are than `room`."""
    more = 0
    with layout.memory_lock(ctx):
        offers = Offers(ctx, FROM_HISTORY)
        for wording, group in sorted(findings, key=lambda finding: finding.strength, reverse=True):
            if offers.has_used(group):
                continue
            if len(offers.made) < room:
                offers.add(wording, group)
            else:
                more += offers.is_new(wording)
    return offers.made, more


def count_waiting(ctx: Context) -> int:
    """What mining has offered in this project and the user has not settled."""
    mined = sum(draft.origin == FROM_HISTORY for draft in drafts.pending_here(ctx))
    return mined + sum(row.author == DISTILLED for row in ctx.records.open(CANDIDATE))


def offer_unasked(ctx: Context) -> None:
    """For a user who never mines: a few habits from the latest messages. A hook can afford that once a day."""
    latest = list(messages.shared_events(ctx).where(kinds=[USER_MESSAGE]).newest_first(_MOST_READ_UNASKED))
    if len(latest) >= _FEWEST_READ_UNASKED and (room := _MOST_WAITING_UNASKED - count_waiting(ctx)) > 0:
        offer(ctx, in_messages(ctx, after=latest[-1].id - 1), room)


def distil(ctx: Context) -> tuple[list[Draft | Record], int]:
    """Offers from this project's queue, and the count of signals used up. What a model has kept waits for a model."""
    consumed = []
    with layout.memory_lock(ctx):
        offers = Offers(ctx, FROM_QUEUE)
        signals = [signal for signal in queue.load(ctx) if not signal.verdict]
        for group in sorted(queue.grouped(signals), key=len, reverse=True):
            if len(offers.made) < _MOST_FROM_QUEUE:
                consumed += group
                for finding in _lessons(ctx, group) if group[0].is_typed else _recipe(ctx, group):
                    offers.add(*finding)
        queue.remove(ctx.store, consumed)
    return offers.made, len(consumed)


def _lessons(ctx: Context, group: Group) -> Iterator[Finding]:
    for instruction in instructions_in(group[0].text):
        if instruction.stands_alone and instruction.is_standing:
            yield Finding(Row(FEEDBACK, instruction.text), group)
        elif instruction.stands_alone and instruction.manner:
            mistake = f"The user objected to: {group[0].detail}" if group[0].detail else ""
            entry = Entry(new_id(LESSON, ctx.now()), instruction.text, mistake=mistake, prevention=instruction.text)
            yield Finding(_fitted(entry), group)


def _recipe(ctx: Context, group: Group) -> Iterator[Finding]:
    """Its error brings it in. So does a prompt that names the program, if that was the whole command."""
    remedies = Counter(signal.remedy for signal in group)
    fix = max(group, key=lambda signal: (remedies[signal.remedy], -len(signal.call)))
    if fix.kind != FIX or not fix.remedy or silences_a_check(fix.remedy):
        return
    words = re.sub(r"^(?:cd \S+ && |\w+=\S+ )+", "", fix.call).split()[:3]
    program = " ".join(takewhile(lambda word: re.fullmatch(r"[A-Za-z.][\w./:-]*", word), words))
    error = re.sub(r"(?i)^(?:(?:/bin/)?(?:ba|z)?sh: ?(?:line )?\d*:? ?|\(eval\):\d+: |error: |\W+)", "", fix.error)
    error = error.partition(". ")[0] or fix.error
    entry = Entry(
        new_id(RECIPE, ctx.now()),
        f"{program}: {error}" if program and not error.startswith(program) else error,
        RECIPE,
        problem=f"`{fix.call}` fails with: {fix.error}",
        solution=fix.remedy,
        keywords=program if program == fix.call and " " not in program else "",
    )
    yield Finding(_fitted(entry), sorted(group, key=lambda signal: signal is not fix))


def _fitted(entry: Entry) -> Entry:
    entry = entry.but(title=shorten(entry.title, _TITLE_CHARS), attributed_to=PLAINLY)
    return entry.but(**{name: getattr(entry, name)[:limit] for name, limit in LIMITS.items()})
