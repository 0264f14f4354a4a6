"""A line that is read without Typer means what it would have meant to Typer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.terminal import app
from core.terminal.running import plain_values
from thread_cli.main import QUICK, build_app


@pytest.mark.parametrize("name", QUICK)
def test_any_line_is_read_as_typer_reads_it_or_is_left_to_typer(name, monkeypatch):
    command, read = QUICK[name], []
    flags = [option.flag for option in (*command.options, *command.common)]
    monkeypatch.setattr(app, "run_command", lambda _command, _package, values: read.append(values))
    typer_app = build_app(name)

    @settings(max_examples=60, deadline=None, derandomize=True)
    @given(st.lists(st.sampled_from([*flags, "word", "two words", "", "7", "-1", "-", "--", "--help"]), max_size=5))
    def agree(words):
        if (values := plain_values(command, words)) is not None:
            typer_app([name, *words], standalone_mode=False)
            assert {key: None if value == [] else value for key, value in read[-1].items()} == values

    agree()
    assert len(read) > 3


def test_a_plain_search_loads_neither_typer_nor_whoosh(world):
    world.append("s", "a heron")
    done = world.run("thread", "search", "heron", "--limit", "3", PYTHONPROFILEIMPORTTIME=1)
    assert "a heron" in done.stdout and "core.search.find" in done.stderr
    assert "typer" not in done.stderr and "whoosh" not in done.stderr
