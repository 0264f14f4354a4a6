"""Long words: tokens that a service marks with a prefix, and random values near a word that gives them away."""

import re
from collections.abc import Iterator
from functools import lru_cache

from core.text.secrets.names import FOREIGN_KEYS, FOREIGN_PASSWORDS, role_of, words_of
from core.text.secrets.values import Span, is_hex, is_placeholder, is_random

_ALNUM, _WORD, _DOTTED = r"[A-Za-z0-9]{16,}+", r"[\w-]{16,}+", r"[\w-]{16,}+(?:\.[\w-]++)*+"
_HEX, _BASE64 = r"[0-9a-f]{32,}+(?:-\w++)*+", r"[\w+/-]{32,}+=*+"
_MIXED = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
_DIGITS = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"

# The service, its prefixes, a pattern for what follows them, and a sample of that.
SHAPES = (
    ("1Password", "ops_eyJ", _BASE64, _MIXED),
    ("age", "AGE-SECRET-KEY-1", _ALNUM, _MIXED.upper()),
    ("Airtable", "pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}", f"{_MIXED[:14]}.{_DIGITS * 2}"),
    ("Alibaba Cloud", "LTAI", r"[A-Za-z0-9]{12,20}\b", _MIXED[:20]),
    ("Artifactory", "AKCp cmVmdGtu", _BASE64, _MIXED),
    ("Atlassian", "ATATT3 ATCTT3 ATBB", r"[\w=-]{28,}+", _MIXED),
    ("AWS key id", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])", _MIXED[:16].upper()),
    ("AWS Bedrock", "ABSK bedrock-api-key-", _BASE64, _MIXED),
    ("Brevo", "xkeysib- xsmtpsib-", _HEX, _DIGITS),
    ("Databricks", "dapi", _HEX, _DIGITS),
    ("DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", _HEX, _DIGITS),
    ("Discord", "MT Mj Mz ND NT Nj Nz OD OT", r"[\w-]{21,26}\.[\w-]{6}\.[\w-]{27,}+", f"{_MIXED[:22]}.aB3dE6.{_MIXED}"),
    ("Docker", "dckr_pat_ dckr_oat_", _WORD, _MIXED),
    ("Doppler", "dp.pt. dp.st. dp.sa. dp.ct.", _ALNUM, _MIXED),
    ("Dropbox", "sl. sl.u.", r"[\w-]{100,}+", _MIXED * 4),
    ("Dynatrace", "dt0c01.", _DOTTED, _MIXED),
    ("Facebook", "EAA", r"[A-Z](?!AA)[A-Za-z0-9]{90,}+(?![+/=])", "M" + _MIXED * 3),
    ("Figma", "figd_", _WORD, _MIXED),
    ("Fly.io", "fo1_ fm1a_ fm1r_ fm2_", _BASE64, _MIXED),
    ("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM, _MIXED),
    ("GitHub, fine-grained", "github_pat_", _WORD, _MIXED),
    ("GitLab", "glpat- gldt- glrt- glptt- glft- glcbt- gloas- glsoat- glagent- GR1348941", _DOTTED, _MIXED),
    ("Google API key", "AIza", r"[\w-]{30,}+", _MIXED[:35]),
    ("Google OAuth", "ya29. ya29.c. GOCSPX-", _DOTTED, _MIXED),
    ("Grafana", "glc_ glsa_ eyJrIjoi", _BASE64, _MIXED),
    ("Heroku", "HRKU-", _WORD, _MIXED),
    ("Hugging Face", "hf_ api_org_", r"[A-Za-z0-9]{30,}+", _MIXED),
    (
        "JSON web token",
        "eyJ",
        r"[\w-]{8,}+\.(?:eyJ[\w-]++\.[\w-]*+|[\w-]*+(?:\.[\w-]++){3})",
        f"{_MIXED}.eyJzdWIi.{_MIXED}",
    ),
    ("Linear", "lin_api_ lin_oauth_", _ALNUM, _MIXED),
    ("Mailgun", "key-", r"[0-9a-z]{32}\b", _DIGITS),
    ("Model providers", "gsk_ xai- pplx- r8_ nvapi- csk- fw_ tvly- pcsk_ lsv2_pt_ lsv2_sk_ jina_", _WORD, _MIXED),
    ("Netlify", "nfp_", _ALNUM, _MIXED),
    ("New Relic", "NRAK- NRII-", _WORD, _MIXED.upper()),
    ("Notion", "ntn_ secret_", r"[A-Za-z0-9]{40,}+", _MIXED * 2),
    ("npm", "npm_", r"[A-Za-z0-9]{30,}+", _MIXED),
    ("OpenAI, Anthropic and others", "sk-", r"(?=[\w.-]{10})[\w-]++(?:\.[\w-]++)*+", _MIXED),
    ("OpenShift", "sha256~", r"[\w-]{43}", (_MIXED * 2)[:43]),
    ("PlanetScale", "pscale_tkn_ pscale_pw_ pscale_oauth_", _DOTTED, _MIXED),
    ("Postman", "PMAK-", _WORD, _DIGITS),
    ("Pulumi", "pul-", _HEX, _DIGITS),
    ("PyPI", "pypi-AgE", _WORD, _MIXED),
    ("RubyGems", "rubygems_", _HEX, _DIGITS),
    ("SendGrid", "SG.", r"[\w-]{16,32}\.[\w-]{32,}+", f"{_MIXED[:22]}.{_MIXED}"),
    ("Sentry", "sntrys_ sntryu_", r"[\w+/=]{32,}+", _MIXED),
    ("Shopify", "shpat_ shpca_ shppa_ shpss_", _ALNUM, _DIGITS),
    ("Slack", "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", r"[A-Za-z0-9-]{10,}+", _MIXED),
    ("Sonar", "squ_ sqp_ sqa_", _HEX, _DIGITS),
    ("Sourcegraph", "sgp_", _WORD, _DIGITS),
    ("Square", "sq0atp- sq0csp-", _WORD, _MIXED),
    ("Stripe", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9+/]{16,}+=*+", _MIXED),
    ("Supabase", "sbp_ sb_secret_", _WORD, _DIGITS),
    ("Tailscale", "tskey-", _WORD, _MIXED),
    ("Telegram", "AA", r"(?<=\d{6}:AA)[\w-]{30,}+", _MIXED[:33]),
    ("Tencent Cloud", "AKID", r"[A-Za-z0-9]{32}\b", _MIXED[:32]),
    ("Terraform", "atlasv1.", _WORD, _MIXED),
    ("Twilio", "SK", r"[0-9a-f]{32}\b", _DIGITS),
    ("Vault", "hvs. hvb. hvr.", _WORD, _MIXED),
)
_BY_OPENING: dict[str, list[tuple[str, str]]] = {}
for _, _prefixes, _pattern, _ in SHAPES:
    for _prefix in _prefixes.split():
        _BY_OPENING.setdefault(_prefix[:2], []).append((_prefix, _pattern))
