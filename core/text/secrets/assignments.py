"""Values that follow a secret's name: in a setting, in code, in a table or in a sentence."""

import re
from collections.abc import Iterator

from core.text.secrets import MASK, Span
from core.text.secrets.names import FOREIGN_PASSWORDS, Role, ends_in_its_role, repeats_name, role_of, words_of
from core.text.secrets.values import (
    BRACKETS,
    is_devised,
    is_expression,
    is_generated,
    is_hex,
    is_place,
    is_placeholder,
    is_random,
    looks_chosen,
)

_NAME_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_LONGEST_LEAD = 64
_LONGEST_VALUE = 512  # a longer one is random, and is found as such
_QUOTES = "\"'`“‘「"
_CLOSING_QUOTES = "\"'`”’」"

# From a secret's word to its value: the rest of the name, then one way of joining the two.
_JOINT = (
    r"""(?P<rest>(?:[\w-]|\.\w){0,32}+)(?:\\*+["'`]|[\]*]){0,4}+(?:"""
    r"""(?P<sign>(?:: ?&?[A-Za-z][A-Za-z' |\[\]]{1,16}(?= = )| string)?"""
    r"""[ \t]{0,40}+(?::=|=>|\?=|=(?![=~])|:-|:(?!:)|[：＝])"""
    r"""(?:\*\*(?= ))?[ \t]{0,40}+)"""
    r"""|(?P<field>>(?=[^<\n]{1,200}</)|,?\s[\s\d+→:-]{0,60}+\\*"?value\\*"? ?[:=] ?)"""
    r"""|(?P<beside>[ \t]{0,40}+(?:[,(|]|={2,3})[ \t]{0,40}+|[ \t]{1,40}+))"""
)
_BARE_VALUE = (
    rf"""(?:[^\s"'`\\<，。；、）;,&]|<(?!/|br)|[;,&](?![\w .-]{{1,40}}[=:]|[\s&"']|$)){{1,{_LONGEST_VALUE}}}+"""
)
_VERB = r"(?:[-–→]|is|was|to|be|ist|lautet|est|es|é|è|är|to jest|là|это|на)"
_SENTENCE = rf"(?:[^\s.,;:=]{{1,24}}+ ){{0,6}}?(?:{_VERB}:? (?:now |still )?|[^\s.,;:=]{{1,24}}+ ?: )"
_FOREIGN_SENTENCE = r"(?:[^!-~\n。，；]|[ :=*]|[A-Za-z]{1,12}+(?= ?[是为為：:は])){0,24}+"
# All that a clause says: one long Latin word, or words in the sentence's own script that end in a number.
_STATED_PASSWORD = r" ?[:=：＝是为為は] ?([a-z]{10,32}+|[^\W\x00-\x7f]{2,12}+\d{4,12}+)(?=$|[\r\n，。；,]| ?です)"


def named_value(text: str, word_end: int) -> Iterator[Span]:
    """The secret, if any, that belongs to the name which goes on from a word such as `pass` or `token`."""
    if not (joint := re.compile(_JOINT).match(text, word_end)):
        return
    is_quoted, start, end = _value_at(text, joint.end())
    is_beside = joint["beside"] is not None
    if end - start < 4 and not is_beside:
        return
    line = text[max(0, word_end - _LONGEST_LEAD) : word_end].rpartition("\n")[2]
    lead = line.rstrip(_NAME_CHARS)
    if lead[-1:].isalpha():  # a name with a letter outside ASCII
        lead = lead[:-1].rstrip(_NAME_CHARS)
    if "arn:" in lead.rpartition(" ")[2]:  # the name of a cloud's resource
        return
    name = line[len(lead) :] + joint["rest"]
    words = words_of(name)
    if not words or not (role := role_of(words_of(lead)[-1:] + words if lead.endswith(" ") else words)):
        return
    if words[0] == "pass" and len(words) > 1 and not name.isupper() and words[1] not in ("word", "phrase"):
        return  # the verb
    if not is_beside:
        if _is_assigned(
            _Assignment(lead, name, words, joint[0][len(joint["rest"]) :], role), text, start, end, is_quoted
        ):
            yield start, end
    elif ends_in_its_role(words) and not lead.endswith("/"):
        yield from _mentioned(text, joint, lead, name, role)


