"""Records, documents, lessons and recipes in search."""

from core.commands import navigate, search
from core.commands.slash import run_line
from core.learning.entries import library
from core.learning.entries.entry import Entry


def test_memory_that_matches_well_comes_first_and_the_rest_does_not(finder, world):
    event, _ = finder.say("the gateway timeout was raised after the outage", "lunch")
    world.slash("/reg dec use Kong as the API gateway")
    assert finder.ids("which API gateway") == ["dec-1", event.typed_id]
    assert finder.ids("gateway timeout outage raised") == [event.typed_id, "dec-1"]


def test_many_rows_on_one_word_leave_room_for_the_history(finder, world):
    [event] = finder.say("the cache was cold")
    for number in range(12):
        world.slash(f"/reg dec cache rule {number}")
    assert event.typed_id in finder.ids("cache")


def test_a_typo_is_forgiven_unless_it_is_a_word_of_the_log(finder, world):
    world.slash("/reg dec run migrations before the react build")
    for typo in ("migartions", "migratons", "migrrations"):
        [hit] = finder.hits(typo)
        assert [hit["body"][start:end] for start, end in hit["marks"]] == ["migrations"]
    [event] = finder.say("out of reach")
    assert finder.ids("reach") == [event.typed_id]


def test_a_document_is_found_as_it_is_now(finder, world):
    ctx = world.ctx()
    (plan := world.project / "plan.md").write_text("# Rollout\n" + "filler words\n" * 200 + "ask the pelican")
    run_line(ctx, "/reg ast plan.md")
    [hit] = search.run(ctx, "pelican").data["results"]
    assert (hit["id"], hit["path"]) == ("asset-1", "plan.md") and "pelican" in hit["body"]
    plan.write_text("# Rollout\nask the toucan")
    assert (finder.ids("pelican"), finder.ids("toucan")) == ([], ["asset-1"])
    plan.unlink()
    assert (finder.ids("toucan"), finder.ids("rollout")) == ([], ["asset-1"])


def test_a_title_outweighs_a_mention(finder, world):
    (world.project / "a.md").write_text("# Caching\nnotes on speed")
    (world.project / "b.md").write_text("# Speed\nnotes on caching")
    world.slash("/reg ast .")
    assert [hit["path"] for hit in finder.hits("caching")] == ["a.md", "b.md"]


def test_global_feedback_is_found_from_any_project(finder, world, tmp_path):
    (other := tmp_path / "other").mkdir()
    world.slash("/reg fdb prefer tabs --global", project=other)
    assert finder.ids("tabs") == finder.ids("tabs", all_projects=True) == ["global-1"]
    assert navigate.cat(world.ctx(), "global-1").text == "prefer tabs"


def test_a_replaced_decision_and_its_source_name_what_holds_now(finder, world):
    source = world.append("s", "Let us go with MySQL then")
    run_line(world.ctx("s").but(source_event=source.id), "/reg dec store it in MySQL")
    assert all("note" not in hit for hit in finder.hits("MySQL"))
    world.slash("/reg dec store it in SQLite --supersedes 1")
    world.slash("/reg dec store it in Postgres --supersedes 2")
    hits = finder.hits("MySQL")
    assert [(hit["id"], hit["status"], hit["current"]) for hit in hits] == [
        ("dec-1", "superseded", "dec-3"),
        (source.typed_id, "superseded", "dec-3"),
    ]
    assert "Postgres" in hits[1]["note"] and "Postgres" in world.slash("/search MySQL").text
    assert finder.ids("store")[0] == "dec-3"


def test_a_revoked_decision_is_a_warning_in_search_and_absent_from_lists(finder, world):
    world.slash("/reg dec use Redis")
    world.slash("/reg fdb prefer Redis")
    world.slash("/rev dec 1")
    world.slash("/rev fdb 1")
    [hit] = finder.hits("redis")
    assert (hit["id"], hit["status"], hit["current"]) == ("dec-1", "revoked", None)
    assert finder.hits("", kind="decision") == []


def test_a_record_and_its_own_command_line_are_one_hit(finder, world):
    line = world.append("s", "/thread-reg dec use Kong")
    run_line(world.ctx("s").but(source_event=line.id), line.body)
    assert finder.ids("kong") == ["dec-1"]
    assert [hit["id"] for hit in navigate.grep(world.ctx(), "Kong").data["results"]] == ["dec-1"]


def test_a_lesson_is_found_as_soon_as_it_is_saved_and_cat_prints_it(finder, world):
    finder.say("lunch")
    assert finder.hits("lockfile") == []
    lesson = Entry("lesson-1", "Install from the lockfile", prevention="Run npm ci.", confirmed=True)
    library.save(world.home, lesson, lesson.but(id="lesson-2", confirmed=False))
    assert finder.ids("lockfile") == finder.ids("npm") == finder.ids("", kind="lesson") == ["lesson-1"]
    assert "Run npm ci." in navigate.cat(world.ctx(), "lesson-1").text
