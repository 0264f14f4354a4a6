"""Whether a short message sets a task or reports one as done. When in doubt it does neither."""

import re

from core.text.words import content_terms

_LONGEST_MESSAGE = 200

_ENGLISH_OPENER = (
    r"(?:(?:ok|okay|now|next|then|also|and|first|please|help me(?: to)?|let's|go ahead and|can you|could you"
    r"|i(?: want| need|'d like)(?: you)? to|we (?:need|have) to),? )*"
)
_ENGLISH_VERBS = (
    "implement|fix|refactor|add|finish|complete|build|create|delete|remove|optimi[sz]e|upgrade|update|integrate|verify"
    "|design|plan|develop|set up|write|rewrite|tidy(?: up)?|clean up|deploy|migrate|split|merge|install|configure"
    "|generate|rename|replace|port|debug"
)
_CHINESE_OPENER = r"(?:请你?|麻烦你?|帮我|帮忙|再|然后|接着|还要|现在|继续|先|给我)*"
_CHINESE_VERBS = (
    "实现|修复|重构|添加|新增|完成|构建|创建|删除|优化|升级|接入|验证|设计|规划"
    "|开发|搭建|编写|整理|部署|迁移|拆分|合并|安装|配置|生成"
)
_ENGLISH_TASK = rf"({_ENGLISH_OPENER})(?:{_ENGLISH_VERBS}) (.+)"
_CHINESE_TASK = rf"({_CHINESE_OPENER})({_CHINESE_VERBS}|[修加写改做])(?![了过不得])(.{{2,}})"
# "Build failed" and "Design docs are in the wiki" open with a noun that looks like one of the verbs.
_ENGLISH_STATEMENT = (
    r"(?:of|went|looks|works|worked|succeeded|passed|passes|complete|completed|done|finished|successful)\b"
    r"|(?:failed|fails|broke)(?:$|[.,:!]| (?:with|on|in|at|again|because|after|for)\b)"
    r"|(?:(?!(?:that|which|where|when|so|if|why|how|what|whether|who|because|all|the|an?) )[\w.'/-]+ ){0,3}"
    r"(?:is|are|was|were|has|have|isn't|wasn't|didn't|doesn't|seems|still fails)\b"
)
_CHINESE_NOUN = (
    r"配置(?:文件|项)|设计(?:文档|稿|图|师)|开发(?:环境|者|人员|文档)|验证码"
    r"|安装包|生成的|完成度|.{2}的|.{2}(?:失败|成功|报错|出错)"
)
_CHINESE_REMARK = (
    r"(?:了|完成|完毕|失败|成功|不错|还行|可以|正常|明显)[。.!！]*$|[没有]问题|有点|[很太挺]|不[对好行够太]"
)
_CHINESE_OBJECT_FIRST = (
    rf"{_CHINESE_OPENER}(?:把.{{2,30}}?(?:{_CHINESE_VERBS}|[修改])(?:一下"
    rf"|[到成为掉])|[给为].{{2,20}}?(?:添?加|新增|写|实现)(?!入).{{2,}})"
)
_QUESTION = r"[?？]|[吗呢么][。.!！]*$|是什么|什么意思|在哪|为什么|怎么样|怎么办|是否|是不是|有没有|了没|能不能|要不要"
_CHINESE_QUESTION_WORD = r"怎么|如何|什么|多久|多少|哪"
_ENGLISH_QUESTION = r"(?:is|are|was|were|has|have|did|do|does|when|what|why|how|who|which|will|can|could|should)\b"
_COMPLETION = (
    r"\b(?:done|finished|completed|fixed|implemented|shipped|delivered|resolved|(?:is|are|now) complete)\b"
    r"|完成|搞定|做完|做好|写完|修好|改好|修复了|已修复|交付|结束了|已结束"
)
_DOUBT = (
    r"n't\b|\b(?:not|never|no|isnt|almost|nearly|half|partly|partially"
    r"|mostly|yet|if|once|when|after|until|before|unless"
    r"|should|will|would|must|needs?|to be|get|make sure|maybe|probably|hope|think|thought|wish|whether|but|except|soon"
    r"|tomorrow|says?|said|claims?|wrong|badly|incorrectly)\b|%"
    r"|没|未|不|别|等|如果|要是|一旦|的话|快|差不多|基本|一半|部分|几乎|可能"
    r"|应该|需要|必须|希望|明天|将|会在|但|争取|才能|请|帮我"
    r"|(?:完成|搞定|做完|做好|写完|修好|交付|结束)了?(?:之?后|以后|之?前|时|再|就|度|的)"
)
_FILLER = (
    r"\b(?:ok|okay|great|good|thanks|finally|already|today|yesterday|morning|tonight"
    r"|merged|tested|work|task|successfully|fully|completely)\b"
    r"|已经|已|终于|全部|都|我们|我|这个|那个|好了|好的|了|啦|的|把|一下"
    r"|一个|也|今天|昨天|刚刚|刚才|现在|给|[修加写改做](?=一)"
)
# "Fix it up" and "implement both" mean something only to whoever saw the message before.
_STAND_INS = (
    r"\b(?:up|out|off|over|back|away|everything|anything|something|things?|stuff|ones?|two|three|others?|rest|remaining"
    r"|following|above|below|first|second|third|last|next|options?|items?|points?|steps?|plan|suggestions?|changes?|fix(?:es)?"
    r"|properly|quickly|well|together|instead|accordingly|right|though|thanks|pls|way|like|[a-z])\b"
    r"|[这那][个些里]|它们?|一下|全部|所有|剩下的|上面的?|以上|都|吧"
)
_GENERIC_WORDS = "page feature bug test code thing part issue file 功能 页面 问题 测试 代码"


