"""The files of history on this machine: in each harness's own places, and in those of the setting `history_folders`."""

import os

from core.harnesses.harness import Harness
from core.harnesses.registry import harnesses
from core.history.discovery import files_under, history_files
from core.memory.context import Context
from core.privacy.uninstalled import is_uninstalled
from core.project import known_projects
from core.windows_paths import as_seen_here

_TRANSCRIPTS = (".jsonl", ".jsonl.gz", ".jsonl.zst", ".jsonl.zstd")


def files_by_harness(ctx: Context, *, is_unasked: bool = False) -> dict[str, list[str]]:
    """Unasked, the history of a harness that the user has uninstalled us from is left alone."""
    places = {harness.name: _own_places(ctx, harness) for harness in harnesses()}
    loose = {}
    for written in ctx.settings.history_folders:
        folder = os.path.join(os.path.expanduser("~"), as_seen_here(os.path.expanduser(os.path.expandvars(written))))
        found = _places_in(folder, is_home=True) or _places_in(folder, is_home=False)
        for harness, place in found:
            places[harness.name].append(place)
        if not found and os.path.isdir(folder):
            loose[folder] = _files_in(folder)
    wanted = [harness for harness in harnesses() if not (is_unasked and is_uninstalled(ctx.home, harness.name))]
    return {harness.title: list(history_files(places[harness.name], harness.reader())) for harness in wanted} | loose


def all_history_files(ctx: Context, *, is_unasked: bool = False) -> list[str]:
    found = files_by_harness(ctx, is_unasked=is_unasked)
    return list(dict.fromkeys(path for paths in found.values() for path in paths))


def _own_places(ctx: Context, harness: Harness) -> list[str]:
    places = harness.history_places()
    if all(map(os.path.isabs, places)):
        return places
    roots = [ctx.project.worktree, *(project.root for project in known_projects(ctx.home))]
    return list(dict.fromkeys(os.path.normpath(os.path.join(root, place)) for place in places for root in roots))


def _places_in(folder: str, *, is_home: bool) -> list[tuple[Harness, str]]:
    """Where harnesses keep history, if this is a user's home, or else a harness's own folder under any name."""
    found = []
    for harness in harnesses():
        for names in (usual.usual_names() for usual in harness.history):
            ways = [names] if is_home else [names[skipped:] for skipped in range(1, len(names))]
            found += [(harness, place) for way in ways if os.path.isdir(place := os.path.join(folder, *way))]
    return found


def _files_in(folder: str) -> list[str]:
    """In a folder of no known layout, only what is named like history is opened."""
    readers = [reader for harness in harnesses() if (reader := harness.reader()).patterns]
    named = [path for reader in readers for path in history_files([folder], reader)]
    return list(dict.fromkeys([*named, *(path for path in files_under([folder]) if path.endswith(_TRANSCRIPTS))]))
