"""The format of memory.db. Add a step for each change; never edit one that has been released."""

import sqlite3

from core.hashing import hash_of

_FORMAT_1 = """
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    origin TEXT NOT NULL,
    uid TEXT,
    ts TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT,
    tool TEXT,
    call TEXT,
    error INTEGER NOT NULL,
    private INTEGER NOT NULL,
    searchable INTEGER NOT NULL,
    meta TEXT,
    body NOT NULL,
    UNIQUE (session, origin)
);
CREATE UNIQUE INDEX events_by_uid ON events (uid) WHERE uid IS NOT NULL;
CREATE INDEX events_by_session ON events (session);
CREATE TABLE images (hash TEXT PRIMARY KEY, media_type TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE event_images (event INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (event, hash)) WITHOUT ROWID;
CREATE TABLE touches (path TEXT NOT NULL, event INTEGER NOT NULL, PRIMARY KEY (path, event)) WITHOUT ROWID;
CREATE TABLE applied (event INTEGER PRIMARY KEY);
CREATE TABLE sessions (id TEXT PRIMARY KEY, harness TEXT, parent TEXT) WITHOUT ROWID;
CREATE TABLE session_state (
    session TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (name, session)
) WITHOUT ROWID;
CREATE TABLE isolation (
    session TEXT NOT NULL, since TEXT NOT NULL, until TEXT, from_message INTEGER NOT NULL, PRIMARY KEY (session, since)
) WITHOUT ROWID;
CREATE TABLE records (
    kind TEXT NOT NULL,
    number INTEGER NOT NULL,
    session TEXT NOT NULL,
    text TEXT NOT NULL,
    status TEXT NOT NULL,
    private INTEGER NOT NULL,
    author TEXT NOT NULL,
    label TEXT,
    path TEXT,
    source_event INTEGER,
    basis TEXT,
    replaces INTEGER,
    replaced_by INTEGER,
    bans TEXT,
    created TEXT NOT NULL,
    updated TEXT NOT NULL,
    uid TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (kind, number)
);
CREATE INDEX records_by_fingerprint ON records (kind, fingerprint);
CREATE INDEX records_by_predecessor ON records (replaces) WHERE replaces IS NOT NULL;
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE changes (
    event INTEGER PRIMARY KEY, kind TEXT NOT NULL, number INTEGER NOT NULL, action TEXT NOT NULL, actor TEXT NOT NULL
);
CREATE TABLE cursors (source TEXT PRIMARY KEY, position TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE forgotten (hash TEXT PRIMARY KEY, ts TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('epoch', abs(random() / 2))
"""

