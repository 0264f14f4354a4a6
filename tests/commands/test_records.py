"""The six commands."""

import pytest

from core import clock
from core.errors import LimitError, NotFoundError, ThreadError, UsageError
from core.memory.lifecycle import leave_todos
from tests.proofs.support import needs_links


def rows(world, line, session="terminal", *fields, **context):
    fields = fields or ("ref", "status")
    return [tuple(row.get(field) for field in fields) for row in world.slash(line, session, **context).data["records"]]


def test_whatever_a_session_sees_it_can_list_supersede_and_close(world):
    world.slash("/thread-reg dec use JWT", "A")
    world.slash("/thread-reg gol ship it", "A")
    leave_todos(world.ctx("A"))
    assert rows(world, "/thread-cfm", "B") == [("t#1", "pending")]
    world.slash("/thread-reg dec use cookies --supersedes #1", "B")
    world.slash("/thread-rev gol #1", "B")
    assert rows(world, "/reg dec", "B") == [("#2", "active"), ("#1", "superseded")]
    assert rows(world, "/reg gol", "B") == [("#1", "abandoned")]
    assert rows(world, "/cfm", "B") == []


def test_the_same_live_text_is_one_row(world):
    assert world.slash("/reg dec Use C++.").data["created"]
    assert not world.slash("/reg dec use c++", "B").data["created"]
    assert world.slash("/reg dec use C#").data["created"]


def test_superseding_a_closed_or_unknown_decision_writes_nothing(world):
    world.slash("/reg dec one")
    world.slash("/reg dec two --supersedes 1")
    with pytest.raises(ThreadError, match="already superseded; supersede #2"):
        world.slash("/reg dec three --supersedes 1")
    with pytest.raises(NotFoundError, match="no decision #9"):
        world.slash("/reg dec three --supersedes 9")
    assert len(rows(world, "/reg dec")) == 2


def test_a_revoked_row_leaves_lists_and_cards_but_stays_in_the_lineage(world):
    world.slash("/reg dec use JWT")
    world.slash("/reg dec use cookies --supersedes 1")
    world.slash("/rev dec 2")
    assert rows(world, "/reg dec") == [("#1", "superseded")]
    assert "use " not in world.slash("/card").text.replace("How to use ", "")
    assert "replaced by dec-2 (revoked): use cookies" in world.slash("/why dec-1").text


@pytest.mark.parametrize("ids", ["1,2", "1 2", "#1, #2", "dec-1 ２", "all"])
def test_ids_are_taken_as_people_type_them(world, ids):
    for session, text in (("A", "one"), ("A", "two"), ("B", "three")):
        world.slash(f"/reg dec {text}", session)
    world.slash(f"/rev dec {ids}", "A")
    assert rows(world, "/reg dec") == [("#3", "active")]


def test_one_unknown_id_revokes_nothing(world):
    world.slash("/reg dec one")
    with pytest.raises(NotFoundError):
        world.slash("/rev dec 1,7")
    assert rows(world, "/reg dec") == [("#1", "active")]


def test_finishing_a_todo_completes_its_goal_and_a_dropped_one_stays_dropped(world):
    world.slash("/reg gol one")
    world.slash("/reg gol two")
    leave_todos(world.ctx())
    world.slash("/cfm do t#1")
    world.slash("/cfm cnl t#2")
    with pytest.raises(ThreadError, match="already dropped"):
        world.slash("/cfm do t#2")
    assert rows(world, "/reg gol") == [("#2", "active"), ("#1", "completed")]


def test_a_candidate_binds_only_once_confirmed_and_may_be_reworded(world):
    world.slash("/reg dec use JWT")
    world.slash("/reg dec use cokies --propose --supersedes 1", "A")
    assert rows(world, "/reg dec") == [("#1", "active")]
    world.slash("/cfm do c#1 use cookies")
    assert rows(world, "/reg dec", "B", "text", "status", "session") == [
        ("use cookies", "active", "A"),
        ("use JWT", "superseded", "terminal"),
    ]
    assert "came from cand-1 (confirmed)" in world.slash("/why dec-2").text


