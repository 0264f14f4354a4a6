"""What a history holds, on a terminal: the list, and then a key for each."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from core import clock
from core.commands.improve import findings as commands
from core.commands.improve.findings import FindingJson, Held, how_often
from core.errors import ThreadError
from core.learning import findings
from core.learning.findings import SAID, Finding
from core.memory.calls import hint
from core.memory.context import Context
from core.memory.evidence import quotation
from core.recall.team.statements import TeamMemory
from core.store.events import TOOL_RESULT
from core.terminal.improve_views import grid
from core.terminal.keys import choose, file_key
from core.terminal.output import ask, console
from core.terminal.review import note_a_full_card
from core.text.escaping import one_line, printable
from core.text.masking import mask_unasked

_LISTED_OF_A_KIND, _QUOTED, _QUOTE_CHARS = 6, 2, 140


def summary(ctx: Context, held: Held) -> None:
    screen = console()
    for kind, heading in ((SAID, "What you have had to say"), (findings.FAILED, "What has failed here")):
        if own := [one for one in held["findings"] if one["kind"] == kind]:
            screen.print(heading, style="bold")
            rows = grid()
            for one in own[:_LISTED_OF_A_KIND]:
                rows.add_row(f"  {how_often(one)}", Text(one_line(one["text"])))
            if len(own) > _LISTED_OF_A_KIND:
                rows.add_row(f"  and {len(own) - _LISTED_OF_A_KIND} more")
            screen.print(rows)
            screen.print()
    for remark in commands.remarks(ctx, held):
        screen.print(remark, style="dim")


def step_through(ctx: Context, held: Held) -> None:
    screen, listed, done = console(), held["findings"], Counter[str]()
    if ctx.settings.recall:
        screen.print(
            "Your agent is reminded of these as they are. Confirm one to make it a rule, or silence it for good."
        )
    known, team = {one.id: one for one in findings.every(ctx)}, TeamMemory.of(ctx)
    for place, one in enumerate(listed, 1):
        outcome = (
            _settle(ctx, screen, known[one["id"]], team, f"{place} of {len(listed)}") if one["id"] in known else ""
        )
        done[outcome] += 1
        if outcome == "quit":
            break
    left = len(listed) - done["approved"] - done["silenced"]
    later = " `improve` takes this up again." if left else ""
    screen.print(f"\n{done['approved']} confirmed, {done['silenced']} silenced, {left} left as they are.{later}")


def _settle(ctx: Context, screen: Console, finding: Finding, team: TeamMemory, place: str) -> str:
    text = ""
    while True:
        _show(ctx, screen, finding, commands.as_json(ctx, finding, team, text), place)
        keys = {"c": "confirm", **file_key(ctx, "confirm"), "e": "edit", "x": "silence", "s": "skip", "q": "quit"}
        key = choose(screen, keys)
        if key in "sq":
            return keys[key]
        try:
            if key == "e":
                text = ask("New wording (Enter keeps it):") or text
                continue
            if key == "x":
                reply = commands.silence_found(ctx, finding)
            else:
                reply = commands.confirm_found(ctx, finding, text, to_file=key == "t")
            screen.print(printable(reply.text), style=None if key == "x" else "green")
            if key != "x":
                note_a_full_card(ctx, screen)
            return str(reply.data["status"])
        except ThreadError as error:
            screen.print(printable(f"Error: {error}"), style="red")


def _show(ctx: Context, screen: Console, finding: Finding, data: FindingJson, place: str) -> None:
    screen.print()
    screen.rule(f"{place}: {how_often(data)}, last on {clock.local(data['last'])[:10]}", align="left", style="dim")
    rows = grid()
    rows.add_row(Text(data["id"], "cyan"), Text(one_line(data["text"]), "bold"))
    rows.add_row("applies", Text(one_line(data["applies"])))
    for event in filter(None, map(ctx.events.get, finding.events[:_QUOTED])):
        call = ctx.events.call_of(event) if event.kind == TOOL_RESULT else None if finding.kind == SAID else event
        quoted = hint(call, _QUOTE_CHARS) if call else quotation(event, finding.text, _QUOTE_CHARS)
        rows.add_row(event.typed_id, Text(one_line(mask_unasked(quoted)), "dim"))
    for warning in data["warnings"]:
        rows.add_row("warning", Text(one_line(warning), "yellow"))
    screen.print(rows)
