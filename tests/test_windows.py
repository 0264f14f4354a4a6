"""What differs on Windows. Elsewhere its rule about open files is played, and PowerShell is used if installed."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from core.commands import doctor, install
from core.harnesses.shells import powershell_line
from core.programs import command_words, find_program
from core.project import find_project
from tests.generated import ROOT
from tests.transcripts import Claude, imported, stored_bytes, write_lines

needs_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows; .ci/wine runs it")
needs_powershell = pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")


@pytest.fixture
def hold_open(monkeypatch):
    """Keeps a project's databases open, as another program would."""
    held = {}

    def refusing(change):
        def refuse_if_held(*paths):
            if str(paths[-1]).removesuffix("-wal").removesuffix("-shm") in held:
                raise PermissionError(13, "It is being used by another process", paths[-1])
            change(*paths)

        return refuse_if_held

    def hold(project):
        for name in os.listdir(project.folder):
            if name.endswith(".db"):
                path = os.path.join(project.folder, name)
                held[path] = sqlite3.connect(path)
                held[path].execute("SELECT * FROM sqlite_master").fetchall()

    if os.name != "nt":
        for name in ("remove", "replace"):
            monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    yield hold
    for connection in held.values():
        connection.close()


def searchable_memory(world, folder):
    world.append("s", "the word is swordfish", project=folder)
    world.append("s", "harmless", project=folder)
    world.slash("/reg dec use SQLite", project=folder)
    assert world.slash("/search swordfish", project=folder).ok
    world.close()
    return find_project(world.home, str(folder))


@pytest.mark.parametrize("what", ["event-1", "--text swordfish", "--everything"])
def test_forget_erases_from_databases_that_are_held_open(world, hold_open, what):
    hold_open(searchable_memory(world, world.project))
    world.slash(f"/forget {what} --yes")
    world.close()
    assert b"swordfish" not in stored_bytes(world)
    assert world.slash("/search harmless").ok == (what != "--everything")


def test_link_empties_databases_that_are_held_open(world, hold_open):
    (old := world.folder / "old").mkdir()
    hold_open(project := searchable_memory(world, old))
    old.rmdir()
    world.slash(f"/link {old}")
    assert world.slash("/search swordfish").ok
    assert not any(b"swordfish" in file.read_bytes() for file in Path(project.folder).iterdir())


def test_repair_replaces_a_damaged_store_that_is_held_open(world, hold_open):
    project = searchable_memory(world, world.project)
    with closing(sqlite3.connect(path := os.path.join(project.folder, "memory.db"))) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'events_by_session'")
    with open(path, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"garbage!" * 512)
    hold_open(project)
    assert "Saved" in doctor.run(world.ctx(), repair=True).text
    assert doctor.run(world.ctx()).ok and world.slash("/search swordfish").ok


def test_paths_that_differ_in_case_are_one_project_only_where_the_file_system_says_so(world):
    (shop := world.folder / "Code/Shop").mkdir(parents=True)
    other = world.folder / "code/SHOP"
    is_one_folder = other.exists()
    other.mkdir(parents=True, exist_ok=True)
    assert (find_project(world.home, str(other)) == find_project(world.home, str(shop))) == is_one_folder


@pytest.mark.skipif(os.name == "nt", reason="plays a file system that keeps the case it is given, as on macOS")
def test_a_path_takes_the_case_that_it_has_on_disk(world, monkeypatch):
    (shop := world.folder / "Code/Shop").mkdir(parents=True)
    existing = {str(path).lower() for path in (shop, *shop.parents)}
    monkeypatch.setattr(os.path, "lexists", lambda path: path.lower() in existing)
    assert find_project(world.home, str(world.folder / "code/SHOP")).root == str(shop)


