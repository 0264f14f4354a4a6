"""The `exclude` setting: folders whose sessions are never kept, and sessions that have been in one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, takewhile

from core.config import Home, Settings
from core.files import ascii_words, read_text, real_path, write_atomically
from core.git import repository_at
from core.hashing import hash_of
from core.project import find_project
from core.windows_paths import as_seen_here, is_foreign

SWITCHED_OFF = "THREAD_OFF"  # in place of a folder: the session ran with that variable set
_ANY_DEPTH = "**"
_LEVELS_SEARCHED = 3
_GUESSED_WORDS = 12


def is_excluded(settings: Settings, *folders: str) -> bool:
    """While the setting cannot be read, every folder counts as excluded."""
    if settings.exclusion_problem:
        return True
    if not settings.exclude:
        return False
    paths = {form for folder in folders for form in (os.path.abspath(folder), real_path(as_seen_here(folder)))}
    return any(_covers(form, path) for entry in settings.exclude for form in forms_of(entry) for path in paths)


def why_excluded(settings: Settings) -> str:
    """Completes "Nothing is stored, because"."""
    if settings.exclusion_problem:
        return f"the excluded folders are not known until this is mended: {settings.exclusion_problem}"
    return "the `exclude` setting names this folder, or one that the session has been in."


def is_pattern(entry: str) -> bool:
    return any(sign in entry for sign in "*?[")


def forms_of(entry: str) -> Iterator[str]:
    """An entry as written, and where it leads through symbolic links. One that is not absolute holds anywhere."""
    written = os.path.normpath(as_seen_here(os.path.expanduser(os.path.expandvars(entry))))
    if not os.path.isabs(written):
        yield os.path.join(_ANY_DEPTH, written)
        return
    yield from {written, real_path(written)}
    if is_pattern(written) and _ANY_DEPTH not in written:
        import glob

        yield from (real_path(found) for found in glob.iglob(written) if os.path.islink(found))


def _names_in(path: str) -> list[str]:
    return (path.replace("\\", os.sep) if is_foreign(path) else path).split(os.sep)


def _covers(entry: str, path: str) -> bool:
    """Letter case is ignored, unless the file system shows that the two spellings are two folders."""
    wanted, names = _names_in(entry.rstrip(os.sep)), _names_in(path)
    if not _opens_with([_folded(name) for name in names], [_folded(name) for name in wanted]):
        return False
    counterpart = os.sep.join(names[: len(wanted)])
    with suppress(OSError, ValueError):
        return is_pattern(entry) or counterpart == entry or os.path.samefile(entry, counterpart)
    return True


def _folded(name: str) -> str:
    if name.isascii():
        return name.lower()
    from unicodedata import normalize

    return normalize("NFC", name).casefold()


def _opens_with(names: list[str], wanted: list[str]) -> bool:
    reached = {0}  # how many names the parts so far may have used
    for part in wanted:
        if part == _ANY_DEPTH:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {place + 1 for place in reached if place < len(names) and _fits(names[place], part)}
        if not reached:
            return False
    return True


def _fits(name: str, part: str) -> bool:
    if name == part or not is_pattern(part):
        return name == part  # a folder may have brackets in its name
    from fnmatch import fnmatchcase

    return fnmatchcase(name, part)


def excluding_folder(home: Home, settings: Settings, folder: str) -> str | None:
    """The folder if it is excluded, or else its repository's main worktree if that is."""
    if is_excluded(settings, folder):
        return folder
    root = find_project(home, folder).root
    return root if is_excluded(settings, root) else None


def excluded_reading(settings: Settings, guess: str) -> str | None:
    """An excluded folder that a guessed path may stand for. The guess joins what is gone of it with dashes."""
    above, words = os.path.dirname(guess), os.path.basename(guess).split("-")[:_GUESSED_WORDS]
    cuts = combinations(range(len(words) + 1), 2)
    readings = [os.path.join(above, "-".join(words[:start]), "-".join(words[start:end])) for start, end in cuts]
    known = ascii_words(guess.lower())
    for form in (form for entry in settings.exclude for form in forms_of(entry)):
        fixed = os.sep.join(takewhile(lambda part: not is_pattern(part), form.split(os.sep)))
        if fixed and known[: len(own := ascii_words(fixed.lower()))] == own:
            rest = known[len(own) :]
            readings += [os.path.join(fixed, *rest), os.path.join(fixed, "-".join(rest))]
    return next((folder for folder in readings if is_excluded(settings, folder)), None)


def excluded_repositories(settings: Settings) -> Iterator[str]:
    """The repositories at an excluded folder, or a few levels below it."""
    import glob

    for entry in settings.exclude:
        for form in forms_of(entry):
            if _ANY_DEPTH not in form:
                for folder in {form, *glob.glob(form)}:
                    yield from _repositories_under(folder, _LEVELS_SEARCHED)


def _repositories_under(folder: str, levels: int) -> Iterator[str]:
    if repository_at(folder):
        yield folder
    elif levels:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "node_modules")):
                    yield from _repositories_under(entry.path, levels - 1)


def keep_out(home: Home, session: str, folder: str) -> None:
    """Mark a session for good: anything that it says later, in any folder, may repeat what it saw in this one."""
    path = _mark_of(home, session)
    with suppress(OSError):
        if folder not in (known := _folders_in(path)):
            write_atomically(path, "\n".join([*known, folder]), durable=False)


def kept_out_by(home: Home, settings: Settings, session: str) -> str | None:
    """SWITCHED_OFF, or a folder that the session has been in and that is still excluded."""
    causes = _folders_in(_mark_of(home, session))
    return next((cause for cause in causes if cause == SWITCHED_OFF or is_excluded(settings, cause)), None)


def _mark_of(home: Home, session: str) -> str:
    return home.path("excluded", hash_of(session))


def _folders_in(mark: str) -> list[str]:
    return (read_text(mark) or "").splitlines()
