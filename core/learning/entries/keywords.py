"""A keyword that the user did not write has to be rare in this project, or it would bring its entry to any prompt."""

import re
from collections.abc import Iterable

from core.memory.context import Context
from core.store.events import USER_MESSAGE
from core.store.queries import MAIN_AGENT, Events
from core.text.words import content_terms, distinctive_terms

_MESSAGES_READ, _MESSAGE_CHARS = 2000, 4000
_RARE_SHARE, _RARE_COUNT = 0.004, 2
_LONGEST_KEYWORD = 60


class Vocabulary:
    """The words of the latest messages that the user typed here."""

    def __init__(self, ctx: Context) -> None:
        typed = Events(ctx.store, None).where(kinds=[USER_MESSAGE], agent=MAIN_AGENT, searchable=True)
        self._messages = [
            content_terms(message.body[:_MESSAGE_CHARS]) for message in typed.newest_first(_MESSAGES_READ)
        ]

    def rare(self, keywords: Iterable[str], sources: int = 0, most: int = 3) -> str:
        """The first few rare ones, as an entry holds them. The messages that it came from do not count against one."""
        allowed = sources + max(_RARE_COUNT, _RARE_SHARE * len(self._messages))
        kept = []
        for keyword in keywords:
            parts = content_terms(keyword)
            is_rare = sum(parts <= message for message in self._messages) <= allowed
            if is_rare and distinctive_terms(keyword) and len(keyword) <= _LONGEST_KEYWORD:
                kept.append(re.sub(r"[\s,;]+", "-", keyword.strip(" `'\".,:;!?").lower()))  # all its parts are needed
        return " ".join(list(dict.fromkeys(kept))[:most])
