"""Mending what releases before format 3 stored as the user's messages. It needs no transcript, since those get deleted.

A harness's own text becomes a notice, an image's base64 is dropped, and a prompt that was stored several times is
kept once. No row is deleted, so that an export or a sync from a machine that has not upgraded cannot bring one back.
"""

import json
import re
import sqlite3
import zlib
from collections import defaultdict
from typing import NamedTuple

from core import clock
from core.text.envelopes import beside_placeholders, unwrap

_SAME_PROMPT_MS = 2000
_IMAGE_BLOCK = (
    r'(?m)^\{(?=.*"(?:data|image_url|url)": ")"(?:type": "(?:input_)?image|source"|inlineData"|image_url").*\}$'
)
_MESSAGES = """SELECT id, session, origin, uid, ts, private, meta, body FROM events WHERE kind = 'user_message'
               AND session IN (SELECT id FROM sessions WHERE harness NOT NULL) ORDER BY ts, id"""


class _Copy(NamedTuple):
    id: int
    ms: int
    was_queued: bool
    is_unmatched: bool  # only the queue's record of a prompt, not the one that delivered it
    is_attachment: bool  # delivered from the queue in the middle of a turn
    had_image: bool


def mend_user_messages(db: sqlite3.Connection, sessions: set[str] | None = None) -> None:
    """In these sessions, or in all. The caller holds the transaction."""
    changes, copies = db.total_changes, defaultdict(list)
    for number, session, origin, uid, ts, private, meta, packed in db.execute(_MESSAGES).fetchall():
        if sessions is not None and session not in sessions:
            continue
        body = packed if isinstance(packed, str) else zlib.decompress(packed).decode()
        marks = json.loads(meta or "{}")
        if marks.get("via") == "refusal" and (typed := unwrap(body).typed) not in ("", body):
            db.execute("UPDATE events SET body = ? WHERE id = ?", (typed, number))
        if "via" in marks:
            continue
        words = re.sub(_IMAGE_BLOCK, "", body).strip() if '{"' in body else body.strip()
        if had_image := words != body.strip():
            db.execute("UPDATE events SET body = ? WHERE id = ?", (words, number))
        if origin.startswith("live/") and beside_placeholders(words) is not None:
            _retire(db, number)
        elif (found := unwrap(words)).wrapping and not found.typed:
            db.execute(
                "UPDATE events SET kind = 'notice', searchable = searchable AND ? WHERE id = ?",
                (found.is_telling, number),
            )
        elif "rewound" not in marks:
            was_queued, is_attachment = origin.startswith("queued/"), (uid or "").endswith("/0")
            copy = _Copy(number, clock.epoch_ms(ts), was_queued, was_queued and not uid, is_attachment, had_image)
            copies[session, private, words].append(copy)
    for alike in copies.values():
        for same in _of_one_prompt(alike):
            spare = [copy for copy in same if copy.is_unmatched]
            if any(copy.had_image for copy in same):  # a new reading of the transcript keeps the first
                spare = same
            for copy in spare[1:] if len(spare) == len(same) else spare:
                _retire(db, copy.id)
    if db.total_changes != changes:
        db.execute("UPDATE counters SET value = abs(random() / 2) WHERE name = 'epoch'")


def _of_one_prompt(alike: list[_Copy]) -> list[list[_Copy]]:
    """Group messages with the same words into the times that the user sent them."""
    groups = [[alike[0]]]
    for position, copy in enumerate(alike[1:], 1):
        last, following = alike[position - 1], alike[position + 1 : position + 2]
        is_quick = copy.ms - last.ms <= _SAME_PROMPT_MS and (last.was_queued or last.had_image or copy.had_image)
        starts_spinning = copy.was_queued and any(
            one.was_queued and one.ms - copy.ms <= _SAME_PROMPT_MS for one in following
        )
        ends_spinning = len(groups[-1]) > 2 and not copy.is_unmatched
        if is_quick or (last.is_unmatched and (copy.is_attachment or starts_spinning or ends_spinning)):
            groups[-1].append(copy)
        else:
            groups.append([copy])
    return groups


def _retire(db: sqlite3.Connection, number: int) -> None:
    sql = """UPDATE events SET kind = 'raw', searchable = 0, body = '', meta = '{"type":"second copy"}' WHERE id = ?"""
    db.execute(sql, (number,))
