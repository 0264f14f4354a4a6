"""thread cd, cat and grep: walking through memory by id, session or path. None of them keeps any state."""

from typing import Literal, NotRequired, TypedDict

from core.commands.listing import checked_limit, checked_offset, hits_reply, row_line, seen_from, shared_memory
from core.commands.pointers import nothing_here
from core.commands.reply import Reply
from core.commands.sessions.rows import Wanted, contents, session_row
from core.commands.views import HitWithLinks
from core.errors import NotFoundError, UsageError
from core.memory import digests
from core.memory.assets import read_asset
from core.memory.context import Context
from core.search.filters import Filters
from core.search.hits import Hit, hits_of
from core.search.items import Item, body_of, record_item
from core.search.listing import grep_rows
from core.search.targets import File, Image, Session, Target, resolve
from core.store.events import Event, images_of
from core.store.records import ASSET, Record
from core.text.escaping import one_line, plural

GREP_LIMIT = 20
_PREVIEW_CHARS = 500
_LINKS = 12


class Surroundings(TypedDict):
    status: Literal["found"]
    results: list[Hit]
    links: list[Hit]
    total: int


class WholeText(TypedDict):
    status: Literal["found"]
    results: list[Hit]
    offset: int
    chars: int
    next_offset: NotRequired[int]


def cd(ctx: Context, target: str = "") -> Reply:
    home, thing = resolve(ctx, _named(target, "cd"), shared_memory(ctx))
    if isinstance(thing, File) and len(thing.paths) == 1 and thing.assets:
        thing = thing.assets[0]
    facts = _facts(home, thing)
    if isinstance(thing, Event | Record | Item):
        item = record_item(thing) if isinstance(thing, Record) else thing
        text = item.text if isinstance(item, Event) else f"{item.heading}\n{body_of(home, item)}".strip()
        facts |= {"body": text[:_PREVIEW_CHARS] + "…" * (len(text) > _PREVIEW_CHARS), "chars": len(text)}
    links, total = contents(home, thing, Wanted(Filters()), slice(0, _LINKS))
    node, *links = seen_from(ctx, home, [facts, *links])
    notes = (f"{total - len(links):,} more; `thread ls {one_line(target)}` lists them.",) if total > len(links) else ()
    data: Surroundings = {"status": "found", "results": [node], "links": links, "total": total}
    return Reply(data, "\n".join(map(row_line, [node, *links])), notes=notes, view=HitWithLinks(node, links))


def cat(ctx: Context, target: str = "", *, offset: int = 0, limit: int | None = None) -> Reply:
    """The whole text, or `limit` characters of it from `offset`."""
    start = checked_offset(offset)
    home, thing = resolve(ctx.as_stored(), _named(target, "cat"), shared_memory(ctx))
    thing = _registered(thing) if isinstance(thing, File) else thing
    text = _whole_text(home, thing)
    if start > len(text):
        raise UsageError(f"The offset {start:,} is past the end; {one_line(target)} has {len(text):,} characters.")
    end = min(len(text), start + checked_limit(limit, len(text)))
    [result] = seen_from(ctx, home, [_facts(home, thing) | {"body": text[start:end]}])
    data: WholeText = {"status": "found", "results": [result], "offset": start, "chars": len(text)}
    notes = [result["note"]] if "note" in result else []
    if images := result.get("images"):
        notes.append(f"It holds {plural(len(images), 'image')}; save one with `thread cat {images[0]} > FILE`.")
    if end < len(text):
        data["next_offset"] = end
        notes.append(f"Characters {start:,} to {end:,} of {len(text):,}; go on with --offset {end}.")
    return Reply(data, text[start:end], notes=tuple(notes))


def image_bytes(ctx: Context, target: str) -> bytes | None:
    thing = resolve(ctx, target)[1] if target.startswith("image-") else None
    return thing.data if isinstance(thing, Image) else None


def grep(
    ctx: Context,
    target: str = "",
    *,
    limit: int | None = None,
    kind: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Reply:
    if not target.strip():
        raise UsageError("Say what to find, as in `thread grep ECONNRESET`.")
    count = checked_limit(limit, GREP_LIMIT)
    hits = grep_rows(ctx.as_stored(), shared_memory(ctx), target, Filters.of(kind, since, until), 0, count + 1)
    notes = ["There are more; raise --limit to see them."] if len(hits) > count else []
    if not ctx.store.exists and not hits:
        notes += ["This project has no memory yet.", *nothing_here(ctx)]
    elif not hits:
        notes.append("Nothing holds that text. grep takes no patterns; `thread search` finds words in any form.")
    return hits_reply(hits[:count], len(hits) > count, notes)


def _named(target: str, command: str) -> str:
    if not target.strip():
        raise UsageError(f"Name what to show, as in `thread {command} event-12`; `thread ls` lists what there is.")
    return target


def _registered(file: File) -> Record:
    """No other file is ever read, whatever a session touched."""
    if not file.assets:
        raise NotFoundError(
            f"{file.name[:200]} is not a registered asset; `thread ls` on it lists the calls that touched it."
        )
    if len({asset.path for asset in file.assets}) > 1:
        choices = ", ".join(f"{asset.typed_id} ({asset.path})" for asset in file.assets[:5])
        raise UsageError(f"{file.name[:200]} names several assets; say which: {choices}.")
    return file.assets[0]


def _facts(ctx: Context, thing: Target) -> Hit:
    if isinstance(thing, Event):
        images = [f"image-{name}" for name, _, _ in images_of(ctx.store, thing)]
        [hit] = hits_of(ctx, [(thing, "")])
        return hit | {"images": images} if images else hit
    if isinstance(thing, Session):
        digest = digests.get(ctx, thing.id)
        return session_row(digest) if digest else _bare(thing.id, "session", "")
    if isinstance(thing, File):
        return _bare(thing.name, "file", "\n".join(thing.paths[:_LINKS]))
    if isinstance(thing, Image):
        return _bare(thing.id, "image", _whole_text(ctx, thing))
    return hits_of(ctx, [(record_item(thing) if isinstance(thing, Record) else thing, "")])[0]


def _bare(name: str, kind: str, body: str) -> Hit:
    return {"id": name, "kind": kind, "session": None, "ts": "", "body": body}


def _whole_text(ctx: Context, thing: Event | Record | Item | Session | Image) -> str:
    if isinstance(thing, Record):
        return read_asset(ctx, thing) if thing.kind == ASSET else thing.text
    if isinstance(thing, Item):
        return f"{thing.title}\n{thing.body}"
    if isinstance(thing, Image):
        return f"{thing.media_type}, {len(thing.data):,} bytes; save it with `thread cat {thing.id} > FILE`."
    if isinstance(thing, Session):
        events = ctx.events.where(session=thing.id, searchable=True)
        return "\n\n".join(
            f"[{' '.join(filter(None, (event.typed_id, event.kind, event.tool)))}]\n{event.text}" for event in events
        )
    return thing.text
