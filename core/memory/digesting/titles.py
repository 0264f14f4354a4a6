"""Picking the words that tell one session from another."""

import re
from itertools import islice
from typing import Literal

from core.harnesses import registry
from core.memory.digest import Commit, FileChange, Quote
from core.memory.digesting.wording import clipped, without_bold, without_listings, written_words
from core.text.common_words import ROUTINE, is_common
from core.text.escaping import one_line, plural, shorten
from core.text.words import content_terms, is_cjk, is_unspaced

TitleSource = Literal["user", "harness", "heading", "request", "plan", "answer", "follow-up"]

_TITLE_CHARS = 90
_SPECIFIC_WORDS = 3
_TASK_WORDS, _RICH_WORDS = 2, 5
_SHARED_WORDS = 2
_AGENTS = "|".join(re.escape(harness.program) for harness in registry.harnesses())
_LEAD_IN = (
    rf"(?i)^(?:(?:ok(?:ay)?|hey|hi|oh|so|now|also|and|yes|great|please|pls|help me|let'?s|(?:{_AGENTS})(?=,)"
    r"|i(?:'d| would) like (?:you )?to|i (?:want|need) (?:you )?to|(?:can|could|would) (?:you|we))\b[\s,.!:-]+)+"
)
_HEADING_LABEL = r"(?i)^(?:implementation )?(?:plan|summary|task)\s*[:—–-]\s*"
# A shell's prompt, a runner's mark, a frame, a log's time, an error's place or label, or indented output.
_OUTPUT = (
    r"\s*(?:[$%❯➜›•✓✔✗✘⨯×│┃╭╰⎿{}]|[-=]{3} |\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|\S+\.\w+:\d+[:(]|\S+@\S+.*[$%#] "
    r"|\w*(?:[Ee]rror|ERROR|Exception|FAIL|fatal|panic)\b[^:]{0,40}:|Traceback \(|npm ERR)|\s{2}"
)
_SENTENCE_END = r"(?<=[.?!])(?<!\be\.g\.)(?<!\bi\.e\.)(?=\s)|(?<=[。？！])"


def _own_words(text: str) -> set[str]:
    return {word for word in re.findall(r"\w[\w./#-]*\w", text.lower()) if not is_common(word, ROUTINE)}


def _weight(text: str) -> float:
    """How many words set the text apart. A name or a number counts for more, and a path or an address for most."""
    weight = sum(1 if word.isalpha() else 3 if re.search(r"/.*[.\d]", word) else 2 for word in _own_words(text))
    if text.isascii():
        return weight
    return weight + sum(map(is_cjk, text)) / 2 + sum(map(is_unspaced, text)) / 5


def _plain(line: str) -> str:
    """Without Markdown, and with addresses and long paths cut to the part that names something."""
    line = re.sub(r"https?://[^\s/]+/(?:\S*/)?((?:pull|issues?|merge_requests)/[\w-]+)\S*", r"\1", one_line(line))
    line = re.sub(r"`|^[#>*\s-]+|[\s\\]+$", "", without_bold(line))
    return re.sub(r"(?<![^\s(\"'])@?(?:[A-Z]:)?(?:[\w.~-]*[/\\]){3,}(?=[\w.])", "", line)


def specific_heading(text: str, least_words: int = 2) -> str | None:
    """The Markdown heading that a text opens with, perhaps after a line of introduction."""
    for line in [line for line in text[:600].splitlines() if line.strip()][:2]:
        if re.match(r"#{1,3} ", line) and _weight(heading := re.sub(_HEADING_LABEL, "", _plain(line))) >= least_words:
            return shorten(heading.rstrip(":"), _TITLE_CHARS)
    return None


def _without_output(prompt: str) -> str:
    """What the user wrote. Failing that, pasted prose, such as a reviewer's comment, still names the work."""
    lines = (written_words(prompt) or without_listings(prompt[:2000])).splitlines()
    return "\n".join(line for line in lines if not re.match(_OUTPUT, line))


def specific_line(prompt: str) -> str | None:
    """None for a prompt that could open any session, such as "review the changes in this branch"."""
    for line in islice(filter(None, map(_plain, _without_output(prompt).splitlines())), 4):
        for words in (*re.split(_SENTENCE_END, line), line):
            if _weight(words) >= _SPECIFIC_WORDS:
                return _as_title(words.strip())
    return None


def names_a_task(prompt: str) -> bool:
    """Unlike "yes, go ahead" or "commit this", which carry on with what was asked before."""
    return _weight(prompt[:2000]) >= _TASK_WORDS


def _as_title(sentence: str) -> str:
    text = re.sub(_LEAD_IN, "", sentence)
    is_polite_order = re.search(r"(?i)can|could|would", sentence.removesuffix(text))
    text = text.rstrip(".。:： ?" if is_polite_order else ".。:： ").removesuffix(" please") or sentence
    opens_with_word = re.match(r"[^\W\d_]+(?:'\w+)?,?(?: |$)", text) and text.split(" ", 1)[0].islower()
    return clipped(text[0].upper() + text[1:] if opens_with_word else text, _TITLE_CHARS)


def _is_authored(commit: Commit) -> bool:
    return bool(commit.subject) and not commit.subject.startswith("Merge ")


def _sums_up(commit: Commit) -> bool:
    return _is_authored(commit) and _weight(commit.subject) >= _SPECIFIC_WORDS


def _names_the_work(line: str, summaries: list[str]) -> bool:
    """A line only led up to the work if it rambles on, or is thin and unlike what was planned and committed."""
    if line.endswith("…"):
        return False
    asked, done = (content_terms(" ".join(_own_words(text))) for text in (line, " ".join(summaries)))
    return _weight(line) >= _RICH_WORDS or len(asked & done) >= _SHARED_WORDS


def title(
    named: dict[TitleSource, Quote], request: Quote | None, commits: list[Commit], files: list[FileChange]
) -> Quote:
    line, follow_up = named.get("request"), named.get("follow-up")
    committed = next((Quote(commit.subject, commit.event) for commit in commits if _sums_up(commit)), None)
    summary = named.get("plan") or committed
    if line and summary and _names_the_work(line.text, [summary.text, *(commit.subject for commit in commits)]):
        summary = None
    # A later prompt leans on what came before it, so it takes more to beat a request that says anything at all.
    says_anything = request and not request.text.startswith("/") and _own_words(_without_output(request.text))
    if follow_up and says_anything and _weight(follow_up.text) <= _SPECIFIC_WORDS:
        follow_up = None
    given = (named.get("user"), named.get("harness"), named.get("heading"))
    any_commit = next((Quote(commit.subject, commit.event) for commit in commits if _is_authored(commit)), None)
    if found := next(filter(None, (*given, summary, line, named.get("answer"), follow_up, any_commit)), None):
        return Quote(clipped(found.text, _TITLE_CHARS), found.event)
    return _from_files(request, files)


def _from_files(request: Quote | None, files: list[FileChange]) -> Quote:
    """For a request that says nothing particular."""
    written = _without_output(request.text).strip() if request else ""
    asked = _as_title(_plain(written) or one_line(written)) if written else ""
    if not files:
        return Quote(asked or ("(pasted text)" if request else "(no request)"), request.event if request else 0)
    changed = one_line(files[0].path.rpartition("/")[2])
    if len(files) > 1:
        changed += f" and {plural(len(files) - 1, 'other file')}"
    if request and asked:
        return Quote(f"{asked} ({changed})", request.event)
    return Quote(f"Changes to {changed}", files[0].event)
