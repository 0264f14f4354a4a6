"""Whether a message corrects the agent. A few of these make a model call worth its cost."""

import re

_OPENING = (
    r"(?:no+|nope|nah)\s*[,.!:;，—–-]|no (?:i|you|we|that|this|it|not|don'?t|do not|use|please|just|the)\b"
    r"|(?:wrong|incorrect)\b|stop(?:[,.!]| \w+ing\b)|(?:that|this)(?:'?s| is| was) (?:not|wrong|incorrect)\b"
    r"|(?:that|this) (?:isn't|wasn't) (?:right|it|what|correct|how)|not (?:that|like|what|quite)\b|i said\b"
    r"|(?:don'?t|do not|never|always|avoid|prefer)\s+\S|remember(?:[,:]| to| that| not| we| you| always| never)"
    r"|actually,? (?:use|don'?t|do not|no\b|we (?:use|don't|never|always|should)|it(?:'s| is| should)|you"
    r"|the \w+ (?:is|should)|i (?:meant|want|prefer))|we (?:use|always|never|don't use|do not use)\b"
    r"|why (?:did|are|would|do) you|you (?:forgot|missed|broke|ignored|didn'?t|did not|keep|must|should|were supposed)"
    r"|use \S+(?: \S+){0,2},? (?:not|instead|rather than)\b"
    r"|不对|错了|不是这样|不是这个|不是的|别这样|不要|别再|别用|停下来|重来|重新来"
    r"|你应该|你应当|我不是说|记住|以后|不[，,]|不行"
    r"|你(?:怎么)?[又还]?(?:忘|漏|搞错|弄错)|别(?![的人名处急担客])"
)
_ANYWHERE = (
    r"\bi (?:already |just )?(?:told you|said (?:to|not|no|don't|use)|asked you (?:to|not))|\bfrom now on\b"
    r"|\byou (?:should have|shouldn't|should not|should (?:always|never)|forgot to)\b"
    r"|\b(?:in (?:the )?future|next time|going forward),? (?:please|use|don't|do not|always|never|make sure|run|ask)"
    r"|(?:[.!,;:] |please )(?:never|always) (?:use|run|add|put|write|commit|push|edit|call|check|ask|make|keep)\b"
    r"|\b(?:i|we) (?:don't|do not|never) want\b|\blet's avoid\b|\b(?:can|could) you use [^.?!]{1,40} instead of\b"
    r"|我说过|跟你说过|以后(?:别|不要|都|请)|下次(?:别|不要|请|记得)"
)
_HARMLESS = (
    r"no[,.!]* (?:problem|worries|thanks|thank you|need|rush|idea)|never ?mind"
    r"|(?:don'?t|do not) (?:worry|know|bother|mind|hesitate|be afraid|understand"
    r"|remember)|(?:that|this)(?:'s| is) not (?:bad|a problem|urgent)"
    r"|no+[,.!]* (?:that|it|this)(?:'s| is| looks) (?:fine|ok|okay|good|all|great|right|perfect)"
    r"|you should (?:now |be able|see|have access|find)|不要紧|不对称|以后再"
)
_LEAD = r"[\s(（]*(?:(?:ok|okay|hey|wait|hm+|ugh|but|and|also|please|sorry|again)\b[,.!: ]*)*"
_READ_CHARS, _OPENING_CHARS = 2000, 400


def _own_words(message: str) -> str:
    """Without pasted code and quotations."""
    text = re.sub(r"(?s)```.*?(?:```|$)", " ", message[:_READ_CHARS])
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(">"))
    return " ".join(" ".join(lines).lower().replace("’", "'").split())


def is_correction(message: str) -> bool:
    text = re.sub(f"^{_LEAD}", "", _own_words(message))
    if re.match(_HARMLESS, text) or text[:1] in ("<", "#", "/", "{", "["):
        return False
    return bool(re.match(_OPENING, text) or re.search(_ANYWHERE, text[:_OPENING_CHARS]))
