"""The signals that wait to be distilled in a project."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Final, NamedTuple

from core.hashing import hash_of
from core.memory import citations
from core.memory.context import Context
from core.store.database import Store
from core.store.learned import SIGNAL, Learned, Row
from core.text.masking import mask

MESSAGE: Final = "message"
CORRECTION: Final = "correction"
REPEAT_ERROR: Final = "repeat-error"
FIX: Final = "fix"
_WORDED = ("text", "detail", "call", "error", "remedy", "gist")  # the fields that hold words from a session
MOST_SIGNALS = 1000


class Signal(NamedTuple):
    """Something in a session that may be worth learning from. The names are those of the original plugin's file."""

    kind: str  # one of the four above, unless the original plugin queued it
    text: str
    detail: str = ""  # what the agent had just said or done
    cwd: str = ""  # the project's root
    origin: str = ""  # the session
    ts: str = ""
    seed: str = ""  # equal for two sightings of one idea
    sources: Sequence[citations.Citation] = ()
    call: str = ""  # what failed
    error: str = ""
    remedy: str = ""  # what was run before the error went away
    # From the Curator, on a signal that it kept for the Writer:
    verdict: str = ""
    gist: str = ""
    target: str = ""  # the id of what it may replace

    @property
    def id(self) -> str:
        return hash_of(f"{self.kind}\n{self.origin}\n{self.ts}\n{self.text}{self.gist or self.verdict}")[:12]

    @property
    def row(self) -> Row:
        """The store says whose project it is."""
        return {name: value for name, value in self._asdict().items() if value and name != "cwd"}

    @property
    def is_typed(self) -> bool:
        return self.kind in (MESSAGE, CORRECTION)


Group = list[Signal]  # sightings of one idea


def grouped(signals: Iterable[Signal]) -> list[Group]:
    groups: dict[tuple[str, str, str], Group] = {}
    for signal in signals:
        groups.setdefault((signal.cwd, signal.seed, signal.gist), []).append(signal)
    return list(groups.values())


def parse(text: str) -> list[Signal]:
    """The lines of a candidates.jsonl, which the original plugin and our format 2 wrote."""
    found: list[Signal] = []
    for line in text.removeprefix("\ufeff").split("\n"):
        with suppress(ValueError, RecursionError, AttributeError):
            found += filter(None, [_from_row(json.loads(line))])
    return found


def _from_row(row: Row) -> Signal | None:
    fields: Row = {name: row[name] for name in Signal._fields if isinstance(row.get(name), str)}
    if not (fields.get("kind", "").strip() and fields.get("text", "").strip()):
        return None
    fields |= {name: mask(fields[name]) for name in _WORDED if name in fields}
    fields["sources"] = citations.valid(row.get("sources"))
    fields["seed"] = fields.get("seed") or hash_of(fields["text"])[:12]
    return Signal(**fields)


def load(ctx: Context) -> list[Signal]:
    """Without those whose event has been isolated or hidden since."""
    label, shared = ctx.project.label, ctx.but(viewer=None)
    signals = filter(None, map(_from_row, Learned(ctx.store, SIGNAL).load().values()))
    return [
        one._replace(cwd=label, sources=[[label, *source[1:]] for source in one.sources])
        for one in signals
        if not one.sources or citations.resolve(shared, one.sources[0])
    ]


def without_project(ctx: Context) -> list[Signal]:
    """The original plugin's, which wait in the global store."""
    return list(filter(None, map(_from_row, Learned(ctx.global_store, SIGNAL).load().values())))


def adopt(ctx: Context) -> None:
    """The signals without a project go to the one in which the user asks."""
    if signals := without_project(ctx):
        add(ctx.store, signals)
        remove(ctx.global_store, signals)


def add(store: Store, signals: Iterable[Signal]) -> int:
    """Queue those that were never queued."""
    with store.transaction():
        queued = Learned(store, SIGNAL)
        used = queued.keys_ever_used()
        new = {signal.id: signal for signal in signals if signal.id not in used}
        for key, signal in new.items():
            queued.put(key, signal.row)
        queued.remove(list(queued.load())[:-MOST_SIGNALS])
    return len(new)


def remove(store: Store, signals: Iterable[Signal]) -> None:
    if gone := [signal.id for signal in signals]:
        with store.transaction():
            Learned(store, SIGNAL).remove(gone)
