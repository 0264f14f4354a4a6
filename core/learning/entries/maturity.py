"""Uses, maturity, and proposing a proven entry as a skill and an idle one for retirement."""

from core import clock
from core.files import remove
from core.learning import layout
from core.learning.entries import drafts, library
from core.learning.entries.entry import BUILTIN, LIMITS, MATURITIES, Entry, new_id
from core.learning.entries.index import EntryIndex
from core.learning.entries.injection import key_of
from core.learning.guard import state
from core.memory.calls import is_failure, is_unfinished
from core.memory.context import Context
from core.store import counters
from core.store.events import TOOL_RESULT, USER_MESSAGE, Event
from core.text.words import distinctive_terms

_USES_FOR = {"draft": 0, "validated": 2, "core": 5}
_TURNS_BEFORE_RETIREMENT, _READ_CHARS = 10, 2000


def went_well(ctx: Context, events: list[Event]) -> bool:
    """In the last turn of these events something succeeded, no more failed than succeeded, and no rule was made."""
    start = max((at for at, event in enumerate(events) if event.kind == USER_MESSAGE and event.searchable), default=0)
    turn = events[start:]
    results = [event for event in turn if event.kind == TOOL_RESULT and event.searchable and not is_unfinished(event)]
    successes, failures = sum(not result.error for result in results), sum(map(is_failure, results))
    if not successes or failures > successes:
        return False
    began = clock.epoch_ms(turn[0].ts)
    return not failures or not any(
        rule.get("promotedAt", 0) >= began and any(source[1] == ctx.session for source in rule.get("sources", ()))
        for rule in state.load(ctx)["promotions"]
    )


def credit(ctx: Context, keys: list[str]) -> None:
    with layout.memory_lock(ctx):
        used = [
            _used(entry, ctx.now())
            for entry in library.all_entries(ctx.home)
            if key_of(entry) in keys and entry.is_live
        ]
        if used:
            library.save(ctx.home, *used)
            _propose(ctx, used)


def _used(entry: Entry, now: str) -> Entry:
    earned = [maturity for maturity, uses in _USES_FOR.items() if entry.hits + 1 >= uses][-1]
    maturity = max(entry.maturity, earned, key=MATURITIES.index)
    return entry.but(hits=entry.hits + 1, maturity=maturity, last_hit=now, updated=now)


def _propose(ctx: Context, entries: list[Entry]) -> None:
    ripe = [entry for entry in entries if _is_ripe(ctx, entry)]
    if not ripe:
        return
    waiting = drafts.pending(ctx.home)
    asked = {draft.graduates or draft.retires for draft in waiting} | _refused(ctx, "graduate")
    for entry in ripe:
        if entry.id not in asked:
            evidence = f"In context for {entry.hits} turns that it matched and that went well."
            proposal = _proposal(ctx, entry, "graduate").but(attributed_to=drafts.PROPOSAL_OF + entry.id)
            drafts.write(ctx.home, proposal.but(evidence=evidence), drafts.GRADUATION, ctx.now())


def _proposal(ctx: Context, entry: Entry, prefix: str) -> Entry:
    wording = {name: getattr(entry, name) for name in (*LIMITS, "kind", "project", "hits", "maturity")}
    return Entry(new_id(prefix, ctx.now()), **wording)


def _refused(ctx: Context, prefix: str) -> set[str]:
    """The entries for which the user has turned down such a proposal."""
    return {one.supersedes for one in library.rejections(ctx.home) if one.id.startswith(drafts.REJECTION_ID + prefix)}


def note_heed(ctx: Context, keys: list[str], events: list[Event]) -> None:
    """Count the turns in a row that an entry matched without bearing on anything that the agent said or did."""
    entries = [entry for entry in EntryIndex(ctx).entries() if key_of(entry) in keys and entry.attributed_to != BUILTIN]
    if not entries:
        return
    asked = distinctive_terms(" ".join(event.body[:_READ_CHARS] for event in events if event.kind == USER_MESSAGE))
    own = (event for event in events if event.kind != USER_MESSAGE and (event.kind != TOOL_RESULT or event.error))
    done = distinctive_terms(" ".join(event.text[:_READ_CHARS] for event in own if event.searchable))
    store, idle = ctx.global_store, []
    with store.transaction():
        for entry in entries:
            name = f"unheeded {key_of(entry)}"
            turns = 0 if _bore_on(entry, asked, done) else counters.get(store, name) + 1
            counters.put(store, name, turns % _TURNS_BEFORE_RETIREMENT)
            idle += [entry] if turns == _TURNS_BEFORE_RETIREMENT else []
    if idle:
        _propose_retirement(ctx, idle)


def _bore_on(entry: Entry, asked: set[str], done: set[str]) -> bool:
    """An agent echoes the words of the prompt whatever it is told, so those show nothing."""
    own = distinctive_terms(f"{entry.cause}\n{entry.advice}\n{entry.when_using}")
    telling = (own - asked) or own
    return len(telling & done) >= min(len(telling), 1 + len(telling) // 6)


def _propose_retirement(ctx: Context, entries: list[Entry]) -> None:
    with layout.memory_lock(ctx):
        waiting = drafts.pending(ctx.home)
        asked = {draft.retires for draft in waiting} | _refused(ctx, "retire")
        for entry in entries:
            if entry.id in asked:
                continue
            evidence = f"It matched {_TURNS_BEFORE_RETIREMENT} turns in a row, and bore on nothing that the agent did."
            proposal = _proposal(ctx, entry, "retire").but(attributed_to=drafts.RETIREMENT_OF + entry.id)
            drafts.write(ctx.home, proposal.but(evidence=evidence), drafts.RETIREMENT, ctx.now())
            for draft in waiting:
                if draft.graduates == entry.id:
                    remove(draft.path)


def _is_ripe(ctx: Context, entry: Entry) -> bool:
    # The original noted a skill in the evidence.
    has_skill = bool(entry.skill) or "| skill: " in entry.evidence
    is_proven = entry.maturity != "draft" and entry.hits >= ctx.settings.graduation_min_hits
    return bool(ctx.settings.graduation_enabled) and is_proven and not has_skill and entry.attributed_to != BUILTIN
