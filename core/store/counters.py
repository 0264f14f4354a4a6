"""Named numbers in a store. One that was never set is 0. Changing one needs a transaction."""

from core.store.database import Store


def get(store: Store, name: str) -> int:
    return store.value("SELECT value FROM counters WHERE name = ?", (name,)) or 0


def put(store: Store, name: str, value: int) -> None:
    store.db.execute("REPLACE INTO counters VALUES (?, ?)", (name, value))


def add(store: Store, name: str, amount: int = 1) -> None:
    put(store, name, get(store, name) + amount)
