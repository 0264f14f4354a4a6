"""candidates.jsonl: what capture noticed and distillation has not judged yet. Candidates leave it by id."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from core.config import Home
from core.files import write_atomically
from core.hashing import digest
from core.learning import citations, layout
from core.text.masking import mask

CORRECTION, REPEAT_ERROR, FIX = "correction", "repeat-error", "fix"
_MOST_CANDIDATES = 1000


class Signal(NamedTuple):
    kind: str
    text: str
    detail: str = ""
    cwd: str = ""  # the project's root
    origin: str = ""  # the session
    ts: str = ""
    seed: str = ""  # equal for two sightings of one idea
    sources: Any = ()
    call: str = ""  # what failed
    error: str = ""
    remedy: str = ""  # what was run before the error went away
    passes: int = 0  # times that a model's reply left it out

    @property
    def id(self) -> str:
        return digest(f"{self.kind}\n{self.origin}\n{self.ts}\n{self.text}")


def parse(text: str) -> list[Signal]:
    found = []
    for line in text.removeprefix("\ufeff").split("\n"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict) and all(
            isinstance(record.get(name), str) and record[name].strip() for name in ("kind", "text")
        ):
            texts = {name: mask(record[name]) for name in Signal._fields if isinstance(record.get(name), str)}
            passes = record["passes"] if isinstance(record.get("passes"), int) else 0
            fields: dict[str, Any] = texts | {"sources": citations.valid(record.get("sources")), "passes": passes}
            fields["seed"] = fields.get("seed") or digest(fields["text"])[:12]
            found.append(Signal(**fields))
    return found


def _read(home: Home) -> str:
    try:
        with open(layout.queue_file(home), encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def load(home: Home) -> list[Signal]:
    return parse(_read(home))


def store(home: Home, candidates: Iterable[Signal]) -> None:
    """The caller holds the memory lock."""
    records = (
        {"v": 1, **{name: value for name, value in one._asdict().items() if value or name == "detail"}}
        for one in candidates
    )
    write_atomically(
        layout.queue_file(home), "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    )


def add(home: Home, candidates: Iterable[Signal]) -> int:
    """Queue those that are not there yet. The caller holds the memory lock."""
    queued = {candidate.id: candidate for candidate in load(home)}
    new = {candidate.id: candidate for candidate in candidates if candidate.id not in queued}
    if new:
        store(home, list((queued | new).values())[-_MOST_CANDIDATES:])
    return len(new)


def size(home: Home) -> int:
    return sum(line.startswith("{") for line in _read(home).split("\n"))
