"""Routines: prompts that open alike, such as a slash command, and the files that the agent hunts for each time."""

from collections import defaultdict
from itertools import chain
from typing import NamedTuple

from core.memory.context import Context
from core.recall.block import OF_A_ROUTINE, Recall, length_of
from core.recall.index import File, Find, RecallIndex
from core.recall.names import routine_of

_RUNS_READ, _MOST_FILES = 20, 3
_LEAST_SESSIONS, _LEAST_SHARE = 3, 0.6


class _Hunt(NamedTuple):
    finds: list[Find]  # of one file, the latest first
    runs: int  # since the first of them


def to_tell(ctx: Context, index: RecallIndex, prompt: str, room: int, held: set[str]) -> Recall | None:
    hunts = _hunts(index.runs(routine_of(prompt), _RUNS_READ, but=ctx.session))
    if not hunts or not (wanted := hunts.keys() - index.files_of(ctx.session, hunts)):
        return None
    from core.recall.file_line import line_on_hunt  # most prompts get nothing

    told: list[File] = []
    lines = [OF_A_ROUTINE]
    for file in sorted(index.files(list(wanted)), key=lambda file: -len(hunts[file.number].finds)):
        finds, runs = hunts[file.number]
        shown = next((find for find in finds if find.missed), finds[0])
        file = file._replace(session=shown.session, event=shown.call, edit=0)
        line = line_on_hunt(ctx, file, f"needed in {len(finds)} of {runs}", shown.missed)
        is_news = file.key not in held and file.path not in prompt
        if line and is_news and len(told) < _MOST_FILES and length_of([*lines, line]) <= room:
            lines, told = [*lines, line], [*told, file]
    sessions = list(dict.fromkeys(file.session for file in told))
    why = "earlier sessions searched for these files after such a prompt"
    return Recall("prompt", lines, sessions, [file.key for file in told], why) if told else None


def _hunts(runs: dict[str, list[Find]]) -> dict[int, _Hunt]:
    """By file. The first find only shows what to count, so it is no evidence itself."""
    by_file = defaultdict(list)
    for find in chain.from_iterable(runs.values()):
        by_file[find.file].append(find)
    often = (finds for finds in by_file.values() if len(finds) >= _LEAST_SESSIONS)
    hunts = (_Hunt(finds, list(runs).index(finds[-1].session) + 1) for finds in often)
    return {hunt.finds[0].file: hunt for hunt in hunts if len(hunt.finds) - 1 >= hunt.runs * _LEAST_SHARE}
