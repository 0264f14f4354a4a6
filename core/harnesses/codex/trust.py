"""Which of our hooks Codex would skip. It trusts a hook by its place in hooks.json and a hash of its entry."""

import hashlib
import json
import os
import re

from core.harnesses import wiring
from core.history.fields import Json


def skipped_hooks(hooks_file: str, states: Json) -> list[str]:
    """The events whose hooks Codex does not trust. Empty before any hook is trusted: installing explains that."""
    by_place = {}
    for key, state in states.items():
        path, *place = key.rsplit(":", 3)
        if os.path.realpath(path) == os.path.realpath(hooks_file):
            by_place[":".join(place)] = state
    ours = [
        (event, by_place.get(f"{_snake_case(event)}:{group_number}:{number}", {}), _hash(event, hook))
        for event, groups in wiring.read_json(hooks_file).get("hooks", {}).items()
        for group_number, group in enumerate(groups)
        for number, hook in enumerate(group.get("hooks", []))
        if wiring.is_our_hook(hook)
    ]
    # If no hash of ours is found anywhere, this version of Codex may compute them in another way.
    hashes_compare = not {own for _, _, own in ours}.isdisjoint(one.get("trusted_hash") for one in by_place.values())
    return [
        event
        for event, state, own in (ours if by_place else ())
        if not state.get("trusted_hash")
        or state.get("enabled") is False
        or (hashes_compare and state["trusted_hash"] != own)
    ]


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()


def _hash(event: str, hook: Json) -> str:
    defaults = {"async": False} if hook.get("type") == "command" else {}
    identity = {"event_name": _snake_case(event), "hooks": [defaults | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
