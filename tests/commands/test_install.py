import json
import tomllib

import pytest
from ruamel.yaml import YAML

from core.commands import install
from core.harnesses import wiring

OWN_SETTINGS = {
    "gemini-cli": {".gemini/settings.json": '{"skills": {"disabled": ["mine"]}, "mcpServers": {"other": {}}}'},
    "claude-code": {
        ".claude/settings.json": '{\r\n\t"model": "é",\r\n\t"hooks": {"Stop": [{"hooks": [{"type": '
        '"command", "command": "say done"}]}]}\r\n}',
        ".claude.json": '{"mcpServers": {"other": {"command": "x"}}, "n": 1}',
        ".claude/skills/thread-reg/SKILL.md": "my own skill",
    },
    "codex": {
        ".codex/hooks.json": '{"hooks": {}}',
        ".codex/config.toml": '# my comment\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand '
        '= "x"\n\n[features]\nx = true\n',
    },
    "dsh": {".dsh/cordis.patch.yml": "# my comment\n  - id: other   # why\n    config: {root: !!js dshHome('x')}"},
}


def files(home):
    return {path.relative_to(home).as_posix(): path.read_bytes().decode() for path in home.rglob("*") if path.is_file()}


def put(home, settings):
    for name, text in settings.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())


@pytest.mark.parametrize("harness", OWN_SETTINGS)
def test_installing_twice_and_uninstalling_leaves_the_users_files_as_they_were(world, scratch_home, harness):
    put(scratch_home, OWN_SETTINGS[harness])
    assert "core.serve" in world.run("thread", "install", harness, "--dry-run").stdout
    assert files(scratch_home) == OWN_SETTINGS[harness]
    world.run("thread", "install", harness)
    installed = files(scratch_home)
    assert set(OWN_SETTINGS[harness].values()) <= set(installed.values())  # as backups
    assert all(
        comment in installed[name]
        for name, text in OWN_SETTINGS[harness].items()
        for comment in ("# my comment", "# why", "say done")
        if comment in text
    )
    assert "nothing to change" in world.run("thread", "install", harness).stdout and files(scratch_home) == installed
    assert f"{harness}: wired" in world.run("thread", "doctor").stdout
    world.run("thread", "uninstall", harness)
    assert files(scratch_home) == OWN_SETTINGS[harness]


def test_on_a_bare_home_uninstalling_leaves_no_file(world, scratch_home):
    world.run("thread", "install", "dsh", "claude-code", "codex")
    world.run("thread", "uninstall", "--yes")
    assert files(scratch_home) == {}
    assert sorted(path.name for path in scratch_home.rglob("*")) == [".claude", ".codex", ".dsh"]


def test_changes_made_after_installing_survive_uninstalling(world, scratch_home):
    world.run("thread", "install", "claude-code", "codex")
    settings, config = scratch_home / ".claude/settings.json", scratch_home / ".codex/config.toml"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"model": "new"}))
    config.write_text(config.read_text() + '\n# about my profile\n[profiles.mine]\nmodel = "new"\n')
    world.run("thread", "uninstall", "claude-code", "codex")
    assert json.loads(settings.read_text()) == {"model": "new"}
    assert (
        tomllib.loads(config.read_text()) == {"profiles": {"mine": {"model": "new"}}}
        and "# about my profile" in config.read_text()
    )


@pytest.mark.parametrize("text", ["[]\n", "# only a comment\n", "[{id: a, disabled: true}]\n", "---\n- id: a\n"])
def test_any_form_of_patch_list_takes_the_plugin(world, scratch_home, text):
    put(scratch_home, {".dsh/cordis.patch.yml": text})
    path, before = scratch_home / ".dsh/cordis.patch.yml", list(YAML().load(text) or [])
    world.run("thread", "install", "dsh")
    *rest, ours = YAML().load(path)
    assert rest == before and ours["insert"][0]["name"].endswith("plugin.mjs")
    world.run("thread", "uninstall", "dsh")
    assert list(YAML().load(path) or []) == before


@pytest.mark.parametrize(
    "text", ['mcp_servers.a = {command = "x"}\nmodel = "m"\n', 'mcp_servers = {a = {command = "x"}}\nmodel = "m"\n']
)
def test_any_form_of_server_table_takes_the_server(world, scratch_home, text):
    put(scratch_home, {".codex/config.toml": text})
    world.run("thread", "install", "codex")
    config = tomllib.loads((scratch_home / ".codex/config.toml").read_text())
    assert config["model"] == "m" and config["mcp_servers"].keys() == {"a", "thread"}


