"""The ways to a model: a harness's headless command, any other program, or an OpenAI-compatible endpoint."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from core.config import Settings
from core.errors import NotFoundError, ThreadError, UsageError
from core.harnesses.harness import Harness
from core.harnesses.registry import find, harnesses
from core.learning.distill import endpoint
from core.programs import find_program
from core.text.escaping import shorten
from core.text.masking import mask

Ask = Callable[[str, str], str]  # takes the instructions and the material, and returns the reply

ENDPOINT = "endpoint"


class Route(NamedTuple):
    name: str  # where the text goes, as the user is told
    ask: Ask


def configured(settings: Settings) -> Route | None:
    """The route that the user chose for distillation, if any."""
    if settings.capture_with:
        return named(settings.capture_with, settings)
    return _endpoint(settings) if settings.capture_base_url and settings.capture_model else None


def _endpoint(settings: Settings) -> Route:
    key = settings.capture_api_key_env
    payer = f"billed through {key}" if os.environ.get(key, "").strip() else "with no key"
    name = f"{settings.capture_model} at {mask(settings.capture_base_url)}, {payer}"
    return Route(name, partial(endpoint.ask, settings))


def named(typed: str, settings: Settings) -> Route:
    if not (typed := typed.strip()):
        raise UsageError("--with takes a harness, or a command that reads a prompt on stdin.")
    if typed == ENDPOINT:
        if not (settings.capture_base_url and settings.capture_model):
            raise UsageError("No endpoint is set; set capture.base_url and capture.model with `thread config`.")
        return _endpoint(settings)
    if harness := find(typed):
        return _harness(harness)
    if re.fullmatch(r"[\w.-]+", typed) and not find_program(typed):
        known = ", ".join(harness.name for harness in harnesses() if harness.headless)
        raise NotFoundError(f"{typed[:60]!r} is neither a program on PATH nor a harness ({known}).")
    name = f"`{shorten(mask(typed), 80)}`"
    return Route(name, lambda instructions, material: _run(name, typed, f"{instructions}\n\n{material}\n"))


def suggestion() -> str:
    """What to show after --with in an example."""
    usable = (harness.name for harness in harnesses() if harness.headless and find_program(harness.program))
    return next(usable, "HARNESS")


def _harness(harness: Harness) -> Route:
    program = find_program(harness.program)
    if not harness.headless:
        raise UsageError(f"{harness.title} cannot be run without its tools; name another harness, or a command.")
    if program is None:
        raise NotFoundError(f"{harness.title} is not installed here: there is no `{harness.program}` on PATH.")

    model = harness.as_model()

    def ask(instructions: str, material: str) -> str:
        # In an empty folder it finds no project's instructions, settings or hooks.
        with tempfile.TemporaryDirectory(prefix="thread-", ignore_cleanup_errors=True) as folder:
            path = os.path.join(folder, "instructions.txt")
            with open(path, "w", encoding="utf-8") as file:
                file.write(instructions)
            command = [program, *model.arguments(program, path)]
            return _run(harness.title, command, material, folder, model.variables(folder))

    return Route(f"the model that {harness.title} is set to use, {model.terms()}", ask)


def _run(
    name: str,
    command: str | list[str],
    stdin: str,
    folder: str | None = None,
    changes: Mapping[str, str | None] | None = None,
) -> str:
    # A harness that finds its session variable takes itself to be nested in a session.
    inherited = dict.fromkeys(variable for harness in harnesses() for variable in harness.session_variables)
    environment = {**os.environ, **inherited, **(changes or {}), "THREAD_OFF": "1"}
    try:
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env={name: value for name, value in environment.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise ThreadError(f"Cannot start {name}: {error}.") from None
    with child:
        try:
            reply, complaint = child.communicate(stdin, timeout=endpoint.SECONDS)
        except subprocess.TimeoutExpired:
            raise ThreadError(f"{name} gave no reply in {endpoint.SECONDS // 60} minutes.") from None
        finally:
            if child.returncode is None:
                _stop(child)
    if child.returncode:
        last_lines = (complaint.strip() or reply.strip()).splitlines()[-2:]
        cause = shorten(mask(" ".join(last_lines)), 300).rstrip(".") or "it said nothing"
        raise ThreadError(f"{name} ended with code {child.returncode}: {cause}.")
    return reply


def _stop(child: "subprocess.Popen[str]") -> None:
    """With all that it has started, which would go on spending."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            if taskkill := find_program("taskkill"):
                subprocess.run([taskkill, "/F", "/T", "/PID", str(child.pid)], capture_output=True)
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
