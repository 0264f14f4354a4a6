"""The hooks after a tool call, which some harnesses send to a tool of the MCP server so that no process starts.

Nothing that stops a call depends on them, and the transcript has all that they report.
"""

import json
import os
from contextlib import suppress

from core import clock
from core.config import Home
from core.cues import Visit
from core.errors import UsageError
from core.files import remove
from core.harnesses import moment as moments
from core.harnesses import registry
from core.harnesses.hooks import Hooks
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json
from core.learning import layout
from core.live.callers import find_surroundings
from core.serve.contexts import Contexts
from core.serve.hook import starting_folder
from core.serve.host import answer_moment, is_switched_off
from core.store import health
from core.store.database import IN_A_HOOK

_STEPS_BETWEEN_READINGS = 10


class ResidentHooks:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._contexts = Contexts(home, IN_A_HOOK)
        self._progress: tuple[Moment, str] | None = None
        self._steps = 0
        self._lessons_checked: str | None = None  # their signature then; None after a reading of the transcript
        self._searched_to: dict[str, int] = {}  # by transcript

    def answer(self, arguments: Json, meta: Json) -> str:
        """What a command hook would print. Raises UsageError for a call that no hook of ours makes."""
        live = registry.live_harnesses().get(name := str(arguments.get("harness")))
        if not (live and live.sends_hooks_to_server):
            raise UsageError("This is not a hook of a harness that sends hooks to this server.")
        hooks = registry.harness(name).hooks()
        payload = hooks.from_server_call(arguments, meta)
        if (event := str(payload.get("hook_event_name"))) not in hooks.server_fields:
            raise UsageError("Only the hooks after a tool call are answered here.")
        if is_switched_off():
            return "{}"
        try:
            moment = hooks.moment_of(payload, clock.now())
            folder, moment.keeps_events = find_surroundings(self._home, name, moment.session) or (
                starting_folder(live, moment),
                any(map(os.path.exists, moment.transcripts)),
            )
            visit, answer = Visit(self._home.data, name, payload), Answer()
            is_step = moment.kind == moments.STEP or not live.has_steps
            has_cue = (is_step and self._may_owe_lessons(moment)) or visit.has_cue_for_server()
            if has_cue or moment.events:
                answer = answer_moment(self._contexts.get(folder, moment.session), moment, has_cue=has_cue)
            remove(visit.unanswered_file)
            health.clear_failure(self._home, name, health.SERVER)
            if is_step and self._is_time_to_read(moment, hooks):
                moment.kind, moment.events = moments.PROGRESS, []
                self._progress = moment, folder
                self._lessons_checked = None
            return json.dumps(hooks.output(event, answer), ensure_ascii=False)
        except Exception as error:
            health.note_failure(self._home, name, health.SETUP, str(health.as_thread_error(self._home, error)))
            return "{}"

    def _may_owe_lessons(self, moment: Moment) -> bool:
        """The cues do not know of a lesson that was added in this turn, nor of a prompt that a reading found."""
        if moment.agent:
            return False
        last, self._lessons_checked = self._lessons_checked, layout.signature(self._home)
        return last != self._lessons_checked

    def _is_time_to_read(self, moment: Moment, hooks: Hooks) -> bool:
        """Reading many steps costs little more than reading one. Only a prompt of the user's cannot wait."""
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_READINGS == 0:
            return True
        for path in moment.transcripts[:1] if hooks.prompt_mark else ():
            with suppress(OSError), open(path, "rb") as file:
                is_new = path not in self._searched_to
                file.seek(self._searched_to.get(path, os.path.getsize(path)))
                added, self._searched_to[path] = file.read(), file.tell()
                return is_new or hooks.prompt_mark in added
        return False

    def catch_up(self) -> None:
        """Read on in the transcript, once the answer is sent and the agent no longer waits."""
        if self._progress:
            (moment, folder), self._progress = self._progress, None
            with suppress(Exception):  # the next hook meets it too, and notes it
                answer_moment(self._contexts.get(folder, moment.session), moment)
        self._contexts.rest()

    def close(self) -> None:
        self._contexts.close()
