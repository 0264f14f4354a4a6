"""SKILL.md files, where each installed harness loads them, and never over a file that is there."""

import json
import os
import re
from contextlib import suppress
from itertools import count
from unicodedata import normalize

from core.config import Home
from core.errors import ThreadError
from core.files import names_in, read_text, remove, write_atomically
from core.harnesses.harness import SHARED_SKILLS
from core.harnesses.registry import harnesses
from core.learning.entries.entry import Entry
from core.learning.entries.relevance import overlap
from core.project import project_labelled
from core.text.escaping import injectable, printable, shorten, tag_safe
from core.text.words import distinctive_terms

_NAME_CHARS, _DESCRIPTION_CHARS = 60, 1000
_ALIKE = 0.5
_SHARED_IN_A_PROJECT, _IGNORE_FILE = ".agents/skills", ".gitignore"


def root_of(home: Home, entry: Entry) -> str:
    """The folder that an entry's project is in today, which the functions below take; empty if it is for all."""
    return project_labelled(home, entry.project).root if entry.project else ""


def folders(project: str) -> list[str]:
    """The user's own, which every project lists, or else those inside the project that an entry is limited to."""
    installed = [harness for harness in harnesses() if harness.is_installed()]
    if project:
        inside = [harness.project_skills_folder for harness in installed if harness.project_skills_folder]
        return [os.path.normpath(os.path.join(project, one)) for one in dict.fromkeys(inside or [_SHARED_IN_A_PROJECT])]
    return list(dict.fromkeys(one.skills_folder() for one in installed if one.skills_folder)) or [SHARED_SKILLS()]


def paths_of(name: str, project: str) -> list[str]:
    return [os.path.join(folder, name, "SKILL.md") for folder in folders(project)]


def written_for(home: Home, entry: Entry) -> list[str]:
    """The files that were made from an entry, whatever its scope was then. Each says whose it is."""
    if not entry.skill:
        return []
    found = []
    for path in dict.fromkeys(paths_of(entry.skill, "") + paths_of(entry.skill, root_of(home, entry))):
        with suppress(OSError, ThreadError):
            if _mark(entry.id) in (read_text(path) or ""):
                found.append(path)
    return found


def _mark(source_id: str) -> str:
    return f"<!-- from {re.sub(r'[^A-Za-z0-9_]+', '-', source_id)};"


def withdraw(path: str) -> None:
    """Delete a skill that we wrote, and its folder unless the user has put more there."""
    remove(path)
    if names_in(os.path.dirname(path)) == [_IGNORE_FILE]:
        remove(os.path.join(os.path.dirname(path), _IGNORE_FILE))
    with suppress(OSError):
        os.rmdir(os.path.dirname(path))


def slug(entry: Entry, source_id: str) -> str:
    """From the title, unless little of it can be written in a-z."""

    def dashed(text: str) -> str:
        letters = normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
        return re.sub(r"[^a-z0-9]+", "-", letters).strip("-")[:_NAME_CHARS].strip("-")

    name = dashed(entry.title)
    return name if len(name) >= 3 else dashed(source_id) or "skill"


def free_name(wanted: str, project: str) -> str:
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    taken = folders(project) + folders("")  # a skill of the user's would hide a project's of the same name
    return next(name for name in names if not any(os.path.lexists(os.path.join(folder, name)) for folder in taken))


def render(entry: Entry, name: str, source_id: str) -> str:
    when = entry.applies_when or entry.cause or entry.when_using or entry.keywords or entry.title
    where = f"Only for the {os.path.basename(entry.project)} repository. " if entry.project else ""
    description = shorten(injectable(f"{entry.title.rstrip('.。')}. {where}Use when: {when}"), _DESCRIPTION_CHARS)
    # A JSON string is a quoted YAML one. Some loaders end the front matter at any three dashes.
    quoted = json.dumps(re.sub("-{3,}", "--", "".join(filter(str.isprintable, description))), ensure_ascii=False)
    sections = {"When to use": where + (entry.applies_when or entry.keywords or when), "Problem": entry.cause}
    lines = [
        f"# {injectable(entry.title)}",
        f"{_mark(source_id)} uses: {entry.hits} -->",
    ]
    lines += [
        f"## {heading}\n\n{tag_safe(printable(text)).strip()}"
        for heading, text in (sections | {"Proven approach": entry.advice}).items()
        if text
    ]
    # Some harnesses run !`command` when they load a skill.
    body = "\n\n".join(lines).replace("!`", "! `").replace("```!", "``` !")
    return f'---\nname: "{name}"\ndescription: {quoted}\n---\n\n{body}\n'


def publish(name: str, text: str, project: str) -> list[str]:
    """Write the files that are missing. If one cannot be written, none of the new ones stays."""
    if project and not os.path.isdir(project):
        raise ThreadError(f"{project} is gone, so its skill has nowhere to go. The draft is kept.")
    made = []
    for path in paths_of(name, project):
        try:
            if project:  # it reaches the team only once the user deletes this
                _create(os.path.join(os.path.dirname(path), _IGNORE_FILE), "*\n")
            if _create(path, text):
                made.append(path)
        except OSError as error:
            for written in made:
                withdraw(written)
            raise ThreadError(f"Cannot write {path}: {error.strerror}. The draft is kept.") from None
    return paths_of(name, project)


def _create(path: str, text: str) -> bool:
    if os.path.lexists(path):
        return False
    write_atomically(staged := f"{path}.new", text)
    try:
        os.link(staged, path)  # unlike a rename, this cannot replace a file
    except FileExistsError:
        return False
    except OSError:  # a file system without links
        os.rename(staged, path)
    finally:
        remove(staged)
    return True


def similar(entry: Entry, project: str) -> list[str]:
    """The names of installed skills that seem to say the same."""
    title, whole = distinctive_terms(entry.title), distinctive_terms(f"{entry.title} {entry.advice}")
    found = []
    for folder in dict.fromkeys(folders("") + folders(project)):
        for name in names_in(folder):
            with suppress(OSError, ThreadError):
                text = distinctive_terms((read_text(os.path.join(folder, name, "SKILL.md")) or "")[:4000])
                is_contained = len(whole & text) >= max(3, 0.75 * len(whole)) and len(text) <= 6 * len(whole)
                if text and (is_contained or overlap(title, distinctive_terms(name)) >= _ALIKE):
                    found.append(name)
    return list(dict.fromkeys(found))
