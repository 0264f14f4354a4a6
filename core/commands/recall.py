"""thread recall: what the model would be told for a prompt, what a session was told, and a replay of the history."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

from core import clock
from core.commands.reply import PROSE, Reply
from core.errors import NotFoundError, UsageError
from core.git import current_branch
from core.harnesses import moment as moments
from core.harnesses import registry
from core.live import derived
from core.live.replay import Scene, replay
from core.live.standing import called_for_by
from core.memory import digests
from core.memory.context import Context
from core.recall import prompts, sent
from core.recall.block import Kind, Occasion, Recall
from core.recall.standing.lines import Line
from core.recall.standing.telling import quoted, recall_of
from core.recall.team.reminders import FIRST_EDIT, lines_for
from core.recall.traps import index as traps
from core.recall.traps import telling as trap_telling
from core.store import sessions
from core.store.picks import Picked
from core.store.records import new_uid
from core.store.sessions import short_name
from core.text.budget import Budget
from core.text.escaping import one_line, plural, shorten
from core.text.masking import mask_unasked

_ROOM = 9000


class RecallJson(TypedDict):
    at: Occasion
    kind: Kind
    sessions: list[str]
    why: str
    text: str


class SentJson(RecallJson):
    ts: str


class ReplayedJson(SentJson):
    session: str
    event: str
    call: str | None


class Later(TypedDict):
    at: str  # prompt, call or stop
    when: list[str]  # the commands and files
    text: str


class Tried(TypedDict):
    recalls: list[RecallJson]
    later: list[Later]


class Told(TypedDict):
    session: str
    recalls: list[SentJson]


class Replayed(TypedDict):
    moments: dict[str, int]
    answered: dict[str, int]
    calls: dict[str, int]
    recalls: list[ReplayedJson]


def run(
    ctx: Context,
    prompt: str = "",
    *,
    told_to: str = "",
    replays: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
    model: str | None = None,
    yes: bool = False,
    may_send: Callable[[str], bool] | None = None,
    reading: Callable[[str, int, int], None] = lambda *_: None,
) -> Reply:
    """`may_send` is told what would go to the model, before anything does."""
    if model is not None and not replays:
        raise UsageError("--with goes with --replay.")
    if bool(prompt) + bool(told_to) + replays > 1:
        raise UsageError("Give one of a prompt, --in SESSION and --replay.")
    if replays:
        picked = None
        if model is not None:
            from core.commands.improve.learn import rehearse

            picked = rehearse(ctx, model, may_send or (lambda announcement: yes), reading)
        return _replayed(ctx, progress, picked)
    return _told(ctx, told_to) if told_to else _tried(ctx, prompt)


def _as_json(recall: Recall | sent.Sent) -> RecallJson:
    return RecallJson(at=recall.occasion, kind=recall.kind, sessions=recall.sessions, why=recall.why, text=recall.text)


def _explained(recall: RecallJson, heading: str) -> str:
    return f"{heading}, because: {one_line(recall['why'])}\n{recall['text']}"


def _tried(ctx: Context, prompt: str) -> Reply:
    """As a new session in this checkout, which nothing is stored for."""
    derived.for_recall(ctx)
    newcomer, branch = ctx.but(viewer=new_uid()), current_branch(ctx.project.worktree)
    at_prompt = prompts.for_prompt(newcomer, prompt, branch, Budget(_ROOM), set()) if prompt else None
    words_at_start, words_at_prompt, words_later = _standing(newcomer, prompt)
    worst = trap_telling.worst(traps.listed(newcomer), "start", Budget(_ROOM))
    stopping = traps.stopping(newcomer) if ctx.settings.enforcement_enabled and ctx.settings.improve_enabled else []
    recalls = [_as_json(recall) for recall in (words_at_start, worst, words_at_prompt, at_prompt) if recall]
    later = [*words_later, *(Later(at="stop", when=trap.cues, text=mask_unasked(trap.line)) for trap in stopping)]
    notes = [] if ctx.settings.recall else ["Recall is off, so none of this is sent; see `thread config recall`."]
    if prompt and not (at_prompt or words_at_prompt):
        notes.append("No earlier session or decision is sure enough to be sent for this prompt.")
    elif not (recalls or later):
        notes.append("Nothing would be sent at the start. To try a prompt: thread recall TEXT")
    parts = [_explained(recall, f"At the {recall['at']}") for recall in recalls]
    parts += ["\n".join(["Later, each at its moment:", *map(_later_line, later)])] if later else []
    return Reply(Tried(recalls=recalls, later=later), "\n\n".join(parts), bool(parts), tuple(notes), PROSE)


def _standing(ctx: Context, prompt: str) -> tuple[Recall | None, Recall | None, list[Later]]:
    """What is told at the start and at the prompt, and what waits. The harness is the one last used here."""
    harness = next((digest.harness for digest in digests.latest(ctx, 1)), None)
    owed, told = lines_for(ctx, harness if harness in registry.NAMES else None), []
    due: dict[Occasion, Callable[[Line], bool]] = {
        "start": lambda line: line.is_for_start,
        "prompt": called_for_by(prompt),
    }
    for occasion, is_due in due.items():
        told.append(recall := recall_of(ctx, filter(is_due, owed), occasion, Budget(_ROOM)))
        owed = [line for line in owed if not (recall and line.key in recall.keys)]
    later = [
        Later(at="call" if line.triggers else "prompt", when=line.triggers, text=mask_unasked(text))
        for line in owed
        if (text := quoted(ctx, line))
    ]
    return told[0], told[1], later


def _later_line(one: Later) -> str:
    named = ", ".join("the first edit" if trigger == FIRST_EDIT else f"`{trigger}`" for trigger in one["when"])
    moment = {"stop": f"stops {named} once", "call": f"at {named}", "prompt": "at its topic"}[one["at"]]
    return one_line(f"- {moment}: {one['text']}")


def _told(ctx: Context, name: str) -> Reply:
    found = sessions.matching(ctx.store, ctx.viewer, name)
    if len(found) != 1:
        problem = "Several sessions start with" if found else "There is no session"
        raise NotFoundError(f"{problem} {name[:80]!r}; `thread ls` lists the sessions.")
    recalls = [SentJson(ts=one.ts, **_as_json(one)) for one in sent.to_session(ctx, found[0])]
    text = "\n\n".join(_explained(one, f"{clock.local(one['ts'])}, at a {one['at']}") for one in recalls)
    nothing = "Nothing was recalled to this session. `thread recall --replay` shows what would have been."
    return Reply(Told(session=found[0], recalls=recalls), text, notes=() if recalls else (nothing,), view=PROSE)


_MOMENT_NAMES = {
    moments.SESSION_START: "session start",
    moments.PROMPT: "prompt",
    moments.AFTER_TOOL: "failure",
    moments.COMPACTION: "compaction",
}


def _replayed(ctx: Context, progress: Callable[[str, int, int], None] | None, picked: list[Picked] | None) -> Reply:
    if not ctx.store.exists:
        raise NotFoundError("This project has no history to replay; `thread projects` lists those that have.")
    met, answered = Counter[str](), Counter[str]()
    calls = dict.fromkeys(("worked", "stopped", "stopped_but_worked"), 0)
    stopped = set()
    recalls, lines = [], []
    for scene in replay(ctx, progress=progress, picked=picked):
        event = scene.event
        if scene.kind == moments.BEFORE_TOOL:
            if scene.recalls:
                calls["stopped"] += 1
                stopped.add((event.session, event.call))
        elif scene.kind == moments.AFTER_TOOL and not event.error:
            calls["worked"] += 1
            calls["stopped_but_worked"] += (event.session, event.call) in stopped
        else:
            met[_MOMENT_NAMES[scene.kind]] += 1
            answered[_MOMENT_NAMES[scene.kind]] += bool(scene.recalls)
        for one in scene.recalls:
            recalls.append(
                ReplayedJson(session=event.session, event=event.typed_id, call=event.call, ts=one.ts, **_as_json(one))
            )
            lines += _scene_lines(ctx, scene, one)
    totals = ", ".join(f"{answered[name]:,} of {plural(count, name)}" for name, count in met.items())
    lines.append(f"Recall would have spoken at {totals}." if met else "No session here holds a prompt.")
    if calls["stopped"]:
        lines.append(
            f"{plural(calls['stopped'], 'call')} would have been stopped; {calls['stopped_but_worked']:,} worked."
        )
    data = Replayed(moments=dict(met), answered=dict(answered), calls=calls, recalls=recalls)
    return Reply(data, "\n".join(lines), view=PROSE)


def _scene_lines(ctx: Context, scene: Scene, recall: sent.Sent) -> list[str]:
    if recall.occasion == "compaction":
        return []
    event = scene.event
    lines = [f"{clock.local(recall.ts)}  {short_name(event.session)}  {recall.occasion}: {shorten(event.text, 90)}"]
    if recall.occasion == "failure" or recall.kind != "work":
        return [*lines, f"    {recall.why}", ""]
    titles = digests.titles(ctx, recall.sessions)
    lines += [f"    {short_name(session)}  {one_line(titles.get(session, ''))}" for session in recall.sessions]
    return [*lines, f"    because: {one_line(recall.why)}", ""]
