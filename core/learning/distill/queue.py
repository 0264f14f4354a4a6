"""The signals that wait to be distilled, in candidates.jsonl. They leave it by id."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Final, NamedTuple

from core.config import Home
from core.files import write_atomically
from core.hashing import hash_of
from core.learning import layout
from core.memory import citations
from core.memory.context import Context
from core.text.masking import mask

MESSAGE: Final = "message"
CORRECTION: Final = "correction"
REPEAT_ERROR: Final = "repeat-error"
FIX: Final = "fix"
WORDED = ("text", "detail", "call", "error", "remedy", "gist")  # the fields that hold words from a session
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
        return hash_of(f"{self.kind}\n{self.origin}\n{self.ts}\n{self.text}{self.gist}")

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
    found = []
    for line in text.removeprefix("\ufeff").split("\n"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if not isinstance(record, dict):
            continue
        fields: dict[str, Any] = {name: record[name] for name in Signal._fields if isinstance(record.get(name), str)}
        if fields.get("kind", "").strip() and fields.get("text", "").strip():
            fields |= {name: mask(fields[name]) for name in WORDED if name in fields}
            fields["sources"] = citations.valid(record.get("sources"))
            fields["seed"] = fields.get("seed") or hash_of(fields["text"])[:12]
            found.append(Signal(**fields))
    return found


def load(home: Home) -> list[Signal]:
    try:
        with open(layout.queue_file(home), encoding="utf-8", errors="replace") as file:
            return parse(file.read())
    except FileNotFoundError:
        return []


def here(ctx: Context) -> list[Signal]:
    """The signals of this project. One that names no project belongs to none."""
    signals = load(ctx.home)
    own = {root for root in {signal.cwd for signal in signals} if root and layout.applies_here(ctx, root)}
    return [
        signal for signal in signals if signal.cwd in own and not layout.rests_on_excluded_session(ctx, signal.sources)
    ]


def adopt(ctx: Context) -> None:
    """The original plugin queued signals without a project. They go to the one in which the user asks."""
    if not all(signal.cwd for signal in load(ctx.home)):
        with layout.memory_lock(ctx):
            store(ctx.home, [signal._replace(cwd=signal.cwd or ctx.project.label) for signal in load(ctx.home)])


def as_text(signals: Iterable[Signal]) -> str:
    lines = []
    for signal in signals:
        fields = {name: value for name, value in signal._asdict().items() if value or name == "detail"}
        lines.append(json.dumps({"v": 1, **fields}, ensure_ascii=False) + "\n")
    return "".join(lines)


def store(home: Home, signals: Iterable[Signal]) -> None:
    """The caller holds the memory lock."""
    write_atomically(layout.queue_file(home), as_text(signals))


def add(home: Home, signals: Iterable[Signal]) -> int:
    """Queue those that are not there yet. The caller holds the memory lock."""
    queued = {signal.id: signal for signal in load(home)}
    new = {signal.id: signal for signal in signals if signal.id not in queued}
    if new:
        store(home, list((queued | new).values())[-MOST_SIGNALS:])
    return len(new)


def remove(home: Home, signals: Iterable[Signal]) -> None:
    """The caller holds the memory lock."""
    if gone := {signal.id for signal in signals}:
        store(home, [signal for signal in load(home) if signal.id not in gone])
