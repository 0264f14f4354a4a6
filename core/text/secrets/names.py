"""What a name says about the value that it stands before."""

import re
from typing import Literal

# A password may be any word. A secret or a key is seldom one, and a hint counts only before a long random value.
Role = Literal["password", "secret", "key", "hint"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These are found inside a run of letters, since many languages inflect them or write no spaces.
FOREIGN_PASSWORDS = (
    *("密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "비번", "암호", "парол", "κωδικ", "סיסמ"),
    *("كلمة المرور", "كلمة السر", "رمز عبور", "पासवर्ड", "รหัสผ่าน"),
)
FOREIGN_KEYS = (
    *("密钥", "秘钥", "密鑰", "金鑰", "私钥", "令牌", "凭证", "授权码", "キー", "トークン", "シークレット", "秘密鍵"),
    *("키", "토큰", "ключ", "токен", "секрет", "schlüssel"),
)
PASSWORD_ENDINGS = (
    *("password", "passwd", "passphrase", "passcode", "pwd", "pw", "passwort", "kennwort", "wachtwoord", "contraseña"),
    *("contrasena", "senha", "hasło", "lösenord", "şifre", "parola", "khẩu"),
)
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("pass", "passe", "psk"), "password"),
    **dict.fromkeys(("token", "bearer", "authorization", "credential", "credentials", "creds", "pat"), "key"),
    **dict.fromkeys(
        ("auth", "salt", "pepper", "sig", "sk", "hmac", "cookie", "dsn", "secrets", "jwt", "signing", "sessionid"),
        "hint",
    ),
    **dict.fromkeys(("clé", "clave", "chave", "chiave", "sleutel", "klucz", "anahtar"), "hint"),
}
_WORDS_THAT_END_IN_PASS = ("bypass", "compass", "surpass", "trespass", "overpass", "underpass", "askpass", "getpass")
_SECRET_KINDS_OF_KEY = _words(
    "api access secret private priv auth signing account encryption client app master license subscription admin"
)
_HARMLESS_KINDS = {
    "key": _words(
        """public pub publishable primary foreign cache sort partition idempotency row object map routing dedup lookup
        unique site host gpg project issue"""
    ),
    "token": _words(
        """public page next forward backward sequence continuation cancellation cursor sync lock idempotency eos bos pad
        max min"""
    ),
    "password": _words("hashed"),
    "secret": _words("existing"),
}
# After a secret's word, these make the name that of something about the secret.
_ABOUT = _words(
    """name names file files path dir url uri endpoint id ids uuid guid type kind length len size count min max field
    label hash digest sha md checksum fingerprint integrity commit blob tree prompt error err message msg policy
    reset regex pattern env var header prefix suffix expiry expires ttl timeout ref arn usage version algorithm chars
    certificate encoder hasher input placeholder hint title text help mode method provider strength rate changed
    required enabled address contract stdin command cmd format index selector manager store source
    column param masked"""
)


def words_of(name: str) -> list[str]:
    """In lower case, split at symbols, digits and the humps of camel case."""
    return [
        word.lower() for word in re.findall(r"[\u2e80-\ud7af]+|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_\u2e80-\ud7af]+", name)
    ]


def _role_of_word(word: str, before: str) -> Role | None:
    if word.endswith(PASSWORD_ENDINGS) or (word.endswith("pass") and word not in _WORDS_THAT_END_IN_PASS):
        return "password"
    if word.endswith("secret"):
        return "secret"
    if word == "signature":  # of a signed address; a model's or a commit's is no secret
        return "key" if before in ("amz", "goog") else None
    if word.endswith("key"):
        return "key" if (word[:-3] or before) in _SECRET_KINDS_OF_KEY else "hint"
    if not word.isascii() and any(known in word for known in FOREIGN_PASSWORDS):
        return "password"
    if word.endswith("token") or (not word.isascii() and any(known in word for known in FOREIGN_KEYS)):
        return "key"
    return _ROLES.get(word) or ("hint" if word.endswith("auth") and word != "oauth" else None)


def role_of(words: list[str]) -> Role | None:
    """The role of the last word that has one, unless its neighbours show that no secret is meant."""
    for place in reversed(range(len(words))):
        word, before = words[place], words[place - 1] if place else ""
        if role := _role_of_word(word, before):
            return None if before in _HARMLESS_KINDS.get(word, ()) else role
        if word in _ABOUT and (before, word) != ("secret", "id"):  # Vault's secret id is the secret
            return None
    return None


def ends_in_its_role(words: list[str]) -> bool:
    return _role_of_word(words[-1], "") is not None


def repeats_name(value: str, words: list[str]) -> bool:
    """Whether the value is itself such a name, as in `password = RESET_PASSWORD`."""
    return any(words[-1].endswith(word) and _role_of_word(word, "") for word in words_of(value))