def _value_at(text: str, start: int) -> tuple[bool, int, int]:
    """Whether the value is quoted, and where it starts and ends."""
    if opening := re.compile(rf"""(?:[bru@]|N)?(\\*+)([{_QUOTES}])""").match(text, start):
        closing, start = opening[1] + _CLOSING_QUOTES[_QUOTES.index(opening[2])], opening.end()
        end = text.find(closing, start, start + _LONGEST_VALUE)
        while end > 0 and text[end - 1] == "\\" and text[end - 2] != "\\":
            end = text.find(closing, end + 1, start + _LONGEST_VALUE)
        if end >= 0 and "\n" not in text[start:end].rstrip("\n"):
            return True, start, end
    bare = re.compile(_BARE_VALUE).match(text, start)
    value = bare[0] if bare else ""
    for opener, closer in BRACKETS * 2:  # those that were opened before the value
        if value.rstrip(".:").endswith(closer) and value.count(closer) > value.count(opener):
            value = value.rstrip(".:")[:-1]
    return False, start, start + len(value)


class _Assignment:
    def __init__(self, lead: str, name: str, words: list[str], sign: str, role: Role) -> None:
        self.lead, self.name, self.words, self.sign, self.role = lead, name, words, sign, role

    @property
    def is_setting(self) -> bool:
        """As in a shell, an .env file or a connection string, where an unquoted word is text and not a variable."""
        return self.sign in ("=", ":-", ">") and not self.lead.rstrip().endswith(("(", ","))

    @property
    def takes_any_word(self) -> bool:
        if not ends_in_its_role(self.words):
            return self.role == "password" and self.name.isupper() and self.is_setting
        if self.words[-1] in ("pass", "pw"):  # also a test's verdict, or a compiler's round
            return self.is_setting and self.name.isupper() and self.name != "PASS"
        return self.role == "password" or (self.role == "secret" and self.name.isupper())


def _is_assigned(assignment: _Assignment, text: str, start: int, end: int, is_quoted: bool) -> bool:
    value, role = text[start:end], assignment.role
    if value.startswith(MASK):  # earlier rules stopped short of the value's end
        return value[len(MASK) :][:1].isalpha() or (value[len(MASK) :][:1] in "&;,?" and is_devised(value[len(MASK) :]))
    is_call_left_open = re.fullmatch(r"\w+\(\w+", value) and text[end : end + 1] in ("", "\r", "\n")
    is_code = not is_quoted and is_expression(value) and not (is_call_left_open and assignment.is_setting)
    if is_placeholder(value) or is_place(value) or is_code:
        return False
    if role == "hint" or (role == "key" and not ends_in_its_role(assignment.words)):
        return _is_long_and_random(value) and (len(assignment.words) > 1 or not is_hex(value))
    if is_generated(value):
        return True
    if is_quoted and " " in value:
        return assignment.takes_any_word and _is_passphrase(value, assignment.words)
    if is_random(value) and value.isalnum():
        return True
    if role == "key":
        is_named_fully = len(assignment.words) > 1 or assignment.name.isupper()
        is_text = (is_quoted or assignment.is_setting) and not re.fullmatch(r"(?:[a-z]+-)+\d{1,3}", value)
        return len(value) >= 8 and is_devised(value) and (is_random(value) or (is_named_fully and is_text))
    if not is_quoted and not assignment.is_setting:
        return _is_unquoted_password(assignment, value, text[end : end + 1])
    if is_quoted and re.search(r"\$\{|\{\{|^[a-z]+(?::\d+)?\|[a-z]|^[a-z]+\(\d+\)$|^\^", value):
        return False  # a template, a validation rule, a column's type or a pattern
    if is_devised(value):
        return (
            role == "password" or assignment.name.isupper() or not re.fullmatch(r"[a-z]+(?:-[a-z]+)+-?\d{0,2}", value)
        )
    parts = words_of(value)
    is_label = is_quoted and not assignment.name.isupper() and value.istitle()
    is_name = repeats_name(value, assignment.words) or (role_of(parts) and (len(parts) > 1 or not value.isascii()))
    return assignment.takes_any_word and not is_label and not is_name


def _is_long_and_random(value: str) -> bool:
    return len(value) >= 16 and " " not in value and is_random(value) and not re.match(r"[a-z]+[_:/-]", value)


def _is_passphrase(value: str, words: list[str]) -> bool:
    """Not a label or a message, nor the code between two strings."""
    is_plain = re.fullmatch(r"[a-z\d]+(?: [a-z\d]+)+", value) and not re.search(
        r"\b(?:is|must|not|be|too|the)\b", value
    )
    is_devised_phrase = value[0].isalnum() and any(is_devised(word) and word.isalnum() for word in value.split())
    return bool(is_plain or is_devised_phrase) and not role_of(words_of(value)) and "password" not in value.lower()


