"""thread report, and the tokens that it counts."""

import json
import shutil

import pytest

from core.commands import query_tool, report
from core.errors import UsageError
from core.store.usage import tokens_by_model
from core.text.own_output import without_own_output
from tests.transcripts import Claude, codex, codex_message, imported, write_lines


def reported(shop, session="terminal", **options):
    return report.run(shop.world.ctx(session), **{"until": "2026-03-06"} | options)


def tokens(world, session="terminal"):
    return [tuple(row.values()) for row in tokens_by_model(world.ctx(session).events)]


def answered(claude, request, text, output, model="opus"):
    record = claude.assistant(text)
    counts = {"input_tokens": 3, "output_tokens": output, "cache_read_input_tokens": 500}
    record["message"] |= {"id": request, "model": model, "usage": counts}
    return record


def test_sessions_are_grouped_with_what_they_shipped_left_open_and_decided(shop):
    for session in ("first", "second"):
        shop.branch(session, "retry")
        shop.retry_feature(session)
    shop.commit("Retry an upload", "second")
    shop.open_pull_request("second", 7)
    shop.event("second", "Five", call="q", meta={"via": "choice", "question": "How many tries?"})
    shop.event("styles", "make the header dark like the footer")
    shop.edit("styles", "site.css", "header { background: black }\n")
    shop.commit("Darken the header")
    shop.event("later", "and the menu should be dark as well")
    shop.edit("later", "site.css", "menu { background: black }\n")
    shop.tool("later", "TodoWrite", {"todos": [{"content": "Check the contrast", "status": "pending"}]})
    shop.answer("later", "The menu is dark.")

    data = reported(shop).data
    retry, styles = data["pieces"]
    assert (retry["title"], retry["sessions"], retry["branch"]) == ("Retry an upload", ["first", "second"], "retry")
    assert [one["number"] for one in retry["pull_requests"]] == [7]
    assert ([one["subject"] for one in styles["commits"]], styles["sessions"]) == (
        ["Darken the header"],
        ["styles", "later"],
    )
    assert styles["open"] == ["Check the contrast", "not committed: site.css"]
    assert [item["text"] for item in data["decided"]] == ["How many tries? → Five"]
    assert [piece["sessions"] for piece in reported(shop, branch="retry").data["pieces"]] == [["first", "second"]]
    shop.commit("Retry (#7)")
    assert "#7 merged" in reported(shop).text


def test_a_period_or_a_branch_takes_only_its_part_of_a_long_session(shop):
    for day, branch in enumerate(("one", "two", "three")):
        shop.branch("long", branch)
        shop.event("long", f"go on with part {branch} of the importer")
        shop.edit("long", f"{branch}.py", "x")
        shop.commit(f"Part {branch}", "long")
        shop.wait(86_400 * (day + 1))
    for options in ({"branch": "two"}, {"since": "2026-03-03", "until": "2026-03-03"}):
        [piece] = reported(shop, **options).data["pieces"]
        assert ([one["subject"] for one in piece["commits"]], piece["files"]) == (["Part two"], 1)
    idle = reported(shop, since="2026-03-04", until="2026-03-04")
    assert not idle.ok and "thread report --until 2026-03-05" in idle.notes[-1]
    with pytest.raises(UsageError, match="ends before"):
        reported(shop, since="2026-04-01")


def test_a_busy_week_fits_a_screen_and_the_tools_budget_and_markdown_keeps_text_as_text(shop):
    for number in range(60):
        shop.event(f"s{number}", f"rework <b>part</b> *{number}* of [the](importer) for speed")
        shop.edit(f"s{number}", f"part{number}.py", "x")
    text = reported(shop).text
    assert len(text.splitlines()) <= 40 and "60 sessions" in text and "smaller pieces" in text
    assert reported(shop, full=True).text.count("Rework") == 60
    markdown = reported(shop, markdown=True).text
    assert markdown.count("\n- **") == 60 and "<b>" not in markdown and "[the](" not in markdown
    told = query_tool.run(shop.world.ctx("asker", actor="agent"), {"nav": "report", "until": "2026-03-06"})
    assert "next_offset" not in told.data and "60 sessions" in told.text and not without_own_output(told.text).strip()
    assert not without_own_output(json.dumps(reported(shop).data)).strip()


