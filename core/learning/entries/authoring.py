"""Adding and changing entries and drafts."""

from typing import Any, NamedTuple

from core.errors import ThreadError
from core.learning import layout
from core.learning.entries import drafts, library
from core.learning.entries.entry import BY_AGENT, BY_USER, LIMITS, Entry, checked, new_id
from core.learning.entries.keywords import Vocabulary
from core.learning.entries.known import Known
from core.learning.entries.relevance import resembles, says_the_same
from core.memory import citations
from core.memory.context import USER, Context
from core.privacy.admission import require_agent_may_record
from core.store import tombstones
from core.store.events import USER_MESSAGE, Event
from core.store.queries import Events


class Added(NamedTuple):
    entry: Entry
    is_new: bool = True
    similar: Entry | None = None


def add(ctx: Context, entry: Entry) -> Added:
    """The user's entry is in force at once. So is an agent's recipe, labelled as its own; its lesson is a draft."""
    if ctx.isolated:
        raise ThreadError(f"This session is isolated, and other sessions would see the {entry.kind}.")
    now, is_users = ctx.now(), ctx.actor == USER
    if not is_users:
        require_agent_may_record(ctx)
    entry = checked(entry).but(id=new_id(entry.kind, now), created=now, updated=now, confirmed=True)
    if redact := tombstones.text_redactor(ctx.store):
        entry = entry.but(**{name: redact(getattr(entry, name)) for name in LIMITS})
    if source := _source(ctx):
        entry = entry.but(sources=citations.as_text([citations.cite(ctx.project.label, source)]))
    if not is_users and entry.keywords:
        keywords = entry.keywords.replace(",", " ").split()
        entry = entry.but(keywords=Vocabulary(ctx).rare(keywords, sources=1, most=len(keywords)))
    with layout.memory_lock(ctx):
        known = Known(ctx.home)
        if is_users:
            return _add_for_user(ctx, entry.but(attributed_to=BY_USER), known)
        return _add_for_agent(ctx, entry.but(project=ctx.project.label, supersedes=""), known)


def _source(ctx: Context) -> Event | None:
    """An agent's shell names no call, so its entry rests on the last prompt, and is hidden or forgotten with that."""
    shared = Events(ctx.store, None)
    if ctx.source_event:
        return shared.get(ctx.source_event)
    return None if ctx.actor == USER else shared.where(session=ctx.session, kinds=[USER_MESSAGE]).last()


def _add_for_user(ctx: Context, entry: Entry, known: Known) -> Added:
    near = [old for old in known.entries if old.is_live and old.project in ("", entry.project)]
    if twin := next((old for old in near if old.title == entry.title and old.body_text == entry.body_text), None):
        return Added(twin, is_new=False)
    replaced = [
        old.but(enabled=False, updated=entry.updated)
        for old in near
        if old.id == entry.supersedes and old.project == entry.project
    ]
    library.save(ctx.home, entry, *replaced)
    similar = (old for old in near if old.id != entry.supersedes and resembles(entry, old))
    return Added(entry, similar=next(similar, None))


def _add_for_agent(ctx: Context, entry: Entry, known: Known) -> Added:
    if any(resembles(entry, old) for old in library.here(ctx, known.rejected)):
        raise ThreadError("The user has rejected this idea before.")
    for old in library.here(ctx, known.entries + known.waiting):
        is_own_earlier_note = (
            old.attributed_to == BY_AGENT and old.kind == entry.kind and old.title.lower() == entry.title.lower()
        )
        if says_the_same(entry, old) or (is_own_earlier_note and not old.is_live):
            return Added(old, is_new=False)
        if is_own_earlier_note and old.project:
            keywords = " ".join(dict.fromkeys(f"{old.keywords} {entry.keywords}".split()))
            merged = old.but(
                problem=entry.problem or old.problem,
                solution=entry.solution,
                applies_when=entry.applies_when or old.applies_when,
                keywords=keywords,
                updated=entry.updated,
            )
            library.save(ctx.home, merged)
            return Added(merged, is_new=False)
    if entry.kind == layout.LESSON:
        return Added(drafts.write(ctx.home, entry.but(attributed_to="agent"), "agent", entry.created).entry)
    entry = entry.but(attributed_to=BY_AGENT, maturity="validated")
    library.save(ctx.home, entry)
    return Added(entry)


def find_any(ctx: Context, typed: str) -> tuple[Entry, drafts.Draft | None]:
    """An entry or a draft. A whole id wins over a part of another."""
    waiting = drafts.pending(ctx.home)
    every = library.reachable(ctx, [*library.all_entries(ctx.home), *(draft.entry for draft in waiting)])
    entry = library.pick(every, typed) or library.find(ctx, typed)
    return entry, next((draft for draft in waiting if draft.entry is entry), None)


def change(ctx: Context, typed: str, **changes: Any) -> Entry:
    """Only the named fields change, so a use that was counted while an editor was open is kept."""
    with layout.memory_lock(ctx):
        old, draft = find_any(ctx, typed)
        if (new := old.but(**changes)) == old:
            return old
        new = (new if changes.keys() <= {"enabled", "confirmed"} else checked(new, old)).but(updated=ctx.now())
        if draft:
            drafts.rewrite(draft, new)
        else:
            library.save(ctx.home, new)
    return new
