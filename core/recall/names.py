"""The names in a text: identifiers, files, tickets, pull requests and commits. They say more than its words."""

import re
from zlib import crc32

from core.text.common_words import ROUTINE
from core.text.words import content_terms, parts_of, tokens_in

_TOKEN = r"(?a)\w[\w./-]{3,}\w"
_BEFORE_NUMBERS = (
    "#",
    r"\b[PpMm][Rr]",
    r"\b[PpMm][Rr] ",
    "[Ii]ssue ",
    "/pull/",
    "/pulls/",
    "/issues/",
    "/merge_requests/",
)
# It opens with the digits, since a pattern that opens with a choice is tried at every character.
_NUMBERED = r"\d\d(?:" + "|".join(rf"(?<={before}..)" for before in _BEFORE_NUMBERS) + r")\d{0,5}\b"
_PATH = r"(?a)(?<![\w.:@~-])[\w.:@~-]*/[\w./@~-]+"
_TICKET = r"(?i)\b[a-z]{2,8}-\d{1,6}\b"
_DEFINED = r"(?:func(?: \([^)]*\))?|def|fn|function|class|struct|interface|type|enum|trait) ([A-Za-z_]\w{4,60})"
_COMMAND = r"\s*[/$]([\w:-]+)(?:\s|$)"
_OPENING_LETTERS = 24
_SHORTEST, _LONGEST = 5, 80
_HASH_DIGITS = 7
_HEX = frozenset("0123456789abcdef")


def names_in(text: str) -> set[str]:
    """In lower case. A path stands for its file, and a commit for its short hash."""
    numbered = {f"#{number}" for number in re.findall(_NUMBERED, text)}
    tickets = re.findall(_TICKET, text) if re.search(r"-\d", text) else []
    return identifiers_in(text) | numbered | set(map(str.lower, tickets))


def identifiers_in(text: str) -> set[str]:
    """The names that code holds too."""
    unusual = " ".join(word for word in set(text.split()) if not (word.isalpha() and word[1:].islower()))
    names = set()
    for token in set(re.findall(_TOKEN, unusual)):
        name = token.rpartition("/")[2]
        if _HASH_DIGITS <= len(name) <= 40 and _HEX.issuperset(name) and not name.isdecimal():
            names.add(name[:_HASH_DIGITS])
        elif _SHORTEST <= len(name) <= _LONGEST and _is_compound(name):
            names.add(name.lower())
    return names


def definitions_in(code: str) -> set[str]:
    """The functions and types that it defines, as they are spelt."""
    return {name for name in re.findall(_DEFINED, code) if _is_compound(name)}


def _is_compound(name: str) -> bool:
    has_hump = not name[1:].islower() and not name.isupper() and name[0].isalpha()
    return has_hump or (name[0].isalpha() and ("_" in name or "." in name))


def term_for(name: str) -> str:
    """One token that the tokenizer neither splits nor stems."""
    return f"0n{crc32(name.encode(errors='replace'))}"


def definition_term(name: str) -> str:
    """For a file that defines the name, which is in lower case."""
    return term_for(f"defines {name}")


def terms_in(text: str) -> dict[str, str]:
    """The index's terms for a text, each with how it is shown to the user."""
    names = names_in(text)
    words = []
    for token in set(text.split()):
        if token.count("/") > 1:  # the folders of a path or an address are the same everywhere
            token = token.rstrip("/").rpartition("/")[2]
        words += [token, *(part for word in tokens_in(token) if word.lower() in names for part in parts_of(word))]
    terms = content_terms(" ".join(words), ROUTINE) - content_terms(" ".join(filter(str.isalnum, names)))
    stems = [stem for stem in terms if len(stem) > 1 and not stem.isdecimal() and stem not in ROUTINE]
    return dict(zip(stems, stems, strict=True)) | {term_for(name): name for name in names}


def terms_beside_paths(text: str) -> set[str]:
    """The agent will open a path itself, and one file serves many tasks. So a path's words alone say little."""
    return set(terms_in(re.sub(_PATH, " ", text)))


def routine_of(prompt: str) -> int:
    """A hash of a command's name, or else of the first letters. Numbers differ from run to run."""
    command = re.match(_COMMAND, opening := prompt[:200].lower())
    return crc32((command[1] if command else re.sub(r"[\W\d_]+", "", opening)[:_OPENING_LETTERS]).encode())


def is_name(term: str) -> bool:
    return term.startswith("0n")