def test_all_projects_leaves_out_what_is_excluded_or_isolated(shop, tmp_path):
    shop.retry_feature()
    for name in ("blog", "client"):
        (tmp_path / name).mkdir()
        shop.event(name, f"write the opening page of the {name}", project=tmp_path / name)
    shop.world.slash("/iso", "own", now=lambda: "2026-03-01T00:00:00.000Z")
    shop.event("own", "work out the price of the merger")
    shop.world.run("thread", "config", "exclude", tmp_path / "client")
    assert {piece["project"] for piece in reported(shop, all_projects=True).data["pieces"]} == {"project", "blog"}
    assert "merger" in reported(shop, "own").text
    assert "merger" not in reported(shop).text + reported(shop, "own", markdown=True).text


def test_a_request_counts_once_though_records_readings_and_forks_repeat_it(world, tmp_path):
    claude = Claude(world.project)
    records = [claude.user("hello there"), answered(claude, "r1", "Thinking", 1), answered(claude, "r1", "Hi", 40)]
    path = write_lines(tmp_path / "s1.jsonl", records[:2])
    imported(world, path)
    imported(world, write_lines(path, [records[2], answered(claude, "r2", [], 5, "haiku")], "a"))
    imported(world, write_lines(tmp_path / "s2.jsonl", [record | {"sessionId": "s2"} for record in records]))
    assert tokens(world) == [("haiku", 1, 3, 5, 500, 0), ("opus", 1, 3, 40, 500, 0)]
    assert "opus" in world.run("thread", "report", "--since", "2026-01-01").stdout

    other = {"THREAD_HOME": tmp_path / "other"}
    for _ in range(2):
        world.run("thread", "import", "-", stdin=world.run("thread", "export").stdout, **other)
    here, there = (world.json("thread", "report", "--since", "2026-01-01", **home) for home in ({}, other))
    assert here["tokens"] == there["tokens"]
    world.run("thread", "forget", "s1", "--yes")
    imported(world, shutil.copy(path, tmp_path / "again.jsonl"))
    assert tokens(world) == []


def test_tokens_used_in_isolation_are_the_sessions_own(world, tmp_path):
    claude = Claude(world.project)
    records = [claude.user("hello there"), answered(claude, "r1", "Hi", 40), claude.blocked("/thread-iso")]
    imported(world, write_lines(tmp_path / "s1.jsonl", [*records, answered(claude, "r2", "Secret", 7)]))
    assert (tokens(world)[0][3], tokens(world, "s1")[0][3]) == (40, 47)


def test_a_store_from_before_tokens_were_kept_gets_them_from_the_transcripts(world, tmp_path):
    claude = Claude(world.project)
    path = write_lines(tmp_path / "s1.jsonl", [claude.user("hello there"), answered(claude, "r1", "Hi", 40)])
    imported(world, path)
    store = world.ctx().store
    with store.transaction():
        store.db.execute("DELETE FROM usage")
        store.db.execute("UPDATE cursors SET position = json_set(position, '$.edition', 3)")
    imported(world, path)
    assert tokens(world) == [("opus", 1, 3, 40, 500, 0)]


def test_codex_repeats_a_count_and_has_the_cache_in_its_input(world, tmp_path):
    def count(total):
        last = {"input_tokens": 100, "cached_input_tokens": 80, "output_tokens": 5}
        info = {"total_token_usage": {"input_tokens": total, "output_tokens": 5}, "last_token_usage": last}
        return codex("event_msg", type="token_count", info=info)

    opening = [codex("session_meta", id="c1", cwd=str(world.project)), codex("turn_context", model="gpt")]
    broken = codex("event_msg", type="token_count", info={"total_token_usage": "many"})
    records = [*opening, codex_message("user", "hello"), count(100), count(100), broken, count(200)]
    imported(world, write_lines(tmp_path / "rollout.jsonl", records))
    assert tokens(world) == [("gpt", 2, 40, 10, 160, 0)]
