"""The calls that changed some files, and the lines that they wrote."""

from collections.abc import Sequence
from typing import NamedTuple

from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Commit, Digest, Quote
from core.store.activity import Touch, failed_calls, touches_of
from core.store.events import Event
from core.text.edits import lines_changed
from core.text.toolcalls import action_of

_READ_EDITS = 400


class Edit(NamedTuple):
    file: str  # relative to the project
    call: Event
    added: set[str]  # as `comparable` gives them
    removed: set[str]


class Log:
    """The log as one question reads it. It keeps what it has read."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self._digests: dict[str, Digest | None] = {}
        self._failed: dict[str, set[str]] = {}

    def digest(self, session: str) -> Digest | None:
        if session not in self._digests:
            self._digests[session] = digests.get(self.ctx, session)
        return self._digests[session]

    def touches(self, files: list[str], since: str | None, until: str | None) -> list[tuple[str, Touch]]:
        """The calls that name one of the files, each with that file, the latest first."""
        wanted = set(files)
        found = touches_of(self.ctx.events.where(since=since, until=until), files)
        return [(file, touch) for touch in found if (file := _named(touch.path, wanted))]

    def edits(self, touches: list[tuple[str, Touch]], *, in_any_checkout: bool = False) -> list[Edit]:
        """Those of the calls that did change their file, the earliest first."""
        writes = [pair for pair in touches if action_of(pair[1].tool) == "write"][:_READ_EDITS]
        calls = {call.id: call for call in self.ctx.events.where(ids={touch.event for _, touch in writes})}
        return [
            Edit(file, call, *lines_changed(call.input))
            for file, touch in reversed(writes)
            if (call := calls.get(touch.event)) and self._took_effect(call)
            if in_any_checkout or self._is_in_project(call, file)
        ]

    def edits_before(self, act: Event | None, acts: Sequence[Quote | Commit]) -> list[Edit]:
        """A session's edits since the one of these acts that came before this one."""
        if not act or not (digest := self.digest(act.session)):
            return []
        earlier = self.ctx.events.get(max((one.event for one in acts if one.event < act.id), default=0))
        touches = self.touches([change.path for change in digest.files], earlier.ts if earlier else None, act.ts)
        return self.edits([pair for pair in touches if pair[1].session == act.session])

    def _is_in_project(self, call: Event, file: str) -> bool:
        """Only its digest knows where a session's checkout lay, and so which README.md a path means."""
        digest = self.digest(call.session)
        return digest is not None and any(change.path == file for change in digest.files)

    def _took_effect(self, call: Event) -> bool:
        if call.session not in self._failed:
            self._failed[call.session] = failed_calls(self.ctx.events.where(session=call.session))
        return not call.is_rewound and call.call not in self._failed[call.session]


def _named(stored: str, files: set[str]) -> str | None:
    """A path in another checkout is absolute, and ends in the file's."""
    path = stored.replace("\\", "/")
    if not (path.startswith(("/", "../")) or path[1:3] == ":/" or "worktrees/" in path):
        return path if path in files else None
    parts = path.split("/")
    return next((ending for start in range(len(parts)) if (ending := "/".join(parts[start:])) in files), None)
