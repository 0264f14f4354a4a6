"""Writers killed at random moments: nothing acknowledged is lost, and nothing is half applied."""

import random
import shutil
import time
from itertools import count, pairwise

import pytest

from core.config import Home
from core.history import line_source
from core.learning.entries import drafts, library
from core.learning.entries.drafts import file_problems
from core.learning.entries.entry import Entry
from core.store import migrations
from tests.proofs.support import (
    Child,
    assert_stores_are_sound,
    bodies,
    event,
    home,
    hook,
    improve,
    jsonl,
    needs_posix,
    query,
    scaled,
    thread,
    use_home,
)
from tests.transcripts import Claude, codex, codex_message, dsh_log, dsh_user, write_lines

pytestmark = needs_posix


class Killer:
    def __init__(self):
        self._random = random.Random(7)
        self.seconds = 0.08
        self.landed = self.missed = 0

    def calibrate(self, work):
        start = time.monotonic()
        Child(work).wait()
        self.seconds = time.monotonic() - start

    def rounds(self, long):
        """Until enough kills have landed inside the work; one that comes too late proves nothing."""
        numbers = count()
        while self.landed < scaled(8, long):
            yield next(numbers)

    def strike(self, work):
        child = Child(work)
        time.sleep(self._random.uniform(0, self.seconds))
        told = child.kill()
        self.landed += not child.has_finished
        self.missed += child.has_finished
        self.seconds *= 0.9 if child.has_finished else 1.01
        return told


@pytest.fixture
def killer():
    yield (made := Killer())
    print(f"\n{made.landed} kills landed inside the work, {made.missed} after it")


def start_from(template=None):
    shutil.rmtree(home(), ignore_errors=True)
    if template:
        shutil.copytree(template, home())


def test_what_a_hook_answered_for_is_stored_once_and_found(killer):
    def talk(tell):
        for turn in range(3):
            hook("UserPromptSubmit", prompt=f"said{turn}", prompt_id=f"p{turn}")
            tell(f"said{turn}")
            use = {"tool_name": "Bash", "tool_use_id": f"c{turn}", "tool_input": {"command": "ls"}}
            hook("PostToolUse", **use, tool_response=f"listed{turn}")
            tell(f"listed{turn}")
            hook("Stop", last_assistant_message=f"answered{turn}", prompt_id=f"p{turn}")
            tell(f"answered{turn}")

    talk(lambda _: None)
    start_from()
    killer.calibrate(talk)
    for _ in killer.rounds(250):
        start_from()
        acknowledged = killer.strike(talk)
        stored = bodies()
        said = list(filter(None, stored))
        assert set(acknowledged) <= set(said) and len(said) == len(set(said)) <= len(acknowledged) + 1
        assert stored.count(None) == sum(body.startswith("listed") for body in said), "a call without its result"
        if said:
            assert {hit["body"] for hit in thread("search", *said, "--json").data["results"]} >= set(said)
        assert_stores_are_sound()


def test_a_decision_is_superseded_wholly_or_not_at_all(killer, tmp_path):
    def supersede(tell):
        for number in range(1, 7):
            if number % 2:
                thread("reg", "dec", f"version {number + 1}", "--supersedes", number)
            else:
                hook("UserPromptSubmit", prompt=f"/thread-reg dec version {number + 1} --supersedes {number}")
            tell(number + 1)

    thread("reg", "dec", "version 1")
    template = shutil.copytree(home(), tmp_path / "template")
    supersede(lambda _: None)
    start_from(template)
    killer.calibrate(supersede)
    for _ in killer.rounds(200):
        start_from(template)
        acknowledged = max(killer.strike(supersede), default=1)
        rows = thread("reg", "dec", "--json").data["records"]
        assert len(rows) in (acknowledged, acknowledged + 1)
        assert [row["status"] for row in rows] == ["active"] + ["superseded"] * (len(rows) - 1)
        for new, old in pairwise(rows):
            assert (new["supersedes"], old["superseded_by"]) == (old["number"], new["number"])
        assert query("SELECT count(*) FROM changes JOIN events ON id = event") == [(2 * len(rows) - 1,)]
        assert len(bodies()) == (len(rows) - 1) // 2, "a typed line that was stored and not applied"
        assert_stores_are_sound()


