"""What a value looks like: random, a placeholder, a piece of code, or something that a person chose."""

import re

BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"), ("<", ">"))

# Each letter, then those that commonly follow it. These pairs make up 93% of those in the words of Python's standard
# library, and a third of those in random letters.
_FOLLOWERS = (
    "abcdgiklmnprstuvy baeijlosu caehiklortu dadeilorsu eacdefglmnprstvwxy faefiloru geilnrsu haeio "
    "iabcdefglmnoprstvxz jos keis ladefilostuy mabeimopsu nacdefgiknostuv obcdfgiklmnoprstuvw paeiloprstuy qu "
    "racdegimnorstuy sacehilopstuy tacehiloprstuy uabceilmnprst vaei waehior xpt ypst ze"
)
_COMMON_PAIRS = frozenset(group[0] + follower for group in _FOLLOWERS.split() for follower in group[1:])
_MOST_IN_WORDS_IF_RANDOM = 0.4

_TECHNICAL_TERM = (
    r"(?i)(?:sha-?|hs|rs|es|aes-?|rsa-?|base|utf-?|u?int|float|bytes?|erc-?|x\.?|ed|rfc ?|pkcs#?)"
    r"(?:1|8|12|16|20|32|58|64|128|224|256|384|509|512|721|2048|4096|25519)(?!\d)"
    r"|bcrypt\d*|(?:md|argon|pbkdf|oauth|ipv|[^a-z]v|tls|ec)\d(?!\d)|\b(?:[23]fa|s3|k8s|i18n|e2e|auth0)\b"
    r"|\d+[- ]?(?:bits?|bytes?|char\w*|digits?)\b"
)
_PLACEHOLDER = (
    r"(?i:\$[{(]|\$env:|[#$%]?\{|<|%\(|%\w+%$|%[sdqv]\b|@\w+@$|__\w+__$|\[|\*\*\*|\.\.\.|…|•|x{4}[x_.-]*$|(?:enc|vault)[(\[:]"
    r"|op://|arn:|.{0,12}?(?<![a-z])(?:your|placeholder|redacted|replace)(?!(?-i:[a-z]))|.*(?:\.\.\.|…|\*\*\*|[-_]x{4,}|[-_]here)$)"
    r"|\$(?:\d|[A-Z_][A-Z_\d]*|[a-z_]+(?:[A-Z][a-z]+)*\d?)(?:$|[-:/.\[])|:[a-z_]+$"
)
_MADE_OF_CODE = r"[&*!$]?[\w.]+(?:(?:[.,:()\[\]]|\?\.|->|\|\||&&|=>|=)++\w*+)++[;}]*"
_NOT_A_VALUE = frozenset(
    """none null nil undefined true false yes no on off required optional empty unset missing invalid default auto
    string str text varchar char bytes bool boolean int integer number object any unknown hidden secret password
    value enabled disabled hashed encrypted always never prompt ask same wrong incorrect""".split()  # noqa: SIM905
)


def is_hex(value: str) -> bool:
    """A UUID too."""
    return not value.strip("0123456789abcdef-") or not value.strip("0123456789ABCDEF-")


def is_random(value: str) -> bool:
    """True if little of it could be part of a word."""
    if is_hex(value):
        return len(value) >= 8 and not value.replace("-", "").isdigit() and len(set(value)) > 1
    return value.isascii() and _share_in_words(value[:128]) < _MOST_IN_WORDS_IF_RANDOM


def _share_in_words(value: str) -> float:
    """Of the pairs of neighbouring characters, those that are common and stand in a run shaped like a word."""
    pairs = sum(len(run) - 1 for run in re.findall("[A-Za-z0]+", re.sub(r"\d+", "0", value)))
    if pairs < 7 or (pairs < 11 and value.isalpha()):
        return 1
    words = re.findall(r"(?<![A-Za-z\d])[A-Z]{3,}(?![a-z])|[A-Z][a-z]{2,}|[a-z]{3,}", value)
    return sum(word[at : at + 2] in _COMMON_PAIRS for word in map(str.lower, words) for at in range(len(word))) / pairs


