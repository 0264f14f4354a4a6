"""What happens at each moment of a live session, in any harness. Fails open, and notes every failure."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from core.commands.capture import capture, drain, improving, read_transcripts
from core.commands.improve import live as improve
from core.errors import BusyError, StoreError, ThreadError
from core.harnesses import moment as moments
from core.harnesses.moment import Answer, Moment
from core.live import spool
from core.memory.context import Context
from core.store import health, sessions
from core.store.events import TOOL_RESULT, Event, last_event_id, select_events
from core.text.budget import Budget, Measure
from core.text.phrases import command_line
from core.text.toolcalls import OWN_TOOLS

_INDEXING_SECONDS = 3.0
_INDEX_EVERY_EVENTS = 300


class Responder:
    def __init__(
        self, ctx: Context, moment: Moment, limit: int, measure: Measure, distil: Callable[[], None] | None = None
    ) -> None:
        self.ctx = ctx
        self.moment = moment
        self.answer = Answer()
        self._room, self._measure = limit, measure
        self._distil = distil or self._distil_in_another_process
        self._failure: str | None = None
        self._has_captured = True

    @staticmethod
    def is_command(prompt: object) -> bool:
        return isinstance(prompt, str) and command_line(prompt) is not None

    @staticmethod
    def while_excluded(moment: Moment) -> Answer:
        answer = Answer()
        if moment.command_lines:
            answer.reply = "Nothing is stored for this folder, because the `exclude` setting names it."
        return answer

    def respond(self) -> Answer:
        moment, ctx = self.moment, self.ctx
        if moment.kind == moments.SESSION_START and moment.agent:
            return self.answer
        standing = self._warning() if moment.kind == moments.SESSION_START else ""
        self._attempt(self._capture)
        if self.answer.reply is None and (step := getattr(self, f"_at_{moment.kind}", None)):
            self._attempt(step)
        if moment.kind == moments.SESSION_START:
            self.answer.message = self._warning() or standing or self.answer.message
        if self._failure is None and self._has_captured:
            with suppress(OSError):
                health.note_capture(ctx.home, moment.harness, ctx.project.key)
        return self.answer

    def _warning(self) -> str:
        return health.take_warning(self.ctx.home, self.moment.harness, self.ctx.project.key, self._failure)

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BusyError:
            pass
        except Exception as error:
            if self._failure is None:
                self._failure = str(health.as_thread_error(self.ctx.home, error))
                health.note_failure(self.ctx.home, self.moment.harness, self.ctx.project.key, self._failure)

    def _capture(self) -> None:
        moment = self.moment
        if moment.kind in (moments.BEFORE_TOOL, moments.AFTER_TOOL, moments.STEP):
            spool.mask_events(moment)
        if moment.kind in (moments.AFTER_TOOL, moments.STEP):
            self._has_captured = False
            # The transcript lags here, so its copy is given time to arrive. dsh sends its own events.
            if moment.events and moment.harness != "dsh":
                spool.put(self.ctx.project, moment)
            return
        try:
            drain(self.ctx, except_tool_results=moment.kind in moments.MID_TURN)
            capture(self.ctx, moment, self.answer)
        except Exception as error:
            self._has_captured = False
            self._keep_for_later(error)
            raise

    def _keep_for_later(self, error: Exception) -> None:
        moment = self.moment
        is_command = bool(moment.command_lines)
        cause = "The store is busy." if isinstance(error, BusyError) else health.as_thread_error(self.ctx.home, error)
        if is_command:
            self.answer.reply = f"Error: {cause} This line was not applied."
        if isinstance(error, ThreadError | OSError) or type(error).__module__ == "sqlite3":  # a bug would only recur
            spool.mask_events(moment)
            spool.put(self.ctx.project, moment)
            if is_command:
                self.answer.reply = f"{cause} The line is kept, and is applied once the store can be written."

    def _budget(self, chars: int) -> Budget:
        return Budget(chars, self._room, self._measure)

    def _send(self, what: str, block: str) -> None:
        if not block:
            return
        self.answer.context.append(block)
        self._room -= self._measure(block) + 1
        with suppress(BusyError, StoreError), self.ctx.store.transaction() as db:
            counts = ((f"sent {what}", 1), (f"sent {what} characters", len(block)))
            db.executemany(
                "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value", counts
            )

    def _anchor(self, *, after_compaction: bool = False) -> None:
        from core.commands.delivery import card_within
        from core.memory.delta import start_delta

        ctx = self.ctx
        # Before the card is read, so that no change falls between. A store that cannot be written still has a card.
        with suppress(BusyError, StoreError), ctx.store.transaction():
            start_delta(ctx)
            sessions.set_state(ctx.store, ctx.session, sessions.ANCHORED, True)
        card = card_within(ctx, self._budget(ctx.settings.budget_chars), after_compaction=after_compaction)
        self._send("cards", card.text)

    def _is_anchored(self) -> bool:
        return bool(sessions.get_state(self.ctx.store, self.ctx.session, sessions.ANCHORED))

    def _at_session_start(self) -> None:
        from core.project import link_advice
        from core.serve.callers import forget_old_calls

        if not self._is_anchored() or self.moment.reason != "resume":  # a resumed session still holds its card
            self._anchor()
        forget_old_calls(self.ctx.home)
        self.answer.message = link_advice(self.ctx.home, self.ctx.project) or ""

    def _at_compaction(self) -> None:
        if not self.moment.agent:
            self._anchor(after_compaction=True)
            with improving(self.ctx, self.moment.harness):
                improve.new_window(self.ctx)
            self._inject(None)

    def _at_prompt(self) -> None:
        from core.memory.delta import take_delta

        if self.moment.agent:
            return
        if not self._is_anchored():
            self._anchor()
        else:
            with suppress(BusyError):
                self._send("deltas", take_delta(self.ctx, self._budget(self.ctx.settings.budget_chars)).text)
        health.clear_failure(self.ctx.home, self.moment.harness, health.IMPROVE)
        self._inject(self.moment.events[-1].body if self.moment.events else None)

    def _inject(self, prompt: str | None) -> None:
        if not self.moment.agent:
            with improving(self.ctx, self.moment.harness):
                self._send("lessons", improve.inject(self.ctx, prompt, self._budget(self._room)))

    def _at_before_tool(self) -> None:
        from core.memory.bans import ban_reason

        call = self.moment.events[0]
        if (call.tool or "").endswith(OWN_TOOLS):
            from core.serve.callers import note_caller

            note_caller(self.ctx, call)
            return
        self.answer.denial = ban_reason(self.ctx, call.tool or "", call.input)
        if not self.answer.denial:
            with improving(self.ctx, self.moment.harness):
                self.answer.denial = improve.before_tool(self.ctx, call) or ""
        if not self.answer.denial:
            self._index(when_behind_by=_INDEX_EVERY_EVENTS)

    def _at_after_tool(self) -> None:
        self._learn_from_results()
        if self.moment.harness == "codex":  # it has no step of its own
            self._inject(None)

    def _at_step(self) -> None:
        self._learn_from_results()
        self._inject(None)

    def _learn_from_results(self) -> None:
        events = self.moment.events
        for call, result in zip(events[::2], events[1::2], strict=True):
            if result.meta and result.meta.get("outcome_unknown"):
                if (logged := self._logged_result(result)) is None:
                    continue
                result = logged
            with improving(self.ctx, self.moment.harness):
                improve.observe(self.ctx, [call, result])
                if result.error:
                    self._send("lessons", improve.after_failure(self.ctx, call, result, self._budget(self._room)))

    def _logged_result(self, result: Event) -> Event | None:
        with suppress(BusyError):
            read_transcripts(self.ctx, self.moment)
        where = "session = :viewer AND origin IN (:origin, :exit) AND kind = :kind"
        origins = {"origin": result.origin, "exit": result.origin.removesuffix("result") + "exit"}
        return next(
            select_events(
                self.ctx.store, self.ctx.session, where, "ORDER BY +id DESC LIMIT 1", kind=TOOL_RESULT, **origins
            ),
            None,
        )

    def _at_turn_end(self) -> None:
        if self.moment.agent:
            return
        with improving(self.ctx, self.moment.harness):
            improve.turn_ended(self.ctx)
            if improve.distillation_due(self.ctx):
                self._distil()
        self._index()

    def _index(self, when_behind_by: int = 0) -> None:
        """Indexing happens along the way, so that the first search does not pay for a whole session."""
        store, session = self.ctx.store, self.ctx.session
        last = last_event_id(store)
        if last - sessions.get_state(store, session, "indexed", 0) > when_behind_by:
            from core.search.history import update_index

            update_index(self.ctx, seconds=_INDEXING_SECONDS if not when_behind_by else 0.3)
            with store.transaction():
                sessions.set_state(store, session, "indexed", last)

    def _distil_in_another_process(self) -> None:
        ctx = self.ctx
        if ctx.settings.capture_base_url and ctx.settings.capture_model:
            import subprocess

            command = [
                sys.executable,
                "-I",
                "-m",
                "core.serve.distiller",
                self.moment.harness,
                *ctx.home,
                ctx.project.worktree,
            ]
            quiet = subprocess.DEVNULL
            subprocess.Popen(
                command,
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                cwd=os.path.dirname(ctx.project.folder),
                start_new_session=True,
            )