_PREFIXES = tuple(prefix for shapes in _BY_OPENING.values() for prefix, _ in shapes)

_LONGEST_TOKEN, _LONGEST_DOTTED_PREFIX = 16_000, 18
_INTRODUCING = (":", "：", "=", "(", "{", ": |", ": |-", ": >", ": >-")
_LEAD_CHARS, _LEAD_WORDS = 100, 7
_LOWER_CASE = b"abcdefghijklmnopqrstuvwxyz_-"
_TELLING = (
    *("key", "token", "secret", "pass", "pw", "auth", "cred", "bearer", "salt", "pepper", "sig", "hmac", "cookie"),
    *("hook", "akia", "ltai", "akid", "sk:", "sk=", "sk ", 'sk"', "_pat", "clave", "chave", "woord"),
)
_NAME_BEFORE_VALUE = (
    r"""(?<![\w.-])([\w.-]++)(?: string)?[\\"'`\]* \t]*+(?::=|=>|[:=：]|\|\||\?\?)[\\"'`*\[ \t|>-]*+$"""
)
_BASE64_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/_-|%"


def prefixed_token(text: str, start: int) -> Iterator[Span]:
    if start and text[start - 1].isascii() and text[start - 1].isalnum():
        return
    limit = start + _LONGEST_TOKEN
    for prefix, pattern in _BY_OPENING.get(text[start : start + 2], ()):
        body = text.startswith(prefix, start) and re.compile(pattern, re.ASCII).match(text, start + len(prefix), limit)
        if body and not _is_name(body[0][:128]):
            yield start, body.end()


def _is_name(body: str) -> bool:
    """A name may share a prefix, as sk-spinner-double-bounce and fw_update_manager_state do."""
    return not is_random(body) and not re.search(r"[A-Z]{4}|\d{6}|[a-z\d]{20}|(?:[a-z]\d+){3}", body)


