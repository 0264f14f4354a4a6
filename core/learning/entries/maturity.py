"""Uses, maturity, and proposing a proven entry as a skill."""

from core import clock
from core.learning import layout, state
from core.learning.entries import drafts, library
from core.learning.entries.entry import BUILTIN, LIMITS, MATURITIES, Entry, new_id
from core.learning.entries.index import Index
from core.learning.entries.injection import key_of
from core.memory.context import Context
from core.memory.failures import is_failure, is_unfinished
from core.store.events import TOOL_RESULT, USER_MESSAGE, Event

_USES_FOR = {"draft": 0, "validated": 2, "core": 5}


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
        for rule in state.load(ctx.home)["promotions"]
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
    Index(ctx)  # now, so that the next prompt does not pay for it


def _used(entry: Entry, now: str) -> Entry:
    earned = [maturity for maturity, uses in _USES_FOR.items() if entry.hits + 1 >= uses][-1]
    maturity = max(entry.maturity, earned, key=MATURITIES.index)
    return entry.but(hits=entry.hits + 1, maturity=maturity, last_hit=now, updated=now)


def _propose(ctx: Context, entries: list[Entry]) -> None:
    ripe = [entry for entry in entries if _is_ripe(ctx, entry)]
    if not ripe:
        return
    asked = {draft.graduates for draft in drafts.pending(ctx.home)}
    asked |= {rejection.supersedes for rejection in library.rejections(ctx.home)}
    for entry in ripe:
        if entry.id not in asked:
            wording = {name: getattr(entry, name) for name in (*LIMITS, "kind", "project", "hits", "maturity")}
            proposal = Entry(new_id("graduate", ctx.now()), attributed_to=drafts.PROPOSAL_OF + entry.id, **wording)
            evidence = f"In context for {entry.hits} turns that it matched and that went well."
            drafts.write(ctx.home, proposal.but(evidence=evidence), drafts.GRADUATION, ctx.now())


def _is_ripe(ctx: Context, entry: Entry) -> bool:
    # The original noted a skill in the evidence.
    has_skill = bool(entry.skill) or "| skill: " in entry.evidence
    is_proven = entry.maturity != "draft" and entry.hits >= ctx.settings.graduation_min_hits
    return bool(ctx.settings.graduation_enabled) and is_proven and not has_skill and entry.attributed_to != BUILTIN
