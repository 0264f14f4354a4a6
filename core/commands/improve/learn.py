"""improve mine, distill and import: the three ways to get offers and entries in bulk."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from core.commands.improve.describe import Data, offer_data, summary
from core.commands.improve.review import best_first
from core.commands.pointers import nothing_here
from core.commands.reply import Reply
from core.errors import NotFoundError, ThreadError, UsageError
from core.learning import candidates
from core.learning.distill import distillation, gates, messages, plain, queue, routes
from core.learning.distill.distillation import Plan, Progress
from core.learning.entries import library
from core.learning.entries.drafts import Draft
from core.memory import digests
from core.memory.context import USER, Context
from core.originals import error_improvement
from core.privacy.hiding import follow_exclusions, is_shown, readable_projects, shown_projects
from core.store.picks import Picked
from core.store.records import CANDIDATE, DECISION, Record
from core.store.session_state import heard_sessions
from core.text.escaping import one_line, plural

_REFUSALS: dict[gates.Refusal, str] = {
    "interval": "The last distillation was too recent; the user can run `improve distill` at any time.",
    "cap": "Today's model calls are used up; the user can run `improve distill` at any time.",
    "too-little": "Too little is queued.",
    "disabled": "Distillation is switched off.",
}
_MOST_WAITING = 20
_LEFT_OUT = "Secrets are masked, and isolated sessions are left out."


class Made(NamedTuple):
    ctx: Context  # of the offer's project
    offer: Draft | Record


def _reported(ctx: Context, made: Sequence[Made]) -> tuple[Data, list[str]]:
    entries = library.all_entries(ctx.home)
    offers = best_first([offer_data(ctx, offer, entries, own) for own, offer in made])
    data: Data = {"offers": offers, "drafts": [offer for offer in offers if offer["kind"] != CANDIDATE]}
    return data, [one_line(f"{offer['id']}  {summary(offer)}") for offer in offers]


def _is_open(ctx: Context) -> bool:
    """Whether a project may be learnt from. Its sessions in excluded folders are hidden first."""
    follow_exclusions(ctx)
    return is_shown(ctx, ctx.project)


def distill(ctx: Context, *, plainly: bool = False, say: Callable[[str], None] = lambda _: None) -> Reply:
    """The queue of every project, each by itself. An agent has only its own, and may not spend beyond the gates."""
    route = None if plainly else routes.configured(ctx.settings)
    is_user = ctx.actor == USER
    if route and not is_user and (refusal := gates.refusal(ctx)):
        raise ThreadError(_REFUSALS[refusal])
    if is_user:
        queue.adopt(ctx)
    projects = readable_projects(ctx) if is_user else [ctx]
    made, consumed, problems = list[Made](), 0, list[str]()
    for project in filter(_is_open, [one for one in projects if one is ctx or queue.load(one)]):
        if route is None:
            offers, used = plain.distil(project)
        else:
            planned = distillation.plan(project, [session.id for session in heard_sessions(project.store)])
            if problems or not (planned.batches or planned.kept):
                continue
            say(_announcement(project, route, planned))
            run = distillation.Run(project, route.ask, is_capped=not is_user)
            run.distil(planned.batches if is_user else planned.batches[:1])
            offers, used, problems = run.made, run.consumed, run.problems
        made += [Made(project, offer) for offer in offers]
        consumed += used
    if problems and not made:
        raise ThreadError(f"{problems[0]} Nothing was lost.")

    data, lines = _reported(ctx, made)
    left = sum(len(queue.load(project)) for project in projects)
    decisions = [offer["ref"] for offer in data["offers"] if offer.get("label") == DECISION]
    data |= {"decisions": decisions, "consumed": consumed, "queued": left, "model": bool(route)}
    if not (made or consumed or left):
        return Reply(data, "Nothing is queued; `improve mine` looks through stored history.")
    lines.append(f"Made {plural(len(made), 'offer')} from {plural(consumed, 'signal')}.")
    lines += [f"{plural(left, 'signal')} still queued."] if left else []
    lines += ["Next: improve review"] if made else []
    return Reply(data, "\n".join(lines), not problems, tuple(problems))


def mine(ctx: Context, limit: int | None = None, *, all_projects: bool) -> Reply:
    """Without a model. What earlier runs offered and still waits counts towards the limit."""
    limit = _checked(limit) or _MOST_WAITING
    everywhere = all_projects and ctx.actor == USER
    projects = [ctx.in_project(one) for one in shown_projects(ctx)] if everywhere else [ctx]
    made, more, sessions = list[Made](), 0, 0
    for project in filter(_is_open, projects):
        sessions += digests.count(project)
        renewed = candidates.renew_expired(project)
        findings = plain.in_messages(project) + plain.in_tool_calls(project)
        offers, unoffered = plain.offer(project, findings, limit - plain.count_waiting(project))
        made += [Made(project, offer) for offer in (*renewed, *offers)]
        more += unoffered
    data, lines = _reported(ctx, made)
    lines.append(
        f"Made {plural(len(made), 'offer')} from {plural(sessions, 'session')}." if sessions else _no_history(ctx)
    )
    lines += [f"{more} more will be offered once those that wait are reviewed."] if more else []
    lines += ["Next: improve review"] if made or more else []
    if sessions and ctx.actor == USER:
        lines.append(f"A model finds far more: improve mine --with {routes.suggestion()}")
    return Reply(data | {"sessions": sessions, "more": more}, "\n".join(lines))


def _checked(limit: int | None) -> int | None:
    if limit is not None and limit < 1:
        raise UsageError("--limit takes a number from 1.")
    return limit


def _no_history(ctx: Context) -> str:
    return "\n".join(["There is no history to mine here.", *nothing_here(ctx)])


def mine_with(
    ctx: Context, typed: str, limit: int | None, agrees: Callable[[str], bool], progress: Progress = lambda *_: None
) -> Reply:
    """This project only. `agrees` is told what would be sent where, before anything is."""
    route, limit = _route_for(ctx, typed, "improve mine"), _checked(limit)
    planned, sessions = distillation.plan(ctx), digests.count(ctx)
    size = distillation.characters(ctx, planned)
    figures = {"to": route.name, "messages": planned.signals, "calls": len(planned.batches), "characters": size}
    data: Data = {"sessions": sessions, "more": 0, "plan": figures, "calls": 0, "offers": [], "drafts": []}
    has_work = bool(planned.batches or planned.kept)
    if has_work and not agrees(_announcement(ctx, route, planned)):
        return Reply(data, "", False, ("Nothing was sent; --yes sends it without asking.",))

    run = distillation.Run(ctx, route.ask, progress, limit)
    if has_work:
        run.distil(planned.batches)
    offers = [*candidates.renew_expired(ctx), *run.made]
    if not run.problems:
        offers += plain.offer(ctx, plain.in_tool_calls(ctx), (limit or len(offers) + _MOST_WAITING) - len(offers))[0]
    found, lines = _reported(ctx, [Made(ctx, offer) for offer in offers])
    kept = sum(bool(signal.verdict) for signal in queue.load(ctx))
    if has_work:
        read = f"{plural(run.consumed, 'message')} in {plural(run.calls, 'call')}"
        lines.append(f"Read {read}, and made {plural(len(offers), 'offer')}.")
        lines += [f"It picked {plural(len(run.picked), 'quotation')} that recall can use now."] if run.picked else []
    else:
        lines.append("Nothing new was typed here since a model last read it." if sessions else _no_history(ctx))
    lines += ["The same command goes on with what is left."] if run.problems or kept else []
    lines += ["Next: improve review"] if offers else []
    data |= found | {"calls": run.calls, "picks": len(run.picked), "more": kept}
    return Reply(data, "\n".join(lines), not run.problems, tuple(dict.fromkeys(run.problems)))


def rehearse(
    ctx: Context, typed: str, agrees: Callable[[str], bool], progress: Progress = lambda *_: None
) -> list[Picked]:
    """What a model picks from all of this project's messages, for a replay. Nothing is stored."""
    route = _route_for(ctx, typed, "thread recall --replay")
    groups = messages.in_groups(ctx, messages.typed(messages.shared_events(ctx)))
    planned = Plan(distillation.curator_batches(ctx, groups), 0)
    if planned.batches and not agrees(f"{_what_is_sent(ctx, route, planned)} {_LEFT_OUT}"):
        raise ThreadError("Nothing was sent; --yes sends it without asking.")
    run = distillation.Run(ctx, route.ask, progress)
    run.rehearse(planned.batches)
    if run.problems:
        raise ThreadError(run.problems[0])
    return run.picked


