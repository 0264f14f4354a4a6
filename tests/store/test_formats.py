"""What a released version stored must open, whole, in every later one. Never regenerate a frozen folder."""

import itertools
import json
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from core.store.migrations import STEPS, migrate
from core.store.shared_files import written_files
from tests.proofs.support import Child, assert_stores_are_sound, bodies, hook, needs_posix, thread
from tests.store.frozen import thaw

FROZEN = sorted(Path(__file__).parent.glob("format-*"))
PROJECT = ("--project", "/frozen/project")


def test_every_format_has_a_frozen_store():
    formats = sorted({int(folder.name.split("-")[1]) for folder in FROZEN})
    assert formats == list(range(1, len(STEPS) + 1))


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    return now == then


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda folder: folder.name)
def test_a_frozen_store_opens_whole_and_takes_writes(world, frozen):
    thaw(frozen, world.home.data)
    then = [json.loads(line) for line in (frozen / "export.jsonl").read_text(encoding="utf-8").splitlines()[1:]]
    now = [json.loads(line) for line in world.run("thread", "export", *PROJECT).stdout.splitlines()[1:]]
    then[0]["root"] = os.path.realpath(then[0]["root"])
    assert len(then) > 20 and [item for item in then if not any(holds(other, item) for other in now)] == []
    card = world.run("thread", "card", *PROJECT).stdout
    assert (
        all(part in card for part in ("use cookies", "never use npm", "be brief", "docs/plan.md"))
        and "bluefalcon" not in card
    )
    assert "quokka" in world.run("thread", "search", "quokka", *PROJECT).stdout
    assert "use .nvmrc" in world.run("improve", "inject", "upgrade node", *PROJECT).stdout
    assert world.json("thread-reg", "dec", "use passkeys", "--supersedes", "2", *PROJECT)["number"] == 4


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda folder: folder.name)
def test_a_frozen_export_restores(world, frozen):
    world.run("thread", "import", frozen / "export.jsonl")
    assert "replaced dec-1" in world.run("thread", "why", "dec-2").stdout


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda folder: folder.name)
def test_migrating_gives_the_same_tables_as_starting_afresh(world, frozen):
    thaw(frozen, world.home.data)
    world.slash("/reg dec one")
    old, new = (world.ctx(project=folder).store.db for folder in ("/frozen/project", None))
    sql = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert old.execute(sql).fetchall() == new.execute(sql).fetchall()


def test_a_newer_format_is_refused_without_a_write(world):
    world.run("thread-reg", "dec", "one")
    path = Path(world.ctx().store.path)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    for words in ("reg dec two", "search one", "doctor --repair", "forget --everything --yes"):
        assert "upgrade thread-memory" in world.run("thread", *words.split(), code=1).stderr
    assert path.read_bytes() == before


OLD_STATE = {
    "heard": {"ts": "2026-01-01T00:00:00.000Z", "harness": "codex", "host": "77", "cleared": False},
    "live": "2026-01-01T00:00:00.000Z",
    "anchored": True,
    "detected": 7,
    "delta": [3, 0, 3],
    "lessons": {"sent": ["a1"], "matched": ["b2"], "checked": "7 assist"},
    "shared in f00": ["c3"],
}


@pytest.fixture
def old_store(world):
    thaw(FROZEN[0], world.home.data)
    return Path(world.ctx(project="/frozen/project").store.path)


def rows(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


def texts(path):
    return rows(path, "SELECT id, meta, body, private FROM events"), rows(
        path, "SELECT uid, text, private FROM records"
    )


def test_migration_keeps_every_text_and_each_sessions_place(world, old_store):
    for name, value in OLD_STATE.items():
        rows(old_store, f"INSERT INTO session_state VALUES ('live-one', '{name}', '{json.dumps(value)}')")
    before, state = texts(old_store), world.ctx("live-one", "/frozen/project").state
    assert (state.heard_at, state.host, state.has_ended, state.has_card) == (OLD_STATE["live"], "77", False, True)
    assert (state.detected_to, state.delta_cursor, state.lessons_matched) == (7, [3, 0, 3], ["b2"])
    assert state.sent("lessons") == {"a1"} and written_files(state.store) == {"c3"}
    assert texts(old_store) == before


def test_a_session_that_format_1_isolated_is_isolated_in_any_project(world, old_store):
    rows(old_store, "INSERT INTO sessions VALUES ('old', 'codex', NULL)")
    rows(old_store, "INSERT INTO isolation VALUES ('old', '2026-01-01T00:00:00.000Z', NULL, 1)")
    assert world.ctx("old").isolated


def test_an_old_store_that_cannot_be_written_is_read_as_it_is(world, old_store, monkeypatch):
    before = old_store.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # file modes would not stop root
    assert "use cookies" in thread("card", *PROJECT).out and "quokka" in thread("search", "quokka", *PROJECT).out
    assert "Cannot write" in thread("reg", "dec", "one more", *PROJECT, code=1).err
    assert old_store.read_bytes() == before


@needs_posix
def test_a_migration_that_is_killed_at_any_statement_leaves_the_old_store_whole(world, old_store):
    before = texts(old_store)

    def migrate_until(last):
        db, begun = sqlite3.connect(old_store, isolation_level=None), itertools.count()
        db.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the disk
        db.set_trace_callback(lambda _: next(begun) == last and os.kill(os.getpid(), signal.SIGKILL))
        migrate(db)

    for last in itertools.count():
        (child := Child(lambda _, last=last: migrate_until(last))).wait()
        assert texts(old_store) == before
        assert rows(old_store, "PRAGMA user_version") == [(len(STEPS) if child.has_finished else 1,)]
        if child.has_finished:
            break
    assert last > 20 and "use cookies" in thread("card", *PROJECT).out


@needs_posix
def test_hooks_that_race_to_migrate_lose_nothing(world, old_store):
    def prompt(number):
        return lambda _: hook("UserPromptSubmit", f"racer-{number}", cwd="/frozen/project", prompt=f"words {number}")

    for child in [Child(prompt(number)) for number in range(8)]:
        child.wait()
    thread("ls", *PROJECT)  # takes in what a busy hook left in the spool
    assert {f"words {number}" for number in range(8)} <= set(bodies(*PROJECT))
    assert_stores_are_sound()


def test_a_hook_that_meets_a_migration_in_progress_loses_nothing(world, old_store):
    with closing(sqlite3.connect(old_store, isolation_level=None)) as migrating:
        migrating.execute("BEGIN IMMEDIATE")
        hook("UserPromptSubmit", "early", cwd="/frozen/project", prompt="words meanwhile")
    thread("ls", *PROJECT)
    assert "words meanwhile" in bodies(*PROJECT)


def test_an_old_store_that_is_damaged_is_salvaged(world, old_store):
    before = texts(old_store)
    with old_store.open("r+b") as file:
        file.write(b"garbage!" * 4)
    thread("doctor", "--repair", *PROJECT, code=None)
    assert texts(old_store) == before
