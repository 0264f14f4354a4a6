"""Offers made without a model, in the user's own words. It offers little, so that what it offers is right."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from core.learning import layout
from core.learning.candidates import DISTILLED
from core.learning.distill import messages, noticing, queue
from core.learning.distill.offers import Offers, Row, Wording
from core.learning.distill.queue import FIX, Group
from core.learning.entries import drafts
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import LIMITS, PLAINLY, Entry, new_id
from core.learning.layout import LESSON, RECIPE
from core.memory.context import Context
from core.memory.typed import typed_text
from core.recall.remedies import Step
from core.recall.standing import index as standing_index
from core.recall.standing.lines import standing_lines
from core.recall.standing.telling import text_of
from core.recall.traps import index as traps
from core.shell.refusals import is_unsafe_advice
from core.store.queries import Events
from core.store.records import CANDIDATE, FEEDBACK, Record
from core.text.escaping import shorten
from core.text.words import distinctive_terms, fingerprint

FROM_HISTORY, FROM_QUEUE = "history", "distillation"
_TITLE_CHARS, _MOST_FROM_QUEUE = 70, 20
_SESSIONS_FOR_A_HABIT = 3
_LONGEST_RULE, _GENERAL_CHARS = 200, 50
_SILENCING = r"(?i)--no-verify|\|\| *true|grep -v|--force\b|--insecure|\b(?:skip|ignore|disable)\b|跳过|忽略"


class Finding(NamedTuple):
    wording: Wording
    group: Group

    @property
    def strength(self) -> tuple[int, int, str]:
        return len({signal.origin for signal in self.group}), len(self.group), max(one.ts for one in self.group)


def in_messages(ctx: Context) -> list[Finding]:
    """The standing words that came back in several sessions, and the rules that the user stated as standing."""
    standing_index.update(ctx)
    shared, found = messages.shared_events(ctx), dict[str, Finding]()
    for line in (one for one in standing_lines(ctx) if len(one.repeats) >= _SESSIONS_FOR_A_HABIT):
        for rule in _sentences(text_of(ctx, line).replace("\n", " ")):
            said = sorted(shared.where(ids=line.repeats.values()), key=lambda event: event.id != line.event)
            found[fingerprint(rule)] = Finding(Row(FEEDBACK, rule), [messages.signal_of(ctx, one) for one in said])
    habits = {signal.sources[0][3] for finding in found.values() for signal in finding.group}
    for message in (one for one in messages.typed(shared) if one.id not in habits):
        for rule in (one for one in _sentences(typed_text(message)) if re.match(noticing.STANDING, one.lower())):
            finding = found.setdefault(fingerprint(rule), Finding(Row(FEEDBACK, rule), []))
            finding.group.append(messages.signal_of(ctx, message))
    return list(found.values())


def _sentences(typed: str) -> Iterator[str]:
    """Those that could be a rule: they name their subject, ask nothing and silence no check."""
    for sentence in re.split(r"[.!](?:\s+|$)|[。！\n]", typed):
        text = re.sub(f"\\A(?:{noticing.REFUSAL})", "", sentence.strip(), flags=re.IGNORECASE)
        if (
            len(text) <= _LONGEST_RULE
            and not re.search("[?？]", text)
            and distinctive_terms(text)
            and not _silences(text)
        ):
            yield text[0].upper() + text[1:]


def in_tool_calls(ctx: Context) -> list[Finding]:
    """The traps that were met more than once, and have a way out."""
    traps.update(ctx)
    shared, found = Events(ctx.store, None), list[Finding]()
    for trap in (one for one in traps.listed(ctx) if one.times > 1 and not one.is_refusal):
        if trap.way_out and (worked := shared.get(trap.way_out.event)):
            steps = [Step(call, one) for one in shared.where(ids=trap.events) if (call := shared.call_of(one))]
            way_out = trap.way_out.commands, trap.way_out.retried
            if fixes := [noticing.fix(ctx.project.label, step, worked, *way_out) for step in steps]:
                if len(fixes[0].remedy) > _GENERAL_CHARS:  # the rest of such a command was its task's
                    fixes = [fix._replace(remedy=trap.line) for fix in fixes]
                found += _recipe(ctx, fixes, trap.line)
    return found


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
    """The first sentence of a correction, if it names its subject."""
    if not (text := next(_sentences(group[0].text), "")):
        return
    if re.match(noticing.STANDING, text.lower()):
        yield Finding(Row(FEEDBACK, text), group)
    else:
        mistake = f"The user objected to: {group[0].detail}" if group[0].detail else ""
        yield Finding(_fitted(Entry(new_id(LESSON, ctx.now()), text, mistake=mistake, prevention=text)), group)


def _silences(text: str) -> bool:
    return bool(re.search(_SILENCING, text)) and not re.match(r"(?i)never|don['’]?t|do not|不要|别", text)


def _recipe(ctx: Context, group: Group, title: str = "") -> Iterator[Finding]:
    """Its error brings it in. So does a prompt that names the program, if that was the whole command."""
    remedies = Counter(signal.remedy for signal in group)
    fix = max(group, key=lambda signal: (remedies[signal.remedy], -len(signal.call)))
    if fix.kind != FIX or not fix.remedy or is_unsafe_advice(fix.remedy, fix.error):
        return
    words = re.sub(r"^(?:cd \S+ && |\w+=\S+ )+", "", fix.call).split()[:3]
    program = " ".join(takewhile(lambda word: re.fullmatch(r"[A-Za-z.][\w./:-]*", word), words))
    error = re.sub(r"(?i)^(?:(?:/bin/)?(?:ba|z)?sh: ?(?:line )?\d*:? ?|\(eval\):\d+: |error: |\W+)", "", fix.error)
    error = error.partition(". ")[0] or fix.error
    entry = Entry(
        new_id(RECIPE, ctx.now()),
        title or (f"{program}: {error}" if program and not error.startswith(program) else error),
        RECIPE,
        problem=f"`{fix.call}` fails with: {fix.error}",
        solution=fix.remedy,
        keywords=program if program == fix.call and " " not in program else "",
    )
    yield Finding(_fitted(entry), sorted(group, key=lambda signal: signal is not fix))


def _fitted(entry: Entry) -> Entry:
    entry = entry.but(title=shorten(entry.title, _TITLE_CHARS), attributed_to=PLAINLY)
    return entry.but(**{name: getattr(entry, name)[:limit] for name, limit in LIMITS.items()})
