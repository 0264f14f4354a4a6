"""What a tool call does, whichever harness made it."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from core.harnesses.harness import ToolAction
from core.harnesses.registry import declared_action

# Names that agents without a folder of their own commonly use, in event lines.
_COMMON_WRITING_TOOLS = ("create_file", "write_to_file", "replace_in_file", "str_replace_based_edit_tool")
OWN_TOOLS = ("query_session_memory", "record_decision", "improve_record_recipe", "improve_review_drafts")
OWN_PROGRAMS = frozenset(
    {"thread", "improve"} | {f"thread-{name}" for name in ("reg", "rev", "cfm", "iso", "uniso", "pub")}
)

_WRAPPERS = frozenset(
    {"sudo", "env", "time", "nohup", "exec", "command", "xargs", "timeout", "nice", "doas"}
    | {"setsid", "stdbuf", "ionice", "watch", "caffeinate", "corepack"}
    | {"call", "start", "start-process", "wsl"}
)
_WRAPPER_OPTIONS_WITH_VALUE = frozenset({"-u", "-g", "-n", "-I", "-P", "-s", "-k", "-d"})
_NOT_A_PROGRAM = r"(?i)-|\d|$|/(?:b|wait|min|max)$"  # an option, a duration, or what Windows' `start` takes
_FILTER_OPERANDS = dict.fromkeys(("head", "tail", "wc", "sort", "uniq", "cut"), 0) | dict.fromkeys(("grep", "jq"), 1)
_ASKING_IN_CODE = "|".join(OWN_TOOLS) + r"""|["'`;&|] *(?:thread|improve)(?:-[a-z]+)? +[a-z-]"""
_NAMESAKE = r"(?<![^\s;&|(])(?!\.?venv/)[\w.-]+/(?:[\w.-]+/)*+(?:thread|improve)\b"  # a project's own, as ./thread
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})
_WINDOWS_SHELLS = frozenset({"cmd", "powershell", "pwsh"})
_WINDOWS_RUN_OPTIONS = frozenset({"/c", "//c", "/k", "//k", "-c", "-command"})
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat", ".com", ".ps1")
_HEREDOC = r"""(?ms)<<-?[ \t]*(['"]?)(\w+)\1([^\n]*+)\n(.*?)(?:^[ \t]*\2$|\Z)"""
_SHELL_READING_INPUT = r"(?:^|[;&|\n]|sudo) *(?:ba|z|da)?sh(?: -\w+)* *$"
_SHELL_TOKEN = r"""(?s)#[^\n]*+|\d?[<>]+&?|[;&|()`\n]|(?:[^\s;&|()`<>'"\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++"""


@cache
def action_of(tool: str | None) -> ToolAction:
    """What a tool does. It goes by the name alone, so it holds for any event, however and whenever it was stored."""
    if not tool or tool.startswith("mcp__") or tool.endswith(OWN_TOOLS):
        return "other"
    return "write" if tool.lower() in _COMMON_WRITING_TOOLS else declared_action(tool.lower()) or "other"


def shell_command(tool: str, arguments: Any) -> str | None:
    """The command line of a shell call; None for any other tool."""
    if action_of(tool) != "shell" or not isinstance(arguments, dict):
        return None
    if isinstance(lines := arguments.get("commands"), list):
        return "\n".join(map(str, lines))
    command = arguments.get("command", arguments.get("cmd"))
    if isinstance(command, list):
        words = [str(word) for word in command]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    return command if isinstance(command, str) else None


