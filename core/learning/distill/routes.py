"""The ways to a model: a harness's headless command, any other program, or an OpenAI-compatible endpoint."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from typing import NamedTuple

from core.config import Settings
from core.errors import NotFoundError, ThreadError, UsageError
from core.harnesses.harness import Harness
from core.harnesses.registry import harnesses
from core.programs import find_program
from core.text.escaping import shorten
from core.text.masking import mask

Ask = Callable[[str, str], str]  # takes the instructions and the material, and returns the reply

ENDPOINT = "endpoint"
_SECONDS = 600


class Route(NamedTuple):
    name: str  # where the text goes, as the user is told
    ask: Ask


def configured(settings: Settings) -> Route | None:
    """The route that the user chose for distillation, if any."""
    if settings.capture_with:
        return named(settings.capture_with, settings)
    return _endpoint(settings) if settings.capture_base_url and settings.capture_model else None


def named(typed: str, settings: Settings) -> Route:
    if not (typed := typed.strip()):
        raise UsageError("--with takes a harness, or a command that reads a prompt on stdin.")
    if typed == ENDPOINT:
        if not (settings.capture_base_url and settings.capture_model):
            raise UsageError("No endpoint is set; set capture.base_url and capture.model with `thread config`.")
        return _endpoint(settings)
    for harness in harnesses():
        if typed.lower() in (harness.name, *harness.aliases):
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

    def ask(instructions: str, material: str) -> str:
        # In an empty folder it finds no project's instructions, settings or hooks.
        with tempfile.TemporaryDirectory(prefix="thread-", ignore_cleanup_errors=True) as folder:
            path = os.path.join(folder, "instructions.txt")
            with open(path, "w", encoding="utf-8") as file:
                file.write(instructions)
            return _run(harness.title, [program, *harness.headless_arguments(program, path)], material, folder)

    return Route(f"the model that {harness.title} is set to use", ask)


def _run(name: str, command: str | list[str], stdin: str, folder: str | None = None) -> str:
    # A harness that finds its session variable takes itself to be nested in a session.
    inherited = {variable for harness in harnesses() for variable in harness.session_variables}
    environment = {variable: value for variable, value in os.environ.items() if variable not in inherited}
    try:
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=environment | {"THREAD_OFF": "1"},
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
            reply, complaint = child.communicate(stdin, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise ThreadError(f"{name} gave no reply in {_SECONDS // 60} minutes.") from None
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


def _endpoint(settings: Settings) -> Route:
    name = mask(settings.capture_base_url)

    def ask(instructions: str, material: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
        # No limit on the reply: reasoning models refuse `max_tokens`, and spend any limit on thinking.
        answer = _post(settings, {"model": settings.capture_model, "messages": messages})
        try:
            choice = json.loads(answer)["choices"][0]
            content, is_cut = choice["message"].get("content") or "", choice.get("finish_reason") == "length"
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ThreadError(f"{name} did not answer as a chat completions endpoint does.") from None
        if is_cut:
            raise ThreadError(
                f"The reply from {name} was cut off at the model's token limit; raise that limit on the server, "
                "or lower capture.max_candidate_chars."
            )
        return str(content)

    return Route(f"{settings.capture_model} at {name}", ask)


def _post(settings: Settings, body: object) -> bytes:
    address, key = settings.capture_base_url, os.environ.get(settings.capture_api_key_env, "").strip()
    if not address.lower().startswith(("http://", "https://")):
        raise ThreadError(f"capture.base_url must start with http:// or https://, and is {mask(address)!r}.")
    headers = {"Content-Type": "application/json", "User-Agent": "thread-memory"}
    try:
        request = urllib.request.Request(f"{address.rstrip('/')}/chat/completions", json.dumps(body).encode(), headers)
        if key:
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        with urllib.request.urlopen(request, timeout=_SECONDS) as response:
            return bytes(response.read())
    except urllib.error.HTTPError as error:
        with error:
            cause = f"{error.code}: {error.read(2000).decode(errors='replace')}"
    except (OSError, HTTPException, ValueError) as error:
        cause = str(error)
    cause = shorten(mask(cause.replace(key, "[masked]") if key else cause), 200).rstrip(".")
    advice = f"check capture.base_url, capture.model and ${settings.capture_api_key_env}"
    raise ThreadError(f"{mask(address)} did not answer ({cause}); {advice}.")
