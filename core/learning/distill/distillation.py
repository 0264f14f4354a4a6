"""The Curator picks from messages and signals, and the Writer words offers. Each call's result is saved at once."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from core.config import load_settings
from core.errors import BusyError, LimitError, ThreadError, UsageError
from core.files import locked
from core.learning import layout
from core.learning.distill import gates, messages, picking, prompts, queue, usage
from core.learning.distill.offers import Offers, Row, Wording
from core.learning.distill.prompts import BadReplyError, Item, Remembered
from core.learning.distill.queue import MESSAGE, Group, Signal
from core.learning.distill.routes import Ask
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BODY_FIELDS, BY_MODEL, Entry, checked, new_id
from core.learning.entries.triggers import specific
from core.learning.layout import LESSON, RECIPE, EntryKind
from core.memory import citations
from core.memory.context import Context
from core.shell.refusals import is_unsafe_advice
from core.store import picks
from core.store.picks import Picked
from core.store.records import DECISION, FEEDBACK, TYPED_PREFIXES, Record
from core.text.escaping import shorten
from core.text.masking import mask

Batch = list[Group]
Progress = Callable[[str, int, int], None]  # what is being done, the number of the call, and their total

ORIGIN = "distillation"
_KEPT = ("preference", "decision", "new", "update")
_MOST_BAD_REPLIES_IN_A_ROW = 3
_WRITER_BATCH_FACTOR = 3
_ROW_CHARS, _GIST_CHARS = 1000, 400


class Plan(NamedTuple):
    """What a run would send. The Writer's calls depend on what the Curator keeps."""

    batches: list[Batch]
    kept: int  # signals that an earlier run left for the Writer

    @property
    def signals(self) -> int:
        return sum(len(group) for batch in self.batches for group in batch)


def plan(ctx: Context, sessions: Iterable[str] | None = None) -> Plan:
    """This project's queue, and the unread messages of these sessions or of all."""
    queued, unread = queue.load(ctx), messages.in_groups(ctx, messages.unread(ctx, sessions))
    typed = {(signal.origin, signal.seed) for group in unread for signal in group}
    noticed = [signal for signal in queued if not signal.verdict and (signal.origin, signal.seed) not in typed]
    return Plan(curator_batches(ctx, queue.grouped(noticed) + unread), sum(bool(signal.verdict) for signal in queued))


def curator_batches(ctx: Context, groups: list[Group]) -> list[Batch]:
    return _batches(groups, prompts.curator_line, ctx.settings.capture_max_candidate_chars)


def characters(ctx: Context, planned: Plan) -> int:
    """Of the Curator's calls, without the names of the points that they will add."""
    lists, points = Offers(ctx, ORIGIN).remembered(), picking.point_names(picks.shared(ctx.store))
    return sum(len(prompts.CURATOR) + len(prompts.curator_input(batch, lists, points)) for batch in planned.batches)


def _batches(groups: list[Group], line: Callable[[int, Group], str], chars: int) -> list[Batch]:
    batches: list[Batch] = []
    room = 0
    for group in groups:
        size = len(line(len(groups), group)) + 1
        if size > room:
            batches.append([])
            room = chars
        batches[-1].append(group)
        room -= size
    return batches


def _writer_batches(ctx: Context) -> list[Batch]:
    """Only what shares a call can be merged and ranked, so these are large, and a split leaves like with like."""
    chars = _WRITER_BATCH_FACTOR * ctx.settings.capture_max_candidate_chars
    groups = queue.grouped(signal for signal in queue.load(ctx) if signal.verdict)
    if len(whole := _batches(groups, prompts.writer_line, chars)) <= 1:
        return whole
    ways_of_working = [group for group in groups if group[0].verdict in ("preference", "new")]
    choices = [group for group in groups if group[0].verdict not in ("preference", "new")]
    return [batch for part in (ways_of_working, choices) for batch in _batches(part, prompts.writer_line, chars)]


def _is_still_shared(ctx: Context, signal: Signal) -> bool:
    """Its source may have been isolated, excluded or forgotten since it was noticed."""
    if not signal.sources:
        return True
    source = citations.resolve(ctx.but(viewer=None), signal.sources[0])
    if source and signal.kind == MESSAGE and not signal.verdict:
        return messages.signal_of(ctx, source)[:3] == signal[:3]
    return source is not None


class SettingsChangedError(ThreadError):
    """The user may have taken back what a run was started under."""