@pytest.mark.parametrize(
    ("harness", "name", "text"),
    [
        ("claude-code", ".claude.json", "{oops"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", "model = "),
        ("dsh", ".dsh/cordis.patch.yml", "- a: [\n"),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_the_whole_install(world, scratch_home, harness, name, text):
    put(scratch_home, {name: text})
    assert name.rpartition("/")[2] in world.run("thread", "install", harness, code=1).stderr
    assert files(scratch_home) == {name: text}


def test_with_no_name_it_lists_what_it_found_and_waits_for_a_yes(world, scratch_home):
    (scratch_home / ".codex").mkdir()
    assert "codex" in world.run("thread", "install", code=1).stderr and files(scratch_home) == {}


def test_doctor_names_the_fix_for_broken_wiring(world, scratch_home):
    world.run("thread", "install", "codex")
    hooks = scratch_home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace("python", "no-such-python"))
    assert "thread install codex" in world.run("thread", "doctor", code=1).stdout
    world.run("thread", "install", "codex")
    assert hooks.read_text().count('"type"') == len(json.loads(hooks.read_text())["hooks"])
    world.run("thread", "doctor")


def test_settings_are_validated_and_keep_the_files_comments(world):
    put(world.folder / "thread-home", {"config.toml": "# mine\n[improve]\nmaxLessons = 2  # few\n"})
    for name, value in (("max-lessons", "7"), ("budget_chars", "900"), ("enforcement.defaultMode", "DENY")):
        world.run("thread", "config", name, value)
    assert "1-50" in world.run("thread", "config", "maxLessons", "0", code=2).stderr
    assert "did you mean budget_chars" in world.run("thread", "config", "budget_char", "1", code=2).stderr
    text = (world.folder / "thread-home/config.toml").read_text()
    assert tomllib.loads(text) == {
        "budget_chars": 900,
        "improve": {"maxLessons": 7},
        "enforcement": {"default_mode": "deny"},
    }
    assert "# mine" in text and "# few" in text
    world.run("thread", "config", "budget_chars", "--reset")
    assert world.run("thread", "config", "budget_chars").stdout == "6000\n"
    assert world.json("thread", "config", "candidateTtlDays", THREAD_CANDIDATE_TTL_DAYS="3")["value"] == 3


def test_excluding_another_folder_keeps_the_first(world):
    world.run("thread", "config", "exclude", "a")
    assert world.json("thread", "config", "exclude", "b")["value"] == [str(world.project / name) for name in "ab"]


def test_excluding_a_folder_while_another_setting_is_bad_loses_none(world):
    world.run("thread", "config", "exclude", "a")
    file = world.folder / "thread-home" / "config.toml"
    file.write_text("budget_chars = 1\n" + file.read_text())
    assert "budget_chars" in world.run("thread", "config", "exclude", "b").stderr
    assert tomllib.loads(file.read_text())["exclude"] == [str(world.project / name) for name in "ab"]


def test_doctor_names_a_project_that_switches_hooks_off(world, scratch_home):
    world.run("thread", "install", "claude-code")
    put(world.project, {".claude/settings.json": '{"disableAllHooks": true}'})
    assert str(world.project / ".claude/settings.json") in world.run("thread", "doctor", code=1).stdout
    put(world.project, {".claude/settings.local.json": '{"disableAllHooks": false}'})
    world.run("thread", "doctor")


def test_an_older_settings_file_that_hides_the_server_is_named_and_wired(world, scratch_home):
    world.run("thread", "install", "claude-code")
    put(scratch_home, older := {".claude/.config.json": '{"theme": "dark"}'})
    assert ".config.json" in world.run("thread", "doctor", code=1).stdout
    world.run("thread", "install", "claude-code")
    assert "core.serve.mcp_server" in files(scratch_home)[".claude/.config.json"]
    world.run("thread", "uninstall", "claude-code")
    assert files(scratch_home) == older


@pytest.mark.parametrize("during", ["try_command", "write_atomically"])
def test_what_the_harness_writes_during_the_install_is_kept(world, scratch_home, monkeypatch, during):
    put(scratch_home, {".claude.json": '{"n": 1}'})
    original, pending = getattr(wiring, during), [{".claude.json": '{"n": 2}'}]

    def with_the_harness_writing(first, *rest, **options):
        if pending and (during == "try_command" or first.endswith(".claude.json.thread-backup")):
            put(scratch_home, pending.pop())
        return original(first, *rest, **options)

    monkeypatch.setattr(wiring, during, with_the_harness_writing)
    install.run(world.ctx(), ["claude-code"], installing=True)
    settings = json.loads((scratch_home / ".claude.json").read_text())
    assert settings["n"] == 2 and "thread" in settings["mcpServers"]


def test_the_shared_stubs_stay_until_the_last_harness_that_needs_them_is_unwired(world, scratch_home):
    for names, installing, are_there in (
        (["codex", "qwen"], True, True),
        (["codex"], False, True),
        (["qwen"], False, False),
    ):
        install.run(world.ctx(), names, installing=installing)
        assert (scratch_home / ".agents/skills/thread-iso/SKILL.md").exists() == are_there


LAYOUTS = [
    '{"model": "old", "permissions": {"allow": ["a", "b"]}}',
    '{\n    "model":  "old",\n    "permissions": {"allow": ["a", "\\u00e9"]},\n    "n": 1.50\n}',
    '\ufeff{\r\n\t"model": "old",\r\n\t"hooks": {\r\n\t\t"Stop": [{"hooks": [{"command": "say"}]}]\r\n\t}\r\n}\r\n',
    '{ "model": "old",\n  "mcpServers": { "other": {} } }\n',
]


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize("is_changed_meanwhile", [False, True])
def test_an_upgrade_in_between_leaves_no_backup_and_no_other_layout(
    world, scratch_home, monkeypatch, text, is_changed_meanwhile
):
    own = dict.fromkeys((".claude/settings.json", ".claude.json", ".codex/hooks.json", ".gemini/settings.json"), text)
    own |= {".codex/config.toml": 'model = "old"\n', ".dsh/cordis.patch.yml": '- id: "old"\n'}
    put(scratch_home, own)
    harnesses = ["claude-code", "codex", "gemini-cli", "dsh", "qwen-code"]
    monkeypatch.setattr(wiring, "try_command", lambda *_: None)
    with monkeypatch.context() as earlier:
        earlier.setattr(wiring.sys, "executable", "/an/earlier/python")
        install.run(world.ctx(), harnesses, installing=True)
    install.run(world.ctx(), harnesses, installing=True)
    if is_changed_meanwhile:
        put(
            scratch_home,
            {name: now.replace('"old"', '"new"') for name, now in files(scratch_home).items() if name in own},
        )
        own = {name: before.replace('"old"', '"new"') for name, before in own.items()}
    install.run(world.ctx(), harnesses, installing=False)
    assert files(scratch_home) == own
