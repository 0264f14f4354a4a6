"""Cutting a message into lines, and naming what each looks like. `pastes.py` weighs these traits."""

import re
from functools import cache
from typing import NamedTuple

_FIRST_LINES, _LAST_LINES = 60, 30  # nobody types in the middle of a longer message
_READ_CHARS = 400
_LONGEST_LEAD_IN = 300
_PLAIN_BYTES, _TITLE_CHARS = 250, 70
_WIDE = r"^\0-\x7f"  # within brackets: any character outside ASCII
# Fenced code, a quotation in triple quotes, and a block in tags.
_ENCLOSED = (
    r'(?ms)```.*?(?:``+|\Z)|^ *~~~.*?(?:^ *~~~|\Z)|^ *""".*?(?:"""|\Z)'
    r"|<pasted_content\b.*?(?:</pasted_content[^>]*>|\Z)"
)
_TAGGED = r"|^ *<([A-Za-z][\w-]*)(?: [^<>\n]*)?>.*?</\1>"
_MOST_TAGS = 200  # each one that is never closed costs a pass over the message
_LEAD_IN = rf"(?:\S+ +){{2,}}?\S*[^\s:]: +(?=\S)|[^：:]*[{_WIDE}]{{2}}[：:] *(?=\S)"
_SHAPES = {
    "prompt": r"^(?:[$%❯➜›λ] |PS [A-Z]:|\S+@\S+[:$]|\S+ git:\()",
    "heading": r"^#{1,6} ",
    "bold": r"\*\*\w",
    "bullet": r"^[-*•] ",
    "numbered": r"^(?:\d{1,2}|[a-zA-Z])[.)、]",
    "label": rf"^(?:[-*•] |\d+\. )?(?:[A-Z][\w`*-]*(?: [\w`*-]+){{0,2}}|[{_WIDE}]{{2,5}})(?::\**(?: |$)|：)",
    "drawing": r"[\u2500-\u27bf\u23bf\u23fa\u2800-\u28ff]|^\|.*\||[-=_]{4}|^---$",
    "typeset": r"[—→…]| – ",
    "columns": r"\S {3,}\S|\S\t",
    "time": r"\d:\d\d:\d\d|\d{4}-\d\d-\d\dT|\d(?:ms|\.\d+s)\b",
    "location": r"\.\w{1,4}[:(]\d+|\b[Ll]ines? \d+",
    "code": r"[{};]$|^[})\]]|^//|^[+-]\S|\w=\S| :?= |=>|^\"\w+\": ",
    "call": r"\w\(\)|[a-z][A-Z]\w+|[a-z]_[a-z]",
    "backticks": r"`[^`]+`",
    "alarm": r"^\W*(?:\w*(?:[Ee]rror|Exception)|[Ww]arning|fatal|panic|Traceback|at \S+ \()"
    r"|\b(?:ERROR|WARN|INFO|DEBUG|FAIL)",
    "mention": r"(?:^|\s)@[\w\".]|^[/$][a-z][\w:-]*(?: |$)",
    "address": r"^(?:https?://|[~.]?/)\S+$",
    "path": r"\w/[\w.-]+\.\w",
    "shouting": r"\b[A-Z]{3,} [A-Z]{2,}\b",
    "trailing off": r"\.\.|\?\?|!!|:\)",
    "sentences": r"[a-z)`]\. [A-Z]|。.",
    "careless": r"[a-z][.?] [a-z]|(?:^| )i[ ']| [,?]|\b(?:dont|doesnt|cant|lets|im|thats|whats)\b",
}
# Kinds of words, in lower case. A language that is not listed is judged by the shapes alone.
_WORDS = {
    "self": r"\b(?:i|me|my|ich|je|eu|yo|я)\b|我(?![们們])|私|僕|俺|自分",
    "team": r"\b(?:we|let'?s|our|us|wir|vamos|мы)\b|我[们們]|咱",
    "asking": r"\b(?:(?:can|could|would|do) (?:you|we)|please|pls|bitte|por favor|пожалуйста)\b"
    r"|[帮幫请請]|一下|ください|[てで]$|ほしい|欲しい|お願い|해줘|주세요",
    "chat": r"^(?:\d\W+)?(?:ok|okay|yes|yeah|yep|no|hmm+|oh|ah|also|and|but|so|now|btw|anyway|thanks|great)\b"
    r"|\b(?:think|maybe|guess|want|not sure)\b|[吧呢啊嘛吗嗎]|[觉覺]得"
    r"|好像|[かよ][なね]|けど|思う",
    "pointing": r"\b(?:this|these|above|that)\W*$|\b(?:the above|of this|this one)\b|上面|以上|[这這][个個些]"
    r"|これ|上記",
    "reader": r"\byour?\b|[你您]|あなた",
    "formal": r"^(?:\W|\d)*(?:the|this|these|a|an|consider|ensure|when|if|note)\b|\b(?:must|however|e\.g\.)"
    r"|必[须須]|[应應][当當]|ます。",
    # What a person says of a text that is not theirs.
    "source": r"\b(?:past(?:e|ed|ing)|copied|pages?|article|blog|post|guide|tutorial|readme|docs?|wiki|e-?mail"
    r"|thread|snippet|comments?|feedback|review|says?|said|wrote|sent|suggest(?:s|ed|ion)|found|got|getting|output|logs?"
    r"|errors?)\b|[贴貼]|复制|複製|文章|[网網]?[页頁]|文[档檔]|教程|博客|[评評][论論]|[说說]|[写寫]的|[报報][错錯]"
    r"|[找看]到|記事|ページ|ブログ|コメント|レビュー|エラー|見つけ",
    "presenting": r"\b(?:here(?:'s| is| are)|below|following|this)\b|[以如]下|下面|[这這][是篇段]|下記|この|次の",
}
_MACHINE = frozenset({"prompt", "heading", "bold", "drawing", "columns", "time", "location", "code", "alarm", "path"})
_OWN_VOICE = frozenset({"self", "team", "asking", "chat", "careless", "trailing off", "question", "mention"})


