"""A refusal is no mistake: someone decided that the command must not work, so no way round it is ever offered.

Three tests stand behind each other. The error says that it is a refusal; or it names the very switch that overrides
it; or what was changed is of a kind that overrides, whatever the error says.
"""

import re
from typing import Literal

from core.shell.errors import error_line, is_finding, reports_findings, says_lacking, says_unknown
from core.shell.parts import Command, commands_in
from core.shell.programs import SHELLS
from core.text.toolcalls import DENIAL_OPENING, GUARD_MARK

Refuser = Literal["hook", "sandbox", "ignore", "policy", "other"]

_READ_CHARS = 4000
_REFUSERS: dict[Refuser, str] = {
    "hook": (
        r"\bpretooluse\b|\bhooks?\b.{0,40}(?:den[iy]|block|refus|reject|declin)|(?:blocked|denied) by .{0,30}hook"
    ),
    "sandbox": r"\bsandbox\b.{0,40}(?:den[iy]|block|restrict|not (?:permit|allow))|by .{0,20}sandbox",
    "ignore": r"\.gitignore\b",
    "policy": (
        r"\bpolic(?:y|ies)\b|prohibit|\bprotect(?:ed|ion)\b|externally.managed|禁止|策略|受保护|ポリシー|保護"
        r"|\b(?:approv|review)\w* (?:is |are )?required|\brequires? .{0,30}(?:approv|review|admin|root)"
    ),
    # A mistake may be worded so too. No way out is offered, but it is called a refusal only once it has recurred.
    "other": (
        r"forbid|not (?:allowed|permitted|authori[sz]ed)|unauthori[sz]ed|\bdenied\b|\bblocked\b|\brefus(?:es|ing)\b"
        r"|(?<!connection )\brefused\b|may not|insufficient|\bviolat|\bfr(?:eeze|ozen)\b|\b40[13]\b"
        r"|不允[许許]|[无無][权權]|[权權権]限|(?<!连接被)拒绝(?!连接)|許可され|ブロック"
    ),
}
_NOT_THE_PROJECTS = r"(?i)\b(?:the|by) user\b|\buser (?:denied|rejected|declined)|<thread_recall"
_OVERRIDING = (
    r"(?i)force|admin|bypass|overrid|overwrit|skip|ignor|disabl|insecure|unsafe|danger|allow|trust|break|legacy|hook"
    r"|husky|verif|check|sandbox|policy|privileg|hard\b|sudo|doas|\broot\b|/dev/null|--no-(?!pager|colou?r|edit)|\bno_"
    r"|=(?:0|off|false|no|none|never)$"
)
_CHECKING = r"(?i)check|strict|verif|frozen|lock|sign|secur|warn|valid|safe|sandbox|lint|audit|dry|guard|jail|gate"
_DESTROYING = (
    r"\b(?:sudo|doas|su|chmod|chown|chattr|xattr|p?kill|killall|rm|mv|rmdir|unlink|truncate|unset|delete|prune|drop)\b"
    r"|\bgit\b.* (?:stash|checkout|restore|reset|clean|config|commit|push)\b|\b(?:auth|login|config|assume-role)\b"
)
_IDENTITY = r"(?i)^--(?:as|role|sudo)\b|user|token|passw|credential|secret|auth|imperson"
_GUARDED = (
    r"push|merge|commit|deploy|publish|release|apply|delete|destroy|remove|rm|approve|promote|ship|land|upload|wipe"
)
_UNSAFE_PIPE = r"\b(?:curl|wget|iwr|irm)\b.*\||\|\s*(?:\w*sh|iex)\b|\|\| *true"
_SWITCH_VALUES = ("0", "1", "true", "false", "yes", "no", "on", "off", "")


def refuser(output: str) -> Refuser | None:
    """What the error says refused the call. Neither the user nor this product counts."""
    opening = output[:300]
    if DENIAL_OPENING in opening or GUARD_MARK in opening or re.search(_NOT_THE_PROJECTS, opening[:100]):
        return None
    error = error_line(output)
    if is_finding(error) or re.search(r"permission denied: [\w.-]*$", error):  # zsh found no such program to run
        return None
    said = " ".join([error, *re.findall(r"(?m)^(?:remote: | ! \[).*", output[:_READ_CHARS])]).lower()
    said = re.sub(r"\S+/\S+", "", said)  # a path may hold any word
    return next((name for name, pattern in _REFUSERS.items() if re.search(pattern, said)), None)