# One statement after another, each ended by a semicolon and a line break. They must run on SQLite 3.34, and quickly,
# since the first hook after an upgrade runs them. tests/store/test_tables.py must know of a new table.
_FORMAT_2 = """
ALTER TABLE sessions ADD COLUMN heard_at TEXT;
ALTER TABLE sessions ADD COLUMN host TEXT;
ALTER TABLE sessions ADD COLUMN has_ended INTEGER;
ALTER TABLE sessions ADD COLUMN was_cleared INTEGER;
ALTER TABLE sessions ADD COLUMN live_since TEXT;
ALTER TABLE sessions ADD COLUMN awaits_history INTEGER;
ALTER TABLE sessions ADD COLUMN has_card INTEGER;
ALTER TABLE sessions ADD COLUMN was_told_isolated INTEGER;
ALTER TABLE sessions ADD COLUMN detected_to INTEGER;
ALTER TABLE sessions ADD COLUMN learned_to INTEGER;
ALTER TABLE sessions ADD COLUMN distilled_to INTEGER;
ALTER TABLE sessions ADD COLUMN indexed_to INTEGER;
ALTER TABLE sessions ADD COLUMN compacted_to INTEGER;
ALTER TABLE sessions ADD COLUMN delta_cursor TEXT;
ALTER TABLE sessions ADD COLUMN lessons_checked TEXT;
ALTER TABLE sessions ADD COLUMN lessons_matched TEXT;
ALTER TABLE sessions ADD COLUMN private_guard TEXT;
CREATE TABLE sent (
    session TEXT NOT NULL, topic TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (session, topic, key)
) WITHOUT ROWID;
CREATE TABLE shared_files (folder TEXT NOT NULL, file TEXT NOT NULL, PRIMARY KEY (folder, file)) WITHOUT ROWID;
INSERT OR IGNORE INTO sessions (id) SELECT session FROM session_state WHERE name NOT LIKE 'shared in %';
UPDATE sessions SET (heard_at, host, was_cleared, has_ended) = (
    SELECT json_extract(value, '$.ts'), json_extract(value, '$.host'), json_extract(value, '$.cleared'),
        id NOT IN (SELECT session FROM session_state WHERE name = 'live')
    FROM session_state WHERE name = 'heard' AND session = id
), (lessons_checked, lessons_matched) = (
    SELECT json_extract(value, '$.checked'), json_extract(value, '$.matched')
    FROM session_state WHERE name = 'lessons' AND session = id
),
    live_since = (SELECT json_extract(value, '$') FROM session_state WHERE name = 'live_since' AND session = id),
    awaits_history = (SELECT 1 FROM session_state WHERE name = 'awaits_history' AND session = id),
    has_card = (SELECT 1 FROM session_state WHERE name = 'anchored' AND session = id),
    detected_to = (SELECT value FROM session_state WHERE name = 'detected' AND session = id),
    learned_to = (SELECT value FROM session_state WHERE name = 'learned' AND session = id),
    indexed_to = (SELECT value FROM session_state WHERE name = 'indexed' AND session = id),
    delta_cursor = (SELECT value FROM session_state WHERE name = 'delta' AND session = id),
    private_guard = (SELECT value FROM session_state WHERE name = 'guard' AND session = id);
INSERT OR IGNORE INTO sent SELECT session, 'lessons', one.value
    FROM session_state, json_each(session_state.value, '$.sent') AS one WHERE name = 'lessons';
INSERT OR IGNORE INTO shared_files SELECT substr(name, 11), one.value
    FROM session_state, json_each(session_state.value) AS one WHERE name LIKE 'shared in %';
DROP TABLE session_state;
ALTER TABLE events ADD COLUMN era INTEGER;
INSERT INTO counters SELECT 'last old event', coalesce(max(id), 0) FROM events;
UPDATE isolation SET from_message = 0 WHERE session IN (SELECT id FROM sessions WHERE heard_at IS NOT NULL);
CREATE TABLE readings (
    source TEXT NOT NULL,
    session TEXT NOT NULL,
    path TEXT NOT NULL,
    harness TEXT NOT NULL,
    era INTEGER NOT NULL,
    is_in_forgotten_part INTEGER NOT NULL,
    last_event INTEGER NOT NULL,
    PRIMARY KEY (source, session)
) WITHOUT ROWID;
ALTER TABLE forgotten ADD COLUMN is_deleted INTEGER NOT NULL DEFAULT 0;
UPDATE forgotten SET is_deleted = 1 WHERE hash NOT IN (
    SELECT digest(session || char(10) || origin) FROM events UNION ALL SELECT digest(uid) FROM events WHERE uid NOT NULL
);
CREATE TABLE forgotten_texts (
    digest TEXT PRIMARY KEY, length INTEGER NOT NULL, first TEXT NOT NULL, last TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE event_versions (event INTEGER PRIMARY KEY, number INTEGER NOT NULL, first_origin TEXT);
CREATE INDEX event_versions_by_origin ON event_versions (first_origin) WHERE first_origin IS NOT NULL;
CREATE TRIGGER event_changed AFTER UPDATE OF kind, tool, call, error, searchable, meta, body ON events BEGIN
    INSERT INTO event_versions VALUES (new.id, 1, NULL) ON CONFLICT (event) DO UPDATE SET number = number + 1; END;
CREATE TRIGGER event_renamed AFTER UPDATE OF origin ON events BEGIN
    INSERT INTO event_versions VALUES (new.id, 0, old.origin)
    ON CONFLICT (event) DO UPDATE SET first_origin = coalesce(first_origin, old.origin); END;
CREATE INDEX changes_by_record ON changes (kind, number);
CREATE TABLE digests (
    session TEXT PRIMARY KEY, last TEXT, branches TEXT NOT NULL, headline TEXT NOT NULL,
    digest TEXT NOT NULL, progress TEXT NOT NULL
);
CREATE INDEX digests_by_time ON digests (last, branches);
CREATE TABLE stale_digests (session TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO stale_digests SELECT DISTINCT session FROM events;
CREATE TRIGGER event_added AFTER INSERT ON events WHEN new.kind != 'raw' BEGIN
    INSERT OR IGNORE INTO stale_digests VALUES (new.session); END;
CREATE TRIGGER event_deleted AFTER DELETE ON events BEGIN
    DELETE FROM digests WHERE session = old.session; INSERT OR IGNORE INTO stale_digests VALUES (old.session); END;
CREATE TRIGGER event_rewritten
AFTER UPDATE OF session, ts, kind, agent, tool, call, error, private, searchable, meta, body ON events BEGIN
    DELETE FROM digests WHERE session IN (old.session, new.session); INSERT OR IGNORE INTO stale_digests
    VALUES (old.session), (new.session); END;
"""

