import random

import pytest

from core.text.masking import MASK, mask, mask_json, mask_unasked
from core.text.secrets import checks
from core.text.secrets.shapes import SHAPES
from tests.benchmarks.masking import is_masked_whole, passes, random_value, read_cases, real_texts
from tests.text import secret_forms


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape[0])
def test_each_shape_of_token_masks_its_sample(shape):
    _, prefixes, _, sample = shape
    for prefix in prefixes.split():
        bot = "1234567890:" if prefix == "AA" else ""
        for before, after in (("see ", " here"), ("我的是", "。"), ("line\\n", "\\n"), ("-", ""), ("a%20", "&b")):
            assert mask(f"{before}{bot}{prefix}{sample}{after}") == f"{before}{bot}{MASK}{after}"


def test_each_form_of_key_is_masked_whole():
    chance = random.Random(1)
    values = [
        random_value(recipe, chance) for recipe in ("24 letters and digits", "90 letters and digits", "32 hex digits")
    ]
    assert [(form, value) for form in secret_forms.KEYS for value in values if not is_masked_whole(form, value)] == []


def test_each_form_of_password_is_masked_whole():
    cases = [(form, value) for form in secret_forms.PASSWORDS for value in secret_forms.CHOSEN_PASSWORDS]
    assert [case for case in cases + secret_forms.ODD_VALUES if not is_masked_whole(*case)] == []


def test_a_password_said_in_passing_is_masked_in_what_is_sent_unasked():
    cases = [(form, value) for form in secret_forms.MENTIONS for value in secret_forms.CHOSEN_PASSWORDS]
    cases += secret_forms.ODD_MENTIONS
    assert [case for case in cases if not is_masked_whole(*case, mask_unasked)] == []
    texts = [form.replace("§", value) for form, value in cases]
    assert [text for text in texts if len(mask_unasked(text)) > len(text)] == []


def test_talk_about_logins_stays_even_in_what_is_sent_unasked():
    assert list(map(mask_unasked, secret_forms.ORDINARY_TALK)) == secret_forms.ORDINARY_TALK


def test_masking_again_changes_nothing():
    forms = (*secret_forms.KEYS, *secret_forms.PASSWORDS)
    masked = [mask(form.replace("§", "aB3dE6gH9jK2mN5pQ8sT1vW4")) for form in forms]
    assert [text for text in masked if mask(text) != text] == []


@pytest.mark.parametrize("gutter", ["{:6}\t", "{:6}→", "+", "deploy/keys/id_ed25519:{}:", "> ", "    # ", ' "'])
@pytest.mark.parametrize("part", [slice(None), slice(-2), slice(2, None)], ids=["whole", "opening", "ending"])
def test_a_private_key_goes_whatever_starts_its_lines(gutter, part):
    chance = random.Random(1)
    body = [random_value(f"{length} letters and digits", chance) for length in (64, 64, 64, 12)]
    lines = ["-----BEGIN EC PRIVATE KEY-----", *body, "-----END EC PRIVATE KEY-----"][part]
    text = "\n".join(gutter.format(number) + line for number, line in enumerate(lines, 8))
    masked = mask(f"before\n{text}\nafter")
    assert masked in (f"before\n{kept}{MASK}\nafter" for kept in (gutter.format(8), gutter.format(8).lstrip("+")))


def test_the_figures_hold_on_the_shared_cases(shared_data):
    cases = read_cases(shared_data / "masking-cases.jsonl.gz")
    for expected, share in (("masked", 0.9), ("kept", 0.85)):
        results = [passes(case) for case in cases if case["expect"] == expected]
        assert sum(results) >= share * len(results)


def test_a_real_history_is_as_good_as_untouched(shared_data):
    assert sum(mask(text) != text for text in real_texts(shared_data / "histories" / "chkit")) <= 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use sk-sp-AAAA.bbbb now", f"use {MASK} now"),
        ("api_key: 0123456789abcdef0123456789abcdef.Zp99", f"api_key: {MASK}"),
        ("postgres://u:pw@h/db", f"postgres://u:{MASK}@h/db"),
        ("redis://:p@ss@cache:6379", f"redis://:{MASK}@cache:6379"),
        ("DB_PASSWORD=[masked]ünerTee4475", f"DB_PASSWORD={MASK}"),
        ("Password=hunter22;Encrypt=true", f"Password={MASK};Encrypt=true"),
        ("f(a, token=a1b2c3d4e5f6)", f"f(a, token={MASK})"),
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
        ("log in with admin / Tr0ub4dor&3x.", f"log in with admin / {MASK}."),
        ("creds for staging: ops:Xk29!fjs7Q", f"creds for staging: ops:{MASK}"),
        ("ssh deploy@staging, pw Xk29!fjs7Q", f"ssh deploy@staging, pw {MASK}"),
        ("密码是 xKqPzmWvRt", f"密码是 {MASK}"),
        ("my password is hunter22", f"my password is {MASK}"),
        ("数据库密码是hunter22，别外传", f"数据库密码是{MASK}，别外传"),
        ("9fceb02ghp_" + "a1" * 18, f"9fceb02{MASK}"),
        ("我的是ghp_" + "a1" * 18, f"我的是{MASK}"),
        ("line\\nghp_" + "a1" * 18, f"line\\n{MASK}"),
        ("-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n[cut]", f"{MASK}\n[cut]"),
    ],
)
def test_secrets_go_and_their_surroundings_stay(text, expected):
    assert mask(text) == expected


def test_ordinary_code_stays_as_it_is():
    assert [text for text in secret_forms.ORDINARY if mask(text) != text] == []


def test_a_field_name_counts_in_decoded_json():
    given = {"env": {"DB_PASSWORD": "letmein"}, "key": "Enter", "token": "name", "n": [1, None]}
    assert mask_json(given) == given | {"env": {"DB_PASSWORD": MASK}}


def test_a_lone_surrogate_does_not_stop_a_write():
    assert mask("a\ud83db") == "a?b"


@pytest.mark.parametrize("unit", ["pw=", "key=a)", "sk-", "sk-a.", "://a:", " -p", "secret ", "token: a1b2c3d4e5 "])
def test_a_text_made_of_clues_gets_few_checks_that_find_nothing(unit, monkeypatch):
    """Each check reads a bounded stretch, so no clock is needed."""
    fruitless = []

    def counted(check):
        return lambda text, end: list(check(text, end)) or fruitless.append(end) or []

    monkeypatch.setattr(checks, "CHECKS", {clue: counted(check) for clue, check in checks.CHECKS.items()})
    text = unit * (60_000 // len(unit))
    mask(text)
    assert len(fruitless) < len(text) / 20


def test_random_hashes_and_base64_stay():
    chance = random.Random(1)
    text = " ".join(chance.randbytes(20).hex() for _ in range(2000))
    assert mask(text) == text
