"""What must hold for every harness in the registry, without running any."""

import io
import json
import os
import re
import sys
from pathlib import Path

import pytest

from core.commands.acting import shell_context
from core.config import Home
from core.harnesses import registry
from core.serve.bridge import Bridge
from core.serve.hook import answer_hook
from core.text.toolcalls import action_of

ROOT = Path(__file__).parents[2]
every_harness = pytest.mark.parametrize("harness", list(registry.harnesses()), ids=registry.NAMES)
every_live_harness = pytest.mark.parametrize("name", registry.live_harnesses())


def folder_of(name):
    return ROOT / "core/harnesses" / name.replace("-", "_")


def test_the_registry_names_every_folder():
    assert {path.parent for path in ROOT.glob("core/harnesses/*/declaration.py")} == set(map(folder_of, registry.NAMES))
    assert tuple(harness.name for harness in registry.harnesses()) == registry.NAMES


@every_harness
def test_its_history_is_read_under_its_own_name_and_lies_in_the_users_home(harness, scratch_home):
    assert harness.reader().harness == harness.name
    assert harness.history_places()
    assert all(folder.startswith(str(scratch_home)) for folder in [harness.folder(), *harness.history_places()])


@every_harness
def test_its_tools_mean_the_same_in_every_other_harness(harness):
    assert {"shell", "write"} <= set(harness.tools)
    for tool, action in ((tool, action) for action, tools in harness.tools.items() for tool in tools):
        assert tool == tool.lower() and action_of(tool.upper()) == action
        assert {its for other in registry.harnesses() for its, tools in other.tools.items() if tool in tools} == {
            action
        }, tool


@every_harness
def test_its_agent_does_not_count_as_the_user(harness, monkeypatch):
    assert harness.session_variables or harness.agent_variable or harness.live is None
    for variable in filter(None, (*harness.session_variables, harness.agent_variable)):
        with monkeypatch.context() as changed:
            changed.setenv(variable, "s1")
            ctx = shell_context()
            assert (ctx.actor, ctx.session) == ("agent", "s1" if variable in harness.session_variables else "agent")
            ctx.close()


@every_harness
def test_a_session_id_or_a_prompt_reaches_its_program_whole(harness):
    for arguments in filter(None, (harness.resume_arguments, harness.prompt_arguments)):
        words = arguments("a 'b' $c")
        assert words and all(word.endswith("a 'b' $c") for word in words if "$c" in word or "'b'" in word)


@every_live_harness
def test_wiring_is_found_again_changes_nothing_twice_and_leaves_nothing(name, scratch_home):
    wiring, home = registry.harness(name).wiring(), Home.find()

    def changes(installing):
        return [edit for edit in wiring.plan(home, installing=installing) if edit.before != edit.after]

    assert wiring.advice and wiring.wired_command() is None and changes(False) == []
    wiring.apply(home, installing=True)
    assert wiring.wired_command() == wiring.planned_command(home) and changes(True) == []
    assert wiring.check(wiring.wired_command()) is None
    wiring.apply(home, installing=False)
    assert [path for path in scratch_home.rglob("*") if path.is_file()] == []


@every_live_harness
def test_it_is_reached_by_hooks_or_by_a_plugin_and_survives_nonsense(name):
    live = registry.live_harness(name)
    assert bool(live.hooks) != bool(live.relay)
    if live.hooks:
        assert [answer_hook(name, [], data) for data in (b"", b"[]", b"{}")] == [{}] * 3
    else:
        Bridge(Home.find(), output := io.BytesIO(), name).serve(
            io.BytesIO(b'[]\n{"id": 1}\n{"id": 2, "type": "hello"}\n')
        )
        refusal, offer = map(json.loads, output.getvalue().splitlines())
        assert refusal["error"] and offer["tools"] and offer["commands"]


def test_a_declaration_loads_nothing_heavy(world):
    code = "import sys; from core.harnesses import registry; list(registry.harnesses()); print(*sys.modules)"
    loaded = {name for name in world.run(sys.executable, "-I", "-c", code).stdout.split() if name.startswith("core.")}
    light = r"core\.(errors|text(\.budget)?|harnesses(\.\w+(\.declaration)?)?)"
    assert [name for name in loaded if not re.fullmatch(light, name)] == []
    assert not loaded & {"core.harnesses.hooks", "core.harnesses.wiring", "core.harnesses.relay"}


def test_outside_its_folder_a_harness_is_named_only_in_the_registry_and_in_help_text():
    help_text = {"core/commands/table.py", "core/commands/setup_table.py", "core/config.py", "improve_cli/table.py"}
    # The two originals are plugins of one harness, and their formats bear its name.
    exempt = {"core/harnesses/registry.py", "core/originals/thread.py", "core/originals/error_improvement.py"}
    exempt.add("core/harness/dsh/plugin.mjs")  # the path that version 0.1 wrote into settings
    words = {word for harness in registry.harnesses() for word in (harness.program, harness.name, *harness.aliases)}
    words -= {"cursor", "agent"}  # which are ordinary words here
    name = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(map(re.escape, words))})(?![a-z])")
    found = []
    for path in (path for package in ("core", "thread_cli", "improve_cli") for path in (ROOT / package).rglob("*")):
        relative = path.relative_to(ROOT).as_posix()
        is_exempt = relative in exempt or path.parent in map(folder_of, registry.NAMES)
        if path.suffix in (".py", ".mjs") and not is_exempt:
            text = path.read_text(encoding="utf-8").replace("dsh-error-improvement", "")
            if relative in help_text:
                text = re.sub(r'"[^"\n]*"', lambda string: "" if " " in string[0] else string[0], text)
            found += [f"{relative}: {line.strip()}" for line in text.splitlines() if name.search(line)]
    assert found == []


def test_a_harness_that_we_start_ourselves_is_neither_answered_nor_stored(world, monkeypatch):
    monkeypatch.setenv("THREAD_OFF", "1")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "/thread-reg dec use SQLite"}
    assert answer_hook("codex", [], json.dumps(prompt).encode()) == {}
    assert not os.path.exists(world.home.data)


def test_the_registry_lists_the_variables_that_the_harnesses_declare():
    declared = dict.fromkeys(name for one in registry.harnesses() for name in one.session_variables)
    assert tuple(declared) == registry.SESSION_VARIABLES
    assert {one.agent_variable for one in registry.harnesses()} == {None, *registry.AGENT_VARIABLES}
