"""How a rollout follows from earlier ones: a fork repeats its parent's records, and a rewind starts a second file."""

import json
import os
import re
from contextlib import suppress

from core import clock
from core.history.branches import Stretch
from core.history.fields import Json
from core.store.events import Replay

_CONTINUATION = r"-[0-9a-f]{12}_[0-9a-f-]{36}\.jsonl"
_BURST_SECONDS, _PAUSE_SECONDS = 1, 30


def session_in_name(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1].partition(".jsonl")[0]
    return name.partition("_")[0][-36:] if name.startswith("rollout-") else name


def start_replay(state: Json, meta: Json) -> None:
    if (parent := meta.get("forked_from_id")) and not meta.get("history_base"):  # with a base, nothing is copied
        state["replay"] = {"of": [str(parent)], "own": meta["id"], "since": state.get("ts"), "last": state.get("ts")}


def follow_replay(state: Json, kind: str, payload: Json) -> Replay | None:
    """The sessions that a fork's record may be copied from. Copies come in one burst, with older turn ids."""
    if not (replay := state.get("replay")) or not replay["since"]:
        return None
    turn = str(payload.get("turn_id") or "")
    if kind == "session_meta":
        replay["of"] = list(dict.fromkeys([*replay["of"], str(payload.get("id"))]))
    elif turn[14:15] == replay["own"][14:15] == "7":  # these ids sort by time
        replay["is_older_turn"] = turn < replay["own"]
    has_paused = state["ts"] > clock.shifted(replay["last"], _PAUSE_SECONDS)
    if replay.get("is_older_turn") is False or has_paused:
        del state["replay"]
        return None
    replay["last"] = state["ts"]
    is_in_burst = state["ts"] < clock.shifted(replay["since"], _BURST_SECONDS)
    return Replay(
        [*replay["of"], state["session"]] if state.get("agent") else replay["of"],
        is_certain=replay.get("is_older_turn", is_in_burst),
    )


def rollouts_of(session: str, beside: str) -> list[str]:
    """In the folder of another rollout, or else in that of any day."""
    from glob import escape, glob

    folder, name = escape(os.path.dirname(os.path.abspath(beside))), f"rollout-*{escape(session)}.jsonl"
    return glob(os.path.join(folder, name)) or glob(os.path.join(folder, "../../../*/*/*", name))


def rewound_before(path: str, meta: Json, now: str) -> Stretch | None:
    """The rewound stretch. A rewind starts a new file, which names the byte of the old one that it goes on from."""
    if not re.search(_CONTINUATION, path):
        return None
    until = clock.shifted(now, -0.001)
    if not (base := meta.get("history_base")):
        return "", until
    for earlier in rollouts_of(base["thread_id"], path):
        with suppress(OSError, ValueError, KeyError), open(earlier, "rb") as file:
            file.seek(base["end_byte_offset"])
            return clock.parse_time(json.loads(file.readline())["timestamp"]), until
    return None
