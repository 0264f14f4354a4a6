"""Long tool output, which Claude Code moves out of the transcript into `<session>/tool-results/`."""

import os
from datetime import UTC, datetime

from core import clock
from core.files import names_in
from core.history.ingest import Tally, store_events
from core.history.lines import MAX_LINE_BYTES
from core.history.reader import Reader
from core.memory.context import Context
from core.store.events import TOOL_RESULT, Event

FOLDER = "tool-results"


def is_spill(path: str) -> bool:
    return os.path.basename(os.path.dirname(os.path.abspath(path))) == FOLDER and path.endswith((".txt", ".json"))


def transcript_of(spill: str) -> str:
    return os.path.dirname(os.path.dirname(os.path.abspath(spill))) + ".jsonl"


def spills_of(transcript: str) -> list[str]:
    folder = os.path.join(transcript.removesuffix(".jsonl"), FOLDER)
    return [path for name in names_in(folder) if is_spill(path := os.path.join(folder, name))]


def identity(spill: str) -> tuple[str, str]:
    """Session and origin."""
    return os.path.basename(transcript_of(spill)).removesuffix(".jsonl"), f"{FOLDER}/{os.path.basename(spill)}"


def store_spill(ctx: Context, spill: str, tally: Tally) -> None:
    if ctx.store.value("SELECT 1 FROM events WHERE session = ? AND origin = ?", identity(spill)):
        tally.known += 1
    elif os.path.getsize(spill) > MAX_LINE_BYTES:
        tally.bad_line(spill, None, f"longer than the limit of {MAX_LINE_BYTES >> 20} MB")
    else:
        event = _event(spill)
        with ctx.store.transaction():
            store_events(ctx, Reader(spill), [(None, event)], tally)


def _event(spill: str) -> Event:
    with open(spill, encoding="utf-8", errors="replace") as file:
        body = file.read()
    ts = clock.stamp(datetime.fromtimestamp(os.path.getmtime(spill), UTC))
    call = os.path.splitext(os.path.basename(spill))[0]
    # A file's time changes when it is copied, so it cannot place the output outside an isolated stretch.
    return Event(*identity(spill), ts, TOOL_RESULT, body, call=call, meta={"undated": True})
