"""Whole messages that act as commands. A phrase inside a longer message is only prose."""

import re

SLASH_COMMANDS = (
    "thread-reg",
    "thread-rev",
    "thread-cfm",
    "thread-iso",
    "thread-uniso",
    "thread-pub",
    "improve-review",
)

_ISOLATE = {"隔离", "开始隔离", "进入隔离", "临时隔离", "静默", "免打扰", "别打扰"} | {
    *("isolate", "isolate this session", "start isolation", "enter isolation", "go private", "do not disturb"),
}
_UNISOLATE = {"解除隔离", "退出隔离", "恢复共享"} | {
    *("unisolate", "end isolation", "exit isolation", "leave isolation", "stop isolation", "stop isolating"),
    "resume sharing",
}
_CLOSING = {"先收了", "先收", "收工了", "收工", "今天到这", "今天到这里", "今天就到这", "今天就到这里", "明天继续"} | {
    *("歇了", "歇", "先记", "暂时这样", "done for today", "done for the day", "done for now", "call it a day"),
    *(
        "that's all for today",
        "that's it for today",
        "that's all for now",
        "that's it for now",
        "wrap up",
        "wrap it up",
    ),
    *("wrapping up", "continue tomorrow", "pick this up tomorrow", "stop here", "stop here for today", "signing off"),
}
_CLOSING_LEAD = r"^(?:(?:ok|okay|alright|thanks|好的|好了|好)[,，.。! ]*)?(?:let's |we're |we are |i'm |i am |we'll )?"
_SHARED_KINDS = {"决策": "dec", "决定": "dec", "decision": "dec", "目标": "gol", "goal": "gol"} | dict.fromkeys(
    ("偏好", "preference", "feedback"), "fdb"
)
_SHARE = (
    r"把(?:刚才的?)?(?:这个|那个)?(决策|决定|目标|偏好)(?:共享|公开|同步)(?:出去|给项目)?"
    r"|(?:share|publish) (?:that|this|the|my)(?: last| latest)? (decision|goal|preference|feedback)"
    r"(?: with the (?:project|team))?"
)
_COURTESIES = (" thanks", " thank you", " please", "谢谢", "吧", "一下")
_LONGEST_PHRASE = 64


def _phrase(message: str) -> str:
    if len(message) > _LONGEST_PHRASE:
        return ""
    phrase = " ".join(message.lower().replace("’", "'").split()).rstrip("。.!！ ")
    phrase = phrase.removeprefix("please ").removeprefix("请")
    for courtesy in _COURTESIES:
        phrase = phrase.removesuffix(courtesy).rstrip(",，。.!！ ")
    return phrase


def command_line(message: str) -> str | None:
    """The slash line that a whole message amounts to, if any. Some harnesses take `$` for the slash."""
    text = message[:256].lstrip("\ufeff \t\r\n\u3000")
    if text[:1] in ("/", "$") and (name := text.split(None, 1)[0])[1:].lower() in SLASH_COMMANDS:
        return "/" + name[1:].lower() + message.partition(name)[2].rstrip()
    phrase = _phrase(message)
    if phrase in _ISOLATE:
        return "/thread-iso"
    if phrase in _UNISOLATE:
        return "/thread-uniso"
    if phrase.startswith(("把", "share ", "publish ")) and (share := re.fullmatch(_SHARE, phrase)):
        return f"/thread-pub {_SHARED_KINDS[share[1] or share[2]]} last"
    return None


def asks_for_isolation(message: str) -> bool:
    """Also with words after the command, which are then the first private ones."""
    return (command_line(message) or "").split(None, 1)[:1] == ["/thread-iso"]


def is_closing(message: str) -> bool:
    phrase = _phrase(message)
    return bool(phrase) and re.sub(_CLOSING_LEAD, "", phrase) in _CLOSING
