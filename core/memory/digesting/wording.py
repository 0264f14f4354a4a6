"""What a digest quotes of a message."""

import re
from functools import lru_cache

from core.text.envelopes import unwrap
from core.text.escaping import one_line, printable
from core.text.pastes import written_spans

_NARRATION_CHARS, _READ_CHARS = 300, 6000
_ANNOUNCING = r"(?i)[:：]\Z|\b(?:let me|let's|now i'll|now i need to) (?!know\b)[^\n?]{0,150}\Z"
_GREETING = r"(?i)(?:hi|hey|hello|yo|test|ping|你好)\W*"
_PLEASANTRY = (
    r"(?i)(?:\W*(?:thanks?|thank you|thx|cheers|a lot|ok(?:ay)?|great|nice|cool|good|perfect|bye|got it|that'?s all"
    r"|谢谢|謝謝|多谢|好的?|辛苦了|ありがとう(?:ございます)?|了解))+\W*"
)
_OBJECTION = (
    r"^\W*(?:no|nope|wait|stop|actually|but)\b|\b(?:don'?t|do not|revert|undo|remove|wrong|instead|no sense|not what"
    r"|shouldn'?t|should not|rather|missed|forgot|still|(?:does|did|is)(?:n'?t| not))\b"
    r"|不要|不对|不對|不是|不用|不行|错了|錯了|还是|還是|撤销|改回|删掉|拿掉|違う|違い|戻して|やめ|ではなく"
)
_OBJECTS_WITHIN = 200  # characters
_CODE_BLOCK = r"(?ms)^ *```[^\n`]*\n(.*?)(?:^ *``` *$|\Z)"
_SHORT_CODE_CHARS = 120  # a command to run, rather than a listing
_ENDING_CHARS = 240
_LEAD_IN_CHARS, _SHORT_MESSAGE_CHARS = 200, 1000
_BOLD = r"(?<![A-Za-z0-9/*])\*\*(?=[^\s/])([^\n*]{1,300})(?<=[^\s/])\*\*"  # not src/**/*.py, or **kwargs
# Markdown that only lays text out, and words that only announce it.
_FILLER = (
    r"(?m)^#+ Summary$|^ *```\w*$|^[-|: ]{3,}$|\A(?:Perfect|Excellent|Great)[.!]"
    r"|(?:Here's|Here is|Let me \w+) (?:a|the|you with a) (?:\w+ )?summary[^:\n]{0,40}:"
)


def typed_words(message: str) -> str:
    """Readers take envelopes off, but an earlier release stored them."""
    return unwrap(message).typed.strip()


@lru_cache(maxsize=1)  # a prompt is asked for again at once, for its title
def written_words(message: str) -> str:
    """Without what was pasted or quoted."""
    opening = message[:_READ_CHARS]
    return "\n".join(opening[start:end] for start, end in written_spans(opening))


def clipped(text: str, limit: int) -> str:
    """With its line breaks, and cut at the end of a line or a word."""
    whole, text = len(text) <= limit, printable(text[:limit]).strip()
    if whole:
        return text
    cut = max(text.rfind("\n", limit * 3 // 4), 0) or max(text.rfind(" ", limit * 3 // 4), 0) or limit - 1
    return text[:cut].rstrip() + "…"


def abridged(message: str, limit: int) -> str:
    """A long message loses its listings, then its middle: the last paragraph often asks, or says what is left."""
    if len(message) > limit:
        message = without_listings(message)
    ending = ending_of(message)
    if len(message) <= limit or not ending:
        return clipped(message, limit)
    ending = printable(ending)
    return f"{clipped(message, limit - len(ending) - 2)}\n\n{ending}"


def without_listings(message: str) -> str:
    return re.sub(_CODE_BLOCK, lambda block: block[0] if len(block[1]) <= _SHORT_CODE_CHARS else "[…]", message)


def without_bold(text: str) -> str:
    return re.sub(_BOLD, r"\1", text)


def ending_of(message: str) -> str:
    """The last of several paragraphs, if it is a short line of prose."""
    _, gap, last = message.rstrip().rpartition("\n\n")
    is_prose = "\n" not in last and last.lstrip("*`")[:1].isalpha() and not last.endswith("…")
    return last if gap and is_prose and len(last) <= _ENDING_CHARS else ""


def flattened(message: str, title: str = "") -> str:
    """On one line, where a heading needs a colon to stand apart. One that only repeats the title is left out."""

    def heading(found: re.Match[str]) -> str:
        words = found[1].rstrip(": ")
        return "" if title and words.replace("`", "").endswith(title) else f"{words}:"

    prose = without_listings(message)
    is_the_point = len(prose) < _LEAD_IN_CHARS and len(message) < _SHORT_MESSAGE_CHARS  # "Here is the config:"
    text = re.sub(_FILLER, "", without_bold(message if is_the_point else prose))
    return one_line(re.sub(r"(?m)^#{1,6} (.*)$", heading, text))


def is_greeting(text: str) -> bool:
    return len(text) < 12 and re.fullmatch(_GREETING, text) is not None


def is_pleasantry(prompt: str) -> bool:
    return len(prompt) < 40 and re.fullmatch(_PLEASANTRY, prompt) is not None


def is_objection(prompt: str) -> bool:
    """It turns down or corrects what the agent has just done."""
    return re.search(_OBJECTION, prompt[:_OBJECTS_WITHIN].lower().replace("’", "'")) is not None


def is_narration(message: str) -> bool:
    """It announces the next step, as the last words of a turn that was cut off do."""
    return len(message) < _NARRATION_CHARS and re.search(_ANNOUNCING, message.strip()) is not None


def first_number(text: str) -> str | None:
    found = re.search(r"\d+", text[:200])
    return found[0] if found else None
