"""Stepping through drafts and candidates on single keys."""

from collections import Counter

from rich.console import Console

from core.commands.improve import review as commands
from core.commands.improve.describe import Data, offer_data, project_of
from core.commands.reply import Reply
from core.errors import ThreadError
from core.learning.entries import drafts, library
from core.memory.card import build_card
from core.memory.context import Context
from core.store.records import CANDIDATE, FEEDBACK
from core.terminal import improve_views
from core.terminal.editor import edit_in_editor
from core.terminal.keys import choose, file_key
from core.terminal.output import agrees, ask, console
from core.text.budget import Budget
from core.text.escaping import one_line, plural, printable

_KEYS = {"a": "approve", "g": "approve globally", "e": "edit", "r": "reject", "s": "skip", "q": "quit"}


def review(ctx: Context, *, all_projects: bool = False) -> None:
    ctx.require_user("improve review")
    screen, offers = console(), commands.waiting(ctx, all_projects=all_projects)
    if not offers:
        screen.print("No drafts are waiting, and no candidates.")
        return
    done: Counter[str] = Counter()
    for place, offer in enumerate(offers, 1):
        settle = _settle_candidate if offer["kind"] == CANDIDATE else _settle_draft
        outcome = settle(ctx, screen, offer["id"], f"{place} of {len(offers)}")
        done[outcome] += 1
        if outcome == "quit":
            break
    left = commands.counted(commands.waiting(ctx, all_projects=all_projects))
    screen.print(f"\n{done['approved']} approved, {done['rejected']} rejected, {left} waiting.")


def note_a_full_card(ctx: Context, screen: Console) -> None:
    omitted = build_card(ctx, Budget(ctx.settings.budget_chars), lists_sessions=ctx.settings.recall).omitted
    if count := omitted.get("feedback", 0) + omitted.get("decisions", 0):
        advice = "`thread config budget_chars N` makes it larger"
        screen.print(f"The card is full, and leaves out {plural(count, 'row')}; {advice}.", style="yellow")


def _show(screen: Console, heading: str, data: Data) -> None:
    screen.print()
    screen.rule(heading, align="left", style="dim")
    improve_views.entry(screen, data)


def _settled(screen: Console, reply: Reply) -> str:
    screen.print(printable(reply.text), style="green" if reply.data["status"] == "approved" else None)
    return str(reply.data["status"])


def _settle_draft(ctx: Context, screen: Console, name: str, place: str) -> str:
    while draft := drafts.lookup(ctx, name):  # another terminal may have settled it
        _show(screen, f"Draft {place}", offer_data(ctx, draft, library.all_entries(ctx.home)))
        may_widen = draft.entry.project and not draft.graduates
        to_file = {} if draft.retires or draft.graduates else file_key(project_of(ctx, draft), "approve")
        key = _key(screen, "arsq" if draft.retires else "agersq" if may_widen else "aersq", to_file)
        try:
            if key in "sq":
                return _KEYS[key]
            if key == "r":
                return _settled(screen, commands.reject(ctx, name, ask("Why? (Enter for no reason)")))
            if key != "e":
                reply = commands.approve(ctx, name, everywhere=key == "g", as_seen=draft.entry, to_file=key == "t")
                return _settled(screen, reply)
            edit_in_editor(ctx, name)
        except ThreadError as error:
            screen.print(printable(f"Error: {error}"), style="red")
    return "skip"


def _settle_candidate(ctx: Context, screen: Console, name: str, place: str) -> str:
    text = ""
    while (found := commands.candidate_named(ctx, name)) and found.candidate.is_open:
        data = offer_data(ctx, found.candidate._replace(text=text or found.candidate.text), [], found.ctx)
        _show(screen, f"Candidate {place}", data)
        to_file = {} if data["isolated"] else file_key(found.ctx, "approve")
        key = _key(screen, "agersq" if data["label"] == FEEDBACK and not data["isolated"] else "aersq", to_file)
        try:
            if key in "sq":
                return _KEYS[key]
            if key == "r":
                return _settled(screen, commands.reject(ctx, name))
            if key != "e":
                reply = commands.confirm(
                    found, text, everywhere=key == "g", supersedes=_superseded(data), to_file=key == "t"
                )
                outcome = _settled(screen, reply)
                note_a_full_card(found.ctx, screen)
                return outcome
            text = ask("New wording (Enter keeps it):") or text
        except ThreadError as error:
            screen.print(printable(f"Error: {error}"), style="red")
    return "skip"


def _superseded(candidate: Data) -> str | None:
    if not (old := candidate["overlaps"]):
        return None
    return str(old["id"]) if agrees(one_line(f"Does it replace decision {old['ref']} ({old['text']})?")) else "none"


def _key(screen: Console, offered: str, to_file: dict[str, str]) -> str:
    return choose(screen, {"a": _KEYS["a"], **to_file} | {key: _KEYS[key] for key in offered})
