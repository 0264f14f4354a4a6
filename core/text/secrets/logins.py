"""Passwords that are known by their place: in an address, on a command line, or in a statement."""

import re
from collections.abc import Iterator

from core.text.secrets import Span
from core.text.secrets.values import is_devised, is_expression, is_placeholder, is_random, looks_chosen

_ARGUMENT = r"""(?:\\?"([^"\\\n]{1,256})|'([^'\n]{1,256})|([^\s"'`\\;|&<>-][^\s"'`\\;|<>]{0,255}))"""
_AFTER_USER = r"""["']?[^\s:%"']{1,64}[:%]([^\s"'`\\]{1,256})"""
_LONGEST_COMMAND = 300

# Programs, and the option with which they take a password.
_OPTIONS = {
    "-p": (
        (r"mysql\w*|mariadb[\w-]*|7za?|rar|unrar", _ARGUMENT),
        (r"sshpass|mongo\w*|login|cqlsh|cypher-shell", rf" ?{_ARGUMENT}"),
    ),
    "-P": ((r"sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_\w+", rf" ?{_ARGUMENT}"),),
    "-a": ((r"redis-\w+|valkey-cli|https?", rf" (?:{_AFTER_USER}|{_ARGUMENT})"),),
    "-w": ((r"ldap\w+|add-\w+-password", rf" {_ARGUMENT}"),),
    "-u": ((r"curl", rf" ?{_AFTER_USER}"),),
    "-U": ((r"curl|smbclient|rpcclient", rf" ?{_AFTER_USER}"),),
    "--user": ((r"curl", rf"[ =]{_AFTER_USER}"),),
}


def _unless_placeholder(found: re.Match[str] | None) -> Iterator[Span]:
    if found and found.lastindex and not is_placeholder(found[found.lastindex]):
        yield found.span(found.lastindex)


def _search(pattern: str, text: str) -> Iterator[Span]:
    for found in re.finditer(pattern, text):
        yield from _unless_placeholder(found)


def after_option(text: str, end: int) -> Iterator[Span]:
    option = "--user" if text.endswith("--user", 0, end) else text[end - 2 : end]
    lines = text[max(0, end - _LONGEST_COMMAND) : end - len(option)].replace("\\\n", " ")
    command = lines[max(map(lines.rfind, ("\n", "|", "; ", "&&"))) + 1 :]
    for programs, argument in _OPTIONS.get(option, ()):
        if program := re.search(rf"\b(?:{programs})(?:\.exe)? ", command):
            found = re.compile(argument).match(text, end)
            is_port = found and re.fullmatch(r" \d{2,5}| ?\d+:\d+", found[0])
            is_for_another = "sshpass" in program[0] and command[program.end() :].strip()
            if not is_port and not is_for_another:
                yield from _unless_placeholder(found)


def given_to_command(text: str) -> Iterator[Span]:
    yield from _search(
        rf"(?:echo|printf) (?:-n )?{_ARGUMENT}\\?[\"']? ?\| ?(?:sudo -S|[^|\n]{{0,120}}password-stdin)", text
    )
    yield from _search(rf"echo {_AFTER_USER}[\"']? ?\| ?(?:sudo )?chpasswd", text)
    yield from _search(rf"(?i)ConvertTo-SecureString (?:-String )?{_ARGUMENT}", text)
    yield from _search(rf"htpasswd -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}} \S{{1,200}} \S{{1,64}} {_ARGUMENT}", text)


def in_statement(text: str) -> Iterator[Span]:
    return _search(rf"(?i)identified (?:with \w{{1,40}} )?by (?=\\?[\"']){_ARGUMENT}", text)


def in_data_source(text: str) -> Iterator[Span]:
    return _search(r""":([^\s"'`:]{1,256})@tcp\(""", text)


def in_password_file(text: str) -> Iterator[Span]:
    return _search(r":[56]432:[\w*-]{1,64}:[\w*.-]{1,64}:(\S{4,256}+)", text)


def beside_user(text: str) -> Iterator[Span]:
    """The second of two strings, as in `auth=("me", "…")`."""
    for found in re.finditer(r"""\(\\?["'][^"'\n]{1,64}+["'], ?\\?["']([^"'\\\s]{6,256}+)""", text):
        callee = text[max(0, found.start() - 16) : found.start()].lower().rstrip("= ")
        if callee.endswith(("auth", "login")) and is_devised(found[1]):
            yield from _unless_placeholder(found)


def after_login(text: str, end: int) -> Iterator[Span]:
    """The second of a pair, as in `log in with admin / …`."""
    pair = r""":?(?: [\w.-]{1,24}+:?){0,4}? [`"']?[\w.@+-]{2,64}+[`"']?(?: ?/ ?|:)[`"']?([^\s"'`,;\\]{8,64}+)"""
    if (found := re.compile(pair).match(text, end)) and looks_chosen(word := found[1].rstrip(".:?)")):
        yield found.start(1), found.start(1) + len(word)


def in_header(text: str, end: int) -> Iterator[Span]:
    """After `Authorization:`, with or without a scheme."""
    header = r""" ?\\*["'`]?(?:[A-Za-z-]{3,16} |AWS4\S+ )?+([\w.~+/|-]{8,2048}+=*+)(?![(\[])"""
    found = re.compile(header, re.ASCII).match(text, end)
    if found and is_devised(found[1]) and not is_expression(found[1]):
        yield from _unless_placeholder(found)


def in_address(text: str, end: int) -> Iterator[Span]:
    """The password of `scheme://user:password@host`, or a key that stands in the user's place."""
    if re.compile(r"//[\w.-]+:\d+[/?#]").match(text, end):  # a host and a port
        return
    login = (
        r"""//(?:[^\s/:"'?#]{0,128}+:([^\s"'`@]{1,256}+(?:@[^\s"'`@]{0,64}+){0,4}?)|(\w{20,256}+))"""
        r"""@(?=[\w\[${][^\s@,"']{0,64}+(?!@))"""
    )
    found = re.compile(login).match(text, end)
    if found and (is_random(found[2]) if found[2] else not re.search(r"/[a-z]+/|/$", found[1])):
        yield from _unless_placeholder(found)
