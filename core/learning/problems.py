"""What is wrong with the files under improve/, for `thread doctor` and `improve stats`."""

from core.config import Home
from core.learning.entries import drafts, library
from core.learning.layout import ENTRY_KINDS, REJECTION


def file_problems(home: Home) -> list[str]:
    return library.file_warnings(home, (*ENTRY_KINDS, REJECTION)) + drafts.problems(home)
