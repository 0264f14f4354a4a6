"""A path that the agent guessed wrong, and the file of earlier sessions that it most likely meant."""

import posixpath

from core.memory.context import Context
from core.memory.digesting.files import paths_of
from core.recall import errors, index
from core.recall.block import BLOCK_CHARS, Recall, room_inside
from core.recall.checkout import names_standing
from core.shell.errors import error_line
from core.store.events import Event
from core.text.budget import Budget
from core.text.escaping import injectable

_INDEXES = ("index", "mod", "__init__")  # stand for their folder
_LEAST_LIKENESS, _LEAD = 0.6, 0.1  # of the best path, and by how much it must beat the next


def for_wrong_path(ctx: Context, call: Event, result: Event, budget: Budget, held: set[str]) -> Recall | None:
    named = errors.missing_path(call, error_line(result.body))
    if not named or not (wrong := paths_of(ctx, ctx.events, ctx.session)(named)):
        return None
    folder, stem, extension = _parts(wrong)
    with index.opened(ctx) as found:
        if not found or not extension:
            return None
        near, seen = found.paths_near(folder, stem), found.files_of(ctx.session)
        right = meant_by(wrong, list(near))
        files = found.files([near[right]]) if right and near[right] not in seen else []
    for file in files:
        line = injectable(f"There is no `{wrong}`. Earlier sessions used `{file.path}` ({file.citation}).")
        is_news = file.key not in held and f"mean {posixpath.basename(file.path)}" not in result.body  # "Did you mean"
        fits = len(line) <= room_inside("failure", budget, BLOCK_CHARS)
        if is_news and fits and names_standing(ctx, file.path, []) is not None:
            return Recall("failure", [line], [file.session], [file.key], f"it has a file like {wrong}")
    return None


def meant_by(wrong: str, paths: list[str]) -> str | None:
    """None unless one is clearly the closest."""
    ranked = sorted(((_likeness(wrong, path), path) for path in paths if path != wrong), reverse=True)
    (best, path), (second, _) = [*ranked, (0.0, ""), (0.0, "")][:2]
    return path if best >= _LEAST_LIKENESS and best - second >= _LEAD else None


def _likeness(wrong: str, path: str) -> float:
    """The same name with folders added or left out comes first, then a like name in the same folder."""
    from difflib import SequenceMatcher  # most failures are not of a path

    (folder, stem, extension), (its_folder, its_stem, its_extension) = _parts(wrong), _parts(path)
    if (stem, extension) == (its_stem, its_extension):
        fewer, more = sorted((set(folder.split("/")), set(its_folder.split("/"))), key=len)
        return 1 + len(fewer) / len(more) if fewer <= more else 0
    if (folder, stem) == (its_folder, its_stem) or (its_folder == f"{folder}{stem}/" and its_stem in _INDEXES):
        return 1
    return SequenceMatcher(None, stem, its_stem).ratio() if (folder, extension) == (its_folder, its_extension) else 0


def _parts(path: str) -> tuple[str, str, str]:
    folder, slash, name = path.rpartition("/")
    return folder + slash, *posixpath.splitext(name)
