"""Approving and rejecting drafts.

Each takes effect in one atomic write of a memory file. What follows that write (the skill's files, deleting
the draft) is repeated by `finish_interrupted` if the process dies first.
"""

from contextlib import suppress
from typing import NamedTuple

from core.errors import ThreadError
from core.files import remove
from core.learning import layout
from core.learning.entries import drafts, library, skills
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BY_USER, Entry, checked
from core.learning.entries.known import REJECTED_TITLE
from core.learning.entries.relevance import resembles
from core.memory.context import Context
from core.text.masking import mask

_REASON_CHARS = 300


class Approved(NamedTuple):
    entry: Entry
    replaced: Entry | None = None
    skill_files: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def predecessor(draft: Draft, entries: list[Entry]) -> Entry | None:
    return next((entry for entry in entries if entry.id == draft.entry.supersedes), None)


def warnings(ctx: Context, draft: Draft, entries: list[Entry]) -> list[str]:
    """What the user should know before saying yes."""
    new = draft.entry
    others = [old for old in entries if old.is_live and old.id not in (new.supersedes, draft.graduates, draft.retires)]
    twins = [old for old in others if old.project in ("", new.project) and resembles(new, old)]
    found = [f"Possible duplicate of {old.id}: {old.title}" for old in twins[:3]]
    if draft.graduates:
        wanted, root = skills.slug(new, draft.graduates), skills.root_of(ctx.home, new)
        if (name := skills.free_name(wanted, root)) != wanted:
            found.append(f"A skill named {wanted} exists and stays as it is; this one is named {name}.")
        found += [f"Possible duplicate of the skill {other}." for other in skills.similar(new, root)[:3]]
    return found


def approve(ctx: Context, typed: str, *, everywhere: bool = False, as_seen: Entry | None = None) -> Approved:
    """`as_seen` is the wording that the user was shown."""
    with layout.memory_lock(ctx):
        draft, entries = drafts.find(ctx, typed), library.all_entries(ctx.home)
        if as_seen and as_seen != draft.entry:
            raise ThreadError(f"{draft.id} has changed since it was shown; look at it again.")
        noted = tuple(warnings(ctx, draft, entries))
        if draft.retires:
            done = _retire(ctx, draft, entries)
        else:
            done = _graduate(ctx, draft, entries) if draft.graduates else _confirm(ctx, draft, entries, everywhere)
        remove(draft.path)
    return done._replace(warnings=noted)


def _confirm(ctx: Context, draft: Draft, entries: list[Entry], everywhere: bool) -> Approved:
    entry = checked(draft.entry, draft.entry).but(confirmed=True, enabled=True, updated=ctx.now())
    if entry.attributed_to.startswith("agent"):
        entry = entry.but(attributed_to=f"{BY_USER}, proposed by the agent")
    if everywhere:
        entry = entry.but(project="")
    # One that applies more widely stays enabled: `supersedes` alone takes it out of force in this project.
    old = predecessor(draft, entries)
    if old and entry.project in ("", old.project):
        old = old.but(enabled=False, updated=ctx.now())
        library.save(ctx.home, entry, old)
    else:
        library.save(ctx.home, entry)
    return Approved(entry, old)


def _source_of(proposal: Draft, entries: list[Entry]) -> Entry:
    for entry in entries:
        if entry.id == (proposal.graduates or proposal.retires):
            return entry
    raise ThreadError(f"The entry behind {proposal.id} is gone; reject the draft.")


def _retire(ctx: Context, draft: Draft, entries: list[Entry]) -> Approved:
    retired = _source_of(draft, entries).but(enabled=False, updated=ctx.now())
    library.save(ctx.home, retired)
    return Approved(retired)


def _graduate(ctx: Context, draft: Draft, entries: list[Entry]) -> Approved:
    source = _source_of(draft, entries)
    name = skills.free_name(skills.slug(draft.entry, source.id), skills.root_of(ctx.home, draft.entry))
    graduated = source.but(maturity="core", graduation=draft.id, skill=name, updated=ctx.now())
    library.save(ctx.home, graduated)
    try:
        return Approved(graduated, skill_files=tuple(_publish(ctx, draft, graduated)))
    except ThreadError:
        library.save(ctx.home, source)
        raise


def _publish(ctx: Context, draft: Draft, source: Entry) -> list[str]:
    text = skills.render(draft.entry.but(hits=source.hits), source.skill, source.id)
    return skills.publish(source.skill, text, skills.root_of(ctx.home, draft.entry))


def reject(ctx: Context, typed: str, reason: str = "", by: str = BY_USER) -> Draft:
    with layout.memory_lock(ctx):
        draft, now = drafts.find(ctx, typed), ctx.now()
        kept = {
            name: getattr(draft.entry, name)
            for name in ("prevention", "solution", "keywords", "project", "sources", "seeds")
        }
        rejection = Entry(drafts.REJECTION_ID + draft.id, REJECTED_TITLE + draft.entry.title, layout.REJECTION, **kept)
        rejection = rejection.but(
            confirmed=True, created=now, updated=now, attributed_to=by, supersedes=draft.graduates or draft.retires
        )
        library.save(ctx.home, rejection.but(evidence=mask(reason.strip())[:_REASON_CHARS]))
        remove(draft.path)
    return draft


def finish_interrupted(ctx: Context) -> None:
    if not drafts.split(ctx.home)[1]:
        return
    with suppress(ThreadError, OSError), layout.memory_lock(ctx):
        graduated = {entry.graduation: entry for entry in library.all_entries(ctx.home)}
        for draft in drafts.split(ctx.home)[1]:
            if (source := graduated.get(draft.id)) and drafts.is_safe_id(source.skill):
                _publish(ctx, draft, source)
            remove(draft.path)