def test_a_draft_is_approved_wholly_or_still_waits(killer, tmp_path, scratch_home):
    now, skills = "2026-01-01T00:00:00.000Z", scratch_home / ".claude" / "skills"
    skills.mkdir(parents=True)
    old = [Entry(f"old-{n}", f"Habit {n}", prevention=f"old way {n}", confirmed=True) for n in range(4)]
    library.save(Home.find(), *old)
    for n in (0, 1):
        drafts.write(Home.find(), Entry(f"new-{n}", f"New {n}", prevention="new way", supersedes=f"old-{n}"), "x", now)
    for n in (2, 3):
        proposal = old[n].but(id=f"new-{n}", attributed_to=f"{drafts.PROPOSAL_OF}old-{n}")
        drafts.write(Home.find(), proposal, drafts.GRADUATION, now)

    def approve(tell):
        for n in (0, 2, 1, 3):
            improve("approve", f"new-{n}")
            tell(n)

    def reset():
        start_from(template)
        shutil.rmtree(skills, ignore_errors=True)

    template = shutil.copytree(home(), tmp_path / "template")
    approve(lambda _: None)
    reset()
    killer.calibrate(approve)
    for _ in killer.rounds(200):
        reset()
        acknowledged = killer.strike(approve)
        waiting = {draft["id"] for draft in improve("drafts", "--json").data["drafts"]}
        entries = {entry.id: entry for entry in library.all_entries(Home.find())}
        for n in range(4):
            is_approved = f"new-{n}" not in waiting
            assert is_approved or n not in acknowledged
            if n < 2:
                assert (f"new-{n}" in entries, not entries[f"old-{n}"].enabled) == (is_approved, is_approved)
            else:
                skill = skills / f"habit-{n}" / "SKILL.md"
                assert (skill.exists(), bool(entries[f"old-{n}"].skill)) == (is_approved, is_approved)
                assert not is_approved or f"old way {n}" in skill.read_text()
        assert file_problems(Home.find()) == []


@pytest.fixture
def transcripts(tmp_path):
    folder, project = tmp_path / "transcripts", tmp_path / "project"
    claude, lines = Claude(project), []
    for turn in range(30):
        lines += [claude.user({10: "/thread-iso", 20: "/thread-uniso"}.get(turn, f"question {turn}"))]
        lines += claude.tool("Read", {"file_path": f"src/{turn}.py"}, f"content {turn} " * 200)
    write_lines(folder / "s1.jsonl", lines)
    write_lines(folder / "fork.jsonl", [*(line | {"sessionId": "fork"} for line in lines[:45])])
    write_lines(folder / "fork.jsonl", [Claude(project, "fork").user("only in the fork")], "a")
    rollout = [codex("session_meta", id="c1", cwd=str(project))]
    for turn in range(30):
        rollout += [
            codex_message("user", f"ask {turn}"),
            codex("event_msg", type="user_message", message=f"ask {turn}"),
        ]
    write_lines(folder / "rollout.jsonl", rollout)
    write_lines(folder / "d1" / "session.jsonl", dsh_log(project, "d1", *(dsh_user(f"dsh {n}") for n in range(30))))
    write_lines(folder / "lines.jsonl", [event(f"m{n}", f"line {n}", session="e1") for n in range(30)])
    return folder


def test_a_resumed_import_equals_a_clean_one(killer, transcripts, monkeypatch):
    def run_import(_):
        thread("import", transcripts)

    def outcome():
        return thread("export").lines, thread("search", "question content ask", "--limit", 500, "--json").data

    run_import(None)
    clean = outcome()
    monkeypatch.setattr(line_source, "BATCH_EVENTS", 7)
    start_from()
    killer.calibrate(run_import)
    for _ in killer.rounds(200):
        start_from()
        killer.strike(run_import)
        killer.strike(run_import)
        run_import(None)
        assert outcome() == clean
        assert_stores_are_sound()


def test_an_export_is_restored_wholly_or_not_at_all(killer, transcripts, tmp_path):
    thread("import", transcripts)
    thread("reg", "dec", "use SQLite")
    backup = thread("export").out
    nothing = thread("export", THREAD_HOME=str(tmp_path / "empty")).out

    def restore(_):
        thread("import", "-", stdin=backup)

    use_home(tmp_path / "other")
    killer.calibrate(restore)
    for _ in killer.rounds(50):
        start_from()
        killer.strike(restore)
        assert thread("export").out in (nothing, backup)
        restore(None)
        assert thread("export").out == backup


def test_an_interrupted_migration_leaves_the_old_format_or_the_new(killer, tmp_path, monkeypatch):
    thread("import", "-", stdin=jsonl(*(event(f"m{n}", f"message {n} " * 40) for n in range(1500))))
    thread("reg", "dec", "use SQLite")
    before, released = query("SELECT id, body FROM events"), len(migrations.STEPS)
    template = shutil.copytree(home(), tmp_path / "template")
    step = """ALTER TABLE events ADD COLUMN size INTEGER;
UPDATE events SET size = length(body);
CREATE TABLE copies AS SELECT * FROM events;
CREATE INDEX events_by_size ON events (size, body)"""
    monkeypatch.setattr(migrations, "STEPS", (*migrations.STEPS, step))

    def open_store(_):
        assert "use SQLite" in thread("reg", "dec").out

    killer.calibrate(open_store)
    for _ in killer.rounds(100):
        start_from(template)
        killer.strike(open_store)
        [(version,)] = query("PRAGMA user_version")
        added = query("SELECT 1 FROM sqlite_master WHERE name IN ('copies', 'events_by_size') OR sql LIKE '%size INT%'")
        assert (version, len(added)) in ((released, 0), (released + 1, 3))
        open_store(None)
        assert query("SELECT id, body FROM events WHERE size = length(body) ORDER BY id") == before
        assert_stores_are_sound()
