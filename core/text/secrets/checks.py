"""The check for each kind of clue."""

from collections.abc import Callable, Iterable

from core.text.secrets import Span, assignments, blocks, logins, tokens

# Given the text, and where the clue ends.
CHECKS: dict[str, Callable[[str, int], Iterable[Span]]] = {
    "name": assignments.named_value,
    "sk-": lambda text, end: tokens.prefixed_token(text, end - len("sk-")),
    "option": logins.after_option,
    "address": lambda text, end: logins.in_address(text, end - len("//")),
    "login": logins.after_login,
    "header": logins.in_header,
}
# Each runs once for a text, however often its clue occurs.
SEARCHES: dict[str, Callable[[str], Iterable[Span]]] = {
    "manifest": blocks.kubernetes_secrets,
    "private key": blocks.private_keys,
    "command": logins.given_to_command,
    "statement": logins.in_statement,
    "password file": logins.in_password_file,
    "data source": logins.in_data_source,
    "pair": logins.beside_user,
    "other script": assignments.foreign_passwords,
}
