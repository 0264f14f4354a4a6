"""Many processes at once, a full disk and a folder that cannot be written."""

import ctypes
import os
import random
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from core.config import Home
from core.learning.entries import drafts, library
from core.learning.entries.drafts import file_problems
from core.learning.entries.entry import Entry
from core.serve.contexts import Contexts
from core.store.database import Patience
from tests.proofs.support import (
    Child,
    assert_stores_are_sound,
    bodies,
    event,
    home,
    hook,
    improve,
    in_child,
    jsonl,
    needs_posix,
    query,
    scaled,
    thread,
    use_home,
)

pytestmark = needs_posix
PROCESSES = 16
_NEW_USERS, _NEW_MOUNTS, _READ_ONLY, _REMOUNT, _BIND = 0x10000000, 0x20000, 1, 32, 4096


def all_at_once(work):
    """Runs `work(number)` in each process and returns the results."""
    gate, opener = os.pipe()

    def wait_then_work(number):
        return lambda tell: (os.read(gate, 1), tell(work(number)))

    children = [Child(wait_then_work(number)) for number in range(PROCESSES)]
    os.write(opener, b"x" * PROCESSES)
    results = [told for child in children for told in child.wait()]
    for end in (gate, opener):
        os.close(end)
    assert len(results) == PROCESSES
    return results


def warm_up(folder):
    """Loads the modules once, where each child would otherwise do it."""
    kept = home()
    use_home(folder / "warm")
    hook("UserPromptSubmit", prompt="/thread-reg dec warm")
    improve("add", "lesson", "--title", "warm", "--prevention", "warm")
    thread("search", "warm")
    use_home(kept)


@pytest.mark.parametrize("attempt", range(scaled(1, 8)))
def test_writers_that_meet_on_a_fresh_store_lose_nothing(tmp_path, attempt):
    turns = range(scaled(3, 10))

    def work(number):
        for turn in turns:
            steps = [
                lambda n=turn: thread("reg", "dec", f"decision {number} {n}"),
                lambda n=turn: hook("UserPromptSubmit", f"s{number}", prompt=f"said {number} {n}"),
                lambda n=turn: thread("import", "-", stdin=jsonl(event(f"m{n}", f"common {n}", session="imported"))),
                lambda: thread("search", "said", code=None).err.startswith("Error") and pytest.fail("search failed"),
            ]
            for step in random.Random(f"{attempt} {number} {turn}").sample(steps, len(steps)):
                step()

    warm_up(tmp_path)
    all_at_once(work)
    said = [f"said {number} {turn}" for number in range(PROCESSES) for turn in turns]
    assert sorted(bodies()) == sorted(said + [f"common {turn}" for turn in turns])
    assert sorted(row["number"] for row in thread("reg", "dec", "--json").data["records"]) == [*range(1, len(said) + 1)]
    found = thread("search", "said", "--kind", "user_message", "--limit", 1000, "--json").data["results"]
    assert sorted(hit["body"] for hit in found) == sorted(said)
    assert not list(home().glob("health/*.failure"))
    assert_stores_are_sound()


def test_one_of_many_who_supersede_a_decision_wins():
    thread("reg", "dec", "the first")
    codes = all_at_once(lambda number: thread("reg", "dec", f"rival {number}", "--supersedes", 1, code=None).code)
    assert sorted(codes) == [0] + [1] * (PROCESSES - 1)
    assert query("SELECT status FROM records ORDER BY number") == [("superseded",), ("active",)]


def test_hooks_that_find_the_store_locked_are_caught_up_later():
    thread("reg", "dec", "the first")
    [path] = home().glob("projects/*/memory.db")
    gate, opener = os.pipe()
    held, holder = os.pipe()

    def hold(_):
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            os.write(holder, b"x")
            os.read(gate, 1)

    turns, child = range(scaled(2, 25)), Child(hold)
    os.read(held, 1)
    try:
        all_at_once(lambda number: [hook("UserPromptSubmit", f"s{number}", prompt=f"{number} {n}") for n in turns])
    finally:
        os.write(opener, b"x")
        child.wait()
    # Every process catches up at once, and each moment is still taken in one time.
    all_at_once(lambda _: thread("stats").code)
    assert sorted(bodies()) == sorted(f"{number} {n}" for number in range(PROCESSES) for n in turns)


