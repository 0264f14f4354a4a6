"""Reading feedback: whether it is a correction, and which tool or command it bans outright."""

import re
from typing import Any

from core.memory.context import Context
from core.shell.lines import possible_commands, program_name
from core.store.records import Record
from core.text.escaping import injectable
from core.text.toolcalls import DENIAL_OPENING, OWN_PROGRAMS, OWN_TOOLS, shell_command

# 别 forbids, except as the end of a word such as 特别 or 分别, or the start of 别的 and 别人.
_CHINESE_BAN = r"(?:不要|不许|不准|不得|禁止|禁用|严禁|勿|(?<![分特区个级类识性告差辨派道离])别(?![的人名处]))"
_CORRECTION = (
    rf"(?i)(?<![a-z])(?:don't|dont|do not|never|avoid|stop \w+ing|must not|mustn't"
    rf"|should not|shouldn't|no more)(?![a-z])|{_CHINESE_BAN}"
)
_NAME = r"""[`'"“「]?[A-Za-z][A-Za-z0-9_.+-]{0,79}[`'"”」]?"""
_ENGLISH_CLAUSE = (
    r"(?i)(?:(?:please|and|but|so|you|we) )*"
    r"(?:(?:(?:should |must )?never(?: ever)?|(?:don't|dont|do not"
    r"|must not|should not)(?: ever)?) (?:use|call|run|invoke)"
    r"|(?:avoid|stop) (?:using|calling|running)|avoid)"
    rf" (?:the )?({_NAME}(?: n?or {_NAME})*)(?: (?:tool|command)s?)?"
    r"(?: (?:again|ever|anymore|any more|at all|here|please|in this (?:project|repo|repository)))*(?: because .*)?"
)
_CHINESE_CLAUSE = (
    rf"(?:请|以后|今后|永远|千万|绝对|一律|都|你)*{_CHINESE_BAN}再?(?:直接)?(?:使用|调用|运行|执行|用)?"
    rf" ?({_NAME}(?: ?[或和、] ?{_NAME})*) ?(?:工具|命令)?了?"
)
_CONDITION = r"(?i)\b(?:if|when|whenever|while|until)\b|如果|的话|时候|时[，,]"
# Words that limit a ban, even when they stand in another sentence.
_EXCEPTION = (
    r"(?i)\b(?:unless|except|though|however|otherwise|only (?:on|in|for|when|if)"
    r"|(?:is|it['’]s|are) (?:fine|ok|okay|allowed))\b|除非|除了|除外|但|不过"
)
_SETTING_FIRST = r"(?i)(?:in|on|for|during|inside|before|after) (?!this (?:project|repo))|在(?!这个项目|本项目)"
_NOT_NAMES = frozenset({"it", "that", "this", "them", "those", "these"})


def classify_feedback(text: str) -> str:
    return "correction" if re.search(_CORRECTION, text.replace("’", "'")) else "preference"


def banned_names(text: str) -> list[str]:
    """Names banned without any condition. "Don't use bash for reading files" bans nothing."""
    if re.search(_EXCEPTION, text):
        return []
    names = []
    for sentence in re.split(r"[.!](?:\s+|$)|[。！\n]", text.replace("’", "'")):
        sentence = " ".join(sentence.split())
        if re.search(_CONDITION, sentence) or re.match(_SETTING_FIRST, sentence):
            continue
        for clause in re.split(r"[,;:，；：—]| - ", sentence):
            if ban := re.fullmatch(_ENGLISH_CLAUSE, clause.strip()) or re.fullmatch(_CHINESE_CLAUSE, clause.strip()):
                names += [name.strip("`'\"“”「」 ") for name in re.split(r"(?i) n?or |[或和、]", ban[1])]
    allowed = _NOT_NAMES | OWN_PROGRAMS
    return [
        name for name in dict.fromkeys(names) if name.lower() not in allowed and not name.lower().endswith(OWN_TOOLS)
    ]


def _banning(ctx: Context) -> list[Record]:
    stores = (ctx.records, ctx.global_records)
    return [row for records in stores for row in records.where(kinds=["feedback"], statuses=["active"], has_bans=True)]


def ban_cues(ctx: Context) -> list[str]:
    return [program_name(name) for row in _banning(ctx) for name in (row.bans or "").splitlines()]


def ban_reason(ctx: Context, tool: str, arguments: Any) -> str:
    """Why the user's feedback stops this call; empty if it does not."""
    if not (rows := _banning(ctx)) or tool.endswith(OWN_TOOLS):
        return ""
    used = {_plain(tool), _plain(tool.rpartition("__")[2])}
    line = shell_command(tool, arguments) or ""
    for row in rows:
        # "Don't use pip, use python -m pip" asks for the module.
        judged = re.sub(r" -m +\w+", "", line) if " -m" in row.text else line
        programs = {words[0].lower() for words in possible_commands(judged)}
        for name in (row.bans or "").splitlines():
            if _plain(name) in used or program_name(name).lower() in programs:
                said = row.short_id if row.private else injectable(f"{row.short_id}: {row.text}")  # denials are shared
                return (
                    f"{DENIAL_OPENING} `{name}` is banned by the user's feedback "
                    f"{said}\nDo it another way, or ask the user."
                )
    return ""


def _plain(tool: str) -> str:
    """A name without case or separators, since WebFetch in one harness is web_fetch in another."""
    return tool.lower().replace("_", "")