class Run:
    """One project's distillation. `problems` holds what went wrong; whatever that left undone is still to be read."""

    def __init__(
        self,
        ctx: Context,
        ask: Ask,
        progress: Progress = lambda *_: None,
        limit: int | None = None,
        *,
        is_capped: bool = False,
    ) -> None:
        self.ctx = ctx.but(viewer=None)
        self.made: list[Draft | Record] = []
        self.picked: list[Picked] = []
        self.consumed = 0
        self.calls = 0
        self.problems: list[str] = []
        self._route = ask
        self._progress = progress
        self._limit = limit
        self._saved_settings = vars(load_settings(ctx.home))
        self._is_capped = is_capped

    def distil(self, batches: list[Batch]) -> None:
        """Raises BusyError if another run is under way."""
        with ExitStack() as held:
            try:
                held.enter_context(locked(layout.folder(self.ctx.home, "distill.lock"), 0))
            except BusyError:
                raise BusyError("Another distillation is running.") from None
            usage.note(self.ctx, runs=1)
            try:
                self._each("Reading", batches, self._curate)
                self._write_kept()
            except SettingsChangedError as error:
                self.problems += [] if self._is_capped else [str(error)]
            except ThreadError as error:
                self.problems.append(str(error))
            if self.problems:
                usage.note(self.ctx, failures=1)

    def _each(self, doing: str, batches: list[Batch], handle: Callable[[Batch], None]) -> None:
        """One batch that a model stumbles on must not hold up the rest for ever."""
        bad_in_a_row = 0
        for number, batch in enumerate(batches, 1):
            if self._is_capped and not gates.calls_left(self.ctx):
                return
            if vars(load_settings(self.ctx.home)) != self._saved_settings:  # such as an exclusion, or a no
                raise SettingsChangedError("The settings have changed, so nothing more was sent.")
            if not self.ctx.is_wanted(self.ctx.settings):
                raise SettingsChangedError("It was called off, so nothing more was sent.")
            self._progress(doing, number, len(batches))
            try:
                handle(batch)
                bad_in_a_row = 0
            except BadReplyError as error:
                bad_in_a_row += 1
                if bad_in_a_row == _MOST_BAD_REPLIES_IN_A_ROW:
                    raise
                self.problems.append(str(error))

    def _ask(self, instructions: str, material: str) -> str:
        self.calls += 1
        usage.note(self.ctx, calls=1, chars_sent=len(instructions) + len(material))
        try:
            reply = self._route(instructions, material)
        except ThreadError:
            raise
        except Exception as error:  # a host's route can fail in any way
            raise ThreadError(f"The model call failed ({shorten(mask(str(error)), 200)}).") from None
        usage.note(self.ctx, chars_received=len(reply))
        return reply.replace(instructions, "")  # a program that echoes its input would seem to answer with the example

    def _current(self, batch: Batch) -> Batch:
        """Without what was forgotten or hidden while a model was thinking."""
        queued = {signal.id for signal in queue.load(self.ctx)}

        def is_current(signal: Signal) -> bool:
            is_unread = signal.kind == MESSAGE and not signal.verdict
            return (is_unread or signal.id in queued) and _is_still_shared(self.ctx, signal)

        return [list(filter(is_current, group)) for group in batch]

    def _curate(self, batch: Batch) -> None:
        if not (batch := list(filter(None, self._current(batch)))):
            return
        ctx, store = self.ctx, self.ctx.store
        actions = self._ask_curator(batch, Offers(ctx, ORIGIN).remembered(), picks.shared(store))
        with store.transaction():
            batch = self._current(batch)
            read = [signal for group in batch for signal in group]
            seen = {(signal.origin, signal.seed) for signal in read}
            queue.remove(store, (one for one in queue.load(ctx) if not one.verdict and (one.origin, one.seed) in seen))
            queue.add(store, (signal for action in actions for signal in _kept_by(action, batch)))
            picks.add(store, picked := list(picking.picks_in(ctx, actions, batch)))
            picks.note_read(store, (signal.sources[0][3] for signal in read if signal.kind == MESSAGE))
        self.picked += picked
        self.consumed += len(read)
        if sum(bool(signal.verdict) for signal in queue.load(ctx)) > queue.MOST_SIGNALS // 2:
            self._write_kept()

    def _ask_curator(self, batch: Batch, lists: Sequence[Sequence[Remembered]], earlier: list[Picked]) -> list[Item]:
        material = prompts.curator_input(batch, lists, picking.point_names(earlier))
        return prompts.items_in(self._ask(prompts.CURATOR, material), "actions", "Curator")

    def rehearse(self, batches: list[Batch]) -> None:
        """Fills `picked` as if nothing were known yet, and stores none of it."""

        def read(batch: Batch) -> None:
            if batch := list(filter(None, self._current(batch))):
                self.picked += picking.picks_in(self.ctx, self._ask_curator(batch, ([], [], []), self.picked), batch)

        self._each("Reading", batches, read)

    def _write_kept(self) -> None:
        self._each("Wording", _writer_batches(self.ctx), self._write)

    @property
    def _room(self) -> int:
        return queue.MOST_SIGNALS if self._limit is None else self._limit - len(self.made)

    def _write(self, batch: Batch) -> None:
        if self._room <= 0 or not (batch := list(filter(None, self._current(batch)))):
            return
        known = Offers(self.ctx, ORIGIN).remembered()[0]
        items = prompts.items_in(self._ask(prompts.WRITER, prompts.writer_input(batch, known)), "entries", "Writer")
        written = list(filter(None, (self._written(item, batch, known) for item in items)))
        if items and not written:
            raise BadReplyError("The Writer's reply held no entry that could be used.")
        with layout.memory_lock(self.ctx):
            offers, current = Offers(self.ctx, ORIGIN), self._current(batch)
            postponed: set[int] = set()
            for wording, places in written:
                if len(offers.made) >= self._room:
                    postponed.update(places)
                elif all(current[place] == batch[place] for place in places):
                    offers.add(wording, [signal for place in places for signal in batch[place]])
                else:  # it may quote what has just been forgotten
                    postponed.update(places)
            # The queue comes last: after a crash in between, the repeat is recognised.
            done = (group for place, group in enumerate(batch) if place not in postponed)
            queue.remove(self.ctx.store, [signal for group in done for signal in group])
        self.made += offers.made

    def _written(self, item: Item, batch: Batch, known: list[Remembered]) -> tuple[Wording, list[int]] | None:
        """An entry needs its evidence, and replaces only what the Curator named for that."""
        places = prompts.places_in(item, len(batch)) or ([0] if len(batch) == 1 else [])
        targets = [batch[place][0].target for place in places]
        replaces = next((one.id for one in known if one.is_ours and one.id in targets), "")
        try:
            wording = _wording_in(item, replaces, self.ctx.now())
        except (UsageError, LimitError):
            return None
        advice = wording.text if isinstance(wording, Row) else wording.advice
        failures = [signal for place in places for signal in batch[place] if not signal.is_typed]
        return (
            (wording, places) if places and not any(is_unsafe_advice(advice, one.error) for one in failures) else None
        )


