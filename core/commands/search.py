"""thread search: find something in curated memory and in the history."""

from core.commands.listing import checked_limit, hits_reply, seen_from, shared_memory
from core.commands.pointers import nothing_here, other_projects
from core.commands.reply import Reply
from core.commands.sessions.choosing import named_or_latest
from core.errors import UsageError
from core.memory.context import Context
from core.memory.kinship import link_advice
from core.search.filters import Condition, Filters
from core.search.find import Found, Request, find
from core.search.hits import Hit, qualified
from core.search.items import NOTHING_SHARED
from core.search.listing import count_rows, list_rows
from core.search.query import parse_query
from core.text.escaping import plural

DEFAULT_LIMIT = 10


def run(
    ctx: Context,
    query: str = "",
    *,
    limit: int | None = None,
    kind: str | None = None,
    since: str | None = None,
    until: str | None = None,
    by: str | None = None,
    inside: str | None = None,
    all_projects: bool = False,
) -> Reply:
    filters = check_options(limit, kind, since, until, by)
    home = ctx
    if inside is not None:
        if all_projects:
            raise UsageError("--in names one session, so it does not go with --all-projects.")
        if not inside.strip():
            raise UsageError("--in takes a session; `thread ls` lists them.")
        home, digest = named_or_latest(ctx, inside)
        filters = filters.plus([Condition("session", digest.session)])
    if not query.strip() and not filters.narrows:
        raise UsageError("Say what to find, as in `thread search connection pool`, or list by --kind or --since.")
    parsed = parse_query(query)
    by_session = (by or "").lower() == "session"
    request = Request(parsed, filters.plus(parsed.conditions), checked_limit(limit, DEFAULT_LIMIT), by_session)
    found = answer(home, request, all_projects=all_projects)
    notes = found.notes if found.hits else [*found.notes, *_advice(home, request, all_projects)]
    return hits_reply(seen_from(ctx, home, found.hits), found.has_more, notes, is_weak=found.is_weak)


def check_options(limit: int | None, kind: str | None, since: str | None, until: str | None, by: str | None) -> Filters:
    checked_limit(limit, DEFAULT_LIMIT)
    if by and by.lower() not in ("session", "event"):
        raise UsageError(f"--by takes session or event, not {by[:40]!r}.")
    return Filters.of(kind, since, until)


def answer(ctx: Context, request: Request, *, all_projects: bool = False) -> Found:
    """Rank what matches the query's words; with filters and no words, list what passes them."""
    contexts = [ctx, *(other_projects(ctx) if all_projects else ())]
    shared = shared_memory(ctx)
    if request.query.text:
        return find(contexts, request, shared, qualify=all_projects)
    if request.counts:
        return Found([], False, count_rows(ctx, shared, request.filters), [])
    end, order = request.offset + request.limit, request.order or "desc"
    hits: list[Hit] = []
    for one in contexts:
        also = shared if one is ctx else NOTHING_SHARED
        rows = list_rows(one, also, request.filters, request.wanted, order, by_session=request.by_session)
        hits += [qualified(hit, one) for hit in rows] if all_projects else rows
        if one is not ctx:
            one.store.close()
    if all_projects:
        hits.sort(key=lambda hit: hit["ts"].removesuffix("Z"), reverse=order == "desc")
    return Found(hits[request.offset : end], len(hits) > end, None, [])


def _advice(ctx: Context, request: Request, all_projects: bool) -> list[str]:
    others = 0 if all_projects else len(other_projects(ctx))
    if not ctx.store.exists and not all_projects:
        everywhere = ["To search there too, add --all-projects."] * bool(others)
        return ["Nothing found: this project has no memory yet.", *nothing_here(ctx), *everywhere]
    if request.query.text and not request.query.terms:
        notes = ["Nothing found: the query has no words. `thread grep` finds punctuation."]
    elif request.query.excluded:
        notes = ['Nothing found. A leading - leaves a word out; put it in "quotes" to search for it.']
    else:
        loosen = "wider filters" if request.filters.narrows else "`thread grep` for part of a word"
        notes = [f"Nothing found. Try other words, or {loosen}."]
    if others:
        notes.append(f"There is memory in {plural(others, 'other project')}; add --all-projects to search there too.")
    return notes + list(filter(None, [link_advice(ctx)]))