def _is_unquoted_password(assignment: _Assignment, value: str, after: str) -> bool:
    """After `password: ` or `password = `, which both settings and code write."""
    is_variable = re.fullmatch(r"[a-z]+(?:_[a-z]+\d*|[A-Z][a-z]+)*\d?|[A-Z]+(?:_[A-Z]+)+\d?", value)
    is_whole_line = after in ("", "\r", "\n") and not any(map(str.isalpha, assignment.lead))
    if not is_variable:
        return is_devised(value) and assignment.name != "PASS"  # a test's verdict
    if repeats_name(value, assignment.words) or not is_whole_line:
        return value.isalnum() and value.islower() and is_devised(value) and not repeats_name(value, assignment.words)
    if "=" in assignment.sign:
        return False
    return is_devised(value) or (assignment.takes_any_word and value.islower() and value.isalpha() and len(value) >= 6)


def _mentioned(text: str, joint: re.Match[str], lead: str, name: str, role: Role) -> Iterator[Span]:
    """Without a sign between them, the value itself has to look like a secret."""
    between = joint["beside"].strip()
    is_quoted, start, end = _value_at(text, joint.end())
    value = text[start:end]
    if between not in ("", "|") and not is_quoted:
        return
    if between == "," and not re.search(r"\(\W+$", lead):
        return  # a list of names
    if role == "password" and not is_placeholder(value) and len(value) >= 4:
        is_statement = is_quoted and not between and name == "PASSWORD"  # SQL
        is_default = between == "," and name.isupper() and re.search(r"(?i)(?:env\w*|get|define)\(\W+$", lead)
        is_option = not between and name.startswith("--") and len(name) > 6 and value[0] != "-" and value.isalpha()
        if (is_statement or is_default or (is_option and is_quoted)) and not repeats_name(value, words_of(name)):
            yield start, end
            return
    places = [joint.end()]
    if not between and role != "hint" and (sentence := re.compile(_SENTENCE).match(text, joint.end())):
        places.append(sentence.end())
    is_weak_name = name.lower().rstrip(".") == "pass" or (name.lower() in ("passe", "pw", "pwd") and len(places) == 1)
    is_password = role == "password" and (not is_weak_name or looks_chosen(value.rstrip(".:?")))
    for place in places:
        yield from _evident(text, place, is_password=is_password, takes_hex=name.lower() != "key")


def _evident(text: str, place: int, *, is_password: bool, takes_hex: bool = True) -> Iterator[Span]:
    is_quoted, start, end = _value_at(text, place)
    value = text[start:end] if is_quoted else re.split(r"[^\x00-\u2e7f]", text[start:end].rstrip(".:?"))[0]
    if len(value) < 6 or " " in value or value[0] == "-" or not is_devised(value):
        return
    if is_placeholder(value) or is_place(value) or is_expression(value) or re.fullmatch(r"[v\d.:/-]*[.:/-]\w+", value):
        return
    if is_password:
        is_secret = not re.fullmatch(r"[A-Za-z]+(?:_[A-Za-z]+)+\d?|[A-Z]+-\d+|#\d+|[a-z]+=\d+", value)
    else:
        is_secret = (
            (value.isalnum() or bool(re.fullmatch(r"[A-Za-z\d+/]{32,}=*", value)))
            and is_random(value)
            and (takes_hex and len(value) >= 14 if is_hex(value) else len(value) >= 12)
        )
    if is_secret:
        yield start, start + len(value)


def foreign_passwords(text: str) -> Iterator[Span]:
    """After a word for "password" in another script."""
    if re.search(r"[\u0370-\u0e7f\u3040-\ud7af]", text):
        for found in re.finditer(rf"(?i:{'|'.join(FOREIGN_PASSWORDS)})(?=[^!-~\n]{{0,32}}+[!-~])", text):
            yield from _after_foreign_word(text, found.end())


def _after_foreign_word(text: str, end: int) -> Iterator[Span]:
    if signed := re.compile(r"""\w{0,3}\\*["']? ?[:=：＝] ?""").match(text, end):
        yield from _evident(text, signed.end(), is_password=True)
    if between := re.compile(_FOREIGN_SENTENCE).match(text, end):
        yield from _evident(text, between.end(), is_password=True)
    if (stated := re.compile(_STATED_PASSWORD).match(text, end)) and not is_placeholder(stated[1]):
        yield stated.span(1)