def _kept_by(action: Item, batch: Batch) -> list[Signal]:
    verdict, target = prompts.text_in(action, "verdict").lower(), prompts.text_in(action, "target_id")
    gist = shorten(prompts.text_in(action, "gist") or prompts.text_in(action, "decision"), _GIST_CHARS)
    places = prompts.places_in(action, len(batch)) if verdict in _KEPT else []
    return [signal._replace(verdict=verdict, gist=gist, target=target) for place in places for signal in batch[place]]


def _wording_in(item: Item, replaces: str, now: str) -> Wording:
    named = prompts.text_in(item, "kind").lower()
    replaces_record = replaces.partition("-")[0] in (*TYPED_PREFIXES.values(), "global")
    if named in ("preference", FEEDBACK, DECISION):
        text = prompts.text_in(item, "text") or prompts.text_in(item, "prevention")
        if not 0 < len(text) <= _ROW_CHARS:
            raise UsageError("A row needs a sentence.")
        row = Row(DECISION if named == DECISION else FEEDBACK, text)
        return row._replace(replaces=replaces) if replaces.startswith(f"{TYPED_PREFIXES[row.becomes]}-") else row
    kind: EntryKind = RECIPE if named == RECIPE else LESSON
    entry = Entry(new_id(kind, now), kind=kind, attributed_to=BY_MODEL, supersedes="" if replaces_record else replaces)
    wording = {name: prompts.text_in(item, name) for name in ("title", *BODY_FIELDS[kind])}
    keywords = prompts.text_in(item, "keywords", ",")
    if not isinstance(item.get("keywords"), list) and "," not in keywords:
        keywords = ",".join(keywords.split())
    return checked(
        entry.but(**wording, keywords=keywords, when_using=specific(prompts.text_in(item, "when_using", ",")))
    )