def is_overridden(old: Command, new: Command, output: str) -> bool:
    """The error itself named the switch that was then added: the program knew what was meant, and declined."""
    if any(option in error_line(output) for option in set(old.options) - set(new.options)):
        return False  # it objected to an option, and listed the right ones
    named = set(re.findall(r"[\w-]+", output[:_READ_CHARS], re.ASCII))
    return any(switch.partition("=")[0] in named for switch in _switches_added(old, new))


def gets_round(old: Command, new: Command, output: str) -> bool:
    """Whether putting a command this way may have got round a check instead of mending a mistake."""
    if (new.is_unconfined and not old.is_unconfined) or is_overridden(old, new, output):
        return True
    error, before = error_line(output), (*old.settings, *old.words)
    dropped = [word for word in (*old.options, *old.head, *old.settings) if word not in (*new.words, *new.settings)]
    # An option that does not exist checks nothing, whatever it is called.
    if any(re.search(_CHECKING, word) and not (word in error and says_unknown(error)) for word in dropped):
        return True
    switches = [word for word in (*new.settings, *new.words) if word[:1] == "-" or word in new.settings]
    switches = [word for word in switches if word not in before]
    programs = [word for word in new.head if word not in before] + [new.program] * (new.program != old.program)
    if any(re.search(_OVERRIDING, word) or re.search(_DESTROYING, word) for word in (*switches, *programs)):
        return True
    if not any(word in error for word in dropped) and any(len(one) == 2 for one in _switches_added(old, new)):
        return True  # -f, -k and -n do not say what they do
    unasked = [word for word in switches if word.partition("=")[0] not in error]
    if is_guarded(old) and (unasked or (dropped and not any(word in error for word in dropped))):
        return True
    if any(re.search(_IDENTITY, word) for word in unasked):
        return True
    if any(word[0] == "-" or not says_lacking(error) for word in unasked) and reports_findings(output):
        return True  # it may have left out the tests that fail
    places = [word for word in (*switches, *new.operands) if word not in before and re.search(r"\w[=./:@]", word)]
    if any(word in output or ("://" in word and "=" not in word) for word in places):
        return True
    return bool(programs) and _is_asked_for(old, new, output)


def is_guarded(command: Command) -> bool:
    """Others guard what it does, so whatever makes it work is taken for a way round."""
    return any(re.fullmatch(_GUARDED, word) for word in command.head)


def is_unsafe_step(failed: Command, step: str, output: str) -> bool:
    """Of a command that was run before the failed one worked."""
    if any(re.search(_OVERRIDING, option) for option in failed.options):
        return True  # `git fetch` takes the check out of `git push --force-with-lease`
    if re.search(_OVERRIDING, step) or re.search(_DESTROYING, step) or "://" in step or "…" in step:
        return True
    return any(
        one.program in (*SHELLS, "curl", "wget", "eval", "iex") or _is_asked_for(failed, one, output)
        for one in commands_in(step)
    )


def is_unsafe_advice(advice: str, error: str) -> bool:
    """Of a sentence that was written about a failure, by a model or by an earlier release."""
    switches = re.findall(r"(?<![\w-])--[\w=-]+|\b[A-Z_]+=\w*|\bsudo\b", advice)
    if refuser(error) or any(re.search(_OVERRIDING, switch) for switch in switches):
        return True
    is_dictated = any(" " in span and span in error for span in re.findall(r"`([^`]+)`", advice))
    return is_dictated or re.search(_UNSAFE_PIPE, advice) is not None


def _switches_added(old: Command, new: Command) -> list[str]:
    """Options without a value, and variables that are only on or off."""
    valued = {word for word, following in zip(new.words, new.words[1:], strict=False) if following not in old.words}
    valued -= {word for word, following in zip(new.words, new.words[1:], strict=False) if following[:1] == "-"}
    options = [word for word in new.options if word not in old.options and word in new.words and word not in valued]
    settings = [one for one in new.settings if one not in old.settings and "=" in one]
    return options + [one for one in settings if one.partition("=")[2].lower() in _SWITCH_VALUES]


def _is_asked_for(failed: Command, command: Command, output: str) -> bool:
    """Strangers write errors, so a command that one spells out must not come back as this project's own advice.

    A bare subcommand of the program that failed is let through if the agent gave it options of its own.
    """
    words = [word for word in command.words if not word.startswith("-")][:3]
    if len(words) == 2 and command.program == failed.program and any(one not in output for one in command.options):
        return False
    spelled = r"(?<![\w-])" + r"(?: +-\S+)* +".join(map(re.escape, words)) + r"(?![\w-])"
    return re.search(spelled, output[:_READ_CHARS] + output[-_READ_CHARS:]) is not None
