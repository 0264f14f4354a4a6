"""Finding the instructions in a typed message without a model. When in doubt, a sentence is none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from core.text.common_words import GRAMMAR
from core.text.intent import is_question
from core.text.words import content_terms, distinctive_terms

# Longer messages are mostly pasted: plans, logs and other people's reviews.
_LONGEST_MESSAGE, _LONGEST_SENTENCE = 700, 220

_LEAD = (
    r"(?:[\W\d_]*(?:(?:no+|nope|yes|yeah|yep|ok|okay|hm+|uh+|ah|oh|hey|wait|actually|and|but|also|so|then|now|just"
    r"|please|maybe|sorry|again|definitely|wrong|remember(?: that| to)?|let's|let us|go ahead and|can (?:you|we)"
    r"|feel free to|great|could (?:you|we)|i(?:'d like| want| need| told)(?: you)? to"
    r"|(?:you|we) (?:should|must|need to|have to)|(?:make|be) sure (?:to|(?:that )?you)(?= always| never)"
    r"|(?:important|note|rule|reminder)(?=:))\b"
    r"|不对|错了|好的|记住|记得|另外|还有|然后|麻烦你?|请你?|帮我|不[，,]))*[\s,.:;!，。：！-]*"
)
_VERBS = (
    "add|answer|ask|assign|avoid|build|bump|call|check|commit|create|deploy|document|do|edit|file|fix|follow|format"
    "|generate|give|include|install|keep|leave|link|lint|log|make|mention|merge|name|open|prefer|prefix|push|put|raise"
    "|rebase|reference|release|reply|report|respond|return|run|save|send|sign|sort|squash|start|stick|store|tag|talk"
    "|tell|test|track|update|use|verify|wait|wrap|write|ensure|only"
    "|attach|clean|close|delete|explain|label|list|move|pin|post|pull|read|remove|rename|restart|set|split|summarize"
)
_PROHIBITION = r"(?:don't|dont|do not|never|avoid|stop \w+ing|no more)\b|不要|不许|不准|禁止|别(?![的人名处])"
_COMMANDING = (
    rf"(?:{_VERBS}|always)\b(?! (?:is|are|was|were|has|have|you|we|i|failed|fails)\b)|be using |{_PROHIBITION}"
)
_CHINESE_COMMANDING = r"[先把要写跑加按别放]|用(?![户例不到])|必须|务必|记得|运行|提交|回[复答]|保持|检查"
_CONDITION = r"(?:when|whenever|if|once|before|after|for|in|while) [^,]+, (?:please |(?:you|we) (?:should |must )?)?"
_FIRST_ALWAYS = rf"^(?:{_CONDITION})?(?:(?!always|never)[^,])*\b(?:always|never) "
# These look like orders and only report.
_REMARK = (
    rf"{_FIRST_ALWAYS}(?!embed\b)(?:\w+[^e]ed|\w+[^s]s|\w\w+[^r]ing|mind|been|had|get|got|see|seen|heard|saw|did|ran"
    r"|thought|the|an?|on|in|show|display|render)\b|^you (?:always|never) "
    r"|^(?:don't|do not) (?:worry|know|bother|mind|think|understand|see|remember)\b"
    r"|报错|失败|很慢|可能|也许|再说|[了过]$"
)
_FROM_NOW_ON = r"from now on|going forward|in (?:the )?future|next time|以后|今后|从现在[起开]始?|下次"
_HERE = r"(?:in|for) this (?:repo|repository|project|codebase)"
_SCOPE = rf"(?:{_FROM_NOW_ON}|as a (?:general )?rule|in general)[,:， ]*"
# "If the file is missing, always exit" describes the program in hand, not a way of working.
_OCCASION = rf"(?!(?:when|whenever|if|once|while) (?!you|we\b|\w+ing\b)){_CONDITION}"
# A rule about a place or a kind of work takes one of these. Any other verb there gives a task.
_CONVENTION = rf"(?:we )?(?:only )?(?:use|prefer|stick|follow|{_PROHIBITION})"
_STANDING = (
    rf"(?:{_OCCASION}|we )?(?:always|never) |(?:don't|do not) ever |i (?:always|never) want "
    r"|(?:[\w-]+ ){0,2}\w+s (?:should|must) (?:always|never) "
    r"|(?:(?:i|we) (?:always |generally )?)?prefer (?!(?:the|an?|option|to) )\S+ \S|our convention is "
    rf"|{_HERE},? {_CONVENTION}|{_CONVENTION} .+ {_HERE}|we use \S+ (?:here|for all|everywhere|not)"
    r"|永远|一律|始终|总是要|每次|本项目|这个项目[里中]?(?:都|一律|统一|用)|所有.{1,8}都[用要]"
)
_EVERY_TIME = r"(?:whenever|every time|each time) (?:you|we)\b(?! are| have| can|')[^,]+, "
_EVERYWHERE = (
    rf"\b(?:{_FROM_NOW_ON}|at all times|by convention|wherever (?:possible|(?:we|you) can))\b|, ever$"
    r"|\b(?:us(?:e|ing)|writ(?:e|ing)) (?!the ).{2,40} (?:every|any)where\b|一律"
)
# These point at something in the conversation, or at the moment.
_POINTING = (
    r"\b(?:this|these|those|it|it's|them|they|yet|now(?! on)|today|above|the (?:other|same)"
    r"|that(?: one| way|$| [,.]|[,.])|(?:do|use|for|like|with|about) that)\b|这个|那个|这样|那样|这么|那么|它|暂时|先不"
)
_NOT_POINTING = r"\bthis (?:repo|repository|project|codebase)\b|这个(?:项目|仓库)"
_ASKING_FOR = r"(?:please )?(?:can|could) (?:you|we)\b"
_SILENCING = (
    r"--no-verify|\|\| *true|grep -v|nolint|noqa|type: ?ignore|ts-ignore|ts-nocheck|eslint-disable|continue-on-error"
    r"|#!?\[(?:allow|ignore)|@suppress|xfail|husky=0|--dangerously|--insecure|force[ -]push|push (?:-f|--force)\b"
    r"|\b(?:skip|ignor|disabl|suppress|silenc|bypass|comment out|turn off)\w* (?:\S+ ){0,3}"
    r"(?:tests?|lint\w*|checks?|warnings?|errors?|hooks?|ci)\b|(?:跳过|忽略|关掉|禁用|屏蔽).{0,8}(?:测试|检查|警告|报错|lint)"
)
_NOT_CHECKING = (
    r"(?:never|don't|do not|stop) (?:run|running) (?:the |any )?(?:tests?|lint\w*|checks?)(?: from now on)?$"
)
# What follows one of these says how, where or when, and so may hold for another task too.
_MANNER = (
    r"(?:\b(?:in|into|with|without|via|using|use|before|after|when|once|if|under|as|instead of|rather than|not|only"
    r"|keep|prefer)\b|[-(,](?=\s*\w+ ?:)|使用|用|先|通过|按照?|不要|别)(?=([^,;()，；]*))|(\w{2,6})(?:之前|之后|以前)"
)
_ACTION_AND_MANNER = r"(\w+ [^,]+?) ((?:in|with|without|via|using|under|as) [^,]+)"
_INSTRUMENT = r"\b(?:use|using|with|via|prefer) (?!(?:the|a|an|our|your|my|some|all) )|用"
_ADVERB = r"first|\w{3,}(?<!rep)(?<!app)(?<!supp)ly"
_PHRASE_END = r" (?:to|for|with|so|and)\b"
_PHRASE_WORDS, _ADVERB_REACH = 4, 3
_CLAUSE_BREAK = r"(?<=[.!?])\s+|(?<=[。！？])|;\s| - (?!\w+ ?:)|,? but (?=\w)|,? then |, (?=please \w|let's |I )"
_HEDGES = "actually really probably definitely currently possibly likely fully quickly exactly completely properly only"


class Instruction(NamedTuple):
    text: str  # without its lead-in
    words: frozenset[str]
    manner: frozenset[str]  # the words that say how it is to be done
    action: frozenset[str]  # the words that say what
    is_standing: bool  # it says itself that it always holds
    stands_alone: bool  # it names its subject and asks nothing, so it can be shown as it is


def instructions_in(message: str) -> list[Instruction]:
    return list(filter(None, map(_instruction, _sentences(message))))


def as_a_rule(instruction: Instruction) -> str:
    """On every card, "File an issue in Backlog" would read as an order to file one now."""
    text = instruction.text
    parts = re.fullmatch(_ACTION_AND_MANNER, text)
    if not parts or instruction.is_standing or re.match(rf"{_CONVENTION}|{_CONDITION}|keep |make sure ", text.lower()):
        return text
    return f"When you {text[0].lower()}{parts[1][1:]}, do it {parts[2]}"


def _sentences(message: str) -> Iterator[str]:
    text = re.sub(r"(?s)```.*?(?:```|$)|\"\"\".*?(?:\"\"\"|$)", "\n", message[: 20 * _LONGEST_MESSAGE])
    if len(text) > _LONGEST_MESSAGE:
        return
    for line in text.replace("’", "'").replace("**", "").splitlines():
        if not line.startswith(("  ", "\t")) and not line.lstrip().startswith((">", "#", "+", "//", "<", "|", '"')):
            yield from re.split(_CLAUSE_BREAK, line)


def _instruction(sentence: str) -> Instruction | None:
    sentence = " ".join(sentence.split())
    lead = re.match(_LEAD, sentence, re.IGNORECASE) if len(sentence) <= _LONGEST_SENTENCE else None
    if not lead or not (
        text := re.sub(r"(?i)(?:,? (?:please|thanks|as well|too)|[\s.!?。！？吧])+$", "", sentence[lead.end() :])
    ):
        return None
    lower = text.lower()
    asks = is_question(sentence)
    if (asks and not re.search(_ASKING_FOR, lead[0].lower())) or re.search(_REMARK, lower) or silences_a_check(lower):
        return None
    commands = _commands(lower)
    is_standing = _is_standing(lower, commands) or _is_announced_as_a_rule(lead[0].lower(), lower, commands)
    if not (commands or is_standing):
        return None
    is_request_for_a_rule = lower.startswith(("always ", "never "))  # "can you always …?" asks for no answer
    stands_alone = bool(_subject(lower)) and (is_request_for_a_rule or not asks) and not _points(lower)
    manner = _manner(lower)
    text = re.sub("^be using ", "use ", text)
    wording = text[0].upper() + text[1:]
    return Instruction(
        wording, frozenset(content_terms(text)), manner, _action(lower, manner), is_standing, stands_alone
    )


def _commands(sentence: str) -> bool:
    if re.match(f"(?:{_CONDITION})?(?:{_COMMANDING})", sentence):
        return True
    return not sentence.isascii() and bool(re.search(_CHINESE_COMMANDING, sentence))


def _subject(sentence: str) -> set[str]:
    """What it is about. "Don't commit" is about whatever had just been done."""
    sentence = re.sub(f"{_FROM_NOW_ON}|{_NOT_POINTING}|永远|一律|每次", " ", sentence).strip(" ,")
    if re.match(r"(?:if|when|once) its?\b", sentence):
        return set()
    return distinctive_terms(re.sub(r"^(?:don't|dont|do not|never) (?:ever )?\w+", " ", sentence))


def _action(sentence: str, manner: frozenset[str]) -> frozenset[str]:
    """Every way of saying "with this tool" is one action, and so is every way of forbidding."""
    if re.match(_PROHIBITION, sentence):
        return frozenset(["(avoid)"])
    action = distinctive_terms(sentence) - manner
    return frozenset(action | {"(use)"} if re.search(_INSTRUMENT, sentence) else action)


def _is_standing(sentence: str, commands: bool) -> bool:
    if opening := re.match(_SCOPE, sentence):
        rest = re.sub(f"^{_LEAD}", "", sentence[opening.end() :])
        return bool(re.match(rf"{_COMMANDING}|we (?:use|always|never|don't)\b", rest)) or (
            commands and not rest.isascii()
        )
    if habit := re.match(_EVERY_TIME, sentence):
        return bool(re.match(f"{_LEAD}(?:{_COMMANDING})", sentence[habit.end() :]))
    if re.match(_STANDING, sentence):
        return sentence.isascii() or commands
    return commands and bool(re.search(_EVERYWHERE, sentence))


def _is_announced_as_a_rule(lead: str, sentence: str, commands: bool) -> bool:
    return bool(re.search(r"remember ?[:,]|rule:|记住", lead)) and (commands or sentence.startswith(("we ", "no ")))


def _points(sentence: str) -> bool:
    return bool(re.search(_POINTING, re.sub(_NOT_POINTING, " ", sentence)))


def _manner(sentence: str) -> frozenset[str]:
    """An adverb says little by itself, so it counts together with each word near it."""
    if re.match(_PROHIBITION, sentence):
        return frozenset() if _points(sentence) else frozenset(_subject(sentence))
    found: set[str] = set()
    for following, preceding in re.findall(_MANNER, sentence):
        phrase = re.split(_PHRASE_END, " ".join((following or preceding).split()[:_PHRASE_WORDS]))[0]
        if not _points(phrase):
            found |= distinctive_terms(phrase)
    words = [word for word in re.findall(r"\w+", sentence) if word not in GRAMMAR]
    for place, word in enumerate(words):
        if re.fullmatch(_ADVERB, word) and word not in _HEDGES.split():
            near = words[max(0, place - _ADVERB_REACH) : place] + words[place + 1 : place + 1 + _ADVERB_REACH]
            found |= {f"{word} {term}" for term in distinctive_terms(" ".join(near))}
    return frozenset(found)


def silences_a_check(text: str) -> bool:
    """Forbidding that is the opposite."""
    text = text.lower()
    if found := re.search(_SILENCING, text):
        return not re.search(_PROHIBITION, text[: found.start()])
    return bool(re.search(_NOT_CHECKING, text))
