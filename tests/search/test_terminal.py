"""The installed commands, and what a terminal is shown."""

import io
import json
import subprocess

import pytest
from rich.console import Console

from core.terminal.drawing import draw


def test_minus_words_pass_and_mistyped_options_do_not(world, finder):
    finder.say("auth with jwt", "auth with --force")
    assert len(world.json("thread", "search", "auth", "-jwt")["results"]) == 1
    assert "did you mean --limit?" in world.run("thread", "search", "auth", "--limt", "3", code=2).stderr
    assert "auth with --force" in world.run("thread", "grep", "--", "--force").stdout


def test_nothing_found_exits_one_with_advice_on_stderr(world):
    done = world.run("thread", "search", "anything", code=1)
    assert done.stdout == "" and "thread import" in done.stderr


def test_a_line_of_json_for_each_line_of_stdin_and_no_warning(world, finder):
    finder.say("auth", "数据库连接池")
    done = world.run("thread", "search", "-", stdin="auth\n\nabsent\n连接\n", PYTHONWARNINGS="default")
    statuses = [json.loads(line)["status"] for line in done.stdout.splitlines()]
    assert statuses == ["found", "not-found", "not-found", "found"] and done.stderr == ""


def test_cat_pipes_an_images_bytes(world):
    event = world.append("s", "see this", images=[("image/png", picture := b"\x89PNG\r\n\0\xff")])
    [image] = world.json("thread", "cat", event.typed_id)["results"][0]["images"]
    assert subprocess.run(["thread", "cat", image], capture_output=True, check=True).stdout == picture


@pytest.mark.parametrize("line", ["/search bold", "/grep bold", "/ls", "/ls [red]s", "/cd event-1"])
def test_stored_text_is_never_markup(world, line):
    world.append("[red]s", "[bold]x[/nope] :smile: \x1b]0;title\x07\x1b[2J end", tool="[/b]")
    reply = world.slash(line)
    console = Console(file=(screen := io.StringIO()), width=120)
    draw(console, reply.view)
    assert "[bold]x[/nope] :smile:" in screen.getvalue() and "\x1b" not in screen.getvalue()


def test_plain_arguments_do_not_load_pydantic_and_bad_ones_are_still_refused(world):
    done = world.run("thread", "search", "a", "b", "--limit=3", "--kind", "user", code=1, PYTHONPROFILEIMPORTTIME=1)
    assert "typer" in done.stderr and "pydantic" not in done.stderr
    assert "--limit" in world.run("thread", "search", "a", "--limit", "many", code=2).stderr
