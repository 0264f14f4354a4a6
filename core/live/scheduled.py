"""Prompts that the agent schedules. One that fires looks typed, so each is noted, as a hash, when it is set."""

import os

from core.files import touch_private
from core.hashing import hash_of
from core.memory.context import Context
from core.store.events import Event
from core.text.envelopes import unwrap
from core.text.masking import mask


def note(ctx: Context, call: Event) -> None:
    if isinstance(prompt := call.arguments.get("prompt"), str):
        touch_private(_mark(ctx, mask(unwrap(prompt).typed)))  # the form in which the prompt hook will see it


def is_scheduled(ctx: Context, prompt: str) -> bool:
    return os.path.exists(_mark(ctx, prompt))


def _mark(ctx: Context, prompt: str) -> str:
    return os.path.join(ctx.project.folder, "scheduled", hash_of(prompt.strip()))
