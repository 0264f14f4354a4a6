"""An answer as a model reads it: JSON that is mostly text from the log, and that fits its token budget."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from core.commands.reply import Reply
from core.commands.sessions.rows import purpose_of
from core.memory import digests
from core.memory.context import Context
from core.memory.handoff import handoff
from core.memory.ids import EVENT, parse_reference
from core.search.filters import SESSION
from core.search.hits import Hit
from core.search.items import text_of
from core.search.passages import without_colours
from core.store.sessions import short_name
from core.text.budget import estimate_tokens
from core.text.escaping import one_line, plural

Row = dict[str, Any]  # a hit, with only the fields that tell a model something

# More than a person is shown: each further call costs a model a whole step.
_EXCERPT_CHARS, _BEFORE_A_LITERAL = 900, 200
_SHORTEST_EXCERPT = 80
_WHERE_THEY_APPLY = (
    *("tool", "error", "agent", "rewound", "isolated", "images", "via", "relation"),
    *("label", "source", "current", "note"),
)
_ESSENTIAL = ("id", "status", "current")


class Question(NamedTuple):
    query: str = ""
    target: str = ""
    nav: Literal["ls", "cd", "cat", "show", "grep", "why", "report"] | None = None
    kind: str | None = None
    since: str | None = None
    until: str | None = None
    order: Literal["asc", "desc"] | None = None
    count_only: bool = False
    limit: int = 10
    offset: int = 0
    token_budget: int = 4000


class Answer(NamedTuple):
    hits: list[Hit]
    has_more: bool = False
    links: list[Hit] | None = None  # of the one hit; then these are what is paged
    is_text: bool = False  # one hit, paged by the characters of its body
    total: int | None = None
    notes: Sequence[str] = ()


def fitted(ctx: Context, answer: Answer, question: Question) -> Reply:
    """Rows are left out from the end; then the one that is left is shortened."""
    results, links = _rows(ctx, answer.hits, widen=not answer.is_text), _rows(ctx, answer.links or [], widen=True)
    data: dict[str, Any] = {"status": "found" if results or answer.total else "not-found", "results": results}
    if answer.links is not None:
        data["links"] = links
    if answer.total is not None:
        data["count"] = answer.total
    if answer.notes:
        data["note"] = " ".join(answer.notes)
    if ctx.viewer and ctx.isolated:
        data["session_isolation"] = True
    paged, least = (results, 1) if answer.links is None else (links, 0)
    if answer.has_more:
        data["next_offset"] = question.offset + (len(results[0]["body"]) if answer.is_text else len(paged))
    while not _fits(data, question) and len(paged) > least:
        paged.pop()
        data["next_offset"] = question.offset + len(paged)
    if not _fits(data, question):
        data = _shortened(data, answer, question)
    return Reply(data, _dumps(data), data["status"] == "found")


def _dumps(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _fits(data: dict[str, Any], question: Question) -> bool:
    return estimate_tokens(_dumps(data)) <= question.token_budget


def _rows(ctx: Context, hits: list[Hit], *, widen: bool) -> list[Row]:
    rows: list[Row] = []
    titled = set()
    for hit in hits:
        session = hit["session"] and short_name(hit["session"])
        row: Row = {"id": session if hit["kind"] == SESSION else hit["id"], "kind": hit["kind"], "session": session}
        continues_a_listing = "score" not in hit and rows and hit["session"] == hits[len(rows) - 1]["session"]
        if hit["kind"] == SESSION or continues_a_listing:
            del row["session"]
        if hit["ts"]:
            row["ts"] = hit["ts"][: len("2026-01-01T00:00")] + "Z"
        row |= {name: value for name in _WHERE_THEY_APPLY if (value := hit.get(name))}
        if "path" in hit and hit["path"] not in hit["body"]:
            row["path"] = hit["path"]
        if hit.get("status", "active") != "active":
            row["status"] = hit["status"]
        if hit.get("author", "user") != "user":
            row["author"] = hit["author"]
        if "similar" in hit:
            row["similar"] = len(hit["similar"])
        if "title" in hit and "calls" not in hit and hit["kind"] != SESSION and session not in titled:
            row["title"] = hit["title"]
            titled.add(session)
        rows.append(row | (_excerpt(ctx, hit) if widen else {"body": hit["body"]}))
    return rows


def _excerpt(ctx: Context, hit: Hit) -> Row:
    if hit["kind"] == SESSION and not hit.get("marks") and (digest := digests.get(ctx, hit["id"])):
        return {"body": handoff(digest, _EXCERPT_CHARS)}
    if "edits" in hit:
        return {"body": _change_told(ctx, hit)}
    reference = parse_reference(hit["id"])
    tells_more = "calls" in hit or hit.get("matches", 1) > 1  # a file's story, or several matching lines
    if tells_more or not reference or reference.kind != EVENT or not (event := ctx.events.get(reference.number)):
        return {"body": hit["body"]}
    text = without_colours(text_of(ctx, event))
    start = hit.get("offset", 0) - (_BEFORE_A_LITERAL if "matches" in hit else 0)
    start = max(0, min(start, len(text) - _EXCERPT_CHARS))
    end = start + _EXCERPT_CHARS
    body = ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
    return {"body": body, "offset": start} if start > _EXCERPT_CHARS else {"body": body}


def _change_told(ctx: Context, hit: Hit) -> str:
    told = f"{hit['path']}: {plural(hit['edits'], 'edit')} in “{hit['title']}”"
    if purpose := purpose_of(ctx, hit, _EXCERPT_CHARS // 2):
        told += f", for: {purpose}"
    return f"{told}; then committed {hit['next_commit']}" if "next_commit" in hit else told


def _shortened(data: dict[str, Any], answer: Answer, question: Question) -> dict[str, Any]:
    """With as much of its one row as fits, around the first match, and with fewer facts if that is too little."""
    bare: dict[str, Any] = {name: data[name] for name in ("status", "results", "count", "next_offset") if name in data}
    if not data["results"]:
        return bare
    [row], hit = data["results"], answer.hits[0]
    body = row["body"]
    match = body.find(hit["body"][slice(*hit["marks"][0])]) if hit.get("marks") else 0

    def cut(frame: dict[str, Any], facts: Row, size: int) -> dict[str, Any]:
        if answer.is_text:
            rest = {"next_offset": question.offset + size} if size < len(body) else {}
            return frame | {"results": [facts | {"body": body[:size]}]} | rest
        first = max(0, min(match - size // 4, len(body) - size))
        return frame | {"results": [facts | {"body": body[first : first + size]}], "truncated": True}

    def most_that_fits(frame: dict[str, Any], facts: Row) -> int:
        return bisect_left(range(1, len(body) + 1), True, key=lambda size: not _fits(cut(frame, facts, size), question))

    if (size := most_that_fits(data, row)) >= min(len(body), _SHORTEST_EXCERPT) and size:
        return cut(data, row, size)
    essentials = {name: str(row[name])[:40] for name in _ESSENTIAL if row.get(name)}
    return cut(bare, essentials, most_that_fits(bare, essentials))
