"""Moments that wait for the store: a file each, so that writing one takes no lock."""

import json
import os
import time
from contextlib import suppress

from core.errors import ThreadError
from core.files import names_in, read_text, write_atomically
from core.harnesses.moment import AFTER_TOOL, STEP, Moment
from core.project import Project
from core.store.events import Event

FOLDER = "spool"


def mask_events(moment: Moment) -> None:
    for event in moment.events:
        event.mask()


def put(project: Project, moment: Moment) -> None:
    """The events must have been masked."""
    events = [
        {name: value for name, value in vars(event).items() if not hasattr(Event, name)}
        | {"images": [(kind, data.hex()) for kind, data in event.images or ()]}
        for event in moment.events
    ]
    # The names keep the order of arrival even if the clock steps back.
    numbers = [int(name[:20]) + 1 for name in map(os.path.basename, waiting(project)[-1:]) if name[:20].isdecimal()]
    name = f"{max([time.time_ns(), *numbers]):020}-{os.getpid()}.{moment.kind}.json"
    path = os.path.join(project.folder, FOLDER, name)
    write_atomically(path, json.dumps(vars(moment) | {"events": events}), durable=False)


def waiting(project: Project) -> list[str]:
    folder = os.path.join(project.folder, FOLDER)
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".json")]


def holds_tool_result(path: str) -> bool:
    return path.endswith((f".{AFTER_TOOL}.json", f".{STEP}.json"))


def load(path: str) -> Moment | None:
    """None if another process has taken the file. A damaged file is set aside; the transcript has its events."""
    try:
        if (text := read_text(path)) is None:
            return None
        fields = json.loads(text)
        events = [
            Event(**event | {"images": [(kind, bytes.fromhex(data)) for kind, data in event["images"]]})
            for event in fields["events"]
        ]
        return Moment(**fields | {"events": events})
    except (ValueError, KeyError, TypeError, ThreadError):
        with suppress(OSError):
            os.replace(path, path + ".damaged")
        return None
