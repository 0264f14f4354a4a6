"""When a sentence applies, as far as its own words tell."""

import re
from itertools import combinations

from core.recall.standing.stance import refused_in

_CALLED = {
    "git commit": r"(?<![a-z])commit|提交|コミット|커밋",
    "git push": r"(?<![a-z])push|推送|プッシュ|푸시",
    "gh pr create": r"(?<![a-z])(?:prs?|pull requests?)(?![a-z])|プルリク",
}
_FILE = r"(?a)[\w./-]*\w\.[a-z]{2,5}\b(?!\.?\w)"
_MOST_TOPIC_TERMS = 8


def commands_named(text: str) -> list[str]:
    text = text.lower()
    return [command for command, names in _CALLED.items() if re.search(names, text)]


def triggers_of(sentence: str) -> list[str]:
    """A file counts only if it is to be left alone: one that is to be updated may never be opened unasked."""
    return commands_named(sentence) or re.findall(_FILE, refused_in(sentence))


def topics_of(distinctive: list[str]) -> list[list[str]]:
    """A prompt is on the topic if it holds all the terms of one of these."""
    terms = sorted(distinctive, key=len, reverse=True)[:_MOST_TOPIC_TERMS]
    return [list(pair) for pair in combinations(terms, min(2, len(terms))) if pair]