@pytest.mark.parametrize("attempt", range(scaled(1, 4)))
def test_writers_that_meet_on_the_markdown_files_lose_nothing(tmp_path, attempt):
    turns = range(scaled(2, 6))
    warm_up(tmp_path)
    for name in ("contested", *range(PROCESSES)):
        entry = Entry(f"draft-{name}", f"Draft {name}", prevention=f"rule {name}")
        drafts.write(Home.find(), entry, "test", "2026-01-01T00:00:00.000Z")

    def work(number):
        won = improve("approve" if number % 2 else "reject", "draft-contested", code=None).code == 0
        for turn in turns:
            improve("add", "lesson", "--title", f"Lesson {number} {turn}", "--prevention", f"do {number} {turn}")
            improve("add", "recipe", "--title", f"Recipe {number} {turn}", "--solution", f"run {number} {turn}")
        improve("approve", f"draft-{number}")
        improve("edit", f"draft-{number}", "--keywords", f"word{number}")
        return won

    assert sum(all_at_once(work)) == 1
    entries = {entry.title: entry for entry in library.all_entries(Home.find())}
    for number in range(PROCESSES):
        assert entries[f"Draft {number}"].keywords == f"word{number}"
        assert all(f"{kind} {number} {turn}" in entries for kind in ("Lesson", "Recipe") for turn in turns)
    assert ("Draft contested" in entries) + len(library.rejections(Home.find())) == 1
    assert drafts.paths(Home.find()) == file_problems(Home.find()) == []


def enter_namespaces(flags):
    """For a forked child alone: its mounts are its own, and end with it."""
    user, group = os.getuid(), os.getgid()
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(flags):
        pytest.skip("needs Linux user namespaces")
    if flags & _NEW_MOUNTS:
        try:
            for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
                Path("/proc/self", name).write_text(text)
        except OSError:
            pytest.skip("needs Linux user namespaces")


def mount(source, target, kind=None, flags=0, options=None):
    if ctypes.CDLL(None).mount(bytes(source), bytes(target), kind, ctypes.c_ulong(flags), options):
        pytest.skip("needs the right to mount in a user namespace")


def fill_disk(path, leaving):
    with path.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(b"x" * 4096)
        file.truncate(max(0, file.tell() - leaving))


def remember_something():
    thread("import", "-", stdin=jsonl(event("m1", "the indexed walrus")))
    thread("reg", "dec", "feed the walrus")
    improve("add", "lesson", "--title", "Walrus care", "--prevention", "keep it wet", "--keywords", "walrus")
    hook("UserPromptSubmit", prompt="the unindexed walrus")


def assert_memory_is_readable():
    found = thread("search", "walrus").out
    for text in ("the indexed walrus", "the unindexed walrus", "feed the walrus", "Walrus care"):
        assert text in found, found
    assert "the unindexed walrus" in thread("grep", "walrus").out
    assert "the indexed walrus" in thread("cat", "event-1").out
    assert "feed the walrus" in thread("card").out
    assert "keep it wet" in improve("inject", "walrus").out
    for words in (["ls"], ["why", "dec-1"], ["stats"], ["export"], ["view", "--output", "-"], ["cfm"], []):
        thread(*words)
    for words in (["list"], ["drafts"], ["stats"], ["rules"]):
        improve(*words)


