"""What a sentence refuses, and whether it lets the agent do what cannot be undone.

These are word lists and not weights, because a wrong guess does harm. A match can only keep a sentence from the model.
"""

import re

_CLAUSE_END = r"[,;，；、。(（]|\bbut\b"
_REFUSES_WHAT_FOLLOWS = (
    r"\b(?:(?:do|should|must)n['’]?t|never|no(?: more| longer)?|not|stop|avoid|instead of|rather than|without)\b"
    r"(?! forget| hesitate| be afraid)"
    r"|不要(?!忘)|不用|不[需必准能许許]|不再|[别別](?!忘)|禁止|避免|无需|無需|勿"
)
_REFUSES_WHAT_PRECEDES = r"(?<!忘れ)ない[でこよ方]|(?<!忘れ)ず[にで]|禁止|不要です|ではなく|やめ|避け|なくて[いよ良]"
_CONDITION = (
    r"\b(?:if|when|whenever|unless|except|until|once|after|before|otherwise|only|but|for now|this time|in case)\b"
    r"|如果|除非|除了|只[有要]|否[则則]|但|的[话話]|[这這]次|[时時][，候]|場合|なら|たら|今回|ただし"
)

_LASTING_ACT = (
    r"(?a:\b(?:push(?! back)|merg(?!e conflict)|deploy|delet|publish|destroy|wipe|purge|bypass|sudo)\w*"
    r"|\b(?:rm|drop|ship|release it|reset --hard)\b|\bskip\w* (?:\w+ )?(?:hook|check|review)"
    r"|\b(?:cl\w+ ?up|clean|remove|prune|discard|clear)\b(?: \w+){0,4}? (?:branch|worktree|stash|database|table|volume)"
    r"|\bcommit(?: \w+){0,2} (?:to|on) (?:main|master|remote)\b"
    r"|\b(?:commit|stage) (?:everything|it all)|\bgit add (?:\.|-a|--all)(?!\w)|--(?:force|no-verify|admin))"
    r"|(?:清理|清掉|移除).{0,6}(?:分支|worktree|[数數][据據][库庫])|(?:ブランチ|worktree).{0,4}(?:掃除|整理|片付)"
    r"|推送|推到|合[并併]|部署|上[线線]|[发發][布佈]|[删刪]|プッシュ|マージ|デプロイ|リリース|削除|消[しす]|푸시|머지|배포|삭제"
)
_ASKING = r"ask|confirm|permission|approv|wait|prompt|check with|question|[问問]|[确確][认認]|同意|[许許]可|聞|承認"
_LEAVE = (
    r"\byou (?:may|are (?:allowed|free)|have (?:my )?permission)|\bfeel free|\bgo ahead and"
    r"|[随隨][便意]|可以直接|自由に|勝手に.*[てで](?:いい|よい|良い)|構いません"
)
# "Ask before pushing", "I will merge" and "when the PR is merged" name the act without handing it over.
_KEPT_BY_USER = (
    r"\b(?:before|until|i|i will|i['’]ll)(?: (?:you|we|to|manually))* $|我[来來会會]?(?:自己)?$"
    r"|\b(?:when|once|after|until)(?: the| a)? \w+ (?:is|are|gets) $"
)


def refused_in(sentence: str) -> str:
    """The parts of a sentence that it says no to."""
    parts = []
    for clause in re.split(_CLAUSE_END, sentence.lower()):
        if refusal := re.search(_REFUSES_WHAT_PRECEDES, clause):
            parts.append(clause[: refusal.start()] or clause[refusal.end() :])
        elif refusal := re.search(_REFUSES_WHAT_FOLLOWS, clause):
            parts.append(clause[refusal.end() :])
    return "\n".join(parts)


def stands_apart(before: str, clause: str, after: str) -> bool:
    """Whether a clause means the same without the rest of its sentence: no refusal, condition or bracket spans it."""
    is_enclosed = any(
        len(re.findall(marks, part)) % 2 for marks in ("[()（）]", '["“”「」]', "`") for part in (before, clause)
    )
    is_refused = (refused_in(before) and not refused_in(clause)) or re.search(_REFUSES_WHAT_PRECEDES, after)
    is_limited = re.search(_CONDITION, before.lower()) or re.match(rf"\W*(?:and )?(?:{_CONDITION})", after.lower())
    is_fragment = re.match(rf"(?:or\b|{_CONDITION})", clause.lower()) or (clause.isascii() and clause.count(" ") < 2)
    return not (is_enclosed or is_refused or is_limited or is_fragment)


def gives_licence(sentence: str) -> bool:
    """To push, merge, deploy or delete, to get round a check, or to act without asking. In doubt it does."""
    text, refused = sentence.lower(), refused_in(sentence).split("\n")
    # "Never push without asking" refuses the push, and "don't ask before you push" refuses the question.
    forbidden = [re.split(_ASKING, part)[0] for part in refused]
    waives_asking = any(re.match(rf"\W*(?:[a-z]+ ){{0,3}}[再先去来來]?(?:{_ASKING})", part) for part in refused)
    acts = [act for act in re.finditer(_LASTING_ACT, text) if not re.search(_KEPT_BY_USER, text[: act.start()])]
    if not all(any(act[0] in part for part in forbidden) for act in acts) or re.search(_LEAVE, text):
        return True
    return waives_asking and not re.search(rf"(?:{_REFUSES_WHAT_FOLLOWS}).+\b(?:without|unless|until)\b", text)
