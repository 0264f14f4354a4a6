"""A trap in one sentence. It holds only words of commands and our own, since strangers write what a tool prints."""

from core.recall.traps.mishaps import Mishap, Suspect
from core.recall.traps.trap import WayOut
from core.shell.parts import Part
from core.shell.refusals import Refuser
from core.text.escaping import shorten

_COMMAND_CHARS = 160
_WHOLE_CHARS = 40  # a longer command is cut down to what matters
_REASONS: dict[Refuser | None, str] = {"hook": " by a hook", "sandbox": " by the sandbox", "ignore": " (git-ignored)"}


def of_part(suspect: Suspect, failures: list[Mishap], way_out: WayOut | None) -> str:
    part, latest = suspect.part, failures[-1]
    if latest.refuser:
        if part.text == "sleep N":  # a harness may refuse long waits, and leaving one out gets round nothing
            return f"A wait such as {_code(suspect.command)} is refused here; use an until-loop, or no sleep."
        is_vague = latest.refuser == "other" and part.kind != "option" and len(suspect.command) <= _WHOLE_CHARS
        return f"{_code(suspect.command if is_vague else part.text)} is refused here{_REASONS.get(latest.refuser, '')}."
    is_subcommand = part.kind == "program" and not (latest.shell or way_out) and " " in part.text
    if (
        latest.is_unknown
        and (part.kind in ("option", "value") or is_subcommand)
        and (not way_out or way_out.only_drops)
    ):
        return f"{_code(part.text.rpartition(' ')[0])} has no {_code(latest.word)}."
    if part.kind == "operand" and way_out and way_out.commands[-1].startswith("ls ") and suspect.program != "ls":
        return f"{_code('/'.join(part.text.split()[-1].split('/')[-2:]))} is a folder, not a file."
    failing = _named(part, latest) if latest.word else _unnamed(suspect, len(failures))
    if part.kind == "syntax" and not (way_out and way_out.retried):
        return f"{failing}; {_avoiding(part.text)}."
    if not way_out:
        return f"{failing}."
    if way_out.retried:
        return f"{failing} until {_code(way_out.brief)} is run."
    if latest.word and (way_out.unwraps or (way_out.only_drops and part.kind != "import")):
        dropped = part.text.split()[0] if way_out.unwraps else latest.word
        return f"{failing}; it worked without {'it' if dropped == part.text else _code(dropped)}."
    is_whole = len(way_out.commands[-1]) <= _WHOLE_CHARS and part.kind != "import"
    return f"{failing}; {_code(way_out.commands[-1] if is_whole else way_out.brief)}{_with_module(way_out)} worked."


def _named(part: Part, latest: Mishap) -> str:
    program = _code(part.text.rpartition(" ")[0])
    if part.kind == "syntax":
        return _quirk(part.text, latest)
    if part.kind == "import":
        return f"{program} cannot load {_code(latest.word)}"
    if latest.shell:
        return f"{_code(part.text)} is not available"
    return f"{_code(part.text)} fails"


def _quirk(syntax: str, latest: Mishap) -> str:
    if syntax == "!=":
        return "The shell tool turns a quoted `!=` into `\\!=`"
    if syntax == "*":
        return f"{latest.shell} aborts if an unquoted `*` glob matches nothing"
    if _is_variable(syntax):
        return f"{latest.shell} will not set a variable named {_code(syntax[:-1])}"
    example = "" if len(syntax) > 2 else f", as in {_code(_around(syntax, latest.word))}"
    return f"{latest.shell} fails on an unquoted {_code(syntax)}{example}"


def _avoiding(syntax: str) -> str:
    if syntax == "!=":
        return "write it without `!`"
    if _is_variable(syntax):
        return "use another name"
    return "quote it, or use `find`" if syntax == "*" else "quote it"


def _is_variable(syntax: str) -> bool:
    return syntax.endswith("=") and syntax[:-1].isidentifier()


def of_family(part: Part, latest: Mishap) -> str:
    """One of zsh's expansions that fails foretells the others."""
    if part.kind != "syntax" or latest.shell != "zsh" or part.text == "!=" or _is_variable(part.text):
        return ""
    return "zsh aborts on an unquoted `===`, or a `*`, `?` or `[` that matches no file; quote them, or use `find`."


def _around(sign: str, word: str) -> str:
    return next((step for step in word.split("/") if sign in step), word)[:_WHOLE_CHARS]


def _unnamed(suspect: Suspect, times: int) -> str:
    """Only the counts blame this part, so the command is shown as it was if that is short."""
    is_short = len(suspect.command) <= _WHOLE_CHARS
    return f"{_code(suspect.command if is_short else f'{suspect.part.text} …')} {'fails' if times > 1 else 'failed'}"


def of_preparation(latest: Mishap, way_out: WayOut) -> str:
    failed = latest.failed if len(latest.failed) <= _WHOLE_CHARS else latest.outline
    return f"{_code(failed)} failed, and worked after {_code(way_out.brief)}."


def of_failure(failed: str, way_out: WayOut) -> str:
    steps = ", then ".join(map(_code, way_out.commands)) + _with_module(way_out)
    return (
        f"{_code(failed)} worked after {steps}." if way_out.retried else f"{_code(failed)} failed, and {steps} worked."
    )


def _with_module(way_out: WayOut) -> str:
    return f" with {_code(way_out.module)}" if way_out.module else ""


def _code(command: str) -> str:
    return f"`{shorten(command, _COMMAND_CHARS)}`"
