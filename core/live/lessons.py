"""What `improve` does at each moment of a live session. Hooks import this, so everything else loads on first use."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from core.cues import EVERY_CALL
from core.errors import BusyError
from core.harnesses import moment as moments
from core.memory.context import Context
from core.store import health
from core.store.events import Event
from core.text.budget import Budget

DISTILLING: Mapping[str, Literal["session start", "turn end", "session end"]] = {
    moments.SESSION_START: "session start",
    moments.TURN_END: "turn end",
    moments.SESSION_END: "session end",
}


@contextmanager
def failing_apart(ctx: Context, harness: str) -> Iterator[None]:
    """A fault in the lessons' files must not cost the session its memory."""
    try:
        yield
    except BusyError:
        pass
    except Exception as error:
        health.note_failure(ctx.home, harness, health.IMPROVE, str(health.as_thread_error(ctx.home, error)))


def _guards(ctx: Context) -> bool:
    return ctx.settings.improve_enabled and ctx.settings.enforcement_enabled


def _injects(ctx: Context) -> bool:
    return ctx.settings.improve_enabled and ctx.settings.improve_mode != "off"


def observe(ctx: Context, events: list[Event]) -> None:
    if events and _guards(ctx):
        from core.learning.guard import watch

        watch.observe(ctx, events)


def before_tool(ctx: Context, call: Event) -> str | None:
    if not _guards(ctx):
        return None
    from core.learning.guard import watch

    return watch.denial(ctx, call)


def guard_cues(ctx: Context) -> list[str]:
    from core.learning.guard import watch

    return watch.cues(ctx) if _guards(ctx) else []


def cues_of_calls(ctx: Context, *, after_call: bool = True) -> list[str]:
    from core.learning.entries import triggers

    return triggers.cues(ctx.home, after_call=after_call) if _injects(ctx) else []


def cues_while_owed(ctx: Context) -> list[str]:
    """Entries that had no room at the prompt are sent after the next call."""
    return [EVERY_CALL] if _injects(ctx) and not ctx.state.lessons_checked else []


def before_call(ctx: Context, call: Event, budget: Budget) -> str:
    if not (_guards(ctx) and _injects(ctx)):
        return ""
    from core.learning.entries import injection

    return injection.before_call(ctx, call, budget)


def after_failure(ctx: Context, call: Event, result: Event, budget: Budget) -> str:
    if not _injects(ctx) or call.agent or result.agent:
        return ""
    from core.learning.entries import injection
    from core.memory.calls import is_failure
    from core.shell.own_calls import is_own_call

    if not is_failure(result) or is_own_call(call.tool or "", call.input):
        return ""
    return injection.for_failure(ctx, call, result, budget)


def after_calls(ctx: Context, calls: list[Event], budget: Budget) -> str:
    if not (calls and _injects(ctx)):
        return ""
    from core.learning.entries import injection

    return injection.for_calls(ctx, calls, budget)


def inject(ctx: Context, prompt: str | None, budget: Budget) -> str:
    if not _injects(ctx):
        return ""
    from core.learning.entries import injection

    return injection.for_prompt(ctx, prompt, budget)


def new_window(ctx: Context) -> None:
    from core.learning.entries import injection

    injection.new_window(ctx)


def renew_index(ctx: Context, harness: str) -> None:
    """Between turns, so that the next prompt does not pay for it."""
    from core.learning.entries.index import EntryIndex

    with failing_apart(ctx, harness):
        EntryIndex(ctx)


def has_model(ctx: Context) -> bool:
    """Whether the user has named one, in a setting or by a yes to `thread install`."""
    return bool(ctx.settings.capture_with or ctx.settings.capture_provider or ctx.settings.capture_model)


def distillation_due(ctx: Context, moment: str = moments.TURN_END) -> bool:
    from core.learning.distill import gates

    return gates.refusal(ctx, DISTILLING[moment]) is None


def distil_in_background(
    ctx: Context, complete: Callable[[str, str], str] | None, moment: str = moments.TURN_END
) -> None:
    from core.learning.distill import background

    background.distil(ctx, complete, DISTILLING[moment])
