"""A lesson, a recipe, or the rejection of a draft."""

import os
from typing import Any, Literal, NamedTuple

from core.errors import LimitError, UsageError
from core.learning.layout import LESSON, RECIPE, EntryKind
from core.text.escaping import one_line
from core.text.masking import mask

Maturity = Literal["draft", "validated", "core"]
MATURITIES: tuple[Maturity, ...] = ("draft", "validated", "core")
BUILTIN, BY_USER, BY_AGENT = "builtin", "user", "agent:improve_record_recipe"
BY_MODEL, PLAINLY = "distill:llm", "distill:plain"

# The fields that a person words, and the most characters that each takes.
LIMITS = {
    "title": 300,
    "applies_when": 500,
    "mistake": 2000,
    "prevention": 2000,
    "problem": 2000,
    "solution": 4000,
    "keywords": 1000,
    "when_using": 500,
}
BODY_FIELDS: dict[str, tuple[str, str]] = {LESSON: ("mistake", "prevention"), RECIPE: ("problem", "solution")}


class Entry(NamedTuple):
    """The fields are in the order in which they are written."""

    id: str
    title: str = ""
    kind: EntryKind = LESSON
    applies_when: str = ""
    mistake: str = ""
    prevention: str = ""
    problem: str = ""
    solution: str = ""
    keywords: str = ""
    when_using: str = ""  # the commands, tools and files that bring it in, with commas between
    confirmed: bool = False
    enabled: bool = True
    maturity: Maturity = "draft"
    hits: int = 0
    created: str = ""
    updated: str = ""
    last_hit: str = ""
    evidence: str = ""
    attributed_to: str = ""
    supersedes: str = ""
    project: str = ""  # the folder that it is limited to
    error: str = ""  # the error that it answers
    sources: str = ""  # citations of events
    seeds: str = ""  # keys of the ideas that it came from, so that none is offered twice
    graduation: str = ""  # the approved proposal
    skill: str = ""  # the name of the skill that it became

    @property
    def cause(self) -> str:
        return self.problem if self.kind == RECIPE else self.mistake or self.problem

    @property
    def advice(self) -> str:
        return self.solution if self.kind == RECIPE else self.prevention

    @property
    def body_text(self) -> str:
        return "\n".join(filter(None, (self.cause, self.advice, self.applies_when, self.keywords)))

    @property
    def is_live(self) -> bool:
        return self.confirmed and self.enabled and bool(self.advice.strip())

    @property
    def is_distilled(self) -> bool:
        return self.attributed_to in (BY_MODEL, PLAINLY)

    @property
    def is_by_agent(self) -> bool:
        return self.attributed_to.startswith("agent")

    def but(self, **changes: Any) -> "Entry":
        return self._replace(**changes)


def new_id(prefix: str, now: str) -> str:
    letters = "".join("0123456789abcdefghijklmnopqrstuvwxyz"[byte % 36] for byte in os.urandom(6))
    return f"{prefix}-{''.join(filter(str.isdigit, now))[:14]}-{letters}"


def masked(entry: Entry) -> Entry:
    return entry.but(**{name: mask(getattr(entry, name)) for name in (*LIMITS, "evidence", "error")})


def checked(entry: Entry, before: Entry | None = None) -> Entry:
    """New wording without its secrets. Too long a field is refused, since a rule that is cut says something else."""
    for name in ("title", BODY_FIELDS[entry.kind][1]):
        if not one_line(getattr(entry, name)):
            raise UsageError(f"A {entry.kind} needs a {name}.")
    changed = [name for name in LIMITS if before is None or getattr(entry, name) != getattr(before, name)]
    for name in changed:
        if (length := len(getattr(entry, name))) > LIMITS[name]:
            raise LimitError(f"The {name} has {length:,} characters, over the limit of {LIMITS[name]:,}; shorten it.")
        if getattr(entry, name) and any(name in pair for kind, pair in BODY_FIELDS.items() if kind != entry.kind):
            raise UsageError(f"A {entry.kind} has no {name}; it takes a {' and a '.join(BODY_FIELDS[entry.kind])}.")
    return entry.but(**{name: mask(getattr(entry, name)) for name in changed})
