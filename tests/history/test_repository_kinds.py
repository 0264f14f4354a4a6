"""Repositories that keep their references in tables, and jj's workspaces. They need git 2.45 or later, and jj."""

import shutil
import subprocess

import pytest

from core.git import current_branch, is_trunk, repository_at
from tests.repositories import git, repository, worktree


@pytest.fixture(params=["sha1", "sha256"])
def tabled(request, tmp_path):
    if tuple(map(int, git(tmp_path, "version").split()[2].split(".")[:2])) < (2, 45):
        pytest.skip("this git has no reftable")
    return repository(tmp_path / "shop", None, "--ref-format=reftable", f"--object-format={request.param}")


def test_the_branch_is_known_in_each_worktree_and_after_each_switch(tabled, tmp_path):
    linked = worktree(tabled, tmp_path / "shop-cart", "feat/购物车")
    assert (current_branch(str(tabled)), current_branch(str(linked))) == ("main", "feat/购物车")
    git(tabled, "switch", "-c", "fix")
    assert current_branch(str(tabled)) == "fix"
    git(tabled, "switch", "--detach")
    assert current_branch(str(tabled)) is None


def test_the_remotes_trunk_is_found_behind_many_blocks_of_branches_until_it_is_deleted(tabled):
    head = git(tabled, "rev-parse", "HEAD")
    many = "".join(f"create refs/heads/topic/{number} {head}\n" for number in range(3000))
    subprocess.run(["git", "-C", tabled, "update-ref", "--stdin"], input=many.encode(), check=True)
    git(tabled, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    git(tabled, "pack-refs", "--all")
    assert is_trunk(str(tabled), "stable") and not is_trunk(str(tabled), "topic/7")
    git(tabled, "symbolic-ref", "--delete", "refs/remotes/origin/HEAD")
    assert not is_trunk(str(tabled), "stable")


def test_a_new_one_has_no_commits_and_a_merged_branch_is_remembered(tabled, tmp_path):
    git(tmp_path, "init", "--ref-format=reftable", "new")
    assert not repository_at(str(tmp_path / "new")).has_commits() and repository_at(str(tabled)).has_commits()
    git(tabled, "switch", "-c", "cart")
    git(tabled, "commit", "--allow-empty", "-m", "Add a cart")
    for words in (("switch", "main"), ("merge", "cart"), ("branch", "-d", "cart")):
        git(tabled, *words)
    assert repository_at(str(tabled)).branches() == {"main", "cart"}


def test_a_damaged_table_gives_no_branch(tabled):
    for table in (tabled / ".git/reftable").glob("*.ref"):
        table.chmod(0o600)
        table.write_bytes(table.read_bytes()[:33])
    assert current_branch(str(tabled)) is None


@pytest.mark.skipif(not shutil.which("jj"), reason="jj is not installed")
@pytest.mark.parametrize("layout", ["--colocate", "--no-colocate"])
def test_every_jj_workspace_is_the_same_project(world, tmp_path, layout):
    first, second = tmp_path / "shop", tmp_path / "elsewhere"
    world.run("jj", "git", "init", layout, first)
    world.run("jj", "workspace", "add", second, cwd=first)
    for top in (first, second):
        (top / "src").mkdir()
    world.run("thread", "reg", "dec", "money is in cents", cwd=second / "src")
    for folder in (first, first / "src", second):
        assert "money is in cents" in world.run("thread", "reg", "dec", cwd=folder).stdout
    project = world.ctx(project=second / "src").project
    assert (project.root, project.worktree) == (str(first), str(second))
    shutil.rmtree(second)
    assert world.ctx(project=second).project.root == str(first)