def test_cancelling_all_reports_both_counts(world):
    world.slash("/reg gol one")
    leave_todos(world.ctx())
    world.slash("/reg dec a --propose")
    world.slash("/reg dec b --propose")
    assert "Dropped 1 todo and ignored 2 candidates" in world.slash("/cfm cnl all").text


def test_candidates_expire_unless_the_setting_says_never(world):
    world.slash("/reg dec maybe redis --propose")

    def later():
        return clock.shifted(clock.now(), 15 * 86_400)

    assert rows(world, "/cfm", now=later) == []
    with pytest.raises(ThreadError, match="expired"):
        world.slash("/cfm do c#1", now=later)
    assert rows(world, "/cfm", now=later, candidate_ttl_days=0) == [("c#1", "pending")]


def test_a_folder_registers_its_visible_files_once(world):
    for name in ("docs/a.md", "docs/.env", "docs/.git/x", "docs/node_modules/y.md", "docs/sub/b.py"):
        (world.project / name).parent.mkdir(parents=True, exist_ok=True)
        (world.project / name).write_text("# Heading\n")
    world.slash(f"/reg ast {world.project / 'docs'}")
    world.slash("/reg ast ./docs/a.md")
    assert rows(world, "/reg ast", "B", "path", "text") == [("docs/sub/b.py", "b.py"), ("docs/a.md", "Heading")]


def test_a_large_folder_says_where_it_stopped(world):
    for number in range(55):
        (world.project / f"{number}.md").touch()
    reply = world.slash("/reg ast .")
    assert len(reply.data["records"]) == 50 and "limit of 50" in reply.text


@needs_links
def test_a_link_put_in_an_assets_place_is_not_read(world, scratch_home):
    (world.project / "a.md").write_text("mine")
    world.slash("/reg ast a.md")
    (scratch_home / "other").write_text("not registered")
    (world.project / "a.md").unlink()
    (world.project / "a.md").symlink_to(scratch_home / "other")
    with pytest.raises(ThreadError, match="link"):
        world.slash("/cat asset-1")


def test_an_isolated_supersede_changes_nothing_for_others_until_published(world):
    world.slash("/reg dec use JWT", "B")
    world.slash("/iso", "A")
    assert "[session A, isolated]" in world.slash("/reg dec draft --supersedes 1", "A").text
    world.slash("/reg dec use cookies --supersedes 2", "A")
    assert rows(world, "/reg dec", "A") == [("#3", "active"), ("#2", "superseded"), ("#1", "superseded")]
    assert rows(world, "/reg dec", "B") == [("#1", "active")]
    for line in ("/rev dec 3", "/why dec-3", "/pub dec 3", "/reg dec x --supersedes 3"):
        with pytest.raises(NotFoundError, match="no decision #3"):
            world.slash(line, "B")
    world.slash("/pub dec 3", "A")
    assert rows(world, "/reg dec", "B", "ref", "status", "superseded_by") == [
        ("#3", "active", None),
        ("#1", "superseded", 3),
    ]
    assert "draft" not in world.slash("/why dec-3", "B").text


def test_rows_derived_from_private_ones_stay_private_after_isolation_ends(world):
    for line in (
        "/iso",
        "/reg gol secret goal",
        "/reg dec secret idea --propose",
        "/uniso",
        "/cfm do c#1",
        "/reg dec secret two --supersedes 1",
    ):
        world.slash(line, "A")
    leave_todos(world.ctx("A"))
    assert "secret" not in world.slash("/card", "B").text
    assert len(rows(world, "/pub", "A")) == 3


def test_the_sharing_phrase_shares_the_kind_named_or_says_that_there_is_none(world):
    for line in ("/iso", "/reg gol the goal", "/reg dec the decision"):
        world.slash(line)
    assert "Shared goal #1" in world.run("thread", "repl", stdin="share that goal\n").stdout
    assert "no isolated feedback" in world.run("thread", "repl", stdin="把这个偏好共享出去\n", code=1).stderr
    assert rows(world, "/reg dec", "B") == []


