"""One run of a command from a shell: its context, and how its reply is shown."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from core.commands.acting import shell_context
from core.commands.catch_up import catch_up
from core.commands.declaration import Command
from core.commands.reply import Reply
from core.errors import NotFoundError
from core.memory.context import AGENT, Context
from core.privacy.hiding import require_agent_may_read
from core.terminal.boundary import leave_closed_pipe
from core.terminal.output import say, show
from core.terminal.prompts import choose_session


class Call(NamedTuple):
    command: Command
    as_json: bool = False
    project: str | None = None
    session: str | None = None

    @contextmanager
    def acting(self) -> Iterator[Context]:
        ctx = shell_context(self.project, self.session)
        try:
            if self.command.catches_up:
                for problem in ctx.settings.problems:
                    say(f"Warning: {problem}")
                if ctx.actor == AGENT:
                    require_agent_may_read(ctx)
                catch_up(ctx)
            yield choose_session(ctx) if self.command.asks_session and not self.session else ctx
        except BrokenPipeError:  # Click would turn this into exit code 1
            leave_closed_pipe()
        except NotFoundError as error:
            if ctx.store.exists or not self.command.reads_memory:
                raise
            from core.commands.pointers import nothing_here

            raise NotFoundError(
                "\n".join([str(error), "This project has no memory yet.", *nothing_here(ctx)])
            ) from None
        finally:
            ctx.close()

    def finish(self, reply: Reply) -> None:
        show(reply, as_json=self.as_json)
        if not reply.ok:
            sys.exit(1)

    def run(self, work: Callable[[Context], Reply]) -> None:
        with self.acting() as ctx:
            self.finish(work(ctx))
