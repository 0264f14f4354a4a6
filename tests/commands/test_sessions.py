"""Finding a session, reading it, and taking it up again."""

import json
import os
import shlex

import pytest

from core import clock
from core.commands import query_tool
from core.commands.sessions import ls, projects, resume, show
from core.errors import NotFoundError, ThreadError
from core.memory import digests
from core.text.dates import typed_time
from tests.transcripts import Claude, write_lines

FIRST, SECOND = "aaaa1111-0000-4000-8000-000000000001", "bbbb2222-0000-4000-8000-000000000002"
ELSEWHERE = "/Users/someone/code/shop"


@pytest.fixture
def history(world, scratch_home):
    """One session that Claude Code still has, and an earlier one from a teammate's machine."""
    theirs = Claude(ELSEWHERE, FIRST, gitBranch="kim/maintenance-12", timestamp="2026-03-02T09:00:00.000Z")
    records = [
        theirs.user("Round the basket totals half up"),
        *theirs.tool("Read", {"file_path": f"{ELSEWHERE}/src/tax.py"}, "TOOL OUTPUT"),
        theirs.assistant("Looked."),
        theirs.user("make invoices use the same rounding rule"),
        *theirs.tool("Edit", {"file_path": f"{ELSEWHERE}/src/invoice.py"}, "ok"),
        *theirs.tool("Bash", {"command": "make check"}, "TOOL OUTPUT", error=True),
        theirs.assistant("Invoices use `Decimal<T>` now; it's </thread_recall> done."),
    ]
    write_lines(world.folder / "theirs" / "a.jsonl", records)
    mine = Claude(world.project, SECOND, gitBranch="main", timestamp="2026-03-09T09:00:00.000Z")
    records = [mine.user("Why is the invoice export slow?"), *mine.tool("Read", {"file_path": "src/invoice.py"}, "")]
    kept = write_lines(scratch_home / ".claude" / "projects" / "shop" / f"{SECOND}.jsonl", records)
    from core.commands import importing

    importing.run(world.ctx(), [str(world.folder / "theirs"), str(kept)], into_this_project=True)
    world.append("silent", "an app said this", "notice")


def listed(world, *target, **options):
    return [row["session"] for row in ls.run(world.ctx(), *target, **options).data["results"]]


def test_ls_names_sessions_by_title_and_narrows_them(world, history):
    reply = ls.run(world.ctx())
    assert reply.data["total"] == 2 and "Round the basket totals half up · kim/maintenance-12 · 1 file" in reply.text
    assert listed(world) == listed(world, harness="claude") == listed(world, oldest_first=True)[::-1] == [SECOND, FIRST]
    assert listed(world, since="2026-03-03") == listed(world, branch="main") == [SECOND]
    assert listed(world, until="2026-03-02") == listed(world, branch="maintenance-12") == [FIRST]
    assert "the latest was on 2026-03-09" in ls.run(world.ctx(), harness="codex").notes[0]


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [("yesterday", "03-10", "03-10"), ("Monday", "03-09", "03-09"), ("last wednesday", "03-04", "03-04"),
     ("last week", "03-02", "03-08"), ("last month", "02-01", "02-28"), ("2w", "02-25", "02-25")],
)  # fmt: skip
def test_a_day_may_be_counted_back_from_today(monkeypatch, typed, first, last):
    monkeypatch.setattr(clock, "now", lambda: "2026-03-11T12:00:00.000Z")
    times = typed_time(typed), typed_time(typed, end_of_day=True)
    assert [clock.local(time) for time in times] == [f"2026-{first} 00:00", f"2026-{last} 23:59"]


@pytest.mark.parametrize("path", ["src/invoice.py", "invoice.py", "src"])
def test_a_files_story_says_what_each_change_was_for(world, history, path):
    changed, *others = ls.run(world.ctx(), path).data["results"]
    assert (changed["session"], changed["path"], changed["edits"]) == (FIRST, "src/invoice.py", 1)
    assert changed["purpose"] == "make invoices use the same rounding rule"
    assert [(row["session"], "edits" in row) for row in others] == [(SECOND, False)]


