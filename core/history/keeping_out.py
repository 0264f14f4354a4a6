"""Leaving out of a source what its session said from the moment that it entered an excluded folder."""

from core.history.source import Batch
from core.history.tally import Tally
from core.memory.context import Context
from core.privacy.exclusion import excluding_folder, keep_out, kept_out_by
from core.store.events import FACT, Event


class Gate:
    def __init__(self, ctx: Context, tally: Tally) -> None:
        self._ctx = ctx
        self._tally = tally
        self._by_folder: dict[str | None, str | None] = {None: None}
        self._by_session: dict[str, str | None] = {}

    def filter(self, batch: Batch) -> bool:
        """True if something was left out."""
        if not (self._ctx.settings.exclude or self._ctx.settings.exclusion_problem):
            return False
        before = len(batch.events)
        batch.events = [
            (line, event)
            for line, event in batch.events
            if not self._is_out(event.session, _folder_of(event), batch.forked_from)
        ]
        if left_out := before - len(batch.events):
            self._tally.dropped["excluded folder"] += left_out
        return left_out > 0

    def _is_out(self, session: str, folder: str | None, parent: str | None) -> bool:
        home, settings = self._ctx.home, self._ctx.settings
        if settings.exclusion_problem:
            return True
        if session not in self._by_session:
            self._by_session[session] = kept_out_by(home, settings, session)
        if self._by_session[session]:
            return True
        if folder and folder not in self._by_folder:
            self._by_folder[folder] = excluding_folder(home, settings, folder)
        if cause := self._by_folder[folder or None] or (parent and kept_out_by(home, settings, parent)):
            keep_out(home, session, cause)
            self._by_session[session] = cause
        return bool(cause)


def _folder_of(event: Event) -> str | None:
    """Some harnesses name the folder in every record, and some only note that it has changed."""
    return event.body if event.kind == FACT and event.meta.get("name") == "folder" else event.cwd
