"""What a released version stored must open, whole, in every later one. Never regenerate a frozen folder."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from core.store.migrations import STEPS

FROZEN = sorted(Path(__file__).parent.glob("format-*"))
PROJECT = ("--project", "/frozen/project")


def test_every_format_has_a_frozen_store():
    assert [folder.name for folder in FROZEN] == [f"format-{number}" for number in range(1, len(STEPS) + 1)]


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    return now == then


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda folder: folder.name)
def test_a_frozen_store_opens_whole_and_takes_writes(world, frozen):
    shutil.copytree(frozen / "home", world.home.data)
    then = [json.loads(line) for line in (frozen / "export.jsonl").read_text(encoding="utf-8").splitlines()[1:]]
    now = [json.loads(line) for line in world.run("thread", "export", *PROJECT).stdout.splitlines()[1:]]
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


def test_migrating_gives_the_same_tables_as_starting_afresh(world):
    shutil.copytree(FROZEN[0] / "home", world.home.data)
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