def test_claude_code_gets_words_only_on_windows_and_the_other_form_is_reported_and_replaced(world, scratch_home):
    install.run(world.ctx(), ["claude-code"], installing=True)
    wired = json.loads((file := scratch_home / ".claude/settings.json").read_text())
    [hook] = wired["hooks"]["Stop"][0]["hooks"]
    words = [sys.executable, "-I", "-c", "from core.serve.hook_entry import main; main()", "claude-code", *world.home]
    forms = [{"command": words[0], "args": words[1:]}, {"command": f"exec {shlex.join(words)}"}]
    right, other = ({"type": "command", **form, "timeout": 30} for form in (forms if os.name == "nt" else forms[::-1]))
    assert hook == right
    file.write_text(json.dumps({"hooks": {event: [{"hooks": [other]}] for event in wired["hooks"]}}))
    report = doctor.run(world.ctx())
    assert not report.ok and "thread install claude-code" in report.text
    install.run(world.ctx(), ["claude-code"], installing=True)
    assert json.loads(file.read_text()) == wired
    install.run(world.ctx(), ["claude-code"], installing=False)
    assert "core.serve.hook" not in (file.read_text() if file.exists() else "")


@pytest.fixture
def shim(tmp_path, monkeypatch):
    """Puts a program on the PATH as npm does, beside a script for sh. It runs this Python code."""
    (folder := tmp_path / "npm programs").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def make(name, code):
        (folder / name).write_text("#!/bin/sh\n")
        (folder / f"{name}.py").write_text(code)
        (folder / f"{name}.cmd").write_text(f'@"{sys.executable}" "%~dp0{name}.py" %*\n')
        return str(folder / f"{name}.cmd")

    return make


@needs_windows
def test_a_program_is_found_on_the_path_and_never_in_the_project(world, shim):
    for planted in ("codex.cmd", "planted.exe"):
        (world.project / planted).touch()
    assert shim("codex", "") == find_program("codex") and find_program("planted") is None


@needs_windows
def test_an_editor_is_started_however_its_setting_is_written(shim):
    program = shim("code", "")
    assert command_words("code --wait") == command_words(f'"{program}" --wait') == [program, "--wait"]
    assert command_words(program) == [program]
    assert command_words(r"C:\tools\vim.exe -f") == [r"C:\tools\vim.exe", "-f"]


@needs_windows
def test_a_harness_from_npm_gets_a_hand_off_that_cmd_cannot_take_for_commands(world, shim):
    shim("codex", "import sys; print(sys.argv[-1]); sys.exit(3)")
    prompt = Claude(world.project, "s1").user('Rename the walrus" & echo pwned > pwned.txt & "%PATH%')
    imported(world, write_lines(world.folder / "s1.jsonl", [prompt]))
    told = world.run("thread", "resume", "s1", "--with", "codex", code=3).stdout
    assert "Rename the walrus" in world.run(*told.split("`")[1].split()).stdout
    assert not (world.project / "pwned.txt").exists()


def powershell(line, stdin=""):
    words = ["pwsh", "-NoProfile", "-NonInteractive", "-Command", line]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return subprocess.run(words, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | quiet).stdout


@needs_powershell
@pytest.mark.parametrize("words", [["C:\\Users\\Zoë\\data"], ["C:\\Jo O'Neil’s\\$HOME `n (x86); @a,b & %x% #1", "-I"]])
def test_powershell_passes_a_hooks_words_and_its_input_on_unchanged(tmp_path, words):
    (script := tmp_path / "echo.py").write_text("import json, sys; print(json.dumps([*sys.argv[1:], input()]))")
    assert json.loads(powershell(powershell_line([sys.executable, str(script), *words]), "{}\n")) == [*words, "{}"]


@needs_powershell
def test_powershell_completes_commands_and_live_ids(world):
    world.slash("/reg dec use JWT ::: $(New-Item ran)")
    loading = f"Get-ChildItem '{ROOT}/completions/powershell' | ForEach-Object {{ . $_.FullName }}"
    lines = ("thread wh", "thread why de", "thread-reg f", "thread-rev dec ", "improve appr")
    asking = (f"(TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText" for line in lines)
    assert powershell("; ".join([loading, *asking])).split() == ["why", "dec-1", "fdb", "1", "approve"]
    assert not (world.project / "ran").exists()
