"""thread forget: reading what is to go, and the preview and receipt. `core/privacy/erasure/` does the work."""

from collections.abc import Sequence
from typing import TypedDict

from core.commands.catch_up import catch_up
from core.commands.pointers import damage_notice
from core.commands.reply import PROSE, Reply
from core.commands.upkeep import sessions_on_disk
from core.errors import BusyError, ConsentError, NotFoundError, ThreadError, UsageError
from core.learning.erasure import entries_quoting
from core.live import background
from core.memory.context import Context
from core.memory.ids import context_for, parse_reference
from core.memory.session_names import find_session
from core.privacy.erasure import old_secrets
from core.privacy.erasure import plan as plans
from core.privacy.erasure.erasing import Leftover
from core.privacy.erasure.plan import Plan
from core.store import erasure
from core.store.database import is_writable
from core.store.sessions import short_name
from core.text.escaping import one_line, plural, shorten

_PREVIEWED = 8


class ForgetReply(TypedDict):
    forgotten: bool
    events: int
    records: list[str]
    quotations: int
    quoted_by: list[str]
    problems: Sequence[str]


class SecretsReply(TypedDict):
    forgotten: bool
    rows: int


def plan(
    ctx: Context,
    target: str = "",
    *,
    text: str | None = None,
    everything: bool = False,
    this_project_only: bool = False,
) -> Plan:
    if bool(target) + (text is not None) + everything != 1:
        raise UsageError(
            "Name one thing to forget: an id such as event-12 or dec-3, a session, --text TEXT, or --everything."
        )
    ctx.require_user(f"thread forget {target or ('--everything' if everything else '--text TEXT')}")
    ctx = ctx.as_stored()
    if text is not None:
        return plans.of_text(ctx, text.strip(), catch_up, this_project_only=this_project_only)
    if everything:
        return plans.of_project(ctx, sessions_on_disk(ctx))
    reference = parse_reference(target)
    if reference and reference.kind and target not in erasure.sessions_in(ctx.store):
        try:
            return plans.of_row(context_for(ctx, reference), reference)
        except NotFoundError:  # a session may be listed as c7907325, but a mere c790 must not erase it
            if short_name(find_session(ctx, target) or "") != target:
                raise
    if (session := find_session(ctx, target, by_any_beginning=True)) is None:
        raise NotFoundError(
            f"There is no session or typed id (event-12, dec-3) {target[:80]!r}; `thread ls` lists the sessions."
        )
    return plans.of_session(ctx, session, catch_up)


def describe(made: Plan, *, done: bool) -> Reply:
    """Call it before erasing, in either form: afterwards nothing quotes a forgotten text."""
    quoting = entries_quoting(made.ctx, made.texts, [] if made.text else made.events)
    lines, problems = _summary(made, done=done), list(map(damage_notice, made.unreadable))
    if not done:
        lines += [f"  {row.typed_id}  {shorten(row.text, 64)}" for row in made.records[:_PREVIEWED]]
        lines += [f"  {event.typed_id}  {shorten(event.text, 64)}" for event in made.events[:_PREVIEWED]]
    if not (done and made.text):
        fate = "the text goes from it too" if made.text else "it stays until you edit it: improve edit {}"
        lines += [
            f"The {entry.kind} {entry.id} ({shorten(entry.title, 40)}) quotes it; {fate.format(entry.id)}"
            for entry in quoting
        ]
    elif quoting:
        lines.append(f"It was also removed from: {', '.join(entry.id for entry in quoting)}")
    data: ForgetReply = {
        "forgotten": done and made.is_found,
        "events": made.event_count,
        "records": [row.typed_id for row in made.records],
        "quotations": made.quotations,
        "quoted_by": [entry.id for entry in quoting],
        "problems": problems,
    }
    notes = (*problems, *([] if done else ["Nothing was erased; add --yes to go ahead."]))
    return Reply(data, "\n".join(lines), ok=done and made.is_found and not problems, notes=notes, view=PROSE)


def _summary(made: Plan, *, done: bool) -> list[str]:
    kept_out = f"From now on that text {'is' if done else 'would be'} taken out of whatever is captured or imported."
    if not made.is_found:
        return [f"Found nothing: no row holds {one_line(made.subject)}.", kept_out]
    counts = f"{plural(made.event_count, 'event')} and {plural(len(made.records), 'record')}"
    lines = [f"{'Forgot' if done else 'This would erase'} {one_line(made.subject)}: {counts}."]
    if made.quotations:
        lines.append(f"Quotations of it {'were' if done else 'are'} cut from {plural(made.quotations, 'other event')}.")
    if made.may_hide_rows:
        lines.append(f"Any isolated rows {'went' if done else 'go'} too, and are not counted or shown.")
    return [*lines, kept_out] if made.text else lines


def carry_out(made: Plan) -> Reply:
    reply = describe(made, done=True)
    left = plans.carry_out(made)
    if made.rows and sum(one.what == "rows" for one in left) == len(made.rows):
        raise ThreadError(" ".join(map(_told, left)))
    background.start(made.ctx)  # to build the indexes again
    if unerased := [_told(one) for one in left if one.what != "pages"]:
        data = {**reply.data, "problems": [*map(damage_notice, made.unreadable), *unerased]}
        reply = reply._replace(data=data, ok=False)
    return reply._replace(notes=(*reply.notes, *map(_told, left)))


def _told(left: Leftover) -> str:
    is_busy = isinstance(left.error, BusyError)
    if not (is_busy or left.what == "pages" or is_writable(left.path)):
        cause, cure = "it is read-only", "once it can be written"
    elif is_busy:
        cause, cure = "another process is using it", "once that has ended"
    else:
        cause, cure = "its disk is full or failing", "once there is room"
    if left.what == "rows":
        return f"Nothing was erased from {left.path}, because {cause}. Run this again {cure}."
    if left.what == "text":
        return f"The text is still in {left.path}, because {cause}. The next `thread` command erases it {cure}."
    return (
        f"The rows are erased, but old bytes may remain in {left.path}, because {cause}. "
        f"The next `thread` command overwrites them {cure}."
    )


def run(
    ctx: Context,
    target: str,
    *,
    text: str | None = None,
    everything: bool = False,
    secrets: bool = False,
    yes: bool = False,
) -> Reply:
    if secrets:
        if target or text is not None or everything:
            raise UsageError("--secrets takes no other target.")
        return _forget_secrets(ctx, yes=yes)
    made = plan(ctx, target, text=text, everything=everything)
    return carry_out(made) if yes else describe(made, done=False)


def _forget_secrets(ctx: Context, *, yes: bool) -> Reply:
    ctx.require_user("thread forget --secrets")
    if not (found := old_secrets.find(ctx)).total:
        return Reply(SecretsReply(forgotten=False, rows=0), "Nothing stored holds a secret that masking finds.", False)
    if not yes:
        lines = "".join(f"\n  {line}" for line in found.shown)
        raise ConsentError(
            f"This masks the secrets in {plural(found.total, 'stored row')}, such as:{lines}\nIt cannot be undone.",
            "Erase them?",
        )
    left = old_secrets.erase(ctx, found)
    text = f"Erased the secrets in {plural(found.total, 'stored row')}. The harnesses' own transcripts still hold them."
    return Reply(SecretsReply(forgotten=True, rows=found.total), text, notes=tuple(map(_told, left)), view=PROSE)
