"""Every table of memory.db, and what export and erasure do with it. A test fails for a table that is not named here."""

# Export

EXPORTED = (
    *("events", "images", "event_images", "touches", "applied", "late_events", "sessions", "isolation"),
    *("records", "changes", "forgotten", "forgotten_texts", "event_versions", "shared_files"),
    *("learned", "picks", "read_by_model", "usage"),
)
OF_THIS_MACHINE = ("counters", "cursors", "readings", "sent")

# Erasure

WITH_TEXT = ("events", "records", "images", "learned")  # rows are deleted or rewritten one by one
# A row goes with the event in its `event` column.
OF_EVENTS = (
    "touches",
    "applied",
    "late_events",
    "changes",
    "event_images",
    "event_versions",
    "picks",
    "read_by_model",
    "usage",
)
# A row goes if these columns hold the text.
WITH_PATHS = {"touches": "path", "cursors": "source || position", "readings": "source || path"}
WITH_PATHS |= {"picks": "point || ' ' || contradicts || cues"}
WITHOUT_TEXT = ("sessions", "isolation", "counters", "sent", "shared_files", "forgotten", "forgotten_texts")

# Neither: triggers drop these rows when their events change, and they are made again from the log.

DERIVED = ("digests", "stale_digests")
