"""Which programs a shell line runs, behind any wrapper."""

import re
from collections.abc import Iterator

from core.shell import programs
from core.shell.programs import SHELLS, WRAPPERS

_WRAPPER_OPTIONS_WITH_VALUE = frozenset({"-u", "-g", "-n", "-I", "-P", "-s", "-k", "-d"})
_NOT_A_PROGRAM = r"(?i)-|\d|$|/(?:b|wait|min|max)$"  # an option, a duration, or what Windows' `start` takes
KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{"})
_WINDOWS_SHELLS = frozenset({"cmd", "powershell", "pwsh"})
_WINDOWS_RUN_OPTIONS = frozenset({"/c", "//c", "/k", "//k", "-c", "-command"})
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat", ".com", ".ps1")
_HEREDOC = r"""(?ms)<<-?[ \t]*(['"]?)(\w+)\1([^\n]*+)\n(.*?)(?:^[ \t]*\2$|\Z)"""
_SHELL_READING_INPUT = r"(?:^|[;&|\n]|sudo) *(?:ba|z|da)?sh(?: -\w+)* *$"
_SHELL_TOKEN = (
    r"(?s)#[^\n]*+|\d?[<>]+&?|\|\||[;&|()`\n]"
    r"""|(?:[^\s;&|()`<>'"\\]++|(?<=/)\([\w.-]*+\)|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++"""
)


class _Wrapper(list[str]):
    """The name of a program whose only job is to run the next one."""


def simple_commands(line: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of each program that a shell line runs. Quoted text and here-documents are data, not programs."""
    for tokens, _ in segments(line):
        for token in tokens:
            if "$(" in token and '"' in token and token[0] != "'" and depth < 3:
                for inner in re.findall(r"\$\(([^()]*+)\)", token):
                    yield from simple_commands(inner, depth + 1)
        yield from _unwrapped([*map(unquoted, tokens)], depth)


def segments(line: str) -> Iterator[tuple[list[str], bool]]:
    """Each command's words as written, without redirections, and whether it reads from a pipe."""
    if "<<" in line:
        line = re.sub(_HEREDOC, _without_data, line)
    tokens: list[str] = []
    redirected = is_piped = False
    for token in (*re.findall(_SHELL_TOKEN, line.replace("\\\n", " ")), ";"):
        if token in ";&||()`\n":
            if tokens:
                yield tokens, is_piped
            tokens, is_piped = [], token == "|"
        elif token[0] != "#":
            if not (is_redirect := token.lstrip("0123456789")[:1] in ("<", ">")) and not redirected:
                tokens.append(token)
            redirected = is_redirect


def unquoted(token: str) -> str:
    return token[1:-1] if token[0] == token[-1] and token[0] in "'\"" else token.lstrip("\\")


def _without_data(heredoc: re.Match[str]) -> str:
    """The rest of its first line, and its text too if a shell runs that."""
    before = heredoc.string[max(0, heredoc.start() - 40) : heredoc.start()]
    return f"{heredoc[3]}\n{heredoc[4]}" if re.search(_SHELL_READING_INPUT, before) else heredoc[3]


def _unwrapped(words: list[str], depth: int) -> Iterator[list[str]]:
    """A wrapper such as sudo is a program, and so is what it runs."""
    wrapped, skip = False, False
    for position, word in enumerate(words):
        program = program_name(word)
        if skip or word in KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier()):
            skip = False
        elif wrapped and re.match(_NOT_A_PROGRAM, word):
            if word in ("-v", "-V") and words[position - 1] == "command":
                return
            skip = word in _WRAPPER_OPTIONS_WITH_VALUE
        elif program.lower() in WRAPPERS:
            wrapped = True
            yield _Wrapper([program])
        else:
            rest = words[position + 1 :]
            inner = _launched([program, *rest])
            if inner and program_name(inner[0]) in programs.WELL_KNOWN and depth < 3:
                yield _Wrapper([program])
                yield from _unwrapped(inner, depth + 1)
                return
            yield [program, *rest]
            if depth < 3 and (line := _inner_line(program.lower(), rest)):
                yield from simple_commands(line, depth + 1)
            return


def program_name(word: str) -> str:
    """Without its folder, and without the ending that Windows gives a program."""
    name = word.rpartition("/")[2].rpartition("\\")[2]
    return name[:-4] if name.lower().endswith(_WINDOWS_ENDINGS) else name


def _inner_line(program: str, arguments: list[str]) -> str:
    """What a shell is told to run."""
    if program in ("eval", "invoke-expression", "iex"):
        return " ".join(arguments)
    for position, word in enumerate(arguments):
        rest = arguments[position + 1 :]
        if program in SHELLS and word[:1] == "-" and word[1:].isalpha() and "c" in word:
            return rest[0] if rest else ""
        if program == "find" and word in ("-exec", "-execdir"):
            return " ".join(rest)
        if program in _WINDOWS_SHELLS and word.lower() in _WINDOWS_RUN_OPTIONS:
            is_quoted_path = bool(rest) and rest[0][1:3] == ":\\" and rest[0].lower().endswith(_WINDOWS_ENDINGS)
            return " ".join([program_name(rest[0]), *rest[1:]] if is_quoted_path else rest)
    return " ".join(arguments) if program == "powershell" and not "".join(arguments).startswith("-") else ""


def possible_commands(line: str) -> Iterator[list[str]]:
    """As `simple_commands`, and also what may be a program or a subcommand, such as `deploy` in `foo deploy`.

    For a caller that looks for one program by its name.
    """
    for words in simple_commands(line):
        yield words
        if inner := _launched(words):
            yield [program_name(inner[0]), *inner[1:]]


def _launched(words: list[str]) -> list[str]:
    """What a command would run if it were a wrapper: what follows `--` or a verb such as `run`, or its operands."""
    program, *rest = words
    verb = next((place for place, word in enumerate(rest[:2]) if word in programs.LAUNCHING_VERBS), None)
    if program in programs.PLAIN or (verb is None and (program in programs.WELL_KNOWN or len(rest) < 2)):
        return []
    rest = rest if verb is None else rest[verb + 1 :]
    if "--" in rest and program not in programs.SCRIPT_RUNNERS:
        return rest[rest.index("--") + 1 :]
    # An operand that follows an option may be that option's value, so the next one is tried too.
    places = []
    for place, word in enumerate(rest):
        if not word.startswith("-") and "=" not in word and word != ".":
            places.append(place)
            if not place or not rest[place - 1].startswith("-"):
                break
    places = [place for place in places if rest[place] not in programs.ALSO_SUBCOMMANDS]
    known = [place for place in places if rest[place] in programs.WELL_KNOWN]
    return rest[(known[-1:] or places)[0] :] if places else []


def only_looks(line: str) -> bool:
    """True only where we know it: an unknown program may have changed anything."""
    if ">" in line and re.search(r">(?![&>]|\s*/dev/null)", re.sub(r"""'[^']*+'|"[^"]*+\"""", "", line)):
        return False
    return all(map(programs.only_looks, _without_wrappers(line)))


def working_commands(line: str) -> list[list[str]]:
    """Those that do the line's work: without wrappers, and without what only looks, moves or waits."""
    return [
        words for words in _without_wrappers(line) if words[0] not in programs.IDLE and not programs.only_looks(words)
    ]


def _without_wrappers(line: str) -> Iterator[list[str]]:
    return (words for words in simple_commands(line) if not isinstance(words, _Wrapper))
