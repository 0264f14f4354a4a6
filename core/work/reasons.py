"""What a session says about one of its changes: who asked, why it was done so, and what was given up on the way."""

import re
from collections.abc import Iterator, Sequence
from math import log, sqrt
from typing import Literal, NamedTuple, get_args

from core.memory.calls import command_of
from core.memory.context import Context
from core.memory.digesting.publishing import message_body
from core.memory.digesting.wording import flattened, is_narration, without_listings
from core.memory.typed import typed_text
from core.store.activity import touches_of
from core.store.events import ASSISTANT_MESSAGE, REASONING, TOOL_CALL, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events
from core.store.records import DECISION, UNREVOKED, Record
from core.text.common_words import EVERYDAY
from core.text.edits import lines_changed, packed
from core.text.escaping import shorten
from core.text.toolcalls import action_of
from core.text.words import content_terms
from core.work.commits import explanation_in
from core.work.edits import Edit
from core.work.makers import Maker

Role = Literal["asked", "chose", "reason", "weighed", "rejected"]

_QUOTE_CHARS, MESSAGE_CHARS, _READ_CHARS = 320, 480, 12_000
_PARAGRAPH_CHARS = 60  # a shorter one is a heading or an announcement
_ASSENT_TERMS = 2  # "yes, go ahead" says nothing by itself
_PROMPTS_BACK = 12
_READ_MESSAGES = 200
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？\n])"
_EXPLAINING = (
    r"\b(?:because|since|so that|cause|reason|problem|issue is|bug is|otherwise|avoid|prevent)"
    r"|因为|因為|原因|问题|問題|避免|理由|ため|なので"
)
_DISMISSING = (
    r"\b(?:instead of|rather than|(?:did|does|wo|would)(?:n't| not) work|revert(?:ed|ing)|ruled out|decided against)\b"
    r"|而不是|而非|改用|行不通|ではなく|代わりに"
)


class Remark(NamedTuple):
    role: Role
    event: Event
    text: str


class _Topic:
    """Scores texts by the words that they share with a change. A word that most of them hold counts for little."""

    def __init__(self, about: str, texts: Sequence[str]) -> None:
        # A stem starts its word, but for the y that it spells as i.
        terms = {
            term.removesuffix("i") for term in content_terms(about, EVERYDAY) if len(term) > 2 or not term.isascii()
        }
        self._held = {text: {term for term in terms if term in lower} for text in texts for lower in [text.lower()]}
        counts = {term: sum(term in held for held in self._held.values()) for term in terms}
        self._weights = {term: log(1 + len(texts) / count) for term, count in counts.items() if count}

    def shared(self, text: str) -> int:
        return len(self._held[text])

    def score(self, text: str) -> float:
        return sum(self._weights[term] for term in self._held[text]) / sqrt(max(len(text), _QUOTE_CHARS))


