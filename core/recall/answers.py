"""The standing words and traps that the user has confirmed or silenced. Recall says no more of them."""

from typing import Literal

from core.store.database import Store
from core.store.learned import ANSWER, Learned


def answered(store: Store) -> set[str]:
    return set(Learned(store, ANSWER).load())


def note_answer(store: Store, key: str, answer: Literal["confirmed", "silenced"]) -> None:
    """The caller holds the transaction."""
    Learned(store, ANSWER).put(key, {"mode": answer})
