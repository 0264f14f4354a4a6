"""Running slash lines from a terminal, a pipe or a transcript. One bad line never ends the run."""

import sys
import time
from collections.abc import Callable
from functools import partial

from core.commands.catch_up import catch_up
from core.commands.conversation import answer_line
from core.commands.replay import Replay
from core.commands.reply import Reply
from core.commands.slash import parse_line
from core.commands.table import COMMANDS
from core.config import load_settings
from core.errors import LimitError, ThreadError
from core.memory.context import Context
from core.store.events import Event
from core.store.health import as_thread_error
from core.terminal.arguments import stdin_lines
from core.terminal.output import agrees, print_json, say, show
from core.text.escaping import shorten

LEAVING = ("/quit", "/exit", "/q")
_POLL_SECONDS = 0.3


def help_text() -> str:
    usages = [(f"/{command.name} {command.usage}".strip(), command.summary) for command in COMMANDS]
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
        name = line.split()[0].lower().replace("thread-", "") if line else ""
        if name in ("/help", "/?"):
            return [Reply({"commands": [f"/{command.name}" for command in COMMANDS]}, help_text())]
        if self._interactive and line.lower() == "/improve-review":
            from core.terminal.review import review

            review(ctx)
            return []
        if self._asks_session and name in ("/iso", "/uniso", "/pub"):
            from core.terminal.prompts import choose_session

            ctx = choose_session(ctx, None)
        if self._interactive and name == "/forget" and not (parsed := parse_line(line)).options:
            from core.commands.forget import plan
            from core.terminal.prompts import confirm_forgetting

            return [confirm_forgetting(plan(ctx, *parsed.arguments))]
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


def run_transcript(replay: Replay, *, follow: bool, yes: bool, as_json: bool) -> bool:
    runner, applied, skipped = LineRunner(replay.ctx, as_json=as_json), [], []

    def offer(event: Event, line: str) -> list[Reply]:
        say(f"> {shorten(line, 2000)}")
        if foreign := replay.foreign_id(event, line):
            say(f"{'Skipped' if yes else 'Careful'}: {foreign} does not name a row that this transcript made.")
        if not (not foreign if yes else agrees("Apply it?")):
            skipped.append(event.id)
            return []
        reply = replay.apply(event, line)
        applied.append(event.id)
        return [reply]

    try:
        while True:
            for event, line in replay.new_commands():
                runner.attempt(partial(offer, event, line))
            while replay.tally.problems:
                say("{file}:{line}: {reason}".format(**replay.tally.problems.pop(0)))
            if not follow:
                break
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        if not follow:
            raise
    hint = " Pass --yes to apply without asking." if skipped and not yes and not sys.stdin.isatty() else ""
    say(f"Applied {len(applied)} and skipped {len(skipped)} in {replay.ctx.project.root}.{hint}")
    return not runner.has_failed
