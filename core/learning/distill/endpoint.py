"""Asking an OpenAI-compatible endpoint."""

import json
import os
import time
import urllib.error
import urllib.request
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from urllib.parse import urlsplit

from core.config import Settings
from core.errors import ThreadError
from core.text.escaping import shorten
from core.text.masking import mask

SECONDS = 600  # for a reply, by any route
_TRIES, _LONGEST_WAIT_SECONDS = 4, 120
_PASSING = (408, 429, 500, 502, 503, 504, 529)


def ask(settings: Settings, instructions: str, material: str) -> str:
    name = mask(settings.capture_base_url)
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    # No limit on the reply: reasoning models refuse `max_tokens`, and spend any limit on thinking.
    answer = _post(settings, {"model": settings.capture_model, "messages": messages})
    try:
        reply = json.loads(answer)
        choice = (reply.get("choices") or [{}])[0]
        if error := reply.get("error") or choice.get("error"):  # gateways report a provider's failure with a 200
            said = error.get("message", error) if isinstance(error, dict) else error
            raise ThreadError(f"{name} answered with an error: {_safe(settings, str(said))}.")
        content, is_cut = choice["message"].get("content") or "", choice.get("finish_reason") == "length"
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
    except (AttributeError, LookupError, TypeError, ValueError):
        said = _safe(settings, answer[:2000].decode(errors="replace"))
        raise ThreadError(f"{name} did not answer as a chat completions endpoint does ({said}).") from None
    if is_cut:
        raise ThreadError(
            f"The reply from {name} was cut off at the model's token limit; raise that limit on the server, "
            "or lower capture.max_candidate_chars."
        )
    return str(content)


def _post(settings: Settings, body: object) -> bytes:
    address, tries = settings.capture_base_url, 0
    if not address.lower().startswith(("http://", "https://")):
        raise ThreadError(f"capture.base_url must start with http:// or https://, and is {mask(address)!r}.")
    advice = f"check capture.base_url, capture.model and ${settings.capture_api_key_env}"
    while True:
        tries += 1
        try:
            with urllib.request.urlopen(_request(settings, body), timeout=SECONDS) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as error:
            with error:
                cause = f"{error.code}: {error.read(2000).decode(errors='replace')}"
            if error.code in _PASSING:
                wait = _seconds_to_wait(error.headers.get("Retry-After"), tries)
                if tries < _TRIES and wait <= _LONGEST_WAIT_SECONDS:
                    time.sleep(wait)
                    continue
                advice = "it is busy or over its quota, so try again later"
        except (OSError, HTTPException, ValueError) as error:
            cause = str(error)
        raise ThreadError(f"{mask(address)} did not answer ({_safe(settings, cause)}); {advice}.")


def _request(settings: Settings, body: object) -> urllib.request.Request:
    parts, headers = urlsplit(settings.capture_base_url), {"Content-Type": "application/json"}
    path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    request = urllib.request.Request(
        parts._replace(path=path).geturl(), json.dumps(body).encode(), headers | {"User-Agent": "thread-memory"}
    )
    if key := _key(settings):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    return request


def _seconds_to_wait(retry_after: str | None, tries: int) -> float:
    """The header holds a number of seconds, or a date."""
    with suppress(TypeError, ValueError):
        return max(0.0, float(retry_after or ""))
    with suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return float(2 ** (tries - 1))


def _key(settings: Settings) -> str:
    return os.environ.get(settings.capture_api_key_env, "").strip()


def _safe(settings: Settings, said: str) -> str:
    """Servers repeat the key in their errors."""
    return shorten(mask(said.replace(key, "[masked]") if (key := _key(settings)) else said), 200).rstrip(".")
