"""History that is not in its usual place, or that was recorded on Windows."""

import os
import shutil

import pytest

from core import windows_paths
from core.project import known_projects
from core.store.events import every_event
from tests.history.test_more_harnesses import database
from tests.transcripts import Claude, imported, said, ts, write_lines

not_on_windows = pytest.mark.skipif(os.name == "nt", reason="Windows reads its own paths")


def asked(world, project=None):
    return sorted(said(every_event(world.ctx(project=project).store)))


def claude_session(folder, cwd, name):
    write_lines(folder / f"{name}.jsonl", [Claude(cwd, name).user(f"work on {name}")])


def roots(world):
    return [project.root for project in known_projects(world.home)]


@pytest.mark.parametrize("written", ["~/chats", ".pi/chats"])
def test_pis_setting_is_followed(world, scratch_home, written):
    write_lines(scratch_home / ".pi/agent/settings.json", [{"sessionDir": written}])
    header = {"type": "session", "id": "p1", "cwd": str(world.project), "timestamp": ts()}
    prompt = {"type": "message", "id": "m1", "timestamp": ts(), "message": {"role": "user", "content": "add a cart"}}
    write_lines(world.project / os.path.expanduser(written) / "2026_p1.jsonl", [header, prompt])
    imported(world)
    assert asked(world) == ["add a cart"]


@pytest.mark.parametrize(
    ("variable", "inside"), [("CLINE_DIR", ""), ("CLINE_DATA_DIR", "data"), ("CLINE_SESSION_DATA_DIR", "data/sessions")]
)
def test_clines_variables_are_followed(world, shared_data, monkeypatch, variable, inside):
    moved = shutil.copytree(shared_data / "more-harness-samples/cline/.cline", world.folder / "moved")
    monkeypatch.setenv(variable, str(moved / inside))
    assert imported(world)["sessions"] == 1


@pytest.mark.parametrize("harness", ["opencode", "kilo"])
def test_a_database_that_a_variable_names_is_read_as_its_harnesses(
    world, shared_data, scratch_home, monkeypatch, harness
):
    dump = shared_data / "more-harness-samples/opencode-1/opencode.db.sql"
    database(scratch_home, dump.read_text(encoding="utf-8")).close()
    moved = (scratch_home / ".local/share/opencode/opencode.db").rename(world.folder / "work.sqlite")
    monkeypatch.setenv(f"{harness.upper()}_DB", str(moved))
    imported(world)
    [session] = world.json("thread", "ls", "--project", "/home/dev/proj")["results"]
    assert session["harness"] == harness


def test_a_setting_names_a_home_a_profile_and_any_folder_of_transcripts(world):
    top = world.folder
    for name, folder in {"a": "other/.claude/projects/p", "b": "profile/projects/p", "c": "backup/old"}.items():
        claude_session(top / folder, world.project, name)
    claude_session(top / "other/projects/shop/fixtures", world.project, "no-history")
    (top / "backup/notes.txt").write_text("no transcript")
    for folder in ("other", "profile", "backup"):
        world.run("thread", "config", "history_folders", f"../{folder}")
    assert "no folder" in world.run("thread", "config", "history_folders", "../typo", code=1).stderr
    assert imported(world)["passed_over"] == [] and asked(world) == ["work on a", "work on b", "work on c"]
    world.run("thread", "config", "history_folders", "--reset", top / "backup")
    claude_session(top / "backup", world.project, "d")
    assert imported(world)["added"] == 0


@not_on_windows
@pytest.mark.parametrize("at_once", [True, False])
def test_every_spelling_of_a_windows_folder_is_one_project(world, scratch_home, monkeypatch, at_once):
    monkeypatch.setattr(windows_paths, "_DRIVES_IN_WSL", str(world.folder / "mnt"))
    spellings = [r"c:\Users\dev\shop", r"C:\Users\dev\shop", "C:/users/dev/Shop/", r"\\?\C:\Users\dev\shop"]
    for number, cwd in enumerate(spellings):
        claude_session(scratch_home / ".claude/projects/p", cwd, f"s{number}")
        if not at_once or cwd == spellings[-1]:
            imported(world)
    assert len(roots(world)) == 1 and len(asked(world, r"c:\users\dev\shop")) == 4


@not_on_windows
def test_a_windows_folder_is_excluded_in_any_spelling_with_all_below_it(world, scratch_home):
    world.run("thread", "config", "exclude", r"c:\users\dev\client")
    claude_session(scratch_home / ".claude/projects/p", r"C:\Users\dev\client\api", "a")
    assert imported(world)["added"] == 0


@not_on_windows
def test_under_wsl_a_windows_folder_is_the_one_that_is_mounted(world, scratch_home, monkeypatch):
    drives = world.folder / "mnt"
    (shop := drives / "c/dev/shop").mkdir(parents=True)
    monkeypatch.setattr(windows_paths, "_DRIVES_IN_WSL", str(drives))
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    world.run("thread", "config", "exclude", drives / "c/dev/client")
    share = r"\\wsl.localhost\Debian" + str(shop).replace("/", "\\")
    for name, cwd in {"a": r"C:\dev\shop", "b": share, "c": r"C:\dev\client\api"}.items():
        claude_session(scratch_home / ".claude/projects/p", cwd, name)
    imported(world)
    assert roots(world) == [str(shop)] and asked(world, shop) == ["work on a", "work on b"]