def _typed_line(message: str) -> str:
    """The message in lower case, if it is one short line of the user's own and no question."""
    line = message.strip()
    if len(line) > _LONGEST_MESSAGE or "\n" in line or line[:1] in "<>`\"“'「[{#/$-*":
        return ""
    line = " ".join(line.lower().replace("’", "'").split())
    return "" if re.search(r"[?？]" if line.isascii() else _QUESTION, line) else line


def is_goal(message: str) -> bool:
    line = _typed_line(message)
    if task := re.match(_ENGLISH_TASK, line):
        return _names_something(task[2]) and not re.match(_ENGLISH_STATEMENT, task[2])
    return (
        not line.isascii()
        and _is_chinese_goal(line)
        and _names_something(re.sub(f"^{_CHINESE_OPENER}把?|{_CHINESE_VERBS}", " ", line))
    )


def _names_something(text: str) -> bool:
    return any(not term.isdigit() for term in content_terms(re.sub(_STAND_INS, " ", text)))


def _is_chinese_goal(line: str) -> bool:
    if re.match(_CHINESE_OBJECT_FIRST, line):
        return not re.search(r"不|别|没|了[。.!！]*$", line)
    if not (task := re.match(_CHINESE_TASK, line)):
        return False
    if re.search(r"[请帮烦]", task[1]) or task[3].startswith(("一下", "一个")):
        return len(task[3].removeprefix("一下")) >= 2
    is_remark = re.search(_CHINESE_REMARK, line) or re.match(_CHINESE_NOUN, line[len(task[1]) :])
    return len(task[2]) > 1 and not is_remark and not re.search(_CHINESE_QUESTION_WORD, line)


def completed_subject(message: str) -> set[str]:
    """The content words of what the message reports as done; empty if it reports nothing."""
    line = _typed_line(message)
    if (
        not re.search(_COMPLETION, line)
        or re.search(_DOUBT, line)
        or re.match(_ENGLISH_QUESTION, line)
        or is_goal(line)
    ):
        return set()
    clause = next(part for part in re.split(r"[,;，；。!！]|\.(?:\s|$)", line) if re.search(_COMPLETION, part))
    return subject_terms(re.sub(_COMPLETION, " ", clause))


def subject_terms(text: str) -> set[str]:
    """Content words without the opener, the verbs and the filler that any two tasks share."""
    text = re.sub(f"^{_ENGLISH_OPENER}{_CHINESE_OPENER}", "", text.lower().strip())
    terms = content_terms(re.sub(f"{_CHINESE_VERBS}|{_FILLER}", " ", text))
    return terms - content_terms(_ENGLISH_VERBS.replace("[sz]", "z").replace("(?: up)?", "") + " optimise")


def agreement(subject: set[str], goal: str) -> float:
    """How well a reported subject names a goal, from 0 (not at all) to 1."""
    wanted = subject_terms(goal)
    shared = subject & wanted
    # A pair of Chinese characters may straddle two of the goal's words.
    foreign = [term for term in subject - wanted if term.isascii() or not set(term) <= set(goal)]
    # "Add rate limiting to the upload endpoint" is about rate limiting, not about the endpoint.
    head = subject_terms(
        re.split(r" (?:to|in|into|for|on|from|of|with) ", re.sub(f"^{_ENGLISH_OPENER}", "", goal.lower()))[0]
    )
    if foreign or not shared & (head or wanted) or (shared <= content_terms(_GENERIC_WORDS) and shared != wanted):
        return 0
    return len(shared) / len(wanted) if len(shared) >= 2 or len(wanted) <= 3 else 0
