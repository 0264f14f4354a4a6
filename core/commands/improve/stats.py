"""improve stats, and what a bare `improve` says."""

from collections import Counter
from typing import Any

from core import clock
from core.commands.improve import findings
from core.commands.improve.review import counted, waiting, waiting_candidates, waiting_drafts
from core.commands.reply import Reply
from core.learning import layout
from core.learning.distill import queue, usage
from core.learning.entries import library
from core.learning.entries.drafts import file_problems
from core.learning.entries.entry import BUILTIN, MATURITIES
from core.learning.guard import rules
from core.learning.layout import LESSON, RECIPE
from core.memory.context import USER, Context
from core.store import counters
from core.text.escaping import one_line, plural


def _figures(ctx: Context) -> dict[str, Any]:
    entries = library.here(ctx, library.all_entries(ctx.home))
    live = library.in_force(entries)
    kinds, maturities = Counter(entry.kind for entry in live), Counter(entry.maturity for entry in live)
    spent, last = {name: usage.spent(ctx, name) for name in usage.AMOUNTS}, usage.spent(ctx, "last_run")
    used = sorted((entry for entry in live if entry.hits), key=lambda entry: -entry.hits)
    return {
        "lessons": kinds[LESSON],
        "recipes": kinds[RECIPE],
        "own": sum(entry.attributed_to != BUILTIN for entry in live),
        "not_in_force": len(entries) - len(live),
        "maturity": {name: maturities[name] for name in MATURITIES},
        "uses": sum(entry.hits for entry in entries),
        "most_used": [{"id": entry.id, "title": entry.title, "hits": entry.hits} for entry in used[:3]],
        "skills": sum(bool(entry.skill) for entry in entries),
        "drafts": len(waiting_drafts(ctx)),
        "inbox": len(waiting_candidates(ctx)),
        "candidates": len(queue.load(ctx) + queue.without_project(ctx)),
        "rules": len(rules.current(ctx)),
        "stops": counters.get(ctx.global_store, "stops"),
        "distillation": spent | {"last_run": clock.parse_time(last) if last else None},
        "mode": ctx.settings.improve_mode if ctx.settings.improve_enabled else "disabled",
        "folder": layout.folder(ctx.home, "memory"),
    }


def run(ctx: Context) -> Reply:
    data = _figures(ctx)
    usage = data["distillation"]
    spent = "no model has been called"
    if usage["calls"]:
        spent = f"{plural(usage['runs'], 'run')} ({usage['failures']} failed), {plural(usage['calls'], 'model call')}, "
        spent += f"{usage['chars_sent']:,} characters sent, {usage['chars_received']:,} received; "
        spent += f"last at {clock.local(usage['last_run'])}"
    rows = [
        ("In force", f"{_in_force(data)}; {data['not_in_force']} more disabled or unconfirmed"),
        ("Maturity", ", ".join(f"{count} {name}" for name, count in data["maturity"].items())),
        ("Uses", "; ".join([f"{data['uses']:,}", *(f"{one['hits']} of {one['title']}" for one in data["most_used"])])),
        ("Skills", str(data["skills"])),
        ("Waiting", f"{plural(data['drafts'], 'draft')}, {plural(data['inbox'], 'candidate')} in this project"),
        ("Queued", plural(data["candidates"], "signal")),
        ("Guard", f"{plural(data['rules'], 'rule')} here; {plural(data['stops'], 'call')} stopped in all projects"),
        ("Distillation", spent),
        ("Injection", data["mode"]),
        ("Files", data["folder"]),
    ]
    text = "\n".join(f"{label:<14}{one_line(value)}" for label, value in rows)
    return Reply(data, text, notes=tuple(file_problems(ctx.home)))


def _in_force(data: dict[str, Any]) -> str:
    return f"{plural(data['lessons'], 'lesson')}, {plural(data['recipes'], 'recipe')}"


def status(ctx: Context, held: findings.Held | None) -> Reply:
    """Without `held` where a terminal goes on to show it."""
    data = _figures(ctx)
    command, why = _next_step(ctx, data)
    counts = f"{_in_force(data)}, {plural(data['rules'], 'rule')} and {plural(data['drafts'], 'draft')}"
    text = f"{counts} in this project.\nNext: {command}\n      {why}\n`improve --help` lists every command."
    if held:
        rows = [*map(findings.row, held["findings"])]
        advice = ["Answer with `improve confirm ID` or `improve silence ID`."] if rows else []
        text = "\n".join([text, *(["", *rows] if rows else []), *advice, *findings.remarks(ctx, held)])
    return Reply({**data, "next": command, **(held or {})}, text, notes=tuple(file_problems(ctx.home)))


def _next_step(ctx: Context, data: dict[str, Any]) -> tuple[str, str]:
    if data["mode"] == "disabled":
        return "thread config improve.enabled true", "Lessons, capture and the guard are switched off."
    if offers := waiting(ctx, all_projects=True):
        return "improve review", f"{counted(offers)} waiting in all."
    if data["candidates"]:
        return "improve distill", f"Turns {plural(data['candidates'], 'queued signal')} into offers."
    if data["own"]:
        return "improve list", "Shows what the agent is told."
    from core.originals.error_improvement import original_folder
    from core.project import known_projects

    if ctx.actor == USER and (folder := original_folder()):
        return "improve import", f"Brings in the lessons in {folder}."
    if known_projects(ctx.home):
        return "improve mine", "Finds standing preferences and fixes in your stored history."
    return "thread import", "Brings in past sessions, which `improve mine` then learns from."
