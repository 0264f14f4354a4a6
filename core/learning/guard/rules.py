"""Rules as the agent and the user meet them: their reasons, their lessons, and changing them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from core import clock
from core.errors import NotFoundError, ThreadError, UsageError
from core.learning.entries.index import EntryIndex
from core.learning.guard import state
from core.learning.guard.state import Streak
from core.learning.guard.streaks import DENY, WARN, Guard
from core.memory.context import USER, Context
from core.privacy.hiding import readable_projects
from core.store.events import Event
from core.text.escaping import injectable
from core.text.masking import mask
from core.text.toolcalls import GUARD_MARK


def lesson_for(ctx: Context, call: Event, error: str) -> str | None:
    with suppress(ThreadError):  # the guard works on while a lesson file is unreadable
        return next((entry.id for entry in EntryIndex(ctx).for_error(error, call)), None)
    return None


def reason(ctx: Context, rule: Streak, call: Event) -> str:
    error = f": {injectable(mask(rule['sample']))}" if rule.get("sample") else ""
    lines = [f"{GUARD_MARK} This same call has failed {rule['count']} times{error}"]
    with suppress(ThreadError):
        index = EntryIndex(ctx)
        matching = index.for_error(rule.get("sample", ""), call)
        if entry := index.get(rule.get("lessonId", "")) or next(iter(matching), None):
            lines.append(f"Known {entry.kind}, {injectable(entry.title)}: {injectable(entry.advice)}")
    if rule.get("pinned"):
        lines.append(
            f"The user has forbidden it. Take another approach, or ask them to run: improve rules remove {rule['id']}"
        )
    elif rule["mode"] == DENY:
        lines.append("It stays stopped until something changes that could fix it. Address the cause first.")
    else:
        lines.append(
            "Nothing has changed since, so address the cause first. If you must, an immediate retry will pass."
        )
    return "\n".join(lines)


def current(ctx: Context, *, all_projects: bool = False) -> list[Streak]:
    now = clock.epoch_ms(ctx.now())
    rules = (rule for inside in _projects(ctx, all_projects) for rule in state.load(inside)["promotions"])
    return list(filter(Guard(state.empty(), ctx.settings, "", now).is_current, rules))


def _projects(ctx: Context, all_projects: bool) -> list[Context]:

    return readable_projects(ctx) if all_projects and ctx.actor == USER else [ctx]


def remove(ctx: Context, typed: str) -> Streak:
    with _changing(ctx, typed) as (rules, rule):
        rules.remove(rule)
    return rule


def set_mode(ctx: Context, typed: str, mode: str) -> Streak:
    if mode not in (WARN, DENY):
        raise UsageError(f"A rule's mode is warn or deny, not {mode[:40]!r}.")
    with _changing(ctx, typed) as (_, rule):
        rule["mode"] = DENY if mode == DENY else WARN
        rule["pinned"], rule["lastAt"] = mode == DENY, clock.epoch_ms(ctx.now())
        rule.pop("warnedAt", None)
    return rule


@contextmanager
def _changing(ctx: Context, typed: str) -> Iterator[tuple[list[Streak], Streak]]:
    """The rule with this id in any project, and that project's rules."""
    name = "rule-" + typed.lower().removeprefix("rule-")
    for inside in _projects(ctx, all_projects=True):
        if any(rule["id"] == name for rule in state.load(inside)["promotions"]):
            with state.changing(inside) as found:
                if rule := next((rule for rule in found["promotions"] if rule["id"] == name), None):
                    yield found["promotions"], rule
                    return
    raise NotFoundError(f"There is no rule {typed[:60]!r}; `improve rules` lists them.")
