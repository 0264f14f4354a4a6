"""Passwords that people mention in passing. The more a word looks like one, the less has to be said around it.

These rules are too eager for what is stored, since a wrong mask there is for good. In a quotation it costs one word.
"""

import re
from collections.abc import Iterator

from core.text.common_words import ROUTINE, is_common
from core.text.secrets import Span
from core.text.secrets.names import FOREIGN_PASSWORDS, PASSWORD_ENDINGS
from core.text.secrets.values import (
    is_generated,
    is_hex,
    is_place,
    is_placeholder,
    is_random,
    looks_chosen,
    without_terms,
)

# ASCII without quotes and commas, and European letters. Chinese and Japanese need no space around such a word.
_WORD = r"[!#-&(-+\--:<-\[\]-_a-~À-ӿ]{4,}"
# How people make them up: walrus1987, W4lrusBay, Walrus.Bay.62, walrus#55.
_MADE_UP = (
    r"[A-Za-z][a-z]{4,}\d{2,4}!?|[A-Za-z][a-z]{3,}\d{4}!?|[A-Z][a-z]*[0134][a-z]+[.-]?[A-Z][a-z]{2,}\d*"
    r"|[A-Z][a-z]{3,}(?:[._-][A-Za-z][a-z]{2,})+[._-]?\d{1,4}!?|[A-Z][a-z]{3,}[._]\d{2,4}|[A-Za-z]{5,}[#!$*]\d{2,4}"
    r"|[a-z]{2,}\d+[!$*][a-z]{3,}"
)
_NAME_AND_VERSION = r"[A-Za-z]+[a-z]V\d\d?|1Password|(?:iPhone|iPad|Chrome|Safari|Firefox|Android|[Pp]ython)\d+"
_REFERENCE = r"(?:[A-Z]+|event|dec|gol|fdb|todo|asset|cand)-\d+|\d{4}-\d\d-\d\d.*|[a-z]{2}-[a-z]+-\d|.*[Vv]\d"
_NEAR, _NEXT_TO = 60, 30  # characters between a clue and the word

_PASSWORD_CLUES = (
    *PASSWORD_ENDINGS, *FOREIGN_PASSWORDS, "de passe", "psk", "otp", "access code", "door code", "unlock code",
    "backup code", "recovery code", "暗号", "验证码", "驗證碼", "合言葉", "パスコード", "パスフレーズ",
    "p/w", "pasword", "passowrd", "passwrod", "pssword", "pswd", "luks", "magic word", "2fa", "mfa", "totp",
    "one-time code", "verification code", "security code", "invite code", "gate code", "alarm code",
    "提取码", "提取碼", "通行码", "通行碼", "门禁", "門禁", "锁屏", "鎖屏", "邀请码", "邀請碼", "访问码",
    "存取碼", "パスは", "パス：", "認証コード", "確認コード", "解除コード", "ワンタイム", "인증번호",
    "帳密", "账密", "解锁码", "解鎖碼", "密码短语", "şifresi", "code to get in",
)  # fmt: skip
_ENTERING = ("log", "logged", "logging", "sign", "signed", "signing")
_LOGIN_CLUES = (
    *(verb + joint + word for verb in _ENTERING for joint in " -" for word in ("in", "into")),
    *("login", "logon", "signin", "cred", "credential", "account", "user", "username", "admin", "root", "ssh", "sudo"),
    *(
        "auth",
        "protected",
        "encrypted",
        "unzip",
        "keystore",
        "keychain",
        "vault",
        "登后台",
        "登後台",
        "解凍",
        "認証",
        "鍵",
        "authenticated",
        "authenticating",
        "解锁",
        "解鎖",
    ),
    *("vpn", "wifi", "wi-fi", "unlock", "secret", "authenticate", "decrypt", "登录", "登錄", "登入", "登陆", "账号"),
    *(
        "帐号",
        "帳號",
        "账户",
        "用户名",
        "解压",
        "解壓",
        "ログイン",
        "アカウント",
        "ユーザー",
        "로그인",
        "계정",
        "логин",
    ),
)
# These are clues only before certain words: tests pass, and versions are pinned.
_PASS, _PIN = r"\bpass(?= is )", r"\bpin(?= ?(?:is |code|number|for |[:=\d]|[^\x00-\x7f]))"
_OPENS_WITH = r"\b(?:(?:un)?lock|decrypt|encrypt|protect|keyed|opens|disarm|authenticate)\w*(?: it| them)?(?= with )"
_IS = r"(?:[:=：→]|->|['’]s|\b(?:is|was|to|ist|es|est)\b|[是为為成は])(?: (?:now|still|just))?"
_OPENING_QUOTE = r"""\s*[`"'“‘「*]*"""
_PHRASE = r"[A-Za-z]{3,}(?:[ ._-](?:[A-Za-z]{3,}|to|my)){2,5}?(?:[ ._-]?\d+)?"
_ONE_WORD = r"[A-Za-z]{5,}(?:[._-][A-Za-z]+)?|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{4,5}"
_ACCOUNT = r"(?<![\w/.-])(?:admin|root|test\w*|demo|guest|postgres|[\w.+-]+@[\w.-]+|[a-z]+\d+)"
_PAIR = rf"({_ACCOUNT})[`\"']?(?: ?/ ?|:)[`\"']?([\w!@#$%^&*+-]{{4,}}+)(?! ?/|\(|\.\w)"
_GOES_ON = r" (?:and|but|for|if|on|so|btw|sorry|lol|-)(?!\w)"
_CLAUSE_END = rf"""[`"'”’」*]*(?:$|\s*[\n,;)，。]|[.!?](?:\s|$)|{_GOES_ON}|\s*[^\x00-\x7f])"""