@pytest.mark.parametrize("free_kb", scaled((0, 40, 120), range(0, 260, 4)))
def test_a_full_disk_refuses_clearly_and_damages_nothing(free_kb):
    def scenario():
        enter_namespaces(_NEW_USERS | _NEW_MOUNTS)
        home().mkdir()
        mount(home(), home(), b"tmpfs", options=b"size=2m")
        remember_something()
        thread("config", "budget_chars", 5000)
        fill_disk(filler := home() / "filler", free_kb * 1024)
        assert_memory_is_readable()
        assert "feed the walrus" in str(hook("SessionStart", "s2"))
        noise = random.Random(free_kb).randbytes(9000).hex()
        lines = jsonl(*(event(f"n{n}", f"{n} {noise}") for n in range(20)))
        attempts = {
            "second thoughts": thread("reg", "dec", f"second thoughts {noise}", "--supersedes", 1, code=None),
            "Late lesson": improve("add", "lesson", "--title", "Late lesson", "--prevention", noise[:900], code=None),
            "\n5001\n": thread("config", "budget_chars", 5001, code=None),
            "19 " + noise: thread("import", "-", stdin=lines, code=None),
        }
        assert "decision" not in hook("UserPromptSubmit", prompt="a prompt is never held up")
        filler.unlink()
        now = thread("export", "--all").out + thread("config", "budget_chars").out
        for text, ran in attempts.items():
            assert (text in now) == (ran.code == 0), (text[:20], ran.err)
            assert ran.code == 0 or any(cause in ran.err for cause in ("is full", "has room", "No space")), ran.err
        assert [row["status"] for row in thread("reg", "dec", "--json").data["records"]].count("active") == 1
        assert not list(home().rglob("*.tmp"))
        thread("import", "-", stdin=lines)
        assert len([body for body in bodies() if noise in body]) == 20
        assert_stores_are_sound()

    in_child(scenario)


def mount_read_only():
    enter_namespaces(_NEW_USERS | _NEW_MOUNTS)
    mount(home(), home(), flags=_BIND)
    inherited = os.statvfs(home()).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    mount(home(), home(), flags=_BIND | _REMOUNT | _READ_ONLY | inherited)


def take_away_permissions():
    for path in (home(), *home().rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)
    if os.getuid() == 0:  # in a namespace that maps nobody, root has only an owner's rights
        enter_namespaces(_NEW_USERS)


@pytest.mark.parametrize("protect", [mount_read_only, take_away_permissions])
@pytest.mark.parametrize("state", ["closed", "no index", "writer killed"])
def test_a_read_only_folder_still_answers_and_refuses_writes_clearly(protect, state):
    def die_with_the_log_open(_):
        [path] = home().glob("projects/*/memory.db")
        (db := sqlite3.connect(path)).execute("SELECT * FROM events").fetchall()
        thread("reg", "gol", "only in the write-ahead log")
        os._exit(bool(db))

    def scenario():
        protect()
        assert_memory_is_readable()
        assert ("write-ahead" in thread("reg", "gol").out) == (state == "writer killed")
        for ran in (
            thread("reg", "dec", "no room", code=1),
            thread("import", "-", stdin=jsonl(event("m2", "no room")), code=1),
            thread("config", "budget_chars", 5001, code=1),
            thread("forget", "event-1", "--yes", code=1),
            improve("add", "lesson", "--title", "No room", "--prevention", "none", code=1),
        ):
            assert any(cause in ran.err.lower() for cause in ("permission", "read-only")), ran.err
        assert "feed the walrus" in str(started := hook("SessionStart", "s2"))
        assert "problem" in started["systemMessage"]
        assert "not applied" in hook("UserPromptSubmit", prompt="/thread-iso")["reason"]

    remember_something()
    if state == "no index":
        next(home().glob("projects/*/index.db")).unlink()
    elif state == "writer killed":
        Child(die_with_the_log_open).wait()
    in_child(scenario)


def test_a_server_that_can_only_read_sees_what_is_written_later():
    remember_something()
    requests, asker = os.pipe()
    asked, teller = os.pipe()

    def serve(tell):
        mount_read_only()
        contexts = Contexts(Home.find(), Patience())
        for _ in range(2):
            tell(len(contexts.get(os.getcwd(), None).records.open("decision")))
            os.write(teller, b"x")
            os.read(requests, 1)

    child = Child(serve)
    os.close(teller)
    os.read(asked, 1)
    thread("reg", "dec", "wash the walrus")
    os.write(asker, b"xx")
    assert child.wait() == [1, 2]
