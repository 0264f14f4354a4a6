import os
import re
import subprocess

import pytest

from core.live.injections import INJECTIONS
from tests.serve.test_hook import hook


def on_a_terminal(*command, **variables):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    subprocess.run(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm-256color"} | variables, check=True
    )
    printed = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return printed


def test_bare_thread_says_how_to_begin_and_then_shows_the_card_and_inbox(world):
    assert all(step in world.run("thread").stdout for step in ("thread import", "thread install"))
    assert not (world.folder / "thread-home").exists()
    world.slash("/reg dec use JWT")
    for text in ("one", "two", "three"):
        world.slash(f"/reg dec {text} --propose")
    assert all(part in world.run("thread").stdout for part in ("#1 use JWT", "c#1 one", "c#3 three", "thread-cfm"))


def test_a_mistyped_command_gets_a_suggestion_and_both_apps_tell_their_version(world):
    assert "Did you mean 'search'" in world.run("thread", "serch", code=2).stderr
    assert re.fullmatch(r"thread-memory \d+\.\d+\.\d+\n", world.run("thread", "--version").stdout)
    assert world.run("improve", "--version").stdout.split()[-1] == world.run("thread", "--version").stdout.split()[-1]


@pytest.mark.parametrize("command", [("thread-reg", "dec"), ("thread", "why", "1"), ("thread", "search", "cookies")])
def test_colour_and_width_follow_the_terminal(world, command):
    world.slash("/reg dec use session cookies because the mobile app cannot refresh its tokens")
    colour = r"\x1b\[(?:\d+;)*3\d[;m]"
    assert re.search(colour, on_a_terminal(*command))
    plain = on_a_terminal(*command, NO_COLOR="1", COLUMNS="40")
    assert not re.search(colour, plain)
    assert max(map(len, re.sub(r"\x1b\[[\d;]*m", "", plain).splitlines())) <= 40
    assert "\x1b" not in world.run(*command).stdout


def test_stats_count_by_harness_and_what_injections_cost(world):
    card = hook(world, "SessionStart")["hookSpecificOutput"]["additionalContext"]
    hook(world, "UserPromptSubmit", prompt="hello")
    stats = world.json("thread", "stats")
    assert stats["harnesses"] == [{"harness": "claude-code", "sessions": 1, "events": 1, "bytes": 5}]
    assert stats["injections"][0] == {"what": "cards", "count": 1, "characters": len(card)}
    assert [row["events"] for row in stats["activity"]] == [1]


def test_stats_count_every_kind_of_text_that_a_model_is_sent(world):
    counted = {row["what"] for row in world.json("thread", "stats")["injections"]}
    assert counted == {injection.name for injection in INJECTIONS}


def test_bare_thread_shows_a_decision_whole_whatever_headings_it_holds(world):
    world.slash("/reg dec the README gets a ## How to use section before the options")
    world.slash("/reg dec ## Next steps go in <notes>")
    for printed in (world.run("thread").stdout, on_a_terminal("thread", COLUMNS="200")):
        assert "How to use section before the options" in printed and "## Next steps go in <notes>" in printed