_FORMAT_3 = """
INSERT OR IGNORE INTO stale_digests SELECT session FROM digests;
DELETE FROM digests;
CREATE TABLE late_events (event INTEGER PRIMARY KEY, follows INTEGER NOT NULL);
CREATE INDEX calls_by_time ON events (ts) WHERE kind = 'tool_call';
CREATE TABLE learned (
    kind TEXT NOT NULL, key TEXT NOT NULL, changes INTEGER NOT NULL, data TEXT, PRIMARY KEY (kind, key)
);
CREATE TABLE picks (
    event INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, hash TEXT NOT NULL,
    point TEXT NOT NULL, contradicts TEXT NOT NULL, applies TEXT NOT NULL, cues TEXT NOT NULL,
    weight INTEGER NOT NULL, stands_alone INTEGER NOT NULL,
    PRIMARY KEY (event, start, end)
) WITHOUT ROWID;
CREATE TABLE read_by_model (event INTEGER PRIMARY KEY);
INSERT INTO read_by_model SELECT events.id FROM sessions CROSS JOIN events ON session = sessions.id
    WHERE distilled_to NOT NULL AND events.id <= distilled_to AND kind = 'user_message';
CREATE TRIGGER message_reworded AFTER UPDATE OF body ON events WHEN old.body != new.body BEGIN
    DELETE FROM picks WHERE event = old.id; DELETE FROM read_by_model WHERE event = old.id; END;
CREATE TABLE usage (
    event INTEGER NOT NULL, request TEXT NOT NULL UNIQUE, model TEXT NOT NULL, input INTEGER NOT NULL,
    output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, PRIMARY KEY (event, request)
) WITHOUT ROWID;
"""

STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)


def format_of(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    return version


def migrate(db: sqlite3.Connection) -> None:
    """Run the pending steps. They commit together with the version, under the write lock, so processes may race."""
    db.create_function("digest", 1, hash_of)
    db.execute("BEGIN IMMEDIATE")
    for version in range(format_of(db), len(STEPS)):
        for statement in STEPS[version].split(";\n"):
            db.execute(statement)
        if STEPS[version] is _FORMAT_3:
            from core.store.misfiled import mend_user_messages

            mend_user_messages(db)
        db.execute(f"PRAGMA user_version = {version + 1}")
    db.execute("COMMIT")
