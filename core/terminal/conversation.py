"""A line of plain text in the REPL: a search, unless it is a phrase that a live session would act on."""

from core.commands import search
from core.commands.records import receipt, said
from core.commands.reply import Reply
from core.commands.slash import run_line
from core.memory.context import Context
from core.memory.detection import detect_in_message, has_intent
from core.store.events import USER_MESSAGE, Event
from core.store.log import Appender
from core.store.records import new_uid
from core.text.phrases import command_line, is_closing

_VERBS = {"goal": "Noted", "todo": "Kept"}


def answer_line(ctx: Context, line: str) -> list[Reply]:
    if command := command_line(line):
        return [run_line(ctx, command)]
    if line.startswith("/") and "/" not in line.split()[0][1:]:  # /usr/bin is a path to search for
        return [run_line(ctx, line)]
    if not has_intent(ctx, line):
        return [search.run(ctx, line)]
    found = [] if is_closing(line) else [search.run(ctx, line)]  # first, so that the line does not find itself
    with ctx.store.transaction():
        Appender(ctx.store).append(event := Event(ctx.session, f"repl/{new_uid()}", ctx.now(), USER_MESSAGE, line))
        records = detect_in_message(ctx.but(source_event=event.id), line)
    lines = [said(_VERBS[row.kind] if row.is_open else "Completed", row) for row in records]
    nothing = "No open goal needs a todo." if is_closing(line) else "That goal is noted already."
    return [*(reply for reply in found if reply.ok), receipt(ctx, lines or [nothing], records)]