def _route_for(ctx: Context, typed: str, command: str) -> routes.Route:
    ctx.require_user(one_line(f"{command} --with {typed}"))
    route = routes.named(typed, ctx.settings)
    if not _is_open(ctx):
        raise ThreadError(f"{ctx.project.root} is excluded, so nothing of it is sent to a model.")
    return route


def _what_is_sent(ctx: Context, route: routes.Route, planned: Plan) -> str:
    return (
        f"This sends {plural(planned.signals, 'message')} that you typed in {ctx.project.root}, each with the end of "
        f"the reply before it, to {route.name}: {plural(len(planned.batches), 'call')} and about "
        f"{distillation.characters(ctx, planned):,} characters."
    )


def _announcement(ctx: Context, route: routes.Route, planned: Plan) -> str:
    if not planned.batches:
        return f"This sends {plural(planned.kept, 'point')} that an earlier run kept to {route.name}, to be worded."
    return (
        f"{_what_is_sent(ctx, route, planned)} Each call lists the rules, decisions and offers that apply here, with "
        "lines of this project's AGENTS.md and kin, and any queued errors go too. "
        f"About {plural(1 + len(planned.batches) // 10, 'more call')} will word what it "
        f"keeps. {_LEFT_OUT}"
    )


def import_original(ctx: Context, path: str = "") -> Reply:
    ctx.require_user(one_line(f"improve import {path}"))
    if not (folder := path or error_improvement.original_folder()):
        raise NotFoundError("There is no error-improvement folder in its usual place; name it: improve import FOLDER")
    migration = error_improvement.Migration(ctx, folder)
    migration.run()
    added = {kind: count for kind, count in migration.added.items() if count}
    what = ", ".join(plural(count, kind) for kind, count in added.items()) or "nothing new"
    data = {"folder": migration.folder, "added": added, "problems": migration.problems}
    return Reply(data, f"Imported {what} from {migration.folder}.", notes=tuple(migration.problems))
