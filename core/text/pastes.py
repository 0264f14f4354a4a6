"""Telling what a person wrote from what they pasted: logs, code, pages, reviews, a model's plan, a script's template.

No harness records a paste, so each line is scored by its traits, and by how it follows the line before. The best run of
written and pasted lines wins (a linear-chain model; `python -m tests.benchmarks.typed --fit` makes the weights).
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.text.line_traits import Line

Span = tuple[int, int]

_SHORT_CHARS = 200
_CAUTION = 0.5  # taken off each line's score: to quote a stranger as the user is worse than to miss a line
_PERSONAL = frozenset({"self", "question", "chat", "careless", "mention", "lower", "pointing", "beside output"})
# Someone's words in quotation marks. Shorter ones are names, labels and terms.
_QUOTATION = r'(?<![^\s(:])"[^"\n]{45,}"|“[^“”\n]{45,}”|[「『“][^「『“」』”\0-\x7f]{2}[^「『“」』”\n]{12,}[」』”]'


def written_spans(text: str) -> list[Span]:
    """The parts of a message that its sender wrote. Each is a line or a part of one, with no space around it."""
    words = text.strip()
    if len(words) < _SHORT_CHARS and words[:1].isalnum() and not any(map(words.__contains__, '\n:："“「『`<')):
        return [(start := text.index(words), start + len(words))]  # most messages, and hooks are spared the model
    from core.text.line_traits import lines_of

    lines, spans = lines_of(text), list[Span]()
    for line, is_written in zip(lines, _checked(lines, best_run(lines)), strict=True):
        if is_written and spans and "same line" in line.joint and not text[spans[-1][1] : line.start].strip():
            spans[-1] = spans[-1][0], line.end
        elif is_written:
            spans.append((line.start, line.end))
    if text.startswith(("/", "$")):  # a command's argument is often put in quotation marks
        return spans
    return [part for span in spans for part in _outside_quotations(text, *span)]


def best_run(lines: "list[Line]") -> list[bool]:
    """Whether each line was written. Viterbi's algorithm, over the two states."""
    from core.text.paste_weights import ENDS_PASTE, STARTS_PASTE, WRITTEN

    pasted = written = 0.0
    came_from_written: list[tuple[bool, bool]] = []
    for line in lines:
        starting = written + sum(STARTS_PASTE.get(joint, 0) for joint in line.joint)
        ending = pasted + sum(ENDS_PASTE.get(joint, 0) for joint in line.joint)
        came_from_written.append((starting > pasted, written >= ending))
        score = sum(WRITTEN.get(trait, 0) for trait in line.traits) - _CAUTION
        pasted, written = max(pasted, starting), max(written, ending) + score
    run, state = [], written > pasted
    for choices in reversed(came_from_written):
        run.append(state)
        state = choices[state]
    return run[::-1]


def _checked(lines: "list[Line]", run: list[bool]) -> Iterator[bool]:
    """Two cases that real histories hold too seldom for the weights to learn."""
    is_after_prose = False
    for line, is_written in zip(lines, run, strict=True):
        if "beside output" in line.traits and "other script" in line.traits:  # programs print English
            is_written = True
        elif is_after_prose and "changes script" not in line.joint:  # a page, too, may end on "Please always…"
            is_written = is_written and not _PERSONAL.isdisjoint(line.traits)
        is_after_prose = not is_written and "prose" in line.traits
        yield is_written


def _outside_quotations(text: str, start: int, end: int) -> list[Span]:
    spans = []
    for part in re.split(_QUOTATION, text[start:end]):
        if any(map(str.isalnum, words := part.strip())):
            start = text.index(words, start)
            spans.append((start, start := start + len(words)))
    return spans
