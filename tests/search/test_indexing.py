"""The index is derived: whatever happens to it, search answers from the log."""

import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from core.commands import search
from core.errors import BusyError
from core.search import indexing
from core.store.database import IN_A_HOOK


@pytest.fixture
def indexed(world):
    world.append("s", "first heron")
    indexing.update_index(ctx := world.ctx())
    ctx.close()
    return indexing.index_path(ctx)


def test_catches_up_in_steps_into_a_private_file_without_the_text(world):
    for number in range(3):
        world.append("s", f"the whole sentence number {number}")
    ctx = world.ctx()
    assert indexing.backlog(ctx) == 3
    indexing.update_index(ctx, seconds=1e-9)
    assert indexing.backlog(ctx) == 2
    indexing.update_index(ctx)
    assert indexing.backlog(ctx) == 0
    if os.name == "posix":
        assert stat.S_IMODE(os.stat(indexing.index_path(ctx)).st_mode) == 0o600
    with open(indexing.index_path(ctx), "rb") as file:
        assert b"whole sentence" not in file.read()
    assert len(search.run(ctx, "sentence").data["results"]) == 3


def test_a_project_without_a_store_gets_nothing_on_disk(finder, world):
    indexing.update_index(world.ctx())
    assert finder.hits("anything 身份") == []
    assert not os.path.exists(world.home.data)


@pytest.mark.parametrize("damage", ["deleted", "garbage", "truncated", "pages", "other format", "table dropped"])
def test_a_long_lived_process_recovers_from(damage, indexed, world):
    ctx = world.ctx()
    assert search.run(ctx, "heron").ok
    if damage == "deleted":
        os.remove(indexed)
    elif damage == "truncated":
        os.truncate(indexed, 5000)
    elif damage in ("garbage", "pages"):
        with open(indexed, "r+b") as file:
            file.seek(0 if damage == "garbage" else 4096)
            file.write(b"\xff" * 8192)
    else:
        with closing(sqlite3.connect(indexed, isolation_level=None)) as db:
            db.execute("PRAGMA user_version = 999" if damage == "other format" else "DROP TABLE facts")
    world.append("s", "second heron")
    assert len(search.run(ctx, "heron").data["results"]) == 2
    assert indexing.backlog(ctx) == 0


def test_a_new_epoch_drops_erased_words_from_the_file(finder, indexed, world):
    with (store := world.ctx().store).transaction():
        db = store.db
        db.execute("UPDATE events SET body = 'first egret'")
        db.execute("UPDATE counters SET value = value + 1 WHERE name = 'epoch'")
    assert (finder.bodies("heron"), finder.bodies("egret")) == ([], ["first egret"])
    with open(indexed, "rb") as file:
        assert b"heron" not in file.read()


def test_a_restored_backup_is_indexed_afresh(finder, indexed, world, tmp_path):
    store = world.ctx().store.path
    shutil.copy(store, tmp_path / "backup")
    world.append("s", "lost ibis")
    assert finder.hits("ibis")
    world.close()
    shutil.copy(tmp_path / "backup", store)
    world.append("s", "newer stork")
    assert (finder.bodies("ibis"), finder.bodies("stork")) == ([], ["newer stork"])


def test_a_locked_index_stops_a_hook_but_not_a_search(finder, indexed, world):
    world.append("s", "second heron")
    with closing(sqlite3.connect(indexed, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with pytest.raises(BusyError):
            indexing.update_index(world.ctx().but(patience=IN_A_HOOK), seconds=0.01)
        assert set(finder.bodies("heron")) == {"first heron", "second heron"}


@pytest.mark.parametrize("has_index", [True, False])
def test_a_read_only_folder_still_answers_with_the_newest_events(finder, indexed, world, monkeypatch, has_index):
    world.append("s", "second heron")
    world.append("other", "private heron", private=True)
    if not has_index:
        os.remove(indexed)
    folder = os.path.dirname(indexed)

    def files():
        return {name: os.stat(os.path.join(folder, name)).st_mtime_ns for name in os.listdir(folder)}

    before = files()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # file modes do not bind root
    assert set(finder.bodies("heron")) == {"first heron", "second heron"}
    assert files() == before


@pytest.mark.parametrize("module", ["core.search.indexing", "core.commands.query_tool"])
def test_what_hooks_and_hosts_import_is_light(world, module):
    script = f"import sys; known = set(sys.modules); import {module}; print(*set(sys.modules) - known)"
    loaded = world.run(sys.executable, "-I", "-c", script).stdout.split()
    assert not {"whoosh", "jieba", "rich", "typer", "dataclasses", "pathlib"} & set(loaded)
