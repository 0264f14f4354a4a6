"""Pointing out data of the two TypeScript plugins that this product replaces."""

import os

from core.originals.error_improvement import original_folder
from core.originals.thread import original_store_at
from core.text.escaping import shell_word


def originals_advice() -> list[str]:
    advice = []
    root = os.path.expanduser(os.environ.get("THREAD_ROOT") or os.path.join("~", ".thread"))
    if original_store_at(root):
        advice.append(f"The original Thread has data here. To bring it in, run: thread import {shell_word(root)}")
    if folder := original_folder():
        advice.append(
            f"The original Error Improvement has data here. To bring it in, run: improve import {shell_word(folder)}"
        )
    return advice
