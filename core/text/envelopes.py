"""Telling the words that a user typed from what a harness, an editor or a front end wraps around them."""

import re

# Only tags that open or close a message count, so a tag that the user mentions in a sentence stays theirs.
_STANDING = (  # the same in every session, and so not worth finding
    r"\w+[-_](?:context|instructions?|reminder|details|plugins|info|mode|aborted|notice)|INSTRUCTIONS|skill|rules"
    r"|local-command-caveat|hook_prompt|user_action|agent_skills|project_layout|git_status|current_datetime|reminder"
    r"|\w+_catalog|thread_(?:memory|recall)|SYSTEM_NOTICE|timestamp|side_conversation"
)
_TELLING = (
    r"ide_\w+|local-command-\w+|bash-(?:input|stdout|stderr)|user_shell_command|user-prompt-submit-hook"
    r"|(?:teammate|agent|cross-session)-message|attached_\w+|(?:image|open_and_recently_viewed)_files"
    r"|[\w-]+[-_]event|additional_data|code_selection|file_content|system|heartbeat|scheduled-task|\w+_delegation"
)
# The whole message is the harness's, with whatever follows the tag.
_REPORT = r"\w+[-_]notification|\w+_question_reply"
# A harness names its tags with several words, as in <ci-monitor-event>. A paste is still the user's message.
_ANY_HARNESS_TAG = r"(?!pasted)[a-z]+(?:[-_][a-z]+)+"
# Messages of a harness's that nothing in their record tells from a prompt.
_UNMARKED = (
    r"Tool loaded\.|Unknown (?:skill|(?:slash )?command): \S+(?:\. Did you mean \S+)?"
    r"|Briefly inform the user about the task result.*|Perform any necessary follow-up actions in response to.*"
)
_OUTPUT = r"[\w-]+-std(?:out|err)"  # which may have been cut short
_TYPED_TAGS = ("user_query", "user_input", "user_message", "user-memory-input")
_MOST_BLOCKS = 50
_OPENING = r"\s*<([A-Za-z][\w-]*)(?:\s[^<>]*)?>"
_LEADING_PROSE = (
    r"(?s)\s*(?:(?P<standing>\[Request interrupted by user[^\]\n]*\]"
    r"|# AGENTS\.md instructions(?:.*?</INSTRUCTIONS>|.*))"
    r"|# (?:Context from my IDE setup|Files mentioned by the user|[\w ()]{1,40}):\n.*?## My request(?: for \w+)?:"
    r"|Another \w+ session sent a message[^\n]*:\n<.*)"
)
_COMMENT_SECTION = r"(?ms)^# \w+ comments:\n.*?(?=^# [\w ()]{1,40}:$|^## My request|\Z)"
_COMMENT = r"(?ms)^Comment:\s(.*?)(?=^## (?:User Comment|Comment|Requested annotation) \d|\Z)"
_PLACEHOLDER = r"\[Pasted (?:Content|[Tt]ext)\b[^\]\n]{1,30}\](?: #\d+)?"
_PLAN_TRAILER = "\nIf you need specific details from before exiting plan mode"
_MEMORY_HINT = "\n\nNote: The user's next message may contain a correction or preference."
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
    if _is_only_blocks(rest) or (len(rest) < 400 and re.fullmatch(_UNMARKED, rest.strip())):
        found.add(rest, is_telling=rest.lstrip().startswith("<"))
        rest = ""
    if comments := [comment for block in found.wrapping for comment in _review_comments(block)]:
        rest = "\n\n".join([*comments, rest.strip()])
    found.typed = text if rest is text else rest.strip()
    return found


def beside_placeholders(shown: str) -> list[str] | None:
    """The words around marks such as "[Pasted Content 1534 chars]" in a prompt as shown. None if it has none."""
    parts = re.split(_PLACEHOLDER, shown) if "[Pasted " in shown else []
    return [part.strip() for part in parts if part.strip()] if len(parts) > 1 else None


def _is_only_blocks(text: str) -> bool:
    """Whether it holds nothing but blocks in a harness's kind of tag, known to us or not."""
    if not text[-200:].rstrip().endswith(">"):
        return False
    end, opening = 0, re.compile(_OPENING)
    while (tag := opening.match(text, end)) and re.fullmatch(_ANY_HARNESS_TAG, tag[1]) and tag[1] not in _TYPED_TAGS:
        if (closing := text.find(f"</{tag[1]}>", tag.end())) < 0:
            return False
        end = closing + len(tag[1]) + 3
    return not text[end:].strip()


def _review_comments(block: str) -> list[str]:
    """What the user typed beside lines of a diff or parts of a page, which an editor lists before the request."""
    if not block.startswith("# ") or "\nComment:" not in block:
        return []
    sections = re.findall(_COMMENT_SECTION, block)
    return [comment.strip() for section in sections for comment in re.findall(_COMMENT, section)]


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
    if (start := text.rfind(_MEMORY_HINT)) >= 0:
        found.add(text[start:], is_telling=False)
        return text[:start]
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