def passwords_in(text: str) -> Iterator[Span]:
    lower = text.replace("İ", "i").lower()
    passwords = _places(lower, _PASSWORD_CLUES) + _matches(lower, "pass ", _PASS) + _matches(lower, "pin", _PIN)
    passwords += _matches(lower, " with ", _OPENS_WITH) + _matches(text, "PIN", r"(?<![A-Z_])PIN(?![A-Z_])")
    logins = _places(lower, _LOGIN_CLUES) + _matches(lower, "@", r"\w@[a-z][\w.-]*") + _matches(lower, "pass:", "pass:")
    for start, end in _words(text):
        word = text[start:end]
        if not re.fullmatch(_NAME_AND_VERSION, word) and (
            looks_chosen(word)
            or _is_made_up(word)
            or (_is_within(_NEAR, (start, end), passwords + logins) and (_may_be_chosen(word) or _is_odd(word)))
            or (_is_within(_NEXT_TO, (start, end), passwords) and _is_numbered(word))
        ):
            yield start, end
    for _, end in passwords:
        yield from _stated(text, end)
    for _, end in logins:
        yield from _second_of_pair(text, end)


def _is_within(reach: int, word: Span, clues: list[Span]) -> bool:
    return any(start - reach <= word[1] and word[0] <= end + reach for start, end in clues)


def _places(lower: str, clues: tuple[str, ...]) -> list[Span]:
    """Where the clues stand as words of their own, and not as parts of a name or a path."""
    whole = r"(?<![a-z_.-]){}s?(?![a-z_(#-])"
    present = (clue for clue in clues if clue in lower)
    return [span for clue in present for span in _matches(lower, clue, whole.format(clue) if clue.isascii() else clue)]


def _matches(lower: str, needed: str, pattern: str) -> list[Span]:
    """Compiling a pattern costs a hook more than running it, so it is done only if the text holds `needed`."""
    return [found.span() for found in re.finditer(pattern, lower)] if needed in lower else []


def _words(text: str) -> Iterator[Span]:
    """Without the punctuation around them. In `name:word` and `name/word`, the word is judged by itself."""
    for found in re.finditer(_WORD, text):
        if not found[0].isalpha():
            lead = re.match(r"[(\[<*]*(?:[\w.@+-]+[:/](?=[^/:]+[:.]?$))?", found[0])
            word = found[0][lead.end() if lead else 0 :]
            yield found.end() - len(word), found.end() - len(word) + len(word.rstrip(".:?)]>*"))


def _is_made_up(word: str) -> bool:
    if not re.fullmatch(_MADE_UP, word) or is_hex(word.lower()) or without_terms(word) != word:
        return False
    return not any(is_common(part.lower(), ROUTINE) for part in re.findall(r"[A-Za-z]{3,}", word))


