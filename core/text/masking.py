"""Secrets are replaced before anything is written.

A rule's pattern is compiled and run only for text that holds its literal. No pattern can backtrack far, so time is
linear in the text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from core.errors import LimitError

MASK = "[masked]"
MAX_DEPTH = 200
_SHORTEST_SECRET_TEXT = 8


class Rule(NamedTuple):
    """`pattern` runs on a lower-case ASCII copy of the text. Its last matched group, else all of it, is the secret."""

    name: str
    literal: bytes  # a fixed-width pattern that occurs in every match
    pattern: bytes
    sample: str
    accepts: Callable[[str, re.Match[bytes]], bool] | None = None


def _span(match: re.Match[bytes]) -> tuple[int, int]:
    return match.span(match.lastindex or 0)


def _looks_random(text: str, match: re.Match[bytes]) -> bool:
    """Tells a key from a dashed name that happens to share its prefix, such as sk-spinner-double-bounce."""
    value = text[slice(*_span(match))]
    return bool(re.search(r"[A-Z]|[a-z]\d+[a-z]|\d{4}|[a-z0-9]{20}", value[3:]))


def _is_upper_case(text: str, match: re.Match[bytes]) -> bool:
    return text[slice(*_span(match))].isupper()


def _is_credential(text: str, match: re.Match[bytes]) -> bool:
    value = text[slice(*_span(match))]
    return not _is_placeholder(value) and bool(re.search(r"\d|=$|[a-z][A-Z]+[a-z]+[A-Z]|[A-Za-z]{20}", value))


def _is_url_password(text: str, match: re.Match[bytes]) -> bool:
    return not _is_placeholder(text[slice(*_span(match))])


def _is_placeholder(value: str) -> bool:
    return bool(
        re.match(r"(?i)\$[{(]|\$[a-z_]+$|[{<%]|\[masked|\*\*\*|\.\.\.|x{4,}$|your[-_ ]|(none|null|true|false)$", value)
    )


def _is_assigned_secret(text: str, match: re.Match[bytes]) -> bool:
    """Judges the value after `password:`, `API_KEY=` and the like, so that ordinary code stays as it is."""
    start, end = _span(match)
    value, lead = text[start:end], text[max(0, match.start() - 24) : start]
    name = lead[: match.start() - start] + text[match.start() : match.start(1)]
    is_password = bool(re.search(r"(?i)(passw(or)?d|passphrase|_pass|_pwd|secret)$", name))
    if _is_placeholder(value) or re.search(r"(?i)(page|next|continuation|cancel(lation)?|eos|bos|pad)_?token$", name):
        return False
    has_mix = bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
    if lead[-1] in "\"'":
        if " " in value:  # a passphrase, unless it is a message or the quote closes a prompt such as "Password: "
            is_prose = re.search(r"(?i)passw|secret|^\W|\W$", value) or name.lower().endswith("secret")
            return is_password and not is_prose
        if not match[1].strip(b" "):  # PASSWORD 'x' in SQL, and not the password 'field' in a sentence
            return has_mix or name[-3:].isupper()
        return is_password or (has_mix and len(value) >= 8) or (len(value) >= 20 and value.isalnum())
    if text[end : end + 1] in ("(", "[") or re.fullmatch(r"[A-Za-z_]+\d{0,3}(\??\.[A-Za-z_]+\d{0,3})+!?", value):
        return False
    if match[1] == b"=" and (name[-3:].isupper() or re.search(r"--[\w-]+$", name)):  # a shell variable or option
        return is_password or len(value) >= 8
    if b" " in match[1] and re.fullmatch(r"[a-z][a-z\d]{2,11}(_[a-z]{2,12}\d?)+|(Big)?(Uint|Int|Float)\d+\w*", value):
        return False  # a variable or a type
    if is_password:
        return (
            len(value) >= 6 and bool(re.search(r"[\d!@#$%^]", value)) and not re.fullmatch(r"[a-z]+(8|16|32|64)", value)
        )
    return (has_mix and len(value) >= 12 and not re.fullmatch(r"[A-Za-z_]+\d{1,3}[A-Za-z_]+", value)) or (
        len(value) >= 32 and value.isalnum()
    )


def _prefixed(name: str, literal: bytes, rest: bytes, sample: str, **judge: Any) -> Rule:
    """A prefix that must start a word, where `\\n`, `%3D` and a colour code also end the word before."""
    ends = (rb"(?<![a-z0-9]%s)", rb"(?<=\\[nrt]%s)", rb"(?<=%%[0-9][0-9a-f]%s)", rb"(?<=[0-9]m%s)")
    # The look-behinds follow the literal, so that the engine can still scan for the literal alone.
    return Rule(
        name, literal, literal + b"(?:" + b"|".join(end % literal for end in ends) + b")" + rest, sample, **judge
    )


def _assigned(name: str, literal: bytes, rest: bytes, sample: str) -> Rule:
    separator = (
        rb"""(\\?["']?\]?(?:: ?[a-z&']{3,8} )?[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}| is |>(?=[^<\s]{6,200}</)"""
        rb"""|["']?\r?\n[ \t]{0,40}value: |(?<=[a-z]) (?=[a-z]{0,40}\d|'))"""
    )
    value = (
        rb"""(?:\\?"([^"\\\n]{1,512}+)\\?"|'([^'\n]{1,512}+)'"""
        rb"""|([^\s"'`\\,;&?=<>()\[\]{}][^\s"'`\\,;&?<>()\[\]{}]{0,2047}+))"""
    )
    return Rule(name, literal, literal + rest + separator + value, sample, _is_assigned_secret)


_KEY_NAMES = (b"api", b"access", b"secret", b"private", b"auth", b"signing", b"account", b"encryption", b"client")
_AFTER_KEY_NAME = b"(?:%s)" % b"|".join(b"(?<=%skey)|(?<=%s[-_ ]key)" % (name, name) for name in _KEY_NAMES)
_FILLER = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"

RULES = (
    Rule(
        "private key",
        b"-----begin",
        rb"-----begin [a-z0-9 ]{0,30}private key(?: block)?-----"
        rb"(?:(?:[^-]|-(?!----)){0,20000}+-----end [a-z0-9 ]{0,40}-----|(?:(?:\s|\\n){1,8}[a-z0-9+/=]{16,}+)++)",
        f"-----BEGIN RSA PRIVATE KEY-----\n{_FILLER}\n-----END RSA PRIVATE KEY-----",
    ),
    Rule("GitHub token", b"gh._", rb"gh[pousr]_(?=[a-z0-9]{0,40}[0-9]|[a-z]{30})[a-z0-9]{16,}+", "ghp_" + _FILLER),
    Rule("GitHub fine-grained token", b"github_pat_", rb"github_pat_\w{20,}+", "github_pat_" + _FILLER),
    Rule("GitLab token", b"glpat-", rb"glpat-[\w-]{16,}+", "glpat-" + _FILLER),
    _prefixed(
        "model API key", b"sk-", rb"(?=[\w.-]{10})[\w-]++(?:\.[\w-]++)*+", "sk-" + _FILLER, accepts=_looks_random
    ),
    Rule("Stripe key", b"k_live_", rb"k_live_(?<=[sr]k_live_)([a-z0-9]{16,}+)", "sk_live_" + _FILLER),
    _prefixed(
        "AWS key id", b"akia", rb"[a-z0-9]{16}(?![a-z0-9])", "AKIA" + _FILLER[:16].upper(), accepts=_is_upper_case
    ),
    _prefixed("Google API key", b"aiza", rb"[\w-]{35}(?![\w-])", "AIza" + _FILLER[:35]),
    _prefixed("Slack token", b"xox", rb"[abeprs]-[a-z0-9-]{10,}+", "xoxb-" + _FILLER),
    _prefixed("npm token", b"npm_", rb"[a-z0-9]{36}(?![a-z0-9])", "npm_" + _FILLER),
    Rule("PyPI token", b"pypi-age", rb"pypi-age[\w-]{30,}+", "pypi-AgE" + _FILLER),
    _prefixed("Hugging Face token", b"hf_", rb"[a-z0-9]{30,}+", "hf_" + _FILLER),
    Rule(
        "JSON web token",
        b"eyj",
        rb"eyj(?:(?<![\w-]eyj)|(?<=\\[nrt]eyj))[\w-]{8,}+\.eyj[\w-]{4,}+\.[\w-]*+",
        f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{_FILLER}",
    ),
    Rule("bearer token", b"bearer ", rb"bearer ([\w.~+/-]{12,}+=*+)", "Bearer " + _FILLER, _is_credential),
    Rule(
        "authorization header",
        b"authorization",
        rb"""authorization["']?: ?["']?(?:basic|token) ([\w.~+/-]{8,}+=*+)""",
        "Authorization: Basic " + _FILLER,
        _is_credential,
    ),
    Rule(
        "password in a URL",
        b"://",
        rb"""://[^\s/:@"']{0,128}+:([^\s/"']{1,256})@(?=[\w\[])""",
        f"postgres://app:{_FILLER}@db",
        _is_url_password,
    ),
    _assigned("password", b"pass", rb"(?:word|wd|phrase|(?<=_pass))", "password: " + _FILLER),
    _assigned("short password name", b"_pwd", b"", "MYSQL_PWD=" + _FILLER),
    _assigned("secret", b"secret", b"", f'client_secret = "{_FILLER}"'),
    _assigned("token", b"token", b"", "AUTH_TOKEN=" + _FILLER),
    _assigned("key", b"key", _AFTER_KEY_NAME + rb"(?:_base|-data)?+", "api_key: " + _FILLER),
    Rule("SendGrid key", b"sg\\.", rb"sg\.[\w-]{20,24}\.[\w-]{40,}+", f"SG.{_FILLER[:22]}.{_FILLER}abcdefg"),
    Rule(
        "Slack webhook",
        b"slack",
        rb"slack\.com/services/\w{6,20}/\w{6,20}/(\w{16,}+)",
        "slack.com/services/T0000000/B0000000/" + _FILLER,
    ),
    Rule("Docker login", b'"auth":', rb'"auth": ?"([a-z0-9+/]{12,}+=*)"', f'"auth": "{_FILLER}"', _is_credential),
    Rule(
        "session cookie",
        b"cookie:",
        rb"cookie:[^\n]{0,200}?(?:sess[\w.-]{0,12}|sid)=([\w%.+/-]{12,}+)",
        "Cookie: sessionid=" + _FILLER,
        _is_credential,
    ),
    Rule(
        "curl login",
        b"curl ",
        rb"""curl (?:[^\n|;]{0,300}? )?(?:-u|--user)[ =]["']?[^\s:]{1,64}:([^\s"']{1,256}+)""",
        "curl -u app:" + _FILLER,
        _is_url_password,
    ),
)
_CHINESE_ASSIGNMENT = (
    r"(?:密码|密钥|口令)\s{0,2}(?:是|为|[:：=]){1,2}\s{0,2}((?=[!-~]{0,40}(?:\d|[a-z][A-Z]))[!-~]{6,512})"
)
_SECRET_FIELD_ENDINGS = ("password", "passwd", "passphrase", "secret", "token", "key", "authorization")

# A scan for each rule would take longer than parsing the transcript. Instead, each literal is looked for by its rarest
# character, and literals that share one share a scan. To make that more of them, j, x, z and _ are all read as k.
_RARE_AS_K = bytes.maketrans(b"jxz_", b"kkkk")
_ANCHORS = b"kb:pcg"
_COMMON_LITERALS = (b"key", b"token")  # scanned apart, so that they do not set off the search for all the rare ones
_LONGEST_LITERAL = max(len(rule.literal) for rule in RULES)


@cache
def _scans() -> list[tuple[re.Pattern[bytes], list[tuple[bytes, Rule]]]]:
    """Each scan, with the rules that it stands for and the plain start of their literals."""
    groups: dict[bytes, list[tuple[bytes, Rule]]] = {}
    for rule in RULES:
        literal = rule.literal.translate(_RARE_AS_K)
        before, anchor, after = literal.partition(bytes([next(byte for byte in _ANCHORS if byte in literal)]))
        group = anchor + b" often" if rule.literal in _COMMON_LITERALS else anchor
        groups.setdefault(group, []).append((after + (b"(?<=%s)" % literal if before else b""), rule))
    return [
        (
            re.compile(name[:1] + b"(?:%s)" % b"|".join(branch for branch, _ in group)),
            [(rule.literal.partition(b".")[0].rstrip(b"\\"), rule) for _, rule in group],
        )
        for name, group in groups.items()
    ]


def _candidate_rules(folded: bytes) -> list[Rule]:
    merged, candidates = folded.translate(_RARE_AS_K), []
    for scan, rules in _scans():
        if first := scan.search(merged):
            start = max(0, first.start() - _LONGEST_LITERAL)
            candidates += [rule for opening, rule in rules if folded.find(opening, start) >= 0]
    return candidates


def find_secrets(text: str) -> Iterator[tuple[str, int, int]]:
    """The rule, start and end of each secret. Spans may overlap."""
    folded = text.encode("ascii", "replace").lower()  # one byte per character, so offsets carry over
    for name, _, source, _, accepts in _candidate_rules(folded):
        pattern = re.compile(source)
        match = pattern.search(folded)
        while match:
            if accepts is None or accepts(text, match):
                yield name, *_span(match)
                match = pattern.search(folded, match.end())
            else:  # a rejected value may itself hold an assignment
                match = pattern.search(folded, max(_span(match)[0], match.end() - 64, match.start() + 1))
    if not text.isascii() and ("密" in text or "口令" in text):
        yield from (("Chinese password", *found.span(1)) for found in re.finditer(_CHINESE_ASSIGNMENT, text))


def mask(text: str) -> str:
    """The text without its secrets, and without lone surrogates, which UTF-8 cannot hold."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-8", "replace").decode()
    if len(text) < _SHORTEST_SECRET_TEXT or not (spans := [found[1:] for found in find_secrets(text)]):
        return text
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def mask_json(value: Any, depth: int = 0) -> Any:
    """Mask every string in decoded JSON. A field's name counts as it would in `name: "value"`."""
    if isinstance(value, str):
        return mask(value)
    if depth > MAX_DEPTH:
        raise LimitError(f"nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, list):
        return [mask_json(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {
            name if name.isascii() and len(name) < 20 else mask(name): _mask_field(name, item, depth)
            for name, item in value.items()
        }
    return str(value) if isinstance(value, float) and value - value != 0 else value  # JSON has no NaN or infinity


def _mask_field(name: str, value: Any, depth: int) -> Any:
    if isinstance(value, str) and name.lower().endswith(_SECRET_FIELD_ENDINGS):
        lead = f'{name}: "'
        if any(start >= len(lead) for _, start, _ in find_secrets(f'{lead}{value}"')):
            return MASK
    return mask_json(value, depth + 1)
