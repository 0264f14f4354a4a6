"""The shapes that services give their tokens."""

import re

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
BY_OPENING: dict[str, list[tuple[str, str]]] = {}
for _, _prefixes, _pattern, _ in SHAPES:
    for _prefix in _prefixes.split():
        BY_OPENING.setdefault(_prefix[:2], []).append((_prefix, _pattern))
_PREFIXES = tuple(prefix for shapes in BY_OPENING.values() for prefix, _ in shapes)


def prefix_places(word: str) -> list[int]:
    """Where a prefix stands in a word: at its start, after a dash or an underscore, or ending in one of those."""
    places = {0}
    if "_" in word or "-" in word:
        marks = [found.end() for found in re.finditer("[_-]", word)][:6]
        places.update(marks)
        for end in marks:
            places.update(end - len(glued) for glued in _GLUED.get(word[max(0, end - 4) : end], ()))
    return sorted(at for at in places if at >= 0 and word[at : at + 2] in BY_OPENING and word.startswith(_PREFIXES, at))


def is_distinct(prefix: str) -> bool:
    """Whether no word ends in the prefix by chance, so that it counts even when joined to a word."""
    return len(prefix) >= 4 and (prefix.endswith("_") or prefix.startswith(("gl", "xox")))


_GLUED: dict[str, list[str]] = {}  # by the four characters that they end in
for _prefix in filter(is_distinct, _PREFIXES):
    _GLUED.setdefault(_prefix[-4:], []).append(_prefix)