@lru_cache(maxsize=4096)
def is_unusual(word: bytes) -> bool:
    """Nearly all long words are names, which have few capitals and digits, and which come again."""
    if word[:2].decode() in _BY_OPENING and word.decode().startswith(_PREFIXES):
        return True
    unusual = word.translate(None, _LOWER_CASE)
    if unusual.isalpha():
        return len(word) * 0.28 < len(unusual) < len(word) * 0.75
    return len(unusual) * 7 > len(word)


def in_long_word(text: str, start: int, end: int) -> list[Span]:
    """`start` and `end` bound a run of letters, digits, `_` and `-`."""
    word = text[start:end]
    starts = [start]
    if not word.isalnum() and not is_hex(word):
        starts += (start + found.end() for found in re.finditer("[_-]", word[:40]))
    if text[start - 1 : start] in (".", "~"):
        starts += range(max(0, start - _LONGEST_DOTTED_PREFIX), start - 2)
    for place in starts:
        if text[place : place + 2] in _BY_OPENING and (spans := list(prefixed_token(text, place))):
            return spans
    lead = text[max(0, start - _LEAD_CHARS) : start].lower()
    for telling in _TELLING if lead.isascii() else (*_TELLING, *FOREIGN_KEYS, *FOREIGN_PASSWORDS, "clé"):
        if telling in lead:
            return list(_given_away(text, start, end)) if is_random(word) else []
    return []


def _given_away(text: str, start: int, end: int) -> Iterator[Span]:
    start = _start_of_value(text, start)
    value, lead = text[start : _end_of_value(text, end, end + _LEAD_CHARS)], _lead_of(text, start)
    if lead.endswith(("/", "\\", ".", "@")):
        is_secret = bool(re.search(r"(?i)https?://\S*hook(?!\S*/(?:commit|blob|tree|pull)/)\S*/$", lead))
    else:
        is_secret = _is_telling(lead, value)
    if is_secret and not is_placeholder(value[:_LEAD_CHARS]):
        yield start, _end_of_value(text, end, len(text))


def _start_of_value(text: str, word_start: int) -> int:
    """Base64 also holds `+` and `/`, but so do paths."""
    before = text[max(0, word_start - _LEAD_CHARS) : word_start]
    outside = before.rstrip(_BASE64_CHARS)
    part = before[len(outside) :]
    is_path = outside.endswith(".") or re.search(r"^//|(?:^|/)[a-z_-]{3,}/", part)
    return word_start if is_path else word_start - len(part)


def _end_of_value(text: str, word_end: int, limit: int) -> int:
    """A token may have several parts."""
    rest = re.compile(r"(?:[\w+/-]++|[.~|](?=[\w-]{6}|[A-Z\d]\w{3})|%[0-9A-F]{2})*+=*+", re.ASCII).match(
        text, word_end, limit
    )
    return rest.end() if rest else word_end


def _lead_of(text: str, start: int) -> str:
    """What stands before a value on its line. If the value has the line to itself, the line that introduces it."""
    lines = text[max(0, start - _LEAD_CHARS) : start].split("\n")
    lead = lines.pop()
    while lines and words_of(lead) in ([], ["value"], ["default"]):
        above = lines.pop().rstrip()
        if "value" not in lead and "default" not in lead and words_of(above) and not above.endswith(_INTRODUCING):
            break
        lead = f"{above} {lead}"
    return lead


def _is_telling(lead: str, value: str) -> bool:
    if re.search(r"\b(?:AKIA|LTAI|AKID)\w+\W{1,6}$", lead):  # the other half of a cloud key
        return True
    if cookie := re.search(r"(?i)cookie\b.*?([\w.-]+)=$", lead):
        return bool(re.search(r"(?i)sess|sid|auth|token|jwt|remember", cookie[1]))
    is_id = is_hex(value) or re.match(r"[a-z]+\d*[_-]", value)
    if named := re.search(_NAME_BEFORE_VALUE, lead):
        words = words_of(named[1])
        if role := role_of(words_of(lead[: named.end(1)])[-len(words) - 1 :] if role_of(words) else []):
            return role != "hint" or not is_id or len(words) > 1 or lead[: named.start()].endswith(("?", "&"))
    words = words_of(re.split(r"[.;!?] |[。；]", lead)[-1])[-_LEAD_WORDS:]
    if named and words[-1:] not in (["value"], ["default"]) and ("=" in named[0] or '":' in named[0]):
        return False  # it has a name of its own
    role = role_of(words)
    if is_id:  # commits and UUIDs stand near every word
        is_named = role in ("password", "secret", "key") or (role and words[-1] == "key")
        return bool(is_named) and is_hex(value) and len(value) in (32, 48, 64)
    return role is not None and len(value) >= 20
