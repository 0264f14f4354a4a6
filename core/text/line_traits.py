"""Cutting a message into lines, and naming what each looks like. `pastes.py` weighs these traits."""

import re
from functools import cache, lru_cache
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
    "typeset": r"—|[ -~][→…]| – ",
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
    "sentences": r"[a-z)`]\. [A-Z]",
    "careless": r"[a-z][.?] [a-z]|(?:^| )i[ ']| [,?]|\b(?:dont|doesnt|cant|lets|im|thats|whats)\b",
}
# Kinds of words, in lower case. A language that is not listed is judged by the shapes alone.
_WORDS = {
    "self": r"\b(?:i|me|my|ich|je|eu|yo|я)\b|我(?![们們])|私|僕|俺|自分",
    "team": r"\b(?:we|let'?s|our|us|wir|vamos|мы)\b|我[们們]|咱",
    "asking": r"\b(?:(?:can|could|would|do) (?:you|we)|please|pls|bitte|por favor|пожалуйста)\b"
    r"|[帮幫请請]|一下|ください|[てで]$|[てで]。|ましょう|くれ|ほしい|欲しい|お願い|해줘|주세요",
    "chat": r"^(?:\d\W+)?(?:ok|okay|yes|yeah|yep|no|hmm+|oh|ah|also|and|but|so|now|btw|anyway|thanks|great)\b"
    r"|\b(?:think|maybe|guess|want|not sure)\b|[吧呢啊嘛吗嗎]|[觉覺]得"
    r"|好像|[希想][望要]|感[觉覺]|[かよだす][なねよ]|けど|思[ういっ]|たい[。でん]|たい$|じゃ|んで[す、]|って[^いお]|ですか|かも",
    "pointing": r"\b(?:this|these|above|that)\W*$|\b(?:the above|of this|this one)\b|上面|以上|[这這][个個些]"
    r"|これ|上記",
    "reader": r"\byour?\b|[你您]|あなた",
    "formal": r"^(?:\W|\d)*(?:the|this|these|a|an|consider|ensure|when|if|note)\b|\b(?:must|however|e\.g\.)"
    r"|必[须須]|[应應][当當]",
    # What a person says of a text that is not theirs.
    "source": r"\b(?:past(?:e|ed|ing)|copied|pages?|article|blog|post|guide|tutorial|readme|docs?|wiki|e-?mail"
    r"|thread|snippet|comments?|feedback|review|says?|said|wrote|sent|suggest(?:s|ed|ion)|found|got|getting|output|logs?"
    r"|errors?)\b|[贴貼]|复制|複製|文章|[网網]?[页頁]|文[档檔]|教程|博客|[评評][论論]|[说說]|[写寫]的|[报報][错錯]"
    r"|[找看]到|記事|ページ|ブログ|コメント|レビュー|エラー|見つけ",
    "presenting": r"\b(?:here(?:'s| is| are)|below|following|this)\b|[以如]下|下面|[这這][是篇段]|下記|この|次の",
}
_OUTPUT = frozenset({"prompt", "drawing", "columns", "time", "location", "code", "alarm"})
_MACHINE = _OUTPUT | {"heading", "bold", "path"}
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


@lru_cache(maxsize=1 << 14)  # digests and standing words read the same messages, and templates come again
def _matching(seen: str) -> tuple[str, ...]:
    (shapes, kinds), lower = _patterns(), seen.lower()
    matching = [name for name, pattern in shapes if pattern.search(seen)]
    return (*matching, *[name for name, pattern in kinds if pattern.search(lower)])


def _looks(words: str) -> list[str]:
    seen = words if len(words) <= _READ_CHARS else words[: _READ_CHARS - 100] + words[-100:]
    traits, opening, last = [*_matching(seen)], seen.lstrip("-*•0123456789.) ")[:1], seen[-1]
    letters = sum(map(str.isalpha, seen)) + seen.count(" ")
    weight = len(words.encode(errors="replace"))
    traits += (
        "lower" if opening.islower() else "upper" if opening.isupper() else "caseless" if opening.isalpha() else "sign",
        "question"
        if last in "?？" or "？" in seen
        else "colon"
        if last in ":："
        else "stop"
        if last in ".。"
        else "open end",
        f"letters {min(3, max(0, int(10 * letters / len(seen)) - 6))}",
        f"length {min(5, (weight // 20).bit_length())}",
    )
    if letters > 0.8 * len(seen) and _OUTPUT.isdisjoint(traits):
        traits.append("prose")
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
    common = _of_the_message(text, lines)
    has_two_scripts = len({"not latin" in line.traits for line in lines}) > 1
    has_output = sum(not _OUTPUT.isdisjoint(line.traits) for line in lines) > len(lines) / 4
    has_quotation = "```" in text or "\n>" in text  # which is then what was introduced
    is_introduced, before = False, None
    for number, line in enumerate(lines):
        traits, gap = line.traits, text[before.end if before else 0 : line.start]
        is_indented = "indented" in before.traits if before and "\n" not in gap else gap.endswith((" ", "\t"))
        place = "first" if before is None else "last" if line is lines[-1] else "inner"
        is_last_paragraph = place == "last" and gap.count("\n") > 1
        is_at_an_edge = (place == "first" or is_last_paragraph) and not is_indented
        leads_in = place == "first" and _leads_in(lines)
        flags = {
            "indented": is_indented,
            "introduced": is_introduced and not has_quotation,
            "other script" if "not latin" in traits else "latin among other": has_two_scripts,
            "follows a quotation": len(gap.strip()) > 4,
            "title": place == "first" and _is_title(lines, text),
            "leads in": leads_in,
            "leads in casually": leads_in and "upper" not in traits,
            "last paragraph": is_last_paragraph,
            "beside output": has_output and is_at_an_edge and _MACHINE.isdisjoint(traits),
        }
        traits += (place, *common, *_holding(flags))
        if before:
            line.joint.extend(_joint(before, line, gap))
        is_introduced = is_introduced or (number < 4 and _introduces(line))
        before = line


def _holding(flags: dict[str, bool]) -> list[str]:
    return [name for name, holds in flags.items() if holds]


def _of_the_message(text: str, lines: list[Line]) -> list[str]:
    is_short = len(text.encode(errors="replace")) < _PLAIN_BYTES
    flags = {
        "short and plain": is_short and all(_MACHINE.isdisjoint(line.traits) for line in lines),
        "personal throughout": sum("voices 0" not in line.traits for line in lines) > max(len(lines), 3) / 2,
        "among headings": sum("heading" in line.traits for line in lines) > 1,
        "alone": len(lines) == 1,
    }
    return ["any", f"message {min(5, (len(text) // 250).bit_length())}", *_holding(flags)]


def _joint(before: Line, line: Line, gap: str) -> list[str]:
    earlier, traits = before.traits, line.traits
    flags = {
        "after colon": "colon" in earlier,
        "after introduction": _introduces(before),
        "after quotation": "follows a quotation" in traits,
        "into list": "bullet" in traits or "numbered" in traits,
        "indents": "indented" in traits and "indented" not in earlier,
        "outdents": "indented" in earlier and "indented" not in traits,
        "changes script": ("not latin" in traits) != ("not latin" in earlier),
        "to the last": "last" in traits,
        "from the first": "first" in earlier,
        "at the edge of output": "beside output" in traits or "beside output" in earlier,
    }
    return [("same line", "next line", "new paragraph")[min(gap.count("\n"), 2)], *_holding(flags)]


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
