"""thread-reg: record a decision, goal, preference or document, or list them."""

from core.commands.records import listing, receipt, said, visible_rows
from core.commands.reply import Reply
from core.errors import UsageError
from core.memory.assets import MAX_FOLDER_FILES, register_path
from core.memory.context import USER, Context
from core.memory.evidence import citing_events, evidence_of, words_behind
from core.memory.ids import EVENT, SPELLING_OF, find_event, parse_kind, parse_reference, parse_references
from core.memory.register import Registered, overlapping, propose, register_decision, register_feedback, register_goal
from core.project import remember
from core.store.events import Event
from core.store.records import ASSET, CANDIDATE, DECISION, FEEDBACK, GOAL
from core.text.escaping import one_line, plural, shorten


def run(
    ctx: Context,
    kind: str = "",
    text: str = "",
    *,
    supersedes: str = "",
    propose: bool = False,
    is_global: bool = False,
    cited: str = "",
) -> Reply:
    if not kind:
        raise UsageError("Name a kind: ast, dec, fdb or gol, as in `thread-reg dec use SQLite`.")
    kind = parse_kind(kind)
    if (supersedes or propose or cited) and kind != DECISION:
        raise UsageError("--supersedes, --propose and --from go with dec only.")
    if is_global and kind != FEEDBACK:
        raise UsageError("--global goes with fdb only.")
    if not text:
        if supersedes or propose or cited:
            raise UsageError("The decision's text is missing; write it before the option.")
        rows = [row for row in visible_rows(ctx, kind) if row.is_global or not is_global]
        example = "PATH" if kind == ASSET else "TEXT"
        return listing(ctx, rows, f"Nothing here yet. Add one with `thread-reg {SPELLING_OF[kind]} {example}`.")
    if kind == ASSET:
        return _register_assets(ctx, text.strip())
    evidence = _events_named(ctx, cited) if cited or ctx.actor == USER else words_behind(ctx, text)
    made = _register(ctx, kind, text, _predecessor(supersedes), evidence, propose, is_global)
    if not is_global:
        remember(ctx.home, ctx.project)
    return describe_registered(ctx, made)


def _predecessor(typed: str) -> int | None:
    if not typed:
        return None
    references = parse_references(typed)
    if len(references) != 1 or references[0].kind not in ("", DECISION):
        raise UsageError("--supersedes takes the id of one decision, such as 3.")
    return references[0].number


def _events_named(ctx: Context, typed: str) -> list[Event]:
    events = []
    for word in typed.replace(",", " ").split():
        reference = parse_reference(word)
        if reference is None or reference.kind not in ("", EVENT):
            raise UsageError(
                f"--from takes the ids of events, such as event-12 or event-12,event-15, not {word[:40]!r}."
            )
        if reference.project_tag not in ("", ctx.project.tag):
            raise UsageError(f"{word} belongs to another project; record the decision there, with --project.")
        events.append(find_event(ctx, reference.number))
    return events


def _register(
    ctx: Context,
    kind: str,
    text: str,
    supersedes: int | None,
    evidence: list[Event],
    is_proposal: bool,
    is_global: bool,
) -> Registered:
    if is_global:  # a candidate belongs to one project
        ctx.require_user(f"/thread-reg fdb {one_line(text)} --global")
    if kind == GOAL:
        return register_goal(ctx, text)
    note = citing_events(evidence) if evidence else None
    if kind == DECISION and is_proposal:
        return propose(ctx, text, DECISION, supersedes, evidence=note)
    if kind == DECISION:
        return register_decision(ctx, text, supersedes, evidence=note)
    return (
        register_feedback(ctx, text, is_global=is_global)
        if ctx.actor == USER
        else propose(ctx, text, FEEDBACK, evidence=note)
    )


def describe_registered(ctx: Context, made: Registered, verb: str = "Recorded") -> Reply:
    record = made.record
    lines = [said(verb if made.is_new else "Already recorded as", record)]
    if made.replaced:
        private_only = record.private and not made.replaced.private
        lines.append(
            said("Supersedes", made.replaced) + (" (for this session only, until published)" if private_only else "")
        )
    elif made.is_new and record.kind == DECISION and (old := overlapping(ctx, record.text, record.number)):
        lines.append(one_line(f"Does it supersede decision {old.short_id} ({shorten(old.text, 100)})?"))
        lines.append(f"If so, that one has to go: thread-rev dec {old.number}")
    if record.kind == CANDIDATE:
        lines.append(f"It binds nothing until the user confirms it: thread-cfm do {record.short_id}")
    elif record.kind == FEEDBACK:
        names = " or ".join(f"`{name}`" for name in (record.bans or "").splitlines())
        stops = f"Any tool or shell command named {names} will be stopped." if names else "It stops no tool."
        lines.append(f"Kept as a {record.label}{' for every project' if record.is_global else ''}. {stops}")
    if made.is_new and record.kind != GOAL:
        from core.recall.team.statements import TeamMemory  # a listing need not load it

        lines += TeamMemory.of(ctx).objections(record.text)
    if evidence := evidence_of(ctx, record):
        lines.append(f"Evidence: {', '.join(event.typed_id for event in evidence)}")
    if record.author == "agent":
        lines.append("Labelled as the agent's own.")
        if made.replaced and made.replaced.author != "agent":
            lines.append("It replaces a decision of the user's: tell them so.")
    return receipt(ctx, lines, [record], created=made.is_new)


def _register_assets(ctx: Context, path: str) -> Reply:
    made, was_cut = register_path(ctx, path)
    lines = [said("Recorded" if one.is_new else "Already recorded as", one.record) for one in made]
    if len(made) > 1:
        lines.insert(0, f"Registered {plural(len(made), 'file')} from {one_line(path)}")
    if was_cut:
        lines.append(
            f"Stopped at the limit of {MAX_FOLDER_FILES} files; register the other files or subfolders by name."
        )
    return receipt(ctx, lines, [one.record for one in made], truncated=was_cut)
