"""Segmenting a Chinese query with jieba, which is given only the dictionary entries that occur in it."""

import mmap
import os
import warnings
from bisect import bisect_left
from functools import cache
from typing import Any

_LONGEST_WORD = 16
_TOTAL_FREQUENCY = 60_101_967  # of jieba's whole dictionary


@cache
def _jieba() -> tuple[Any, mmap.mmap]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba  # costs more than a whole search in another language

    with open(os.path.join(os.path.dirname(jieba.__file__), jieba.DEFAULT_DICT_NAME), "rb") as file:
        return jieba, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _entries_of(dictionary: mmap.mmap, character: str) -> bytes:
    """The lines that start with a character, each after a line break. The file is sorted by first character."""
    wanted = character.encode()

    def first_character(position: int) -> bytes:
        line = dictionary.rfind(b"\n", 0, position) + 1
        return dictionary[line : line + len(wanted)]

    positions = range(len(dictionary))
    start = bisect_left(positions, wanted, key=first_character)
    return b"\n" + dictionary[start : bisect_left(positions, wanted + b"\0", start, key=first_character)]


def segment(run: str) -> list[str]:
    """The words of a run of CJK characters, in order and with nothing left out."""
    jieba, dictionary = _jieba()
    frequencies = {}
    for start, character in enumerate(run):
        entries = _entries_of(dictionary, character)
        for end in range(start + 1, min(len(run), start + _LONGEST_WORD) + 1):
            prefix = b"\n" + run[start:end].encode()
            if prefix not in entries:
                break
            line = entries.find(prefix + b" ")
            frequencies[run[start:end]] = int(entries[line : line + 80].split()[1]) if line >= 0 else 0
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total, tokenizer.initialized = frequencies, _TOTAL_FREQUENCY, True
    return list(tokenizer.cut(run, HMM=False))
