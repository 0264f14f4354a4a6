"""Long tool output, which Claude Code moves out of the transcript into `<session>/tool-results/`."""

import os
from collections.abc import Iterator

from core import clock
from core.files import names_in
from core.history.lines import MAX_LINE_BYTES
from core.history.source import Batch, Heading, Source
from core.history.tally import Tally
from core.store.cursors import Cursor
from core.store.events import TOOL_RESULT, Event

_FOLDER = "tool-results"


def is_spill(path: str) -> bool:
    return os.path.basename(os.path.dirname(os.path.abspath(path))) == _FOLDER and path.endswith((".txt", ".json"))


def spills_of(transcript: str) -> list[str]:
    folder = os.path.join(transcript.removesuffix(".jsonl"), _FOLDER)
    return [path for name in names_in(folder) if is_spill(path := os.path.join(folder, name))]


class Spill(Source):
    @property
    def _session_folder(self) -> str:
        return os.path.dirname(os.path.dirname(os.path.abspath(self.path)))

    def heading(self) -> Heading:
        return Heading(os.path.basename(self._session_folder), depth=1)

    def parent_files(self, session: str) -> list[str]:
        return [self._session_folder + ".jsonl"]

    def read(self, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        if cursor:  # it is written once
            tally.known += 1
        elif self.size > MAX_LINE_BYTES:
            tally.bad_line(self.path, None, f"longer than the limit of {MAX_LINE_BYTES >> 20} MB")
        else:
            batch = Batch()
            batch.events, batch.cursor, batch.size = [(None, self._event())], {"size": self.size}, self.size
            yield batch

    def _event(self) -> Event:
        with open(self.path, encoding="utf-8", errors="replace") as file:
            body = file.read()
        name, ts = os.path.basename(self.path), clock.parse_time(os.path.getmtime(self.path))
        session, call = os.path.basename(self._session_folder), os.path.splitext(name)[0]
        # A file's time changes when it is copied, so it cannot place the output outside an isolated stretch.
        return Event(session, f"{_FOLDER}/{name}", ts, TOOL_RESULT, body, call=call, meta={"undated": True})
