"""SKILL.md files, where each installed harness loads them, and never over a file that is there."""

import json
import os
import re
from contextlib import suppress
from itertools import count
from unicodedata import normalize

from core.errors import ThreadError
from core.files import names_in, read_text, remove, write_atomically
from core.harnesses.harness import SHARED_SKILLS
from core.harnesses.registry import harnesses
from core.learning.entries.entry import Entry
from core.learning.entries.relevance import overlap, telling_terms
from core.text.escaping import injectable, printable, shorten, tag_safe

_NAME_CHARS, _DESCRIPTION_CHARS = 60, 1000
_ALIKE = 0.5


def folders() -> list[str]:
    found = [harness.skills_folder() for harness in harnesses() if harness.skills_folder and harness.is_installed()]
    return list(dict.fromkeys(found)) or [SHARED_SKILLS()]


def paths_of(name: str) -> list[str]:
    return [os.path.join(folder, name, "SKILL.md") for folder in folders()]


def slug(entry: Entry, source_id: str) -> str:
    """From the title, unless little of it can be written in a-z."""

    def dashed(text: str) -> str:
        letters = normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
        return re.sub(r"[^a-z0-9]+", "-", letters).strip("-")[:_NAME_CHARS].strip("-")

    name = dashed(entry.title)
    return name if len(name) >= 3 else dashed(source_id) or "skill"


def free_name(wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not any(os.path.lexists(os.path.dirname(path)) for path in paths_of(name)))


def render(entry: Entry, name: str, source_id: str) -> str:
    when = entry.applies_when or entry.cause or entry.keywords or entry.title
    where = f"Only for the {os.path.basename(entry.project)} repository. " if entry.project else ""
    description = shorten(injectable(f"{entry.title.rstrip('.。')}. {where}Use when: {when}"), _DESCRIPTION_CHARS)
    # A JSON string is a quoted YAML one. Some loaders end the front matter at any three dashes.
    quoted = json.dumps(re.sub("-{3,}", "--", "".join(filter(str.isprintable, description))), ensure_ascii=False)
    sections = {"When to use": where + (entry.applies_when or entry.keywords or when), "Problem": entry.cause}
    lines = [
        f"# {injectable(entry.title)}",
        f"<!-- from {re.sub(r'[^A-Za-z0-9_]+', '-', source_id)}; uses: {entry.hits} -->",
    ]
    lines += [
        f"## {heading}\n\n{tag_safe(printable(text)).strip()}"
        for heading, text in (sections | {"Proven approach": entry.advice}).items()
        if text
    ]
    # Some harnesses run !`command` when they load a skill.
    body = "\n\n".join(lines).replace("!`", "! `").replace("```!", "``` !")
    return f'---\nname: "{name}"\ndescription: {quoted}\n---\n\n{body}\n'


def publish(name: str, text: str) -> list[str]:
    """Write the files that are missing. If one cannot be written, none of the new ones stays."""
    made = []
    for path in paths_of(name):
        try:
            if _create(path, text):
                made.append(path)
        except OSError as error:
            for written in made:
                remove(written)
                with suppress(OSError):
                    os.rmdir(os.path.dirname(written))
            raise ThreadError(f"Cannot write {path}: {error.strerror}. The draft is kept.") from None
    return paths_of(name)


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


def similar(entry: Entry) -> list[str]:
    """The names of installed skills that seem to say the same."""
    title, whole = telling_terms(entry.title), telling_terms(f"{entry.title} {entry.advice}")
    found = []
    for folder in folders():
        for name in names_in(folder):
            with suppress(OSError, ThreadError):
                text = telling_terms((read_text(os.path.join(folder, name, "SKILL.md")) or "")[:4000])
                is_contained = len(whole & text) >= max(3, 0.75 * len(whole)) and len(text) <= 6 * len(whole)
                if text and (is_contained or overlap(title, telling_terms(name)) >= _ALIKE):
                    found.append(name)
    return list(dict.fromkeys(found))
