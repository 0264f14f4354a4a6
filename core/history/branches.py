"""Following which prompts of a conversation still stand, in a harness that lets the user go back."""

from typing import Any

from core.hashing import hash_of

Stretch = tuple[str, str]  # the times of the first and the last message that were taken back

_REMEMBERED = 100
ROOT = "root"  # stands for the parent of a record that says it has none


class Branches:
    """A view of a reader's state."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state
        self._prompts: list[list[str]] = state.setdefault("prompts", [])  # each has an id, a time and its parents

    def note_link(self, own: object, parent: object) -> None:
        """Note a record's parent. Other records can lie between messages; `joint` is the message before them."""
        if parent != self._state.get("last"):
            self._state["joint"] = parent
        self._state["last"] = own

    def note_message(self, own: str, parent: object = None, *, is_prompt: bool) -> Stretch | None:
        """A prompt with the same parent as an earlier one rewinds that prompt and all that followed it."""
        self.note_link(own, parent)
        stretch = None
        if is_prompt:
            places = {_short(place) for place in (parent, self._state.get("joint")) if parent and place}
            for position, (earlier, _, *earlier_places) in enumerate(self._prompts):
                if earlier == _short(own):  # the same prompt, logged again
                    return None
                if places.intersection(earlier_places):
                    stretch = self._take_back(position)
                    break
            self._prompts.append([_short(own), self._state.get("ts", ""), *sorted(places)])
            del self._prompts[:-_REMEMBERED]
        self._state["joint"], self._state["said_at"] = own, self._state.get("ts", "")
        return stretch

    def back_to(self, prompt: str) -> Stretch | None:
        known = [earlier for earlier, *_ in self._prompts]
        return self._take_back(known.index(_short(prompt))) if _short(prompt) in known else None

    def back_by(self, prompts: int) -> Stretch | None:
        return self._take_back(max(0, len(self._prompts) - prompts)) if self._prompts and prompts > 0 else None

    def _take_back(self, position: int) -> Stretch:
        since = self._prompts[position][1]
        del self._prompts[position:]
        return since, self._state["said_at"]


def parent_in(record: dict[str, Any], key: str) -> object:
    """None where the record does not say. A second prompt at the root takes back the very first."""
    return (record[key] or ROOT) if key in record else None


def _short(identity: object) -> str:
    return hash_of(str(identity))[:12]
