"""thread config, and a settings file with mistakes in it."""

import pytest

from core.config import load_settings
from core.errors import ThreadError, UsageError
from core.privacy.exclusion import is_excluded


@pytest.fixture
def file(world):
    (world.folder / "thread-home").mkdir()
    return world.folder / "thread-home" / "config.toml"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("budget_char = 900", "budget_char"),
        ("budget_chars = 1", "budget_chars"),
        ("budget_chars = [900]", "budget_chars"),
        ("[improve]\nmode = 'loud'", "improve.mode"),
        ("[improve]\nmod = 'strict'", "mod"),
        ("[capture]\nbase_ur = 'http://localhost'", "capture.base_ur"),
    ],
)
def test_a_bad_setting_spoils_no_other_and_reset_removes_it(world, file, line, name):
    file.write_text(f"exclude = ['/clients']  # mine\nbudget_lines = 50\n{line}\n")
    settings = load_settings(world.home)
    assert len(settings.problems) == 1 and "--reset" in settings.problems[0]
    assert settings.budget_lines == 50 and not settings.capture_distill_enabled
    assert is_excluded(settings, "/clients/a") and not is_excluded(settings, "/hobby")
    world.slash(f"/config {name} --reset")
    assert load_settings(world.home).problems == () and "# mine\nbudget_lines = 50" in file.read_text()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("exlude = ['/clients']", "exlude"),
        ("excludes = 'clients'", "excludes"),
        ("ignore = ['/clients']", "ignore"),
        ("[capture]\nexclude = ['/clients']", "capture.exclude"),
        ("[exclude]\nfolder = 'clients'", "exclude.folder"),
        ("exclude = ['/clients', 3]", "exclude"),
        ("exclude = [", "exclude"),
        ('exclude = ["C:\\Users\\me"]', "exclude"),
        ("[improve]\nmode = strict", "improve.mode"),
        ("budget_chars = 900\nbudget_chars = 800", "budget_chars"),
    ],
)
def test_while_the_exclusions_are_in_doubt_every_folder_is_excluded(world, file, text, name):
    file.write_text(text)
    assert is_excluded(load_settings(world.home), "/clients/a")
    with pytest.raises(ThreadError):
        world.slash("/config exclude /more")
    assert file.read_text() == text
    world.slash(f"/config {name} --reset")
    assert load_settings(world.home).problems == ()


def test_a_file_that_cannot_be_read_leaves_the_exclusions_in_doubt(world, file):
    file.write_text("exclude = ['/clients']", encoding="utf-16")
    assert "UTF-8" in load_settings(world.home).exclusion_problem
    file.unlink()
    file.mkdir()
    assert "cannot be read" in load_settings(world.home).exclusion_problem


def test_commands_go_on_and_say_what_is_wrong(world, file):
    file.write_text("budget_char = 900")
    done = world.run("thread-reg", "dec", "use SQLite", THREAD_CANDIDATE_TTL_DAYS="soon")
    assert "did you mean budget_chars" in done.stderr and "THREAD_CANDIDATE_TTL_DAYS" in done.stderr
    assert "budget_char" in world.run("thread", "doctor", code=1).stdout


@pytest.mark.parametrize("line", ["reranker mine", "set reranker mine", "reranker=mine", "reranker = 'mine'"])
@pytest.mark.parametrize("reset", ["reranker --reset", "--reset reranker"])
def test_a_slash_line_sets_and_resets(world, line, reset):
    world.slash(f"/config {line}")
    assert world.slash("/config get reranker").text == "mine"
    world.slash(f"/config {reset}")
    assert load_settings(world.home).reranker == ""


@pytest.mark.parametrize(
    "line",
    [
        *("/config get budget_chars 700", "/config show budget_chars=700", "/config get reranker --reset"),
        *("/config set reranker", "/config reranker x --reset", "/config reranker --rest", "/config reranker --json"),
        *("/config --reset", "/config nothing --reset", "/cfm do all", "/cfm do ALL of them", "/cfm cnl all t#1"),
    ],
)
def test_a_line_that_cannot_do_what_it_says_is_refused(world, file, line):
    with pytest.raises(UsageError) as refusal:
        world.slash(line)
    assert not file.exists() and "'all' is not an id" not in str(refusal.value).lower()


@pytest.mark.parametrize("words", [("thread-pub", "", "3"), ("thread-rev", "", "3"), ("thread-cfm", "", "t#1")])
def test_an_empty_word_before_ids_is_refused(world, words):
    world.run(*words, code=2)
