"""A table that export or erasure does not know would lose data or keep what was forgotten."""

from core.store import picks, tables
from core.store.learned import Learned
from core.store.usage import Usage, note_usage
from tests.proofs.support import home, hook, query, thread, use_home
from tests.transcripts import Claude, write_lines

EXPORTED = (
    *("events", "images", "event_images", "touches", "applied", "late_events", "sessions", "isolation"),
    *("records", "changes", "forgotten", "forgotten_texts", "event_versions", "shared_files"),
    *("learned", "picks", "read_by_model", "usage"),
)
OF_THIS_MACHINE = ("counters", "cursors", "readings", "sent")
WITH_TEXT = ("events", "records", "images", "learned")  # rows are deleted or rewritten one by one
WITHOUT_TEXT = ("sessions", "isolation", "counters", "sent", "shared_files", "forgotten", "forgotten_texts")
# Triggers drop these rows when their events change, and they are made again from the log.
DERIVED = ("digests", "stale_digests")
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cGljdHVyZQ=="}}


def table_names():
    return sorted(
        name for (name,) in query("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    )


def test_every_table_is_known_to_export_and_to_erasure():
    thread("reg", "dec", "one")
    assert sorted((*EXPORTED, *OF_THIS_MACHINE, *DERIVED)) == table_names()
    erased = {*WITH_TEXT, *tables.OF_EVENTS, *tables.WITH_PATHS, *WITHOUT_TEXT, *DERIVED}
    assert sorted(erased) == table_names()


def test_every_exported_table_arrives_whole(world):
    claude = Claude(world.project)
    records = [claude.user([IMAGE]), *claude.tool("Read", {"file_path": "a.py"}, "a numbat"), claude.user("a wombat")]
    hook("Stop", transcript_path=str(write_lines(world.folder / "s1.jsonl", records)))
    late = claude.user("late", timestamp="2025-01-01")
    hook("Stop", transcript_path=str(write_lines(world.folder / "s1.jsonl", [claude.assistant("done")], "a")))
    thread("import", write_lines(world.folder / "s1-elsewhere.jsonl", [late]))
    for line in ("/thread-reg dec one", "/thread-iso", "/thread-reg dec two"):
        hook("UserPromptSubmit", prompt=line)
    ctx, said = world.ctx(), world.append("s2", "No, use pnpm")
    with ctx.store.transaction():
        Learned(ctx.store, "signal").put("key", {"kind": "fix", "text": "use pnpm"})
        picks.add(ctx.store, [picks.Picked(said, 4, 12, picks.Pick("pnpm", "", "command", ("npm",), 4, True))])
        picks.note_read(ctx.store, [said.id])
        note_usage(ctx.store, said.id, Usage("request", "opus", 1, 2, 3, 4))
    thread("share")
    thread("forget", "dec-1", "--yes")
    thread("forget", "--text", "wombat", "--project", world.project, "--yes")
    counts, backup = [query(f"SELECT count(*) FROM {table}") for table in EXPORTED], thread("export").out
    assert [(0,)] not in counts
    use_home(home().parent / "other")
    thread("import", "-", stdin=backup)
    assert [query(f"SELECT count(*) FROM {table}") for table in EXPORTED] == counts
