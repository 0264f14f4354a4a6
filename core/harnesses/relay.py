"""The Python side of a harness's plugin: what its requests to the bridge mean."""

from collections.abc import Callable

from core import clock
from core.config import Home
from core.harnesses.harness import Harness
from core.harnesses.hooks import Hooks
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json, path_of

Respond = Callable[[Moment, str | None], Answer]  # takes a moment through the pipeline, in a folder


class Relay:
    """By default a plugin sends `{"type": "hook", "payload": …}`, with a payload in the common terms of hooks."""

    def __init__(self, harness: Harness, home: Home) -> None:
        self.harness = harness
        self.home = home

    def offer(self) -> Json:
        """What the plugin is told at its start, beside the tools and commands."""
        return {}

    def caller(self, request: Json) -> tuple[str | None, str | None]:
        """The folder and the session that a call of one of our tools comes from."""
        return path_of(request.get("cwd")), request.get("session_id")

    def shows_warning(self, request: Json) -> bool:
        """Whether the plugin shows the user the `message` of its answer to this request."""
        return isinstance(payload := request.get("payload"), dict) and payload.get("hook_event_name") == "SessionStart"

    def completed(self, payload: Json) -> Json:
        """The payload, with the fields added that the plugin cannot know."""
        return payload

    def answer(self, request: Json, respond: Respond) -> Json | None:
        payload = self.completed(request["payload"])
        moment = Hooks(self.harness).moment_of(payload, clock.now())
        moment.host, moment.parent = payload.get("host"), payload.get("parent_session")
        moment.has_lost, moment.takes_context = payload.get("has_lost"), payload.get("takes_context", True)
        return vars(respond(moment, moment.cwd))
