"""thread import, with a progress bar. On a terminal, a project's first import ends with what its history holds."""

from typing import cast

from core.commands import importing
from core.memory.context import USER, Context
from core.project import find_project
from core.store import counters
from core.store.events import last_event_id
from core.terminal.call import Call
from core.terminal.output import is_on_screen, say
from core.terminal.progress import progress_bar
from core.text.escaping import one_line, plural

_SHOWN = "findings shown"


def run(call: Call, paths: list[str]) -> None:
    with call.acting() as ctx:
        with progress_bar() as progress:
            reply = importing.run(ctx, paths, into_this_project=bool(call.project), progress=progress)
        call.finish(reply)
        if not call.as_json and is_on_screen() and ctx.actor == USER and not ctx.isolated:
            _show_findings(ctx, cast(list[str], reply.data["projects"]))


def _show_findings(here: Context, roots: list[str]) -> None:
    """Of this project, or else of the largest one that was imported."""
    from core.commands.improve import findings

    imported = [here if root == here.project.root else here.in_project(find_project(here.home, root)) for root in roots]
    ctx = max(imported, key=lambda one: (one is here, last_event_id(one.store)), default=None)
    if ctx is None or counters.get(ctx.store, _SHOWN) or not (held := findings.held(ctx))["findings"]:
        return
    from core.terminal.findings import step_through, summary  # loads Rich
    from core.terminal.keys import drop_typed_keys

    with ctx.store.transaction():
        counters.put(ctx.store, _SHOWN, 1)
    drop_typed_keys()
    print()
    if ctx is not here:
        say(f"In {one_line(ctx.project.root)}:")
    summary(ctx, held)
    step_through(ctx, held)
    if len(roots) > 1:
        say(f"`improve` does the same in the {plural(len(roots) - 1, 'other project')}.")
