"""The tables that erasure cleans by a rule. tests/store/test_tables.py accounts for every table of memory.db."""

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
