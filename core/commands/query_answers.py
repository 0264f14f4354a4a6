"""What query_session_memory answers. Every argument is honoured, or the call is refused."""

import re
from typing import cast
from unicodedata import normalize

from core.commands import navigate, search
from core.commands.listing import WEAK, shared_memory
from core.commands.query_fitting import Answer, Question, fitted
from core.commands.reply import Reply
from core.commands.sessions import ls
from core.commands.sessions.choosing import named_or_latest
from core.commands.sessions.show import conversation_text, digest_text
from core.errors import NotFoundError, UsageError
from core.memory.context import Context
from core.memory.conversation import conversation
from core.search.filters import SESSION, Condition, Filters
from core.search.find import Found, Request
from core.search.hits import Hit
from core.search.listing import count_holding, grep_rows
from core.search.query import parse_query
from core.search.targets import File, Session, resolve
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, TOOL_CALL, USER_MESSAGE

_NOT_FOUND = "Nothing found. Try other or fewer words, wider filters, or nav=grep for part of a word."
_KIND_OF_ROLE = {"user": USER_MESSAGE, "assistant": ASSISTANT_MESSAGE, "tool": TOOL_CALL, "compaction": CHECKPOINT}
_CHARS_IN_A_TOKEN, _CHARS_IN_A_LINE = 4, 160


def answer(ctx: Context, question: Question) -> Reply:
    if question.nav not in (None, "grep") and question.query:
        if question.target:
            raise UsageError(f"nav={question.nav} takes no query; leave nav out to search in the target.")
        question = question._replace(query="", target=question.query)
    if _names_another_project(ctx, question.target):
        raise UsageError("That id belongs to another project; this tool reads only the current one.")
    if question.nav in ("why", "report"):
        return fitted(ctx, _account(ctx, question), question)
    searches = question.nav == "grep" or question.query or not (question.nav or question.target)
    filters = Filters.of(question.kind, question.since, question.until)
    return fitted(ctx, (_search if searches else _navigate)(ctx, question, filters), question)


def _names_another_project(ctx: Context, target: str) -> bool:
    tags = re.findall(r"@([0-9a-f]{8})(?![\w./-])", normalize("NFKC", target).lower())
    return any(tag != ctx.project.tag for tag in tags)


def _account(ctx: Context, question: Question) -> Answer:
    """What `thread why` or `thread report` prints, paged like any text."""
    from core.commands import report
    from core.commands.why import targets

    is_dated = question.since is not None or question.until is not None
    if question.kind or question.order or question.count_only or (is_dated and question.nav == "why"):
        takes = "a target" if question.nav == "why" else "since, until, and a branch as its target"
        raise UsageError(f"nav={question.nav} takes only {takes}.")
    if question.nav == "why":
        reply = targets.explain(ctx, question.target)
    else:
        lines = _most_chars(question) // _CHARS_IN_A_LINE
        reply = report.summary(ctx, question.since, question.until, question.target or None, lines=lines)
    if not reply.text:
        return Answer([], notes=reply.notes)
    return _paged(Hit(id=str(question.nav), kind=str(question.nav), session=None, ts="", body=reply.text), question)


def _paged(hit: Hit, question: Question) -> Answer:
    text, end = hit["body"], question.offset + _most_chars(question)
    if question.offset >= len(text):
        raise UsageError(f"The offset {question.offset:,} is past the end; there are {len(text):,} characters.")
    hit["body"] = text[question.offset : end]
    return Answer([hit], end < len(text), is_text=True)


def _navigate(ctx: Context, question: Question, filters: Filters) -> Answer:
    is_narrowed = filters.narrows or bool(question.order)
    nav = question.nav or ("ls" if is_narrowed or question.count_only else "cat")
    if nav == "ls":
        return _list(ctx, question, filters)
    if question.count_only:
        raise UsageError(f"nav={nav} reads one thing, so there is nothing to count; use nav=ls.")
    if nav == "show":
        return _show(ctx, question, filters)
    if not question.target:
        raise UsageError(f"nav={nav} needs a target, such as event-12.")
    thing = resolve(ctx, question.target, shared_memory(ctx))[1]
    if nav == "cd":
        links = _list(ctx, question, filters)
        node = cast(navigate.Surroundings, navigate.cd(ctx, question.target).data)["results"]
        return Answer(node, links.has_more, links=links.hits)
    if isinstance(thing, Session):
        return _show(ctx, question, filters)
    if isinstance(thing, File) and not thing.assets and not question.nav:
        return _list(ctx, question, filters)
    if is_narrowed:
        raise UsageError("nav=cat reads this whole, so kind, since, until and order do not apply; use nav=ls or cd.")
    read = cast(
        navigate.WholeText, navigate.cat(ctx, question.target, offset=question.offset, limit=_most_chars(question)).data
    )
    return Answer(read["results"], "next_offset" in read, is_text=True)


