"""Ids as people and models type them."""

import re
from typing import NamedTuple
from unicodedata import normalize

from core.errors import NotFoundError, UsageError
from core.memory.context import Context
from core.privacy.hiding import shown_projects
from core.spelling import closest
from core.store.events import Event
from core.store.records import ASSET, CANDIDATE, DECISION, FEEDBACK, GOAL, TODO, Record, RecordKind

EVENT, GLOBAL = "event", "global"
LESSON, RECIPE = ENTRY_KINDS = ("lesson", "recipe")
KIND_SPELLINGS: dict[str, RecordKind] = {"ast": ASSET, "dec": DECISION, "fdb": FEEDBACK, "gol": GOAL}
SPELLING_OF: dict[str, str] = {kind: spelling for spelling, kind in KIND_SPELLINGS.items()}
_PREFIXES: dict[str, str] = {**KIND_SPELLINGS, "t": TODO, "c": CANDIDATE, "cand": CANDIDATE, "g": GLOBAL}
_PREFIXES |= {kind: kind for kind in (*_PREFIXES.values(), EVENT)}


class Reference(NamedTuple):
    kind: str  # a record kind, EVENT or GLOBAL; empty for a bare number
    number: int
    project_tag: str = ""


def parse_kind(word: str) -> RecordKind:
    """One of the four kinds that the user registers."""
    kind = _PREFIXES.get(word.lower())
    if kind in SPELLING_OF:
        return KIND_SPELLINGS[SPELLING_OF[kind]]
    close = closest(word.lower(), KIND_SPELLINGS, 0.5)
    guess = f" Did you mean {close}?" if close else ""
    raise UsageError(f"{word[:40]!r} is not a kind; use ast, dec, fdb or gol.{guess}")


def parse_reference(text: str) -> Reference | None:
    """Reads event-12, dec-3, dec#3, t#3, g#3, #3, 3 and event-12@3fa9c1d2. None for anything else."""
    match = re.fullmatch(r"(?:([a-z]+)[- ]?)?#?([0-9]{1,15})(?:@([0-9a-f]+))?", normalize("NFKC", text).strip().lower())
    if not match or (match[1] and match[1] not in _PREFIXES):
        return None
    return Reference(_PREFIXES.get(match[1], ""), int(match[2]), match[3] or "")


def parse_references(text: str) -> list[Reference]:
    references = []
    for word in normalize("NFKC", text).replace(",", " ").replace("、", " ").split():
        if (reference := parse_reference(word)) is None or reference.project_tag:
            raise UsageError(f"{word[:40]!r} is not an id; write one as 3 or #3, and several as 3,4.")
        references.append(reference)
    return list(dict.fromkeys(references))


def context_for(ctx: Context, reference: Reference) -> Context:
    """The context of the project that a qualified id names."""
    if not reference.project_tag:
        return ctx
    for project in shown_projects(ctx):
        if project.tag == reference.project_tag:
            return ctx.in_project(project)
    raise NotFoundError(f"No project has the tag @{reference.project_tag}; `thread search --all-projects` prints them.")


def find_event(ctx: Context, number: int) -> Event:
    if (event := ctx.events.get(number)) is None:
        raise NotFoundError(f"There is no event-{number} here; `thread search` prints event ids.")
    return event


def find_record(ctx: Context, reference: Reference, kind: str = "") -> Record:
    """The visible record that an id names. `kind` is what a bare number means, and what a typed id must be."""
    named = reference.kind or kind
    if kind and named != kind and (named, kind) != (GLOBAL, FEEDBACK):
        raise UsageError(f"That id is of kind {named}, but this takes kind {kind}.")
    if named == GLOBAL:
        record = ctx.global_records.get(FEEDBACK, reference.number)
    else:
        record = ctx.records.get(named, reference.number)
    if record is None:
        listing = "thread-cfm" if named in (TODO, CANDIDATE) else f"thread-reg {SPELLING_OF.get(named, 'fdb')}"
        noun = "global feedback" if named == GLOBAL else named
        raise NotFoundError(f"There is no {noun} #{reference.number} here; `{listing}` lists them.")
    return record
