import random

import pytest

from core.text import masking
from core.text.masking import MASK, RULES, find_secrets, mask, mask_json


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_masks_its_sample(rule):
    assert rule.name in {name for name, _, _ in find_secrets(f"see {rule.sample} here")}
    masked = mask(f"密钥 see {rule.sample} here")
    assert masked.startswith("密钥 see ") and masked.endswith(" here") and MASK in masked
    assert "ab3de6gh9j" not in masked.lower()
    assert mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use sk-sp-AAAA.bbbb now", f"use {MASK} now"),
        ("api_key: 0123456789abcdef0123456789abcdef.Zp99", f"api_key: {MASK}"),
        ("postgres://u:pw@h/db", f"postgres://u:{MASK}@h/db"),
        ("redis://:p@ss@cache:6379", f"redis://:{MASK}@cache:6379"),
        ("DB_PASSWORD=letmein", f"DB_PASSWORD={MASK}"),
        ("mysql --password=letmein -u root", f"mysql --password={MASK} -u root"),
        ("login --token a1b2c3d4e5f6g7h8", f"login --token {MASK}"),
        ('{"password": "correct horse"}', f'{{"password": "{MASK}"}}'),
        ('{\\"apiKey\\": \\"a1b2c3d4e5\\"}', f'{{\\"apiKey\\": \\"{MASK}\\"}}'),
        ('os.environ["OPENAI_API_KEY"] = "a1b2c3d4e5"', f'os.environ["OPENAI_API_KEY"] = "{MASK}"'),
        ('const apiKey: string = "a1b2c3d4e5"', f'const apiKey: string = "{MASK}"'),
        ("SECRET_KEY_BASE=" + "a1" * 32, f"SECRET_KEY_BASE={MASK}"),
        ("CREATE USER a WITH PASSWORD 'letmein'", f"CREATE USER a WITH PASSWORD '{MASK}'"),
        ("<password>hunter22</password>", f"<password>{MASK}</password>"),
        ("- name: DB_PASSWORD\n  value: hunter22", f"- name: DB_PASSWORD\n  value: {MASK}"),
        ("client-key-data: LS0tLS1CRUdJTiBSU0EgUFJJVkFURQ0K1", f"client-key-data: {MASK}"),
        ("密码是 xKqPzmWvRt", f"密码是 {MASK}"),
        ("my password is hunter22", f"my password is {MASK}"),
        ("数据库密码是hunter22，别外传", f"数据库密码是{MASK}，别外传"),
        ("我的是ghp_" + "a1" * 18, f"我的是{MASK}"),
        ("line\\nghp_" + "a1" * 18, f"line\\n{MASK}"),
        ("-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n[cut]", f"{MASK}\n[cut]"),
    ],
)
def test_secrets_go_and_their_surroundings_stay(text, expected):
    assert mask(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "token = next(it)",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "password = request.form['password']",
        "def login(password: str, token: Token | None = None):",
        "api_key = os.environ['OPENAI_API_KEY']",
        "API_KEY=${API_KEY}",
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "max_tokens: 4096, token=self.token2",
        "const token = config.oauth2.token;",
        "<div class='sk-spinner-double-bounce task-list-item'>",
        "the password is required",
        "password: Uint8Array",
        "password = hashed_pw1",
        "token = base64url_token2",
        "password: 'Password is required'",
        "the password 'field' is empty",
        'curl -u "$USER:$TOKEN" x',
        'print("Enter password: ", end="")',
        "https://example.com:8080/a@b",
        "Bearer authentication is supported",
        "if password == other1234:",
    ],
)
def test_ordinary_code_stays_as_it_is(text):
    assert mask(text) == text


def test_a_field_name_counts_in_decoded_json():
    given = {"env": {"DB_PASSWORD": "letmein"}, "key": "Enter", "token": "name", "n": [1, None]}
    assert mask_json(given) == given | {"env": {"DB_PASSWORD": MASK}}


def test_a_lone_surrogate_does_not_stop_a_write():
    assert mask("a\ud83db") == "a?b"


@pytest.mark.parametrize(
    "unit", [rule.literal.decode().replace("\\", "") + tail for rule in RULES for tail in ("", "=", "a:")][::2]
)
def test_the_text_read_grows_linearly_on_hostile_input(unit, monkeypatch):
    """Counts the characters that matches span, so no clock is involved. The benchmarks time it."""
    spanned = []
    real_span = masking._span
    monkeypatch.setattr(masking, "_span", lambda match: spanned.append(len(match[0])) or real_span(match))
    text = unit * 5000
    mask(text)
    assert sum(spanned) <= 30 * len(text)


def test_random_hashes_and_base64_stay():
    chance = random.Random(1)
    text = " ".join(chance.randbytes(20).hex() for _ in range(2000))
    assert mask(text) == text
