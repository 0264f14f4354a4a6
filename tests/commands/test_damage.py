"""Commands that cover every project go on past one that is damaged, and name it."""

import pytest

from tests.proofs.support import event, home, jsonl, thread, use_home
from tests.transcripts import stored_bytes

DAMAGE = {
    "overwritten": lambda data: b"garbage!" * 2000,
    "cut short": lambda data: data[: len(data) // 2],
    "only its header left": lambda data: data[:8192].ljust(len(data), b"x"),
}


@pytest.fixture(autouse=True)
def two_projects(world, scratch_home):
    thread("reg", "fdb", "be brief", "--global")
    for folder in (scratch_home, world.project):
        thread("import", "-", "--project", folder, stdin=jsonl(event("1", "keep the numbat")))


def damage(folder, how="overwritten"):
    [path] = home().glob(f"{folder}/memory.db")
    path.write_bytes(DAMAGE[how](path.read_bytes()))


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_project_is_named_and_the_rest_is_done(scratch_home, how):
    damage("projects/home-*", how)
    advice = f"thread doctor --repair --project {scratch_home}"
    assert advice in thread("forget", "--text", "numbat", "--yes", code=1).err
    backup = thread("export", "--all", code=1)
    assert advice in backup.err and "keep the [forgotten]" in backup.out and backup.lines[-1] == {"type": "end"}
    for words in ("ls --all-projects", "search keep --all-projects", "projects"):
        assert str(scratch_home) in thread(*words.split()).err
    thread("doctor", "--repair", "--project", scratch_home, code=None)
    thread("export", "--all")


def test_a_damaged_global_store_does_not_stop_a_backup():
    damage("global")
    backup = thread("export", "--all", code=1)
    assert "global feedback" in backup.err and backup.out.count("keep the numbat") == 2


def test_a_store_that_lost_its_description_is_neither_skipped_nor_left_holding_a_text(world, scratch_home):
    next(home().glob("projects/home-*/project.json")).write_text("{")
    assert "project.json is lost or damaged" in thread("export", "--all", code=1).err
    thread("forget", "--text", "numbat", "--yes")
    assert b"numbat" not in stored_bytes(world)
    thread("doctor", "--repair", "--project", scratch_home, code=None)
    assert thread("export", "--all").out.count("keep the [forgotten]") == 2


def test_an_export_arrives_in_the_projects_that_are_sound(scratch_home, tmp_path):
    backup = thread("export", "--all").out
    use_home(tmp_path / "laptop")
    thread("reg", "dec", "one", "--project", scratch_home)
    damage("projects/home-*")
    assert f"thread doctor --repair --project {scratch_home}" in thread("import", "-", stdin=backup, code=1).err
    assert "numbat" in thread("ls").out