def _is_odd(word: str) -> bool:
    """Words with a number in or after them, however they are joined. Only a clue makes that a password."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z\d]+(?:[._#!-][A-Za-z\d]+)+", word) or re.search(
        r"\.[a-z]{1,4}$|\d\.\d", word
    ):
        return False
    parts = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", plain := without_terms(word))
    is_plain = any(is_common(part.lower(), ROUTINE) for part in parts[:1]) or re.fullmatch(_REFERENCE, word)
    digits = sum(map(str.isdigit, plain))
    return 8 <= len(word) <= 24 and bool(parts and digits) and len(parts) + digits > 2 and not is_plain


def _is_numbered(word: str) -> bool:
    """Digits that are no year, or joined words with a number, as in blue-heron-42."""
    return bool(re.fullmatch(r"(?!(?:19|20)\d\d$)\d{4,}|[A-Za-z\d]+(?:[-_][A-Za-z\d]+)+", word)) and _has_number(word)


def _has_number(word: str) -> bool:
    """Not that of a ticket, a date, an algorithm or one of our own ids."""
    return not re.fullmatch(_REFERENCE, word) and re.search(r"\d\d|\d[A-Z]+\d", without_terms(word)) is not None


def _may_be_chosen(word: str) -> bool:
    """Letters with digits or symbols, as in hunter2, but no hash, version, measure, address or name from code."""
    if is_generated(word):
        return True
    plain = without_terms(word)
    if len(word) < 6 or is_hex(word) or is_place(word) or is_placeholder(word) or not any(map(str.isalpha, plain)):
        return False
    if re.search(
        r"[./:=(\[<>{|×]|^\d+[a-zA-Z]{1,5}$|^[@#$-]|^[a-z\d-]+@[a-z][\w-]*$|[@#]\d{1,2}$|^(?i:pr|mr|issue)#", word
    ):
        return False
    if re.search(r"[_-]", word):
        return word[0].isupper() and not word.isupper() and _has_number(word)
    return re.search(r"\d|\w[@#$%^&*!]+\w", plain) is not None or is_random(plain)


def _stated(text: str, clue_end: int) -> Iterator[Span]:
    """Plain words that are said to be the password and end their clause, or stand in quotes."""
    joint = rf"(?: (?:for|of|on|to)(?: [\w.@-]+){{1,4}}?)?\s?(?:{_IS}:?)?"
    quoted = re.compile(rf"""{joint} ?["'“‘「]([^"'”’」\n]{{4,60}})["'”’」]""").match(text, clue_end)
    if quoted and not is_placeholder(quoted[1]) and not _places(quoted[1].lower(), _PASSWORD_CLUES):
        yield quoted.span(1)
    # Several words need less before them than one: "hash the password with bcrypt" states none.
    for before, words in ((joint.removesuffix("?"), f"{_PHRASE}|{_ONE_WORD}"), (r" ?(?:with|[—–を])", _PHRASE)):
        said = re.compile(rf"{before}{_OPENING_QUOTE}({words})(?={_CLAUSE_END})").match(text, clue_end)
        if said and not is_placeholder(said[1]) and without_terms(said[1]) == said[1] and not _describes(said[1]):
            yield said.span(1)


def _describes(words: str) -> bool:
    """As "the password is hashed" and "is too short" do."""
    first, *others = words.lower().split()
    is_adjective = re.search(r"(?:ed|ing|ly|[ai]ble|ive|al|ful|less)$", first) is not None
    return is_adjective or is_common(first, ROUTINE) or sum(is_common(word, ROUTINE) for word in others) > 1


def _second_of_pair(text: str, clue_end: int) -> Iterator[Span]:
    """Any word in `admin / word`, soon after a word about logging in."""
    found = re.compile(_PAIR).search(text, max(0, clue_end - _NEXT_TO), clue_end + 2 * _NEAR)
    if found and found.start() <= clue_end + _NEXT_TO:
        is_spaced_or_odd = " " in found[0] or found[1] == found[2] or not found[2].replace("-", "").isalpha()
        if is_spaced_or_odd and not re.fullmatch(r"\d{4,5}" if ":" in found[0] else "", found[2]):  # a port
            yield found.span(2)
