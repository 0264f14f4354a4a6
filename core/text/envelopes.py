"""Telling the words that a user typed from what a harness, an editor or a front end wraps around them."""

import re

# Only tags that open or close a message count, so a tag that the user mentions in a sentence stays theirs.
_STANDING = (  # the same in every session, and so not worth finding
    r"\w+[-_](?:context|instructions?|reminder|details|plugins|info|mode|aborted|notice)|INSTRUCTIONS|skill|rules"
    r"|local-command-caveat|hook_prompt|user_action|agent_skills|project_layout|git_status|current_datetime|reminder"
    r"|thread_(?:memory|recall)|SYSTEM_NOTICE|timestamp|side_conversation"
)
_TELLING = (
    r"ide_\w+|local-command-\w+|bash-(?:input|stdout|stderr)|user_shell_command|user-prompt-submit-hook"
    r"|(?:teammate|agent|cross-session)-message|attached_\w+|(?:image|open_and_recently_viewed)_files"
    r"|additional_data|code_selection|file_content|system|heartbeat|scheduled-task|\w+_delegation"
)
# The whole message is the harness's, with whatever follows the tag.
_REPORT = r"\w+[-_]notification|\w+_question_reply"
_OUTPUT = r"[\w-]+-std(?:out|err)"  # which may have been cut short
_TYPED_TAGS = ("user_query", "user_input", "user_message", "user-memory-input")
_MOST_BLOCKS = 50
_OPENING = r"\s*<([A-Za-z][\w-]*)(?:\s[^<>]*)?>"
_LEADING_PROSE = (
    r"(?s)\s*(?:(?P<standing>\[Request interrupted by user[^\]\n]*\]"
    r"|# AGENTS\.md instructions(?:.*?</INSTRUCTIONS>|.*))"
    r"|# (?:Context from my IDE setup|Files mentioned by the user|[\w ]{1,40}):\n.*?## My request(?: for \w+)?:"
    r"|Another \w+ session sent a message[^\n]*:\n<.*)"
)
_PLAN_TRAILER = "\nIf you need specific details from before exiting plan mode"
_ATTACHED_FILES = "\n--- Content from referenced files ---"


class Unwrapped:
    def __init__(self) -> None:
        self.typed = ""
        self.wrapping: list[str] = []
        self.is_telling = False  # the wrapping says something particular to this moment

    def add(self, wrapping: str, *, is_telling: bool) -> None:
        self.wrapping.append(wrapping.strip())
        self.is_telling = self.is_telling or is_telling


def unwrap(text: str) -> Unwrapped:
    """A text with no envelope comes back unchanged."""
    found, rest = Unwrapped(), text
    for without in (_without_opening, _without_ending):
        while len(found.wrapping) < _MOST_BLOCKS and (shorter := without(rest, found)) is not None:
            rest = shorter
    rest = _inside_own_tag(rest, found)
    found.typed = text if rest is text else rest.strip()
    return found


def _inside_own_tag(text: str, found: Unwrapped) -> str:
    """Where the typed words have a tag of their own, any blocks before it are wrapping."""
    whole = text.strip()
    tag = next((tag for tag in _TYPED_TAGS if whole.endswith(f"</{tag}>")), None)
    if not tag or not (opening := re.search(rf"(?m)^<{tag}(?:\s[^<>]*)?>", whole)):
        return text
    if before := whole[: opening.start()].rstrip():
        if before[0] not in "<[" or before[-1] != ">":
            return text
        found.add(before, is_telling=True)
    return whole[opening.end() :].removesuffix(f"</{tag}>")


def _without_opening(text: str, found: Unwrapped) -> str | None:
    first = text[:200].lstrip()[:1]
    if first in ("#", "[", "A") and (prose := re.match(_LEADING_PROSE, text)):
        found.add(prose[0], is_telling=not prose["standing"])
        return text[prose.end() :]
    if first != "<" or not (tag := re.match(_OPENING, text)):
        return None
    closing = f"</{tag[1]}>"
    end = text.find(closing)
    if re.fullmatch(_REPORT, tag[1]) or (end < 0 and re.fullmatch(_OUTPUT, tag[1])):
        found.add(text, is_telling=True)
        return ""
    if end < 0:
        return None
    end += len(closing)
    return text[end:] if _takes(tag[1], text[:end], found) else None


def _without_ending(text: str, found: Unwrapped) -> str | None:
    if (start := text.find(_ATTACHED_FILES)) >= 0:
        found.add(text[start:], is_telling=True)
        return text[:start]
    if (start := text.rfind(_PLAN_TRAILER)) > 0:
        trailer, _, after = text[start + 1 :].partition("\n")
        found.add(trailer, is_telling=False)
        return f"{text[:start].rstrip()}\n{after}"
    ending = text[-200:].rstrip()
    if not ending.endswith(">") or not (tag := re.search(r"</([\w-]+)>\Z", ending)):
        return None
    start = max(text.rfind(f"\n<{tag[1]}>"), text.rfind(f"\n<{tag[1]} "))
    return text[:start] if start >= 0 and _takes(tag[1], text[start:], found) else None


def _takes(tag: str, block: str, found: Unwrapped) -> bool:
    is_standing = re.fullmatch(_STANDING, tag) is not None
    if is_standing or re.fullmatch(_TELLING, tag):
        found.add(block, is_telling=not is_standing)
        return True
    return False
