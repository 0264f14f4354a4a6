import os
import select
import subprocess
import sys

import pytest
import typer

from core.learning.entries import drafts, library
from core.learning.entries.entry import Entry
from improve_cli.main import build_app

REWORDS = "import sys, pathlib; p = pathlib.Path(sys.argv[3]); p.write_text(p.read_text().replace(*sys.argv[1:3]))"


def editor(old, new):
    return f"'{sys.executable}' -c '{REWORDS}' '{old}' '{new}'"


def test_every_command_has_an_example():
    app = typer.main.get_command(build_app())
    assert all(f"improve {name}" in command.epilog for name, command in app.commands.items())


def test_an_entry_is_added_found_edited_and_disabled(world):
    assert "Next: thread import" in world.run("improve").stdout
    added = ("--title", "[bold]Pin node", "--solution", "-", "--keywords", "node")
    name = world.json("improve", "add", "recipe", *added, stdin="nvm use\nnpm ci\n")["id"]
    assert "nvm use\n" in world.run("improve", "inject", "upgrade", "node", "--force").stdout
    assert world.json("thread", "search", "nvm")["results"][0]["id"] == name
    world.run("improve", "edit", name[-6:], EDITOR=editor("nvm", "fnm"))
    assert world.json("improve", "show", name)["solution"] == "fnm use\nnpm ci"
    assert "no title" in world.run("improve", "edit", name, EDITOR=editor("- title", "- x"), code=2).stderr
    world.run("improve", "disable", name)
    assert "disabled\t0\t[bold]Pin node" in world.run("improve", "list", "recipes").stdout
    assert world.run("improve", "inject", "node", code=1).stdout == ""


@pytest.mark.parametrize(
    "words",
    [
        ("add", "lesson", "--title", "T"),
        ("add", "poem", "--title", "T"),
        ("add", "lesson", "--title", "T", "--prevention", "P", "--solution", "S"),
        ("rules", "mode", "rule-1"),
    ],
)
def test_a_malformed_request_is_a_usage_error(world, words):
    world.run("improve", *words, code=2)


def test_an_agent_in_a_shell_makes_drafts_and_binds_nothing(user):
    world, agent, mine = user.world, {"CLAUDE_CODE_SESSION_ID": "s1"}, user.add("Mine")
    made = world.json("improve", "add", "lesson", "--title", "Theirs", "--prevention", "P", **agent)
    assert not made["confirmed"]
    for words in (("approve", made["id"]), ("reject", made["id"]), ("disable", mine), ("edit", mine), ("import",)):
        assert "Ask them to type" in world.run("improve", *words, code=1, **agent).stderr
    assert [entry.title for entry in library.searchable_entries(user.ctx)] == ["Mine"]


def reviewed(*steps):
    """The screen of `improve review`. Each step is what to wait for, and the keys to press then."""
    keyboard, terminal = os.openpty()
    variables = os.environ | {"EDITOR": editor("yarn", "pnpm"), "TERM": "dumb"}
    process = subprocess.Popen(["improve", "review"], stdin=terminal, stdout=terminal, stderr=terminal, env=variables)
    screen = b""
    try:
        for awaited, keys in (*steps, (b"waiting.", b"")):
            start = len(screen)
            while awaited not in screen[start:]:
                assert select.select([keyboard], [], [], 60)[0], screen
                screen += os.read(keyboard, 65536)
            os.write(keyboard, keys)
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(keyboard)
        os.close(terminal)
    return screen


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_review_says_that_the_card_is_full_as_soon_as_it_is(user):
    for number, rule in enumerate(("Always squash fixup commits", "Never push on Fridays", "Always sign your tags")):
        user.world.append(f"s{number}", rule)
    user.world.run("improve", "mine")
    user.world.run("thread", "config", "feedback_rows", "1")
    screen = reviewed((b"quit", b"a"), (b"quit", b"a"), (b"quit", b"q"))
    assert screen.index(b"2 of 3") < screen.index(b"The card is full, and leaves out 1 row") < screen.index(b"3 of 3")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_review_answers_to_single_keys_on_a_terminal(user):
    old = user.add("Old rule", "Use npm always.")
    for number in range(4):
        entry = Entry(
            f"d{number}", f"[red]Rule {number}", prevention="Use yarn always.", supersedes="" if number else old
        )
        drafts.write(user.ctx.home, entry, "distillation", user.now())
    first = [(b"quit", key) for key in (b"e", b"a", b"r")]
    screen = reviewed(*first, (b"Why?", b"one-off\n"), (b"quit", b"s"), (b"quit", b"q"))
    assert b"- Use npm always." in screen and b"+ Use pnpm always." in screen and b"[red]Rule 0" in screen
    assert (
        user.entry("d0").prevention == "Use pnpm always." and library.rejections(user.ctx.home)[0].evidence == "one-off"
    )
    assert [draft.id for draft in drafts.pending(user.ctx.home)] == ["d2", "d3"]