class Line(NamedTuple):
    """A line without the space around it, or the part of one before or after a colon."""

    start: int
    end: int
    traits: list[str]
    joint: list[str]  # how it follows the line before


@cache
def _patterns() -> tuple[list[tuple[str, re.Pattern[str]]], ...]:
    return tuple([(name, re.compile(one)) for name, one in table.items()] for table in (_SHAPES, _WORDS))


def _unquoted_lines(text: str) -> list[tuple[int, int]]:
    """The start and end of each line that its markup does not show to be quoted."""
    pattern = _ENCLOSED + (_TAGGED if text.count("<") < _MOST_TAGS else "")
    blocks = [block.span() for block in re.finditer(pattern, text)] if any(map(text.__contains__, '`~"<')) else []
    lines, done = [], 0
    for start, end in (*blocks, (len(text), len(text))):
        for line in text[done:start].split("\n"):
            if (words := line.strip().rstrip("\\ ")) and words[0] != ">":
                first = done + line.index(words)
                lines.append((first, first + len(words)))
            done += len(line) + 1
        done = end
    del lines[_FIRST_LINES:-_LAST_LINES]
    return lines


def _looks(words: str) -> list[str]:
    seen = words if len(words) <= _READ_CHARS else words[: _READ_CHARS - 100] + words[-100:]
    shapes, kinds = _patterns()
    lower, opening, last = seen.lower(), seen.lstrip("-*•0123456789.) ")[:1], seen[-1]
    traits = [name for name, pattern in shapes if pattern.search(seen)]
    traits += [name for name, pattern in kinds if pattern.search(lower)]
    letters = sum(map(str.isalpha, seen)) + seen.count(" ")
    weight = len(words.encode(errors="replace"))
    traits += (
        "lower" if opening.islower() else "upper" if opening.isupper() else "caseless" if opening.isalpha() else "sign",
        "question" if last in "?？" else "colon" if last in ":：" else "stop" if last in ".。" else "open end",
        f"letters {min(3, max(0, int(10 * letters / len(seen)) - 6))}",
        f"length {min(5, (weight // 20).bit_length())}",
    )
    if (voices := len(_OWN_VOICE.intersection(traits))) != 1:
        traits.append(f"voices {min(voices, 3)}")
    if weight > 1.5 * len(words) and letters > len(seen) / 2:
        traits.append("not latin")
    return traits