def is_generated(value: str) -> bool:
    """As a password manager makes them: capitals, small letters and symbols in no order, whatever it looks like."""
    if not 12 <= len(value) <= 128 or not value.isascii() or re.search(r"[\s\\]|\$[{(]|\{\{|a-z|A-Z|0-9", value):
        return False
    if re.fullmatch(_MADE_OF_CODE, value) or re.search(r"[)}][,;}]", value):
        return False
    runs = re.findall(r"[A-Z]+|[a-z]+|\d+|[^A-Za-z\d]+", value)
    has_every_sort = all(re.search(sort, value) for sort in ("[A-Z]", "[a-z]", r"[^\w./-]"))
    return has_every_sort and len(runs) * 2 >= len(value) and not re.search("[a-z]{5}|[A-Z]{5}", value)


def is_placeholder(value: str) -> bool:
    """Stands where a secret would: a variable, a template's field, a type, a blank to fill in."""
    if re.fullmatch(r"0x[0-9a-fA-F]{40}", value):  # a blockchain's address, which is public
        return True
    if is_generated(value):
        return False
    if value.lower() in _NOT_A_VALUE or not any(map(str.isalnum, value)):
        return True
    return bool(re.match(_PLACEHOLDER, value)) and not (value[0] in "$<[{" and _is_symbol_and_noise(value))


def _is_symbol_and_noise(value: str) -> bool:
    """A generated password may start with any symbol."""
    return value[1:2].isalnum() and value[-1] not in ">]}" and not value.isupper() and is_random(value)


def is_place(value: str) -> bool:
    """A path, an address, a file's name or a selector."""
    return bool(
        re.match(
            r"[a-z]+://|(?:~|\.{0,2})/[a-z_.-]+(?:/|$)|[A-Z]:\\|[#.][a-z_-]+$|[a-z_.-]+(?:/[a-z_-]+\d?)+/?$", value
        )
        or re.fullmatch(
            r"[\w./-]+\.(?:txt|pem|key|json|ya?ml|toml|env|md|html|py|go|rs|rb|php|[jt]sx?)(?::\d+)*", value
        )
    )


def is_expression(value: str) -> bool:
    """Unquoted code: a call, an index, an attribute or a type."""
    if is_generated(value) or any(closer in value and opener not in value for opener, closer in BRACKETS[:3]):
        return False
    found = re.match(r"[&*!@$(]{0,2}([A-Za-z_]\w*+)(?:[(\[<{]|(?:\??\.|->|::)[A-Za-z_]\w*+(?:$|[^\w@#$%^]))", value)
    if not found or (len(found[0]) > 9 and is_random(found[0])):
        return False
    # Two capitalised words and a number, as in Summer.Rain24, are how people make passwords.
    return not re.fullmatch(r"[A-Z][a-z]+\.[A-Z]?[a-z]+\d{2,}\W?", value) and not _is_noise_with_bracket(value)


def _is_noise_with_bracket(value: str) -> bool:
    return is_random(value) and bool(re.search(r"\d[A-Za-z]", without_terms(value)))


def without_terms(value: str) -> str:
    """Without the names of algorithms and encodings, whose digits say nothing."""
    return re.sub(_TECHNICAL_TERM, "", value)


def is_devised(value: str) -> bool:
    """Has the digits or symbols that people put into a password, and that words and names lack."""
    plain = without_terms(value)
    if not any(map(str.isalpha, plain)):
        return len(plain) >= 6 and plain.isdigit()
    has_humps = len(re.findall(r"[a-z][A-Z]|[A-Z]{2}[a-z]", plain)) * 5 >= len(plain) > 9
    return len(value) >= 6 and (bool(re.search(r"\d|\w[@#$%^&*!+]+\w", plain)) or has_humps or is_random(plain))


def looks_chosen(word: str) -> bool:
    """So like a password that it needs no name beside it: both cases, and digits mixed in or joined by a symbol."""
    if len(word) < 8 or word in (word.lower(), word.upper()) or not any(map(str.isdigit, word)) or is_place(word):
        return False
    plain = without_terms(word)
    if is_hex(word.lower()) or is_placeholder(word) or re.search(r"[./:=(\[<{|]|^[a-z]+_|[@#]v?\d{1,2}$|%\d", word):
        return is_generated(word) and not re.search(r"[=:](?:\{|\d+$)|/.*[/.]", word)
    has_symbol = bool(re.search(r"\w[!$%^&*]|[A-Za-z]@\w*\d|\w#\d*[A-Za-z]", word) and re.search(r"\d", plain))
    return has_symbol or any(len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", part)) > 1 for part in re.split("[_-]", plain))
