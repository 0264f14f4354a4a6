"""The parts of a command line of which one may foretell a failure: a program, a subcommand, an option, a glob."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from core.shell import programs
from core.shell.lines import KEYWORDS, program_name, segments, unquoted, working_commands

PartKind = Literal[
    "program",  # with its wrappers and some of its subcommands: `gh pr`
    "option",  # `gh pr diff --stat`
    "value",  # `gh pr view --json merged`
    "import",  # a module that an inline script loads
    "operand",  # a path, or a folder above it, with exactly these options
    "exact",  # exactly these options, so that adding one makes another part
    "place",  # the folder that the line moves to, or that it moves to none
    "syntax",  # what the shell reads before any program runs
]

_LINE_CHARS, _MOST_COMMANDS, _MOST_ARGUMENTS = 8000, 40, 40
_HEAD_WORDS, _DATA_CHARS, _SHOWN_CHARS = 5, 120, 48
_SUBCOMMAND = r"(?![0-9a-f]{7,}$)@?[a-z][\w:-]{0,30}(?:@[\w.]+)?$"
_SCRIPT = r"[\w./~$-]+\.(?:py|[cm]?js|ts|sh|rb|pl|php|ps1)$"
_INTERPRETERS = ("python", "node", "bun", "ruby")
_RUNS_SCRIPTS = (*_INTERPRETERS, *programs.SHELLS, "run", "tsx", "deno", "php", "perl")
_QUOTED = r"""(?s)\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\$\{[^}]*\}|\$[?*]"""
_IMPORT = r"""(?m)(?:^|[;"'] ?)(?:import|from) (\w+)|require\(\\?['"]([\w@/-]+)"""
_SETTING_UP = ("export", "source", ".", "unset", "eval")
_READERS = programs.PLAIN - programs.WITH_SUBCOMMANDS - {"rm", "mv", "cp", "mkdir", "curl"}
_UNCONFINED = "unconfined"


class Part(NamedTuple):
    kind: PartKind
    text: str  # as it is shown
    setup: str = ""  # whatever else must be the same: the variables that were set, and the files that were sourced


class Command:
    """One command of a line, with what the line did before it."""

    def __init__(self, tokens: list[str], *, is_piped: bool, before: list["Command"], line: str, is_unconfined: bool):
        start = next((at for at, token in enumerate(tokens) if token not in KEYWORDS), len(tokens))
        end = next((at for at in range(start, len(tokens)) if not _is_setting(tokens[at])), len(tokens))
        self.own_settings, self.tokens = tokens[start:end], tokens[end : end + _MOST_ARGUMENTS]
        self._arguments = tokens[end + 1 :]
        self.words = [*map(unquoted, self.tokens)]
        self.program = program_name(self.words[0]) if self.words else ""
        self.is_unconfined = is_unconfined
        self._line, self.is_piped = line, is_piped
        self.set_up_by = [one for one in before if one.program in _SETTING_UP]
        self.moved_by = next((one for one in reversed(before) if one.program == "cd"), None)
        self.head, self.options, self.values, self.operands = _split(self.words)

    @property
    def settings(self) -> list[str]:
        """The variables that it is given, and the lines that set up its environment."""
        return [*self.own_settings, *(word for one in self.set_up_by for word in one.words[1:2])]

    @property
    def folder(self) -> str:
        return self.moved_by.words[-1].rstrip("/").rpartition("/")[2] if self.moved_by else ""

    @property
    def is_aside(self) -> bool:
        """It moves, waits, sets up, prints a heading, calls a function of the line or trims another's output."""
        is_idle = self.program in programs.IDLE or self.program in (*_SETTING_UP, "", "set", "echo", "true", "pwd")
        is_function = f"{self.program}()" in self._line
        return is_idle or is_function or (self.is_piped and not self._may_change_anything)

    @property
    def does_work(self) -> bool:
        return not self.is_aside and self._may_change_anything

    @cached_property
    def _may_change_anything(self) -> bool:
        return bool(working_commands(" ".join(self.tokens)))

    def repeats(self, other: "Command") -> bool:
        return self._identity == other._identity

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        words = [token for token in self.tokens if not _is_data(token)]
        return words, self.own_settings, self._setup, self.folder

    @cached_property
    def _setup(self) -> str:
        names = {setting.partition("=")[0].rpartition("/")[2] for setting in self.settings}
        return " ".join(sorted(names | {_UNCONFINED} if self.is_unconfined else names))

    @cached_property
    def parts(self) -> dict[Part, str]:
        """Each with the word that sets it apart."""
        found = {Part("syntax", f"{name}="): name for name, *_ in (one.split("=") for one in self.own_settings)}
        found |= {Part("syntax", text): token for token in self._arguments for text in _syntax_in(token)}
        setup, options = self._setup, " ".join(sorted(set(self.options)))
        for depth in range(1, len(self.head) + 1):
            head = " ".join(self.head[:depth])
            found[Part("program", head, setup)] = self.head[depth - 1]
            found |= {Part("option", f"{head} {option}", setup): option for option in self.options}
        if not self.head:
            return found
        found |= {Part("value", f"{head} {option} {value}", setup): value for option, value in self.values}
        exact = f"{head} {options}".strip()
        found[Part("exact", exact, f"{setup}/{min(len(self.operands), 3)}")] = ""
        found[Part("place", head, f"{setup}/{self.folder}")] = ""
        only_reads = self.program in _READERS  # most calls do, with a new path each time
        for operand in self.operands if not only_reads or len(self.operands) == 1 else ():
            paths = _with_folders(operand)[-1 if only_reads else 0 :]
            found |= {Part("operand", f"{exact} {path}", setup): operand for path in paths}
        if not self.is_aside and ("import" in self._line or "require(" in self._line) and self._runs_inline_script:
            for name in map("".join, re.findall(_IMPORT, self._line)):
                found[Part("import", f"{head} {name}", f"{setup}/{self.folder}")] = name
        return found

    @property
    def _runs_inline_script(self) -> bool:
        is_interpreter = self.head[-1].rpartition("/")[2].startswith(_INTERPRETERS)
        return is_interpreter and (not {"-c", "-e", "-"}.isdisjoint(self.words) or self.words[-1] == self.head[-1])

    def shown(self, beside: "Command | None" = None, *, is_brief: bool = False) -> str:
        """Without long texts and paths. Its setup and its folder are given where they differ from the other's."""
        first = self.set_up_by if not beside or beside._setup != self._setup else []
        first = [self.moved_by, *first] if beside and self.moved_by and self.folder != beside.folder else first
        own = self._changed_from(beside) if beside and is_brief else self.tokens
        commands = [*([*one.own_settings, *one.tokens] for one in first), [*self.own_settings, *own]]
        shown = " && ".join(" ".join(map(_abridged, tokens)) for tokens in commands)
        return shown if own == self.tokens or shown.endswith("…") else f"{shown} …"

    def _changed_from(self, other: "Command") -> list[str]:
        """Its head, and then only the options and values that the other lacks."""
        end = next((at for at, word in enumerate(self.words) if word.endswith(self.head[-1])), 0) + 1
        is_new = [token not in other.tokens and token != "--" for token in self.tokens]
        is_option = [token.startswith("-") and token != "--" and "=" not in token for token in self.tokens]
        is_value = [at > 0 and is_option[at - 1] and not token.startswith("-") for at, token in enumerate(self.tokens)]
        keeps_operands = self.options == other.options and self.head == other.head
        return [
            token
            for at, token in enumerate(self.tokens)
            if at < end
            or (is_new[at] and (token.startswith("-") or is_value[at] or keeps_operands))
            or (is_option[at] and is_value[at + 1 : at + 2] == [True] and is_new[at + 1])
            or (is_value[at] and is_new[at - 1])
        ]


def commands_in(line: str, *, is_unconfined: bool = False) -> list[Command]:
    line = line[:_LINE_CHARS]
    found: list[Command] = []
    for tokens, is_piped in segments(line):
        if len(tokens) == 3 and program_name(tokens[0]) in programs.SHELLS and tokens[1] in ("-c", "-lc"):
            found += commands_in(unquoted(tokens[2]), is_unconfined=is_unconfined)
        elif len(found) < _MOST_COMMANDS:
            found.append(Command(tokens, is_piped=is_piped, before=found, line=line, is_unconfined=is_unconfined))
    return found


def _is_setting(token: str) -> bool:
    return "=" in token and token.partition("=")[0].isidentifier()


def _is_data(token: str) -> bool:
    """A message or a script, which differs from call to call."""
    return len(token) > _DATA_CHARS or "\n" in token


def _split(words: list[str]) -> tuple[list[str], list[str], list[tuple[str, str]], list[str]]:
    """The program with its wrappers and subcommands, its options, the names that they are given, and its operands."""
    head, options, values, operands = words[:1], [], [], []
    option, is_in_head = "", True
    for word in words[1:]:
        last = program_name(head[-1])
        if word == "-m" and is_in_head and last.startswith("python"):
            head.append(word)
            continue
        if re.match(r"--?[A-Za-z]", word) and " " not in word.partition("=")[0]:
            name, _, value = word.partition("=")
            options.append(name)
            option = "" if value else name
            values += [(name, one) for one in _names_in(value)]
            is_in_head = is_in_head and (len(head) == 1 or last in programs.LAUNCHING_VERBS)
            continue
        takes_data = last in programs.PLAIN and last not in programs.WITH_SUBCOMMANDS and len(head) <= 2
        if is_in_head and not takes_data and len(head) < _HEAD_WORDS and re.match(_SUBCOMMAND, word):
            head.append(word)
        elif is_in_head and last.startswith(_RUNS_SCRIPTS) and re.match(_SCRIPT, word):
            head.append(word.rpartition("/")[2])
            is_in_head = False
        elif word != "--" and not (is_in_head and last in programs.WRAPPERS):
            values += [(option, one) for one in _names_in(word) if option]
            operands += [] if _is_data(word) else [word]
            is_in_head = is_in_head and bool(option) and not takes_data
        option = ""
    return head, options, values, operands


def _names_in(value: str) -> list[str]:
    return value.split(",") if re.fullmatch(r"[A-Za-z@][\w@/:.,-]{0,200}", value) else []


def _with_folders(operand: str) -> list[str]:
    """Numbers are left out, since they name one issue or one run."""
    if " " in operand or not operand.strip("./"):
        return []
    steps = re.sub(r"(?<![^/])\d+(?![^/])", "N", operand.removeprefix("./").rstrip("/")).split("/")
    folders = [] if not steps[0] else ["/".join(steps[:depth]) for depth in range(1, min(len(steps), 4))]
    return [*folders, "/".join(steps)]


def _syntax_in(token: str) -> list[str]:
    if "!=" in token and token[0] in "'\"":
        return ["!="]
    if not re.search(r"[*?[(]|^=", token) or token in ("[", "[["):
        return []
    bare = re.sub(_QUOTED, "", token)
    signs = [sign for sign in "*?[(" if sign in bare]
    if signs and token.startswith("-") and "=" in bare:
        return [f"{bare.partition('=')[0]}={signs[0]}"]  # it can match no file
    return ["=="] if token.startswith("==") else signs


def _abridged(token: str) -> str:
    if len(token) <= _SHOWN_CHARS and "\n" not in token:
        return token
    name, equals, value = token.partition("=")
    if equals and re.fullmatch(r"[\w-]+", name):
        return f"{name}={_abridged(value)}"
    if "/" not in token or re.search(r"\s", token):
        return "…"
    quote = token[0] if token[0] in "'\"" else ""
    steps = token.split("/")
    kept = next((steps[at:] for at in range(1, len(steps)) if len("/".join(steps[at:])) < _SHOWN_CHARS), [])
    return "/".join([f"{quote}…", *kept])