def remarks_on(ctx: Context, maker: Maker, about: str) -> list[Remark]:
    """`about` is what is known of the change, such as its commit's message."""
    events = ctx.events.where(session=maker.digest.session, searchable=True)
    acts = [edit.call.ts for edit in maker.edits] or [maker.act.ts if maker.act else maker.digest.last]
    start, end = min(acts), max(acts)
    written = _commit_message(events, maker.act)
    about = "\n".join([about, *(one.text[:300] for one in written if one.text[:40] not in " ".join(about.split()))])
    messages = list(events.where(kinds=[USER_MESSAGE]).oldest_first(by="time"))
    prompts = [one for one in messages if not one.is_rewound and not one.via]
    asked = _asking(
        [one for one in prompts if one.ts <= start], [one for one in prompts if start < one.ts <= end], about
    )

    began = min((one.ts for one in asked), default=maker.digest.first)
    finished = max(end, maker.act.ts if maker.act else end)
    ended = next((one.ts for one in prompts if one.ts > finished), None)
    # "Go on and fix it" rests on the answer before it.
    opening = next((one for one in reversed(prompts) if one.ts < began and typed_text(one)), None)
    if opening and not any(_Topic(about, [words := typed_text(one)]).shared(words) > 1 for one in asked):
        last = events.where(kinds=[ASSISTANT_MESSAGE], agent=MAIN_AGENT, since=opening.ts, until=began).last()
        if last and _Topic(about.partition("\n")[0], [last.body]).shared(last.body) > 2:
            asked, began = [opening, *asked], opening.ts
    said = events.where(kinds=[ASSISTANT_MESSAGE, REASONING], since=began)
    answers = [
        *said.where(until=start).newest_first(_READ_MESSAGES // 2, by="time"),
        *said.where(since=start, until=ended).oldest_first(_READ_MESSAGES, by="time"),
    ]
    meanwhile = [one for one in messages if began <= one.ts <= finished]
    plans = [one for one in messages if one.via == "plan" and one.ts <= end][-1:]
    plans += _proposed_plans(ctx, maker, began, end)
    texts = [*plans, *{one.id: one for one in answers if not one.is_rewound}.values()]
    # A terse subject may share too few words with any answer, where the request shares enough.
    in_other_words = "\n".join([about, *(typed_text(one)[:_QUOTE_CHARS] for one in asked)])
    remarks = [
        *(Remark("asked", one, _quoted(typed_text(one), about) + _answering(events, one)) for one in asked),
        *(Remark("asked", one, _approval(one)) for one in plans if one.via == "plan" and not asked),
        *_choices(meanwhile, about),
        *written,
        *(list(_explanations(texts, about)) or _explanations([] if written else texts, in_other_words)),
        *_refusals(meanwhile),
        *_rewound(events.where(until=end), maker.edits),
        *_undone(maker.edits, answers),
    ]
    return sorted(remarks, key=lambda remark: (get_args(Role).index(remark.role), remark.event.ts))


def _commit_message(events: Events, act: Event | None) -> list[Remark]:
    """As the session wrote it, since a squash drops it from git."""
    call = events.call_of(act) if act and act.kind != TOOL_CALL else act
    text = explanation_in(message_body(command_of(call) or "")) if call else ""
    return [Remark("reason", call, shorten(text, MESSAGE_CHARS))] if call and text else []


def _quoted(words: str, about: str) -> str:
    """Of a long prompt, its opening and the sentence that is closest to the change."""
    if len(words) <= _QUOTE_CHARS:
        return shorten(words, _QUOTE_CHARS)
    later = re.split(_SENTENCE_END, words[_QUOTE_CHARS // 2 :])[1:]
    topic = _Topic(about, later)
    best = max(later, key=topic.score, default="")
    if not best or topic.shared(best) < 2 or best in words[:_QUOTE_CHARS]:
        return shorten(words, _QUOTE_CHARS)
    return f"{shorten(words, _QUOTE_CHARS // 2)} {shorten(best, _QUOTE_CHARS // 2)}"


def _is_assent(words: str) -> bool:
    return len(content_terms(words[:400], EVERYDAY)) <= _ASSENT_TERMS


def _answering(events: Events, prompt: Event) -> str:
    """The question that a mere "yes" answers."""
    if not _is_assent(typed_text(prompt)):
        return ""
    before = events.where(kinds=[ASSISTANT_MESSAGE], agent=MAIN_AGENT, until=prompt.ts)
    ending = next((one.body.strip().rpartition("\n")[2] for one in before.newest_first(1, by="time")), "")
    return (
        f" (the agent had asked: {shorten(flattened(ending), _QUOTE_CHARS // 2)})" if re.search("[?？]", ending) else ""
    )


def _asking(before: list[Event], during: list[Event], about: str) -> list[Event]:
    """The prompt that the first edit answered, what that prompt rested on, and the one that steered the work most."""
    read = (*before[-_PROMPTS_BACK:], *during[:_PROMPTS_BACK])
    words = {one: typed[:_READ_CHARS] for one in read if (typed := typed_text(one))}
    before = [one for one in before if one in words]
    topic = _Topic(about, list(words.values()))
    full = [one for one in words if not _is_assent(words[one])]

    def closest(prompts: list[Event]) -> list[Event]:
        return sorted(prompts, key=lambda one: topic.score(words[one]))[-1:]

    chosen = before[-1:]
    if chosen and not (chosen[0] in full and topic.shared(words[chosen[0]]) > 1):
        earlier = [one for one in before[:-1] if one in full]
        on_topic = closest([one for one in earlier if topic.shared(words[one]) > 1])
        chosen = (on_topic or ([] if chosen[0] in full else earlier[-1:])) + chosen
    return chosen + closest([one for one in during if one in full][::-1])


def _approval(plan: Event) -> str:
    heading = re.search(r"(?m)^#+ (.+)", plan.body)
    return "(by approving the agent's plan" + (f", “{shorten(heading[1], _QUOTE_CHARS)}”)" if heading else ")")


def _proposed_plans(ctx: Context, maker: Maker, since: str, until: str) -> list[Event]:
    calls = ctx.events.where(session=maker.digest.session, kinds=[TOOL_CALL], since=since, until=until)
    last = calls.where(tools=[tool for tool in calls.tools() if action_of(tool) == "plan"]).last()
    if last and isinstance(plan := last.arguments.get("plan"), str):
        last.body = plan
        return [last]
    return []


def choice_in(answer: Event) -> str:
    """The agent's question with the user's answer; empty for any other message."""
    if answer.via not in ("choice", "answer") or answer.is_rewound:
        return ""
    question = str(answer.meta.get("question", ""))
    words = answer.body if answer.via == "choice" else typed_text(answer)  # an option is in the agent's words
    return words and f"{shorten(question, _QUOTE_CHARS // 2)} → {shorten(words, _QUOTE_CHARS // 2)}"


def _choices(messages: list[Event], about: str) -> Iterator[Remark]:
    choices = {one: text for one in messages if (text := choice_in(one))}
    topic = _Topic(about, list(choices.values()))
    for one in sorted(choices, key=lambda one: topic.score(choices[one]))[-2:]:
        yield Remark("chose", one, choices[one])


def _explanations(answers: list[Event], about: str) -> Iterator[Remark]:
    """The two paragraphs that bear most on the change, and a sentence in which another way is dismissed."""
    headline = about.partition("\n")[0]
    paragraphs = {
        text: one
        for one in answers
        for text in re.split(r"\n\n(?! *(?:[-*]|\d+\.) )|\n(?=\d+\. |#)", without_listings(one.body[:_READ_CHARS]))
        if len(text.encode()) >= _PARAGRAPH_CHARS
        and "\n|" not in text
        and not is_narration(text)
        and not (len(headline) > 20 and headline in text)  # that only reports the commit
    }
    topic = _Topic(about, list(paragraphs))
    bearing = sorted((text for text in paragraphs if topic.shared(text) > 1), key=topic.score, reverse=True)[:20]

    def weight(text: str) -> float:
        is_aside = paragraphs[text].kind == REASONING or bool(paragraphs[text].agent)
        return topic.score(text) * (3 if re.search(_EXPLAINING, text.lower()) else 1) * (0.7 if is_aside else 1)

    best = sorted(bearing, key=weight, reverse=True)[:2]
    shown = [shorten(flattened(re.sub(r"(?m)^.*─{8}.*$", "", text)), _QUOTE_CHARS) for text in best]
    yield from (Remark("reason", paragraphs[text], quote) for text, quote in zip(best, shown, strict=True))
    for text in (text for text in bearing if re.search(_DISMISSING, text.lower())):
        for sentence in map(flattened, re.split(_SENTENCE_END, text)):
            is_new = len(sentence) <= _QUOTE_CHARS and not any(sentence[:80] in quote for quote in shown)
            if is_new and re.search(_DISMISSING, sentence.lower()):
                yield Remark("weighed", paragraphs[text], sentence)
                return


def _refusals(messages: list[Event]) -> list[Remark]:
    refusing = [(one, words) for one in messages if one.via == "refusal" and (words := typed_text(one))]
    return [
        Remark("rejected", one, f"A call was refused: {shorten(words, _QUOTE_CHARS)}") for one, words in refusing[-2:]
    ]


def _rewound(events: Events, edits: list[Edit]) -> Iterator[Remark]:
    files = sorted({edit.file for edit in edits})
    writes = [touch.event for touch in touches_of(events, files) if action_of(touch.tool) == "write"]
    unused = set(writes) - {edit.call.id for edit in edits}
    for call in events.where(ids=unused):
        if call.is_rewound:
            yield Remark(
                "rejected", call, f"The user rewound an earlier attempt{_sample(call, lines_changed(call.input)[0])}"
            )
            return


def _sample(call: Event, added: set[str]) -> str:
    """The first of these lines as the call spelled it."""
    lines = (
        re.sub(r"^(?:\+|\w+: )", "", line) if packed(line) not in added else line for line in call.text.split("\n")
    )
    return next((f": `{shorten(line, 100)}`" for line in lines if packed(line) in added), "")


def _undone(edits: list[Edit], answers: list[Event]) -> Iterator[Remark]:
    """The largest edit that later ones took out again, with what the agent said as it did that."""
    undone = []
    for place, edit in enumerate(edits):
        gone: set[str] = set()
        remover = None
        for later in (one for one in edits[place + 1 :] if one.added or one.removed):
            if later.file == edit.file and later.removed & edit.added:
                gone, remover = gone | (later.removed & edit.added), remover or later
            gone -= later.added
        if remover and len(gone) * 4 >= len(edit.added) * 3:
            undone.append((len(gone), gone, edit, remover))
    if not undone:
        return
    _, gone, edit, remover = max(undone, key=lambda found: found[0])
    text = f"Wrote, then took out of {edit.file}{_sample(edit.call, gone)}"
    between = [one for one in answers if one.kind == ASSISTANT_MESSAGE and edit.call.ts < one.ts <= remover.call.ts]
    if last := max(between, key=lambda one: one.ts, default=None):
        text += f" — {shorten(flattened(last.body[:_READ_CHARS]), _QUOTE_CHARS * 2 // 3)}"
    yield Remark("rejected", edit.call, text)


def decisions_on(ctx: Context, about: str, files: list[str], makers: list[Maker]) -> list[Record]:
    """Those that name one of its files, or are mostly about the same. One word will do for one made in its sessions."""
    wanted, sessions = content_terms(about, EVERYDAY), {maker.digest.session for maker in makers}
    found = []
    for record in ctx.records.where(kinds=[DECISION], statuses=UNREVOKED):
        terms = content_terms(record.text, EVERYDAY)
        enough = 1 if record.session in sessions else max(2, len(terms) // 3)
        shared = len(terms & wanted) + enough * any(file in record.text for file in files)
        if shared >= enough:
            found.append((record.is_open, shared, record.number, record))
    return [record for *_, record in sorted(found, reverse=True)[:4]]
