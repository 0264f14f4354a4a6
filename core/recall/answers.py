"""The standing words and traps that the user has confirmed or silenced. Recall says no more of them."""

from collections.abc import Iterable
from typing import Literal

from core.store.database import Store
from core.store.learned import ANSWER, Learned

Answer = Literal["confirmed", "silenced"]


def answered(store: Store) -> set[str]:
    return set(Learned(store, ANSWER).load())


def silenced(store: Store) -> set[str]:
    return {key for key, answer in Learned(store, ANSWER).load().items() if answer.get("mode") == "silenced"}


def take_back(store: Store, keys: Iterable[str]) -> None:
    """The caller holds the transaction."""
    Learned(store, ANSWER).remove(keys)


def note_answer(store: Store, key: str, answer: Answer) -> None:
    """The caller holds the transaction."""
    Learned(store, ANSWER).put(key, {"mode": answer})
