"""Picking the words that tell one session from another."""

import re
from typing import Literal

from core.memory.digest import Commit, FileChange, Quote
from core.text.envelopes import unwrap
from core.text.escaping import one_line, printable, shorten
from core.text.words import ENGLISH_STOP_WORDS

TitleSource = Literal["user", "harness", "request", "plan", "answer", "follow-up"]

_TITLE_CHARS = 90
_TELLING_WORDS = 3
_LEAD_IN = (
    r"(?i)^(?:(?:ok(?:ay)?|hey|hi|so|now|also|and|yes|great|please|pls|help me|let'?s|i(?:'d| would) like (?:you )?to"
    r"|i (?:want|need) (?:you )?to|(?:can|could|would) (?:you|we))\b[\s,.!:]+)+"
)
_HEADING_LABEL = r"(?i)^(?:implementation )?(?:plan|summary|task)\s*[:—–-]\s*"
# Words that a request in any project might consist of.
_COMMONPLACE = ENGLISH_STOP_WORDS | frozenset(
    """add address ahead another anything branch change changed changes check code comment comments commit commits
    committed continue create current done draft everything file files fix fixes following get give go good got great
    hello help hey hi implement implementation issue issues last latest let like local look looks made make need new
    next ok okay one open out overview plan pr proceed pull push request result results review run see something step
    steps summary sure take tell thank thanks thing things think thoughts try up update use want work yeah yep
    yes feedback know especially mind really actually""".split()  # noqa: SIM905
)
_NARRATION_CHARS = 300
_ANNOUNCING = r"(?i)[:：]\Z|\b(?:let me|let's|now i'll|now i need to) (?!know\b)[^\n?]{0,150}\Z"
_GREETING = r"(?i)(?:hi|hey|hello|yo|test|ping|你好)\W*"


def typed_words(message: str) -> str:
    """Readers take envelopes off, but an earlier release stored them."""
    return unwrap(message).typed.strip()


def clipped(text: str, limit: int) -> str:
    """With its line breaks, and cut at the end of a line or a word."""
    whole, text = len(text) <= limit, printable(text[:limit]).strip()
    if whole:
        return text
    cut = max(text.rfind("\n", limit * 3 // 4), 0) or max(text.rfind(" ", limit * 3 // 4), 0) or limit - 1
    return text[:cut].rstrip() + "…"


def is_greeting(text: str) -> bool:
    return len(text) < 12 and re.fullmatch(_GREETING, text) is not None


def is_narration(message: str) -> bool:
    """It announces the next step, as the last words of a turn that was cut off do."""
    return len(message) < _NARRATION_CHARS and re.search(_ANNOUNCING, message.strip()) is not None


def first_number(text: str) -> str | None:
    found = re.search(r"\d+", text[:200])
    return found[0] if found else None


def _weight(text: str) -> float:
    """How many words set the text apart. A name or a number counts for more, and two ideographs count as a word."""
    words = set(re.findall(r"\w[\w./#-]*\w", text.lower())) - _COMMONPLACE
    ideographs = sum("\u2e80" <= letter <= "\ud7af" for letter in text) if not text.isascii() else 0
    return sum(1 if word.isalpha() else 3 if "/" in word and "." in word else 2 for word in words) + ideographs / 2


def _plain(line: str) -> str:
    line = re.sub(r"https?://[^\s/]+/(?:\S*/)?((?:pull|issues?)/[\w-]+)\S*", r"\1", one_line(line))
    return re.sub(r"\*\*|`|^[#>*\s-]+|[\s:\\]+$", "", line)


def telling_heading(text: str, least_words: int = 2) -> str | None:
    """The Markdown heading that a text opens with, perhaps after a line of introduction."""
    for line in [line for line in text[:600].splitlines() if line.strip()][:2]:
        if re.match(r"#{1,3} ", line) and _weight(heading := re.sub(_HEADING_LABEL, "", _plain(line))) >= least_words:
            return shorten(heading, _TITLE_CHARS)
    return None


def telling_line(prompt: str) -> str | None:
    """None for a prompt that could open any session, such as "review the changes in this branch"."""
    if heading := telling_heading(prompt):
        return heading
    for line in [line for line in prompt[:2000].splitlines() if line.strip()][:4]:
        sentences = re.split(r"(?<=[.?!])\s+|(?<=[。？！])", _plain(line))
        for start in range(len(sentences)):
            if _weight(sentences[start]) >= _TELLING_WORDS:
                return _as_title(sentences[start])
        if _weight(whole := " ".join(sentences)) >= _TELLING_WORDS:
            return _as_title(whole)
    return None


def _as_title(sentence: str) -> str:
    text = re.sub(_LEAD_IN, "", sentence)
    is_polite_order = re.search(r"(?i)can|could|would", sentence.removesuffix(text))
    text = text.rstrip(".。?" if is_polite_order else ".。").removesuffix(" please") or sentence
    opens_with_word = text.split(" ", 1)[0].isalpha()
    return clipped(text[0].upper() + text[1:] if opens_with_word else text, _TITLE_CHARS)


def _sums_up(commit: Commit) -> bool:
    return not commit.subject.startswith("Merge ") and _weight(commit.subject) >= _TELLING_WORDS


def title(
    named: dict[TitleSource, Quote], request: Quote | None, commits: list[Commit], files: list[FileChange]
) -> Quote:
    committed = next((Quote(commit.subject, commit.event) for commit in commits if _sums_up(commit)), None)
    line = named.get("request")
    # A line that rambles on yields to a heading or a subject that was written to sum the work up.
    is_crisp = line and not line.text.endswith("…")
    best_first = (
        *(named.get("user"), named.get("harness"), line if is_crisp else None, named.get("plan")),
        *(committed, line, named.get("answer"), named.get("follow-up")),
    )
    if found := next(filter(None, best_first), None):
        return Quote(clipped(found.text, _TITLE_CHARS), found.event)
    asked = _as_title(_plain(request.text) or one_line(request.text)) if request and request.text else ""
    if files:
        name = one_line(files[0].path.rpartition("/")[2])
        return Quote(
            f"{asked} ({name})" if asked else f"Changes to {name}", request.event if request else files[0].event
        )
    return Quote(asked or "(no request)", request.event if request else 0)
