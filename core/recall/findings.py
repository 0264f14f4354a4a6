"""Cutting a message into findings: runs of whole sentences that state something, with what their wording shows."""

import re
from collections.abc import Iterator

from core.memory.digesting.wording import is_objection
from core.memory.typed import typed_spans
from core.recall.score import CAUSE, KNOWN, LIMIT, OLDER, REVERSAL, STATUS, USER
from core.store.events import USER_MESSAGE, Event
from core.text.own_output import without_own_output

_READ_CHARS = 8000
_LEAST_BYTES, _JOINED_CHARS, _MOST_CHARS = 24, 300, 420

_OLDER = r"pre-?existing|flak[ye]|(?:unrelated to|not (?:related to|from|caused by)) (?:my|our|th)|[誤误][報报]|假警"
_CUES = {
    CAUSE: r"because|root cause|the (?:real |actual )?(?:issue|problem|bug|reason|cause|culprit)\b|caused by|due to"
    r"|turn(?:s|ed) out|that's why|which (?:is why|means|cause)|, so |since |otherwise"
    r"|因[為为]|原因|根因|[導导]致|所以|由[於于]|[問问][題题]在|ため|ので|理由",
    LIMIT: r"\b(?:not|never|only|instead|rather than|must|requires?|without|deferred|follow-up|remains?)\b"
    r"|n't\b|[不沒没未只]|必[須须]|ない|ません|のみ|必要",
    OLDER: _OLDER,
    KNOWN: rf"{_OLDER}|false (?:positive|alarm)|known (?:issue|bug|limit)|intentional|deliberate|by design|workaround"
    r"|既有|刻意|故意|既存|既知|意図的",
    STATUS: r"(?:^(?:i(?:'ve| have) )?|[-—:] )(?:add|updat|creat|remov|fix|chang|renam|replac|implement|verifi)ed\b"
    r"|\b(?:pass(?:es|ed|ing)?|commit(?:ted)?|pushed|complete)\b|完成|通[過过]|新增|完了|追加しました",
    REVERSAL: r"\b(?:revert|removed|dropped|undid|undone|no longer|was wrong|replaced|switched|misdiagnos|instead of)"
    r"|撤[销銷]|改回|移除|删[掉除]|不再|戻し|削除|撤回",
}
# These say what the agent is about to do, ask, or tick something off. They are never quoted.
_NO_FINDING = (
    r"\b(?:let me|let's|i'll|i will|i need to|i'm going to|now (?:i|to|for)|want me|would you|here's|here is)\b"
    r"|^(?:now|next|done|perfect|great|good|excellent|all (?:\w+ ){0,3}(?:pass|green|done|clean)|committed|pushed)\b"
    r"|^(?:\[[ x]\]|[✅✓🎉]|`?[0-9a-f]{7,12}\b)|^.{0,30}(?:[!！]|found (?:it|the \w+)\.|see the \w+\.|right\.)$"
    r"|\b(?:is|are|all) clean\b|[?？！]$|[讓让](?:我|..[先再來来])|^(?:[現现]在|接下[來来]|好[的，])|します。$"
    r"|^(?:[\"{`]?[{★]|\"\w+\":|[a-d]\) |option \w\b|starting |the user |i have |i can see )"  # data, options on offer
)
_LEANING = r"(?:this|that|these|those|it|they|but|so|however)\b"
_NOT_PROSE = r"(?ms)^ *```.*?(?:^ *```|\Z)|^[ \t]*[#|`]?[#|─][^\n]*"
_PARAGRAPH = r"(?m)^[ \t>]*(?:(?:[-*•]|\d+[.)]) +)?(\S.*(?:(?<![.:!?])\n *[a-z].*)*)"  # with its wrapped lines
_SENTENCE = r"(?s)\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.?!]\**(?=\s)|[。？！]|$)"


def findings_in(message: Event) -> Iterator[tuple[int, int, int]]:
    """The start, the end and the cues of each. Of the user's words only objections count: the rest are tasks."""
    text = message.body[:_READ_CHARS]
    if message.kind == USER_MESSAGE:
        said = typed_spans(message) if is_objection(text) else []
        runs = [(start, end, USER) for start, end in said if end <= _READ_CHARS and is_objection(text[start:end])]
    else:
        prose = re.sub(_NOT_PROSE, lambda found: "\n" * len(found[0]), without_own_output(text))
        runs = [(*run, 0) for paragraph in re.finditer(_PARAGRAPH, prose) for run in _runs(prose, *paragraph.span(1))]
    for start, end, cues in runs:
        words = _plain(text[start:end])
        if len(words.encode(errors="replace")) >= _LEAST_BYTES and len(words) <= _MOST_CHARS and end != _READ_CHARS:
            yield start, end, cues | sum(cue for cue, pattern in _CUES.items() if re.search(pattern, words))


def _runs(prose: str, start: int, end: int) -> list[tuple[int, int]]:
    """A sentence often leans on the one before it, so neighbours stay together while they are short."""
    runs: list[tuple[int, int]] = []
    is_joined = False
    for sentence in re.compile(_SENTENCE).finditer(prose, start, end):
        words = _plain(sentence[0])
        most = _MOST_CHARS if re.match(_LEANING, words) else _JOINED_CHARS
        has_reason = is_joined and "?" not in words and re.search(r"because|since ", words)  # "I'll pin it, since …"
        if not has_reason and (re.search(_NO_FINDING, words) or words.endswith((":", "："))):
            is_joined = False
        elif is_joined and sentence.end() - runs[-1][0] <= most:
            runs[-1] = runs[-1][0], sentence.end()
        else:
            runs.append(sentence.span())
            is_joined = True
    return runs


def _plain(text: str) -> str:
    return text.replace("**", "").replace("’", "'").lower().strip()
