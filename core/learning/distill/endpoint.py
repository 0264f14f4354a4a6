"""The configured OpenAI-compatible endpoint, for distillation where the harness lends no model."""

import os
from collections.abc import Callable

from core.config import Settings
from core.errors import ThreadError
from core.text.escaping import shorten
from core.text.masking import mask

# Takes the system and the user message, and returns the reply.
Complete = Callable[[str, str], str]
_REPLY_TOKENS, _SECONDS = 4096, 180


def configured(settings: Settings) -> Complete | None:
    address, model = settings.capture_base_url, settings.capture_model
    if not (address and model):
        return None

    def complete(system: str, user: str) -> str:
        import openai

        # A local server needs no key. Left empty, the client would send OPENAI_API_KEY to whichever host this is.
        key = os.environ.get(settings.capture_api_key_env) or "none"
        try:
            with openai.OpenAI(base_url=address, api_key=key, timeout=_SECONDS, max_retries=0) as client:
                reply = client.chat.completions.create(
                    model=model,
                    messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
                    max_tokens=_REPLY_TOKENS,
                )
            return reply.choices[0].message.content or ""
        except openai.OpenAIError as error:
            cause = shorten(mask(str(error).replace(key, "[masked]")), 200).rstrip(".")
            advice = f"check capture.base_url, capture.model and ${settings.capture_api_key_env}"
            raise ThreadError(f"{mask(address)} did not answer ({cause}); {advice}.") from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise ThreadError(f"{mask(address)} did not answer as a chat completions endpoint does.") from None

    return complete
