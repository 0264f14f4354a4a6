"""Whether a tool call uses the tool, command or file that an entry is about. A hook asks this after every call."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from core.config import Home
from core.files import write_atomically
from core.learning import layout
from core.memory.uses import ON_CHANGE, Use, cues_of
from core.store.events import Event
from core.text.toolcalls import action_of

if TYPE_CHECKING:
    from core.learning.entries.entry import Entry

# Every session runs these for every purpose.
_EVERYDAY = "git cd ls cat grep rg find sed awk echo head tail test file which sh bash time"


def listed(when_using: str) -> list[str]:
    return [" ".join(part.strip(" `").lower().split()) for part in when_using.split(",") if part.strip(" `")]


def specific(when_using: str) -> str:
    """For triggers that the user did not write: without those that say nothing about the subject of a call."""
    return ", ".join(trigger for trigger in dict.fromkeys(listed(when_using)) if is_specific(trigger))


def is_specific(trigger: str) -> bool:
    is_basic_tool = action_of(trigger) in ("shell", "read", "search", "write")
    return trigger not in _EVERYDAY.split() and not is_basic_tool and any(map(str.isalnum, trigger))


def store(home: Home, entries: "list[Entry]") -> None:
    """A file of its own, since the index is too large to read after every call. The caller holds the memory lock."""
    holding = [entry for entry in entries if entry.when_using and not entry.is_by_agent]
    text = json.dumps([_ids_by_trigger(holding), _ids_by_trigger(entries)], ensure_ascii=False)
    write_atomically(layout.triggers_file(home), text, durable=False)


def _ids_by_trigger(entries: "list[Entry]") -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for entry in entries:
        for trigger in _triggers_of(entry):
            ids.setdefault(trigger, []).append(entry.id)
    return ids


def _triggers_of(entry: "Entry") -> list[str]:
    """Without `when_using`, a keyword of the user's serves if it turns out to name a program, a tool or a file."""
    if entry.is_distilled:  # an agent that explores reads many of the files that a model's pattern fits
        return [ON_CHANGE + trigger if "*" in trigger else trigger for trigger in listed(entry.when_using)]
    if entry.when_using or entry.attributed_to not in ("", "user"):
        return listed(entry.when_using)
    return list(filter(is_specific, entry.keywords.lower().replace(",", " ").replace(";", " ").split()))


def _stored(home: Home, after_call: bool) -> dict[str, list[str]]:
    """Only an entry for which the user named the trigger may hold a call back."""
    with suppress(OSError, ValueError), open(layout.triggers_file(home), "rb") as file:
        before, after = json.loads(file.read())
        return dict(after if after_call else before)
    return {}


def cues(home: Home, *, after_call: bool) -> list[str]:
    return cues_of(_stored(home, after_call), after_call=after_call)


def ids_for(home: Home, calls: list[Event], *, after_call: bool) -> list[str]:
    """The entries, of any project, with a trigger that fits one of these calls, as of the index's last build."""
    ids, fits = _stored(home, after_call), Use.calls_for if after_call else Use.acts_on
    uses = [Use(call) for call in calls] if ids else []
    return [name for trigger, names in ids.items() if any(fits(use, trigger) for use in uses) for name in names]
