"""Resolving the argument of ls, cd or cat. A row that the viewer may not see is reported as missing."""

import os
from typing import NamedTuple

from core.errors import NotFoundError, UsageError
from core.memory.context import Context
from core.memory.ids import EVENT, Reference, context_for, find_record, parse_reference
from core.privacy.hiding import shown_projects
from core.search.items import NOTHING_SHARED, Item, Shared
from core.store import sessions
from core.store.events import Event
from core.store.lookup import PathMatch, image_with_hash, paths_named
from core.store.records import ASSET, RECORD_KINDS, Record
from core.text.escaping import without_quotes

_NAMED = 5


class Session(NamedTuple):
    id: str


class File(NamedTuple):
    """Paths that sessions touched or that are registered, found by one name."""

    name: str
    paths: list[str]
    assets: list[Record]


class Image(NamedTuple):
    id: str
    media_type: str
    data: bytes
    events: list[int]


Target = Event | Record | Item | Session | File | Image


def resolve(ctx: Context, typed: str, shared: Shared = NOTHING_SHARED) -> tuple[Context, Target]:
    """The thing, and the context of the project that holds it."""
    typed = without_quotes(typed.strip().encode("utf-8", "replace").decode())
    matching = sessions.matching(ctx.store, ctx.viewer, typed)
    reference = parse_reference(typed)
    missing = None
    if reference and (reference.kind or typed not in matching):
        try:
            home = context_for(ctx, reference)
            return home, _by_reference(home, reference)
        except NotFoundError as error:  # a session or a folder may be spelt like an id, as c7907325 and 2026 are
            missing = error
    name, _, tag = typed.rpartition("@")
    if not matching and name and any(project.tag == tag for project in shown_projects(ctx)):
        return resolve(context_for(ctx, Reference("", 0, tag)), name, shared)
    if typed in matching:
        return ctx, Session(typed)
    if found := _image(ctx, typed) or _file(ctx, typed) or _entry(shared, typed):
        return ctx, found
    if len(matching) > 1:
        raise UsageError(
            f"{typed} starts {len(matching)} session ids; type more of one: {', '.join(matching[:_NAMED])}."
        )
    if matching:
        return ctx, Session(matching[0])
    raise missing or NotFoundError(
        f"No session touched {typed[:200]!r}, and nothing here has that name; give a path, a session from "
        "`thread ls`, or an id such as event-12 or dec-3."
    )


def _by_reference(ctx: Context, reference: Reference) -> Event | Record:
    if reference.kind == EVENT:
        if event := ctx.events.get(reference.number):
            return event
        raise NotFoundError(f"There is no event-{reference.number} here; `thread search` prints ids.")
    if reference.kind:
        return find_record(ctx, reference)
    rows = [ctx.records.get(kind, reference.number) for kind in RECORD_KINDS]
    named: list[Event | Record] = [row for row in (*rows, ctx.events.get(reference.number)) if row]
    if len(named) > 1:
        raise UsageError(f"{reference.number} could be {' or '.join(row.typed_id for row in named)}; say which.")
    if not named:
        raise NotFoundError(f"Nothing here has the number {reference.number}; `thread search` prints ids.")
    return named[0]


def _image(ctx: Context, typed: str) -> Image | None:
    if not typed.startswith("image-"):
        return None
    stored = image_with_hash(ctx.events, typed.removeprefix("image-"))
    return Image(typed, *stored) if stored else None


def _entry(shared: Shared, typed: str) -> Item | None:
    return next((item for item in shared.load() if item.id.lower() == typed.lower()), None)


def _file(ctx: Context, typed: str) -> File | None:
    """The path as it stands, else those that end in it, else those in the folder of that name."""
    assets = [asset for asset in ctx.records.where(kinds=[ASSET]) if asset.status != "revoked"]
    asset_paths = [asset.path for asset in assets if asset.path]
    exact = dict.fromkeys(ctx.project.relative(os.path.expanduser(typed), base) for base in (ctx.cwd, None))
    readings: list[tuple[str, PathMatch]] = [(name, "whole") for name in exact]
    readings.append((typed.removeprefix("./"), "ending"))
    readings += [(name.rstrip("/"), "folder") for name in exact]
    for name, match in readings:
        if paths := paths_named(ctx.events, name, match, asset_paths):
            return File(typed, paths, [asset for asset in assets if asset.path in paths])
    return None