def lines_of(text: str) -> list[Line]:
    lines: list[Line] = []
    for start, end in _unquoted_lines(text):
        lead_in = re.match(_LEAD_IN, text[start : min(end, start + _LONGEST_LEAD_IN)])
        cut = start + lead_in.end() if lead_in else end
        for first, last in ((start, start + len(text[start:cut].rstrip())), (cut, end)):
            if last > first:
                lines.append(Line(first, last, _looks(text[first:last]), []))
    _add_context(text, lines)
    return lines


def _add_context(text: str, lines: list[Line]) -> None:
    size = f"message {min(5, (len(text) // 250).bit_length())}"
    scripts = {"not latin" in line.traits for line in lines}
    is_plain = len(text.encode(errors="replace")) < _PLAIN_BYTES and all(
        _MACHINE.isdisjoint(one.traits) for one in lines
    )
    has_headings = sum("heading" in line.traits for line in lines) > 1
    has_quotation = "```" in text or "\n>" in text  # which is then what was introduced
    is_introduced, before, indent_before = False, None, False
    for line in lines:
        traits, gap = line.traits, text[before.end if before else 0 : line.start]
        breaks = gap.count("\n")
        is_indented = gap.endswith((" ", "\t")) if breaks or not before else indent_before
        place = "first" if before is None else "last" if line is lines[-1] else "inner"
        flags = {
            "indented": is_indented,
            "introduced": is_introduced and not has_quotation,
            "among headings": has_headings,
            "other script" if "not latin" in traits else "latin among other": len(scripts) > 1,
            "follows a quotation": len(gap.strip()) > 4,
            "short and plain": is_plain,
            "title": place == "first" and _is_title(lines, text),
            "leads in": place == "first" and _leads_in(lines),
            "leads in casually": place == "first" and "lower" in traits and _leads_in(lines),
            "alone": len(lines) == 1,
            "last paragraph": place == "last" and breaks > 1,
        }
        traits += ("any", place, size, *(name for name, holds in flags.items() if holds))
        if before:
            line.joint.append(("same line", "next line", "new paragraph")[min(breaks, 2)])
            joints = {
                "after colon": "colon" in before.traits,
                "after introduction": _introduces(before),
                "after quotation": len(gap.strip()) > 4,
                "after rule": not text[before.start : before.end].strip("-=_*"),
                "into list": "bullet" in traits or "numbered" in traits,
                "indents": is_indented and not indent_before,
                "outdents": indent_before and not is_indented,
                "changes script": ("not latin" in traits) != ("not latin" in before.traits),
                "to the last": place == "last",
                "from the first": before is lines[0],
            }
            line.joint.extend(name for name, holds in joints.items() if holds)
        is_introduced = is_introduced or (line in lines[:4] and _introduces(line))
        before, indent_before = line, is_indented


def _leads_in(lines: list[Line]) -> bool:
    """Whether the first line is plain words that end in a colon, or that stand above a program's output."""
    first = lines[0].traits
    is_plain = len(lines) > 1 and "letters 3" in first and _MACHINE.isdisjoint(first)
    return is_plain and ("colon" in first or not _MACHINE.isdisjoint(lines[1].traits))


def _is_title(lines: list[Line], text: str) -> bool:
    """Whether the first line is a few impersonal words that are no sentence, above a paragraph."""
    first, second = lines[0], lines[min(1, len(lines) - 1)]
    is_above_prose = text.count("\n", first.end, second.start) > 1 and _MACHINE.isdisjoint(second.traits)
    is_bare = {"open end", "voices 0"} <= set(first.traits) and "lower" not in first.traits
    return is_above_prose and is_bare and first.end - first.start < _TITLE_CHARS


def _introduces(line: Line) -> bool:
    """As "here is the page that I found" does."""
    return "source" in line.traits and ("colon" in line.traits or "presenting" in line.traits)