def test_show_gives_the_digest_and_the_conversation_with_calls_folded(world, history):
    reply = show.run(world.ctx(), "aaaa1111")
    assert [(entry["role"], entry["text"][:16], entry["failed"]) for entry in reply.data["conversation"]] == [
        ("user", "Round the basket", False),
        ("tool", "Read src/tax.py", False),
        ("assistant", "Looked.", False),
        ("user", "make invoices us", False),
        ("tool", "Edit src/invoice", False),
        ("tool", "Bash make check", True),
        ("assistant", "Invoices use `De", False),
    ]
    request = json.loads(json.dumps(reply.data))["digest"]["request"]
    assert show.run(world.ctx(), request["event"]).text == reply.text
    assert "TOOL OUTPUT" not in show.run(world.ctx(), "aaaa1111", brief=True).text
    assert show.run(world.ctx()).data["digest"]["session"] == SECOND


def test_an_isolated_turn_is_neither_shown_nor_handed_on(world, history):
    for body in ("/thread-iso", "rotate the zebrafish credentials"):
        world.append(SECOND, body)
    assert "zebrafish" in show.run(world.ctx(SECOND), SECOND).text
    assert "zebrafish" not in show.run(world.ctx(), SECOND).text + ls.run(world.ctx()).text
    assert "zebrafish" not in repr(
        resume.plan(world.ctx(SECOND), digests.get(world.ctx(SECOND), SECOND), "codex").words
    )


def test_resume_reopens_what_the_harness_still_has_and_hands_over_the_rest(world, history):
    def command(*words):
        planned = world.json("thread", "resume", *words)
        assert planned["folder"] == str(world.project)
        return planned["command"]

    assert command("bbbb") == ["claude", "--resume", SECOND]
    *start, prompt = command("aaaa")
    assert start == ["claude", "--"]
    line = world.run("thread", "resume", "aaaa", "--print").stdout
    if os.name == "nt":
        assert line.startswith(f"cd {world.project}; & claude -- 'Take up") and "it''s" in line
    else:
        assert shlex.split(line) == ["cd", str(world.project), "&&", *start, prompt]
    assert "Changed: src/invoice.py" in prompt and prompt.count("</thread_recall>") == 1
    assert command("bbbb", "--with", "codex")[0] == "codex"
    assert "thread resume bbbb2222" in world.run("thread", "resume", code=2).stderr
    assert "Only the user" in world.run("thread", "resume", "bbbb", code=1, CODEX_THREAD_ID="t").stderr


def test_sessions_are_listed_whole_while_another_process_writes(world):
    world.append("s1", "hello")
    with world.ctx().store.transaction():
        assert listed(world) == ["s1"]


def test_a_short_id_is_more_than_the_prefix_that_a_harness_gives_every_id(world):
    for session in (f"session_{FIRST}", f"session_{SECOND}"):
        world.append(session, "hello")
    names = [digest.name for digest in digests.latest(world.ctx())]
    assert {show.run(world.ctx(), name).data["digest"]["session"][-1] for name in names} == {"1", "2"}


def test_a_session_of_no_known_harness_names_the_other_ways(world):
    world.append("s1", "hello")
    with pytest.raises(ThreadError, match="add --with"):
        resume.plan(world.ctx(), digests.get(world.ctx(), "s1"))


def test_a_folder_without_memory_points_to_the_projects_and_not_to_an_import(world, history, scratch_home):
    ctx = world.ctx(project=scratch_home)
    [row] = projects.run(ctx).data["projects"]
    assert (row["project"], row["sessions"], row["exists"]) == (str(world.project), 2, True)
    for words in (["ls"], ["search", "basket"], ["grep", "basket"], ["show"], ["cat", "event-1"], ["stats"], []):
        done = world.run("thread", *words, cwd=scratch_home, code=None)
        assert "thread projects" in done.stdout + done.stderr and "thread import" not in done.stdout + done.stderr
    with pytest.raises(NotFoundError, match=f"aaaa1111@{row['tag']}"):
        show.run(ctx, "aaaa1111")
    everywhere = ls.run(ctx, all_projects=True).data["results"]
    assert show.run(ctx, everywhere[1]["id"]).data["digest"]["session"] == FIRST


def test_a_teammates_folder_is_noticed_until_it_is_taken_in(world):
    world.slash("/reg dec use SQLite")
    world.slash("/share")
    assert "import .thread-memory" not in world.run("thread").stdout
    teammate = {"THREAD_HOME": world.folder / "teammate"}
    assert "thread import .thread-memory" in world.run("thread", **teammate).stdout
    world.run("thread", "import", ".thread-memory", **teammate)
    assert "import .thread-memory" not in world.run("thread", **teammate).stdout


def test_the_model_gets_a_files_story_for_its_bare_path(world, history):
    answer = json.loads(query_tool.run(world.ctx(), {"target": "src/invoice.py"}).text)
    assert answer["results"][0]["body"].endswith("half up”, for: make invoices use the same rounding rule")
