"""Running slash lines from a terminal, a pipe or a transcript. One bad line never ends the run."""

import sys
import time
from collections.abc import Callable
from functools import partial

from core.commands import forget
from core.commands.catch_up import catch_up
from core.commands.reply import Reply
from core.commands.slash import parse_line
from core.commands.table import SLASH_TABLE, find_command
from core.config import load_settings
from core.errors import LimitError, ThreadError
from core.memory.context import Context
from core.store.events import Event
from core.store.health import as_thread_error
from core.terminal.conversation import answer_line
from core.terminal.output import agrees, print_json, say, show
from core.terminal.prompts import choose_session, confirm_forgetting
from core.terminal.stdin import stdin_lines
from core.terminal.typed_commands import TypedCommands
from core.text.escaping import shorten

LEAVING = ("/quit", "/exit", "/q")
_POLL_SECONDS = 0.3


def help_text() -> str:
    usages = [
        (f"/{command.name} {command.usage}".strip(), command.summary.partition(".")[0]) for command in SLASH_TABLE
    ]
    width = max(len(usage) for usage, _ in usages)
    lines = [f"{usage:{width}}  {summary}" for usage, summary in (*usages, ("/quit", "Leave"))]
    notes = [
        "/reg is short for /thread-reg. Options go before or after the text.",
        "Other text is searched; a task such as `fix the login page` also sets a goal.",
    ]
    return "\n".join([*lines, "", *notes])


class LineRunner:
    def __init__(self, ctx: Context, *, as_json: bool, interactive: bool = False, asks_session: bool = False) -> None:
        self.ctx = ctx
        self.has_failed = False
        self._as_json = as_json
        self._interactive = interactive
        self._asks_session = asks_session

    def run(self, line: str, where: str = "") -> None:
        self.attempt(lambda: self._answer(line), where)

    def attempt(self, work: Callable[[], list[Reply]], where: str = "") -> None:
        try:
            replies = work()
        except BrokenPipeError:
            raise
        except Exception as unexplained:
            self.report(as_thread_error(self.ctx.home, unexplained), where)
            return
        for reply in replies:
            show(reply, as_json=self._as_json)

    def report(self, error: ThreadError, where: str) -> None:
        self.has_failed = True
        if self._as_json:
            print_json({"status": "error", "error": str(error)})
        say(f"Error: {where}{error}")

    def _answer(self, line: str) -> list[Reply]:
        ctx = self.ctx.but(settings=load_settings(self.ctx.home))
        ctx.refresh()
        catch_up(ctx)
        first_word = line.split()[0].lower() if line else ""
        if first_word.replace("thread-", "") in ("/help", "/?"):
            return [Reply({"commands": [f"/{command.name}" for command in SLASH_TABLE]}, help_text())]
        command = find_command(first_word[1:]) if first_word.startswith("/") else None
        if command and command.asks_session and self._asks_session:
            ctx = choose_session(ctx)
        if self._interactive and line.lower() == "/improve-review":
            from core.terminal.review import review  # loads Rich

            review(ctx)
            return []
        if self._interactive and command and command.name == "forget":
            _, arguments, options = parse_line(line)
            if "yes" not in options:
                return [confirm_forgetting(forget.plan(ctx, *arguments, **options))]
        return answer_line(ctx, line) if line else []


def run_pipe(ctx: Context, *, as_json: bool) -> bool:
    runner = LineRunner(ctx, as_json=as_json)
    for number, line in enumerate(stdin_lines(), 1):
        if isinstance(line, LimitError):
            runner.report(line, f"line {number}: ")
        elif (line := line.lstrip("\ufeff").strip()).lower() in LEAVING:
            break
        else:
            runner.run(line, f"line {number}: ")
    return not runner.has_failed


def run_transcript(commands: TypedCommands, *, follow: bool, yes: bool, as_json: bool) -> bool:
    runner, applied, skipped = LineRunner(commands.ctx, as_json=as_json), [], []

    def offer(event: Event, line: str) -> list[Reply]:
        say(f"> {shorten(line, 2000)}")
        if foreign := commands.foreign_id(event, line):
            say(f"{'Skipped' if yes else 'Careful'}: {foreign} does not name a row that this transcript made.")
        if not (not foreign if yes else agrees("Apply it?")):
            skipped.append(event.id)
            return []
        reply = commands.apply(event, line)
        applied.append(event.id)
        return [reply]

    try:
        while True:
            for event, line in commands.new_commands():
                runner.attempt(partial(offer, event, line))
            while commands.tally.problems:
                say(str(commands.tally.problems.pop(0)))
            if not follow:
                break
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        if not follow:
            raise
    hint = " Pass --yes to apply without asking." if skipped and not yes and not sys.stdin.isatty() else ""
    say(f"Applied {len(applied)} and skipped {len(skipped)} in {commands.ctx.project.root}.{hint}")
    return not runner.has_failed