def test_global_feedback_is_refused_in_isolation(world):
    world.slash("/iso")
    with pytest.raises(ThreadError, match="isolated"):
        world.slash("/reg fdb secret --global")


@pytest.mark.parametrize(
    ("line", "error", "cause"),
    [
        ("/reg dce x", UsageError, "Did you mean dec"),
        ("/reg gol x --propose", UsageError, "dec only"),
        ("/reg dec x --supercedes 1", UsageError, "did you mean --supersedes"),
        ("/reg dec x --supersedes", UsageError, "needs a value"),
        ("/reg dec --supersedes 1", UsageError, "text is missing"),
        ("/reg dec one\n/thread-rev dec all", UsageError, "several pasted"),
        ("/reg ast nope.md", NotFoundError, "nope.md"),
        ("/reg dec " + "x" * 20_001, LimitError, "20,000"),
        ("/rev dec one", UsageError, "not an id"),
        ("/rev dec t#1", UsageError, "todo"),
        ("/cfm do 1", UsageError, "t#1 for a todo"),
        ("/iso now", UsageError, "takes no text"),
        ("/serch x", UsageError, "did you mean /search"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause_and_writes_nothing(world, line, error, cause):
    with pytest.raises(error, match=cause):
        world.slash(line)
    assert world.ctx().records.where() == []


def test_text_arrives_verbatim_with_options_only_at_its_ends(world):
    text = 'don\'t pass --propose or "--force"  to C:\\new\\t 中文'
    assert world.slash(f"/reg dec {text}").data["text"] == text


def test_the_short_commands_work_from_a_shell(world):
    assert "[session terminal]" in world.run("thread-reg", "dec", "use", "JWT").stdout
    assert (
        world.json("thread-reg", "dec", "-", "--supersedes", "1", stdin="\ufeff两行\r\n文字\r\n")["text"]
        == "两行\n文字"
    )
    assert world.run("thread-rev", "dec", "9", code=1).stderr.count("\n") == 1
    assert world.json("thread-reg", "dce", "x", code=2)["status"] == "error"
    assert world.json("thread-iso", THREAD_SESSION="s")["session_isolated"]
    assert world.run("thread-pub", "--session", "s").stdout == ""
    assert not world.json("thread-uniso", "--session", "s")["session_isolated"]
    assert world.json("thread-cfm")["records"] == []


def test_an_agent_records_as_itself_and_is_refused_what_binds_shares_or_erases(world):
    agent = {"CLAUDE_CODE_SESSION_ID": "c1"}
    assert world.json("thread-reg", "dec", "use JWT", **agent)["author"] == "agent"
    assert world.json("thread-reg", "fdb", "never use rm", **agent)["kind"] == "candidate"
    refused = (
        "rev dec 1",
        "cfm do c#1",
        "uniso",
        "pub dec all",
        "forget dec-1 --yes",
        "config budget_chars 900",
        "install codex",
    )
    for line in (*refused, "repl --yes", "reg fdb x --global", "export", "share"):
        assert "Ask them to type" in world.run("thread", *line.split(), code=1, **agent).stderr
    world.slash("/cfm do c#1")
    assert rows(world, "/reg fdb", "B", "bans") == [(["rm"],)]


def test_an_agent_cannot_name_its_way_into_an_isolated_session(world):
    world.slash("/iso", "A")
    world.slash("/reg dec bluefalcon", "A")
    assert "bluefalcon" not in world.run("thread-reg", "dec", "--session", "A", code=1, CODEX_THREAD_ID="B").stdout
    world.run("thread-reg", "dec", "leak", "--session", "terminal", code=1, DSH_SESSION_ID="A")


def test_a_private_decision_is_not_published_against_one_made_meanwhile(world):
    for session, line in (
        ("B", "/reg dec one"),
        ("A", "/iso"),
        ("A", "/reg dec two --supersedes 1"),
        ("B", "/reg dec three --supersedes 1"),
    ):
        world.slash(line, session)
    with pytest.raises(ThreadError, match="--supersedes 3"):
        world.slash("/pub dec 2", "A")
    assert rows(world, "/reg dec", "B") == [("#3", "active"), ("#1", "superseded")]