def simple_commands(line: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of each program that a shell line runs. Quoted text and here-documents are data, not programs."""
    if "<<" in line:
        line = re.sub(_HEREDOC, _without_data, line)
    words: list[str] = []
    redirected = False
    for token in (*re.findall(_SHELL_TOKEN, line.replace("\\\n", " ")), ";"):
        if token in ";&|()`\n":
            yield from _unwrapped(words, depth)
            words = []
        elif token[0] != "#":
            if not (is_redirect := token.lstrip("0123456789")[:1] in ("<", ">")) and not redirected:
                words.append(token[1:-1] if token[0] == token[-1] and token[0] in "'\"" else token.lstrip("\\"))
            redirected = is_redirect
            if '"' in token and "$(" in token and token[0] != "'" and depth < 3:
                for inner in re.findall(r"\$\(([^()]*+)\)", token):
                    yield from simple_commands(inner, depth + 1)


def _without_data(heredoc: re.Match[str]) -> str:
    """The rest of its first line, and its text too if a shell runs that."""
    before = heredoc.string[max(0, heredoc.start() - 40) : heredoc.start()]
    return f"{heredoc[3]}\n{heredoc[4]}" if re.search(_SHELL_READING_INPUT, before) else heredoc[3]


def _unwrapped(words: list[str], depth: int) -> Iterator[list[str]]:
    """A wrapper such as sudo is a program, and so is what it runs."""
    wrapped, skip = False, False
    for position, word in enumerate(words):
        program = program_name(word)
        if skip or word in _KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier()):
            skip = False
        elif wrapped and re.match(_NOT_A_PROGRAM, word):
            if word in ("-v", "-V") and words[position - 1] == "command":
                return
            skip = word in _WRAPPER_OPTIONS_WITH_VALUE
        elif program.lower() in _WRAPPERS:
            wrapped = True
            yield [program]
        else:
            rest = words[position + 1 :]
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
        if program in _SHELLS and word[:1] == "-" and word[1:].isalpha() and "c" in word:
            return rest[0] if rest else ""
        if program == "find" and word in ("-exec", "-execdir"):
            return " ".join(rest)
        if program in _WINDOWS_SHELLS and word.lower() in _WINDOWS_RUN_OPTIONS:
            is_quoted_path = bool(rest) and rest[0][1:3] == ":\\" and rest[0].lower().endswith(_WINDOWS_ENDINGS)
            return " ".join([program_name(rest[0]), *rest[1:]] if is_quoted_path else rest)
    return " ".join(arguments) if program == "powershell" and not "".join(arguments).startswith("-") else ""


def is_own_call(tool: str, arguments: Any) -> bool:
    """Whether a call does nothing but ask this product, so that all it prints is ours."""
    if tool.endswith(OWN_TOOLS):
        return tool in OWN_TOOLS or tool.rpartition("__")[0] == "mcp__thread"
    commands = _commands_if_any_is_ours(tool, arguments)
    if not commands or re.search(_NAMESAKE, shell_command(tool, arguments) or ""):
        return False
    return all(_is_ours(words) or _prints_nothing_of_its_own(words) for words in commands)


def may_ask_us(tool: str, arguments: Any) -> bool:
    """Whether it may ask this product among other things, as a shell line or a script that calls tools can."""
    if tool.endswith(OWN_TOOLS) or _commands_if_any_is_ours(tool, arguments):
        return True
    return action_of(tool) == "other" and bool(re.search(_ASKING_IN_CODE, describe_arguments(arguments)))


def _commands_if_any_is_ours(tool: str, arguments: Any) -> list[list[str]]:
    command = shell_command(tool, arguments)
    if not command or ("thread" not in command and "improve" not in command):
        return []
    commands = list(simple_commands(command))
    return commands if any(map(_is_ours, commands)) else []


def _is_ours(words: list[str]) -> bool:
    is_launched = words[0] == "uvx" or words[:2] in (["uv", "run"], ["pipx", "run"])
    return not OWN_PROGRAMS.isdisjoint(words[: 3 if is_launched else 1])


def _prints_nothing_of_its_own(words: list[str]) -> bool:
    """A wrapper, `cd`, or a filter that is given no file to read."""
    program, *rest = words
    if program in _SHELLS:
        return rest[:1] in (["-c"], ["-lc"])
    if program in _FILTER_OPERANDS:
        operands = [word for word in rest if not word.startswith("-") and not word.isdigit()]
        return len(operands) <= _FILTER_OPERANDS[program] and not any(
            re.match("-[a-zA-Z]*[rR]", word) for word in rest if program == "grep"
        )
    return program in _WRAPPERS or program in ("cd", "true")


def patch_text(arguments: Any) -> str:
    if isinstance(arguments, dict):
        arguments = arguments.get("command") or arguments.get("input") or arguments.get("patch")
    return arguments if isinstance(arguments, str) else ""


def touched_paths(tool: str, arguments: Any) -> list[str]:
    """The files that a call names, as it names them."""
    paths = []
    if isinstance(arguments, dict):
        paths = [arguments.get(field) for field in ("file_path", "filePath", "path", "absolute_path", "notebook_path")]
        if isinstance(changes := arguments.get("changes"), dict):
            paths += changes
    if tool.lower() == "apply_patch":
        paths += re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch_text(arguments))
    return list(dict.fromkeys(path for path in paths if isinstance(path, str) and 0 < len(path) < 4096))


def describe_arguments(arguments: Any) -> str:
    """Arguments as a person reads them and as they are searched: `name: value` lines with real line breaks."""
    if isinstance(arguments, str):
        return arguments
    if isinstance(arguments, dict):
        return "\n".join(f"{name}: {describe_arguments(value)}" for name, value in arguments.items())
    if isinstance(arguments, list):
        return "\n".join(describe_arguments(item) for item in arguments)
    return json.dumps(arguments)
