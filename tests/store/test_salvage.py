from pathlib import Path

import pytest

from tests.transcripts import Claude, exported, write_lines

PAGE = 4096


def torn_page(data):
    start = data.index(b"message 300 ") // PAGE * PAGE
    return data[:start] + b"\xff" * PAGE + data[start + PAGE :]


DAMAGE = {
    "a torn page": torn_page,
    "a lost header": lambda data: bytes(100) + data[100:],
    "cut short": lambda data: data[: -6 * PAGE],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_repair_keeps_what_it_can_read_and_an_import_fills_the_gaps(world, damage):
    world.run("thread", "repl", "--session", "A", stdin="/reg dec use JWT\n/iso\n/reg dec bluefalcon\n")
    claude = Claude(world.project)
    source = write_lines(
        world.folder / "s1.jsonl", [claude.user(f"message {number} " + "x" * 100) for number in range(600)]
    )
    world.run("thread", "import", source)
    path = Path(world.ctx().store.path)
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))

    assert "--repair" in world.run("thread", "doctor", code=1).stdout
    world.run("thread", "doctor", "--repair")
    assert [aside.read_bytes() for aside in path.parent.glob("*.damaged-*Z")] == [damaged]
    assert len(exported(world)) > 450
    assert [row["text"] for row in world.json("thread-reg", "dec")["records"]] == ["use JWT"]
    assert world.json("thread-reg", "dec", "next", "--session", "A")["isolated"]
    world.run("thread", "import", source)
    assert len(exported(world)) == 600


def test_repair_rebuilds_a_damaged_index(world):
    world.append("A", "a numbat")
    world.run("thread", "search", "numbat")
    Path(world.ctx().project.folder, "index.db").write_bytes(b"garbage" * 1000)
    assert "FAIL index" in world.run("thread", "doctor", code=1).stdout
    assert "index: up to date" in world.run("thread", "doctor", "--repair").stdout
