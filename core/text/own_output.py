"""Telling this product's own output from the text around it, by what it looks like.

It comes back through whatever ran it: beside another command's output, cut by `head`, or escaped inside JSON. So each
thing that we print for an agent is either a block between our tags, or lines of one of the shapes below.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from core.text.escaping import OWN_TAGS
from core.text.secrets.finding import joined

Span = tuple[int, int]

# The words in which a card or a notice states the session's isolation. An import reads them back.
ISOLATED, NO_LONGER_ISOLATED = "This session is isolated", "This session is no longer isolated"

_KINDS = (
    "user_message|assistant_message|reasoning|tool_call|tool_result|compact_checkpoint|notice|change|session"
    "|decision|goal|feedback|asset|todo|candidate|lesson|recipe"
)
_TAB, _QUOTE = r"(?:\t|\\++t)", r'\\*+"'
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z"
_ID = r"(?:event|dec|gol|fdb|asset|todo|cand|global)-\d+"
_ROW = rf"(?:{_KINDS}){_TAB}[^\t\n\\]*+{_TAB}{_TIME}{_TAB}"
# Each shape has a literal that most texts lack, which spares them the pattern. The shapes are grouped by a sign that
# all of them hold, which spares most texts the literals. A match marks its whole line.
_SHAPES = {
    "Z": (
        ("Z\t", rf"\t{_ROW}"),  # search, grep, ls, cd
        ("Z\\", rf"\\t{_ROW}"),
        ("Z\t", rf" sessions?{_TAB}{_TIME}{_TAB}(?:exists|gone)"),
    ),
    "#": (
        ("#", rf"#\d+{_TAB}(?:active|pending|superseded|completed|abandoned|done|dropped|confirmed|expired){_TAB}"),
        ("[session", rf"(?:{_KINDS}) [gtc]?#\d+(?=[^\n]{{0,20000}}?  \[session )"),  # receipts
    ),
    ")": (("): ", rf"{_ID} \((?:{_KINDS}|active|pending|superseded|revoked|completed|abandoned)\): "),),  # why
    '":': (  # JSON: of events, from the tool, of show, report and projects
        ("kind", rf"kind{_QUOTE}: ?{_QUOTE}(?:{_KINDS}){_QUOTE}, ?{_QUOTE}(?:session|text|relation){_QUOTE}:"),
        ("results", rf"status{_QUOTE}:{_QUOTE}found{_QUOTE},{_QUOTE}results{_QUOTE}:\[\{{{_QUOTE}id{_QUOTE}:"),
        ("digest", rf"digest{_QUOTE}: \{{{_QUOTE}session{_QUOTE}: "),
        ("pieces", rf"until{_QUOTE}: [^ ]{{4,40}}, {_QUOTE}pieces{_QUOTE}: \["),
        ("tag", rf"tag{_QUOTE}: {_QUOTE}[0-9a-f]{{8}}{_QUOTE}, {_QUOTE}sessions{_QUOTE}: "),
    ),
}
# A block that was cut short runs on for as long as its lines look like a card's.
_UNCLOSED = r"(?m)^<\w+(?: [^>\n]*)?>\n.*\n?(?:(?:- |#+ ).*\n?|\n)*+"


def own_spans(text: str) -> list[Span]:
    """Where our output stands in a text, in order and without overlap."""
    possible = [
        shape
        for sign, group in _SHAPES.items()
        if sign[0] in text and sign in text  # looking for one character is many times faster than for two
        for literal, shape in group
        if literal in text
    ]
    return joined([*_blocks(text), *_lines(text, possible)]) if possible or "<" in text else []


def without_own_output(text: str) -> str:
    """Blank our own output, which a search must not find in place of its source. Positions stay as they are."""
    pieces, done = [], 0
    for start, end in own_spans(text):
        pieces += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def _blocks(text: str) -> Iterator[Span]:
    if "<" not in text:
        return
    for opening in OWN_TAGS:
        closing, start = f"</{opening[1:]}>", text.find(opening)
        while start >= 0:
            following = text.find(opening, start + 1)
            if (end := text.find(closing, start, len(text) if following < 0 else following)) >= 0:
                yield start, end + len(closing)
            elif cut := re.compile(_UNCLOSED).match(text, start, len(text) if following < 0 else following):
                yield cut.span()
            start = following


def _lines(text: str, shapes: list[str]) -> Iterator[Span]:
    line_ends: dict[int | None, list[Span]] = {}
    for shape in shapes:
        for match in re.finditer(shape, text):
            depth = _depth_of_escaping(match[0])
            if depth not in line_ends:
                line_ends[depth] = [(0, 0), *_line_ends(text, depth), (len(text), len(text))]
            after = bisect_right(line_ends[depth], (match.start(), len(text)))
            yield line_ends[depth][after - 1][1], line_ends[depth][after][0]


def _depth_of_escaping(part: str) -> int | None:
    """How many backslashes a line break has there: 0 in plain text, 1 inside a JSON string, 2 inside two."""
    if escape := re.search(r'(\\+)([t"])', part):
        return len(escape[1]) if escape[2] == "t" else (len(escape[1]) + 1) // 2
    return 0 if "\t" in part or '"' in part else None


def _line_ends(text: str, depth: int | None) -> Iterator[Span]:
    """Line breaks, and the quotes that enclose the string. Where the depth is unknown, every kind of line break."""
    ending = r"\n|\\+n" if depth is None else r"\n"
    if depth:
        ending += rf'|(?<!\\)(?:\\{{1,{depth}}}n|\\{{0,{depth - 1}}}")'
    return (match.span() for match in re.finditer(ending, text))


def isolation_told_in(text: str) -> bool | None:
    """What the last of our blocks in an injected text says of the session's isolation, if any says something."""
    told = None
    for start, end in _blocks(text):
        for sentence, is_isolated in ((ISOLATED, True), (NO_LONGER_ISOLATED, False)):
            if re.search(rf"(?:\n|\\n){sentence}", text[start:end]):
                told = is_isolated
    return told