def _most_chars(question: Question) -> int:
    return question.token_budget * _CHARS_IN_A_TOKEN


def _list(ctx: Context, question: Question, filters: Filters) -> Answer:
    lists_sessions = not question.target and filters.values("kind") in ([], [SESSION])
    if not lists_sessions and (not question.target or (question.order and _is_session(ctx, question.target))):
        return _search(ctx, question, filters)
    reply = ls.run(
        ctx,
        question.target,
        limit=question.limit,
        offset=question.offset,
        kind=None if lists_sessions else question.kind,
        since=question.since,
        until=question.until,
        oldest_first=None if question.order is None else question.order == "asc",
    )
    listed = cast(ls.Listing, reply.data)
    if question.count_only:
        return Answer([], total=listed["total"])
    return Answer(list(listed["results"]), "next_offset" in listed)


def _is_session(ctx: Context, target: str) -> bool:
    try:
        return isinstance(resolve(ctx, target)[1], Session)
    except NotFoundError:  # ls knows more paths, and says it better
        return False


def _show(ctx: Context, question: Question, filters: Filters) -> Answer:
    """The digest, then the conversation. A filter or an order asks for the conversation alone."""
    kinds = filters.values("kind")
    if kinds != [SESSION] and not set(kinds) <= set(_KIND_OF_ROLE.values()):
        raise UsageError(f"A conversation has only {', '.join(_KIND_OF_ROLE.values())}; nav=ls lists the other kinds.")
    digest = named_or_latest(ctx, question.target)[1]
    entries = [
        entry
        for entry in conversation(ctx, digest)
        if filters.allows_kind(_KIND_OF_ROLE[entry["role"]]) and filters.allows_time(entry["ts"])
    ]
    if question.order:  # by the clock, as everywhere else; otherwise as the session went
        entries.sort(key=lambda entry: entry["ts"])
    parts = [conversation_text(entries[::-1] if question.order == "desc" else entries)]
    if not (filters.narrows or question.order) or (kinds == [SESSION] and filters.allows_time(digest.last)):
        parts.insert(0, digest_text(digest))
    if not (text := "\n\n".join(filter(None, parts))):
        return Answer([], notes=["Nothing in that session passes the filters."])
    return _paged(Hit(id=digest.session, kind=SESSION, session=digest.session, ts=digest.last, body=text), question)


def _search(ctx: Context, question: Question, filters: Filters) -> Answer:
    text, is_literal = question.query, question.nav == "grep"
    if is_literal and not text:
        text = question.target
    elif question.target:
        filters = filters.plus([_scope(ctx, question.target)])
    if not text and (is_literal or not (filters.narrows or question.count_only or question.order)):
        raise UsageError("Give a query, a filter such as kind or since, or nav=ls to see what there is.")
    if is_literal:
        found = _grep(ctx, text, question, filters)
    else:
        query, limit = parse_query(text), 0 if question.count_only else question.limit
        filters = filters.plus(query.conditions)
        request = Request(query, filters, limit, False, question.order, question.offset, question.count_only)
        found = search.answer(ctx, request)
    notes = [WEAK, *found.notes] if found.is_weak else found.notes
    if not found.hits and not found.total:
        notes = [*notes, _NOT_FOUND]
    return Answer(found.hits, found.has_more and not question.count_only, total=found.total, notes=notes)


def _grep(ctx: Context, literal: str, question: Question, filters: Filters) -> Found:
    shared, limit = shared_memory(ctx), question.limit
    if question.count_only:
        return Found([], False, count_holding(ctx, shared, literal, filters), [])
    hits = grep_rows(ctx, shared, literal, filters, question.offset, limit + 1, question.order)
    return Found(hits[:limit], len(hits) > limit, None, [])


def _scope(ctx: Context, target: str) -> Condition:
    """With a query, a target says where to look."""
    thing = resolve(ctx, target)[1]
    if isinstance(thing, Session):
        return Condition("session", thing.id)
    if isinstance(thing, File):
        return Condition("file", thing.paths[0] if len(thing.paths) == 1 else thing.name)
    raise UsageError("With a query, target must be a session id or a path; leave the query out to read one thing.")
