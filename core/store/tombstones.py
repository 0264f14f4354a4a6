"""What was forgotten, kept as hashes, so that no transcript, export or other machine brings it back.

Tombstones only ever accumulate, and none depends on a time. A text's tombstone also holds its length and its first
and last character, which is what makes it quick to look for.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from core import clock
from core.hashing import hash_of
from core.store import homes
from core.store.database import UNREADABLE, Store
from core.store.events import PROVISIONAL, Event, name_of
from core.text.redaction import folded, replace_spans

_TextMark = tuple[str, int, str, str]  # hash, length, first and last character


def of_event(session: str, origin: str, uid: str | None, first_origin: str | None = None) -> list[str]:
    """Another machine may still know a message by the origin that a hook first gave it."""
    names = [hash_of(f"{session}\n{origin}"), *([of_uid(uid)] if uid else [])]
    return [*names, hash_of(f"{session}\n{first_origin}")] if first_origin else names


def left_by_event(session: str, origin: str, uid: str | None, first_origin: str | None = None) -> list[str]:
    """A message that only a hook has seen will come again from its transcript, known by nothing but its words."""
    unread = [of_unread_message(session, origin)] if origin.startswith(PROVISIONAL) else []
    return [*of_event(session, origin, uid, first_origin), *unread]


def of_unread_message(session: str, provisional_origin: str) -> str:
    words = provisional_origin.removeprefix(PROVISIONAL).partition("/")[0]
    return hash_of(f"{session}\nunread {words}")


def of_session(session: str, times_before: int = 0) -> str:
    """A session that goes on can be forgotten again, and each time has its own name."""
    return hash_of(f"{session}\n" + (f"again {times_before}" if times_before else ""))


def times_forgotten(session: str, is_held: Callable[[str], bool]) -> int:
    return next(times for times in count() if not is_held(of_session(session, times)))


def of_loss(session: str) -> str:
    """Says that some row of the session was forgotten, which its agent may still hold in its context."""
    return hash_of(f"{session}\nlost a row")


def of_uid(uid: str) -> str:
    return hash_of(uid)


def add(store: Store, names: Iterable[str], now: str) -> None:
    sql = "INSERT INTO forgotten VALUES (?, ?, 1) ON CONFLICT (hash) DO UPDATE SET is_deleted = 1"
    store.db.executemany(sql, [(name, now) for name in names])


def has(store: Store, name: str) -> bool:
    return store.value("SELECT 1 FROM forgotten WHERE hash = ?", (name,)) is not None


def any_in(store: Store) -> bool:
    return store.value("SELECT 1 FROM forgotten UNION ALL SELECT 1 FROM forgotten_texts LIMIT 1") is not None


def deleted(store: Store) -> set[str]:
    """Without those of rows that format 1 only took a text out of."""
    return {name for (name,) in store.db.execute("SELECT hash FROM forgotten WHERE is_deleted")}


class SessionTombstones:
    """Those that bear on one session, from every project that holds it."""

    def __init__(self, store: Store, session: str) -> None:
        self._stores = []
        for holder in (store, *homes.other_holders(store, session)):
            with suppress(*UNREADABLE):
                if holder.value("SELECT 1 FROM forgotten LIMIT 1"):
                    self._stores.append(holder)
        self.times_forgotten = times_forgotten(session, self._holds)
        self.has_lost_rows = bool(self.times_forgotten) or self._holds(of_loss(session))

    def _holds(self, name: str) -> bool:
        return any(has(holder, name) for holder in self._stores)

    def name_unread(self, session: str, provisional_origin: Callable[[], str]) -> bool:
        return bool(self._stores) and self._holds(of_unread_message(session, provisional_origin()))

    def name(self, event: Event) -> bool:
        return bool(self._stores) and any(map(self._holds, of_event(event.session, event.origin, event.uid)))


def keep_out_text(store: Store, text: str) -> None:
    """In the global store it holds for every project."""
    text = folded(text)
    store.db.execute(
        "INSERT OR IGNORE INTO forgotten_texts VALUES (?, ?, ?, ?)", (hash_of(text), len(text), text[0], text[-1])
    )


def _text_marks(store: Store) -> list[_TextMark]:
    return store.db.execute("SELECT digest, length, first, last FROM forgotten_texts ORDER BY digest").fetchall()


class TextRedactor:
    """Replaces forgotten texts, in any letter case, knowing them by their tombstones alone."""

    def __init__(self, marks: Iterable[_TextMark]) -> None:
        self.met: set[str] = set()
        self._finders = [
            (re.compile(f"(?s){re.escape(first)}(?=.{{{length - 2}}}{re.escape(last)})"), length, name)
            for name, length, first, last in sorted(set(marks), key=lambda mark: -mark[1])
        ]

    def __call__(self, text: str) -> str:
        searched = folded(text)
        for finder, length, name in self._finders:
            spans, done = [], 0
            for match in finder.finditer(searched):
                if (start := match.start()) >= done and hash_of(searched[start : start + length]) == name:
                    spans.append((start, done := start + length))
                    self.met.add(text[start:done])
            if spans:
                searched = folded(text := replace_spans(text, spans))
        return text


def text_redactor(store: Store) -> TextRedactor | None:
    """For the texts that were forgotten in this store's project or in all of them, if there are any."""
    marks = _text_marks(store)
    if (everywhere := store.global_neighbour) and everywhere.exists:
        with suppress(*UNREADABLE):
            marks += _text_marks(everywhere)
    return TextRedactor(marks) if marks else None


def items(store: Store) -> Iterator[dict[str, Any]]:
    """As an export holds them."""
    for name, ts, is_deleted in store.db.execute("SELECT hash, ts, is_deleted FROM forgotten ORDER BY hash"):
        yield {"type": "forgotten", "hash": name, "ts": ts, "deleted": bool(is_deleted)}
    for name, length, first, last in _text_marks(store):
        yield {"type": "forgotten_text", "digest": name, "length": length, "first": first, "last": last}


def take(store: Store, item: dict[str, Any]) -> bool:
    """Add one of `items`. True if it may name something that this store still holds."""
    if item["type"] == "forgotten":
        row = (name_of(item["hash"]), clock.parse_time(item["ts"]), bool(item.get("deleted")))
        sql = """INSERT INTO forgotten VALUES (?, ?, ?)
                 ON CONFLICT (hash) DO UPDATE SET is_deleted = 1 WHERE excluded.is_deleted > is_deleted"""
        return store.db.execute(sql, row).rowcount > 0 and row[2]
    mark = (name_of(item["digest"]), int(item["length"]), name_of(item["first"])[0], name_of(item["last"])[0])
    if not 2 <= mark[1] <= 1_000_000:
        raise ValueError("not a text's length")
    return store.db.execute("INSERT OR IGNORE INTO forgotten_texts VALUES (?, ?, ?, ?)", mark).rowcount > 0
