"""Which project a folder belongs to, through the events in a repository's life."""

import json
import os
import subprocess

import pytest

from core.commands import link, register
from core.errors import ConsentError
from core.git import remote_name
from core.learning.entries import library
from core.memory.kinship import Identity, identity_of, link_advice, project_from_elsewhere
from core.project import address_of, find_project, project_at, unused_project
from tests.repositories import delete, git, repository, worktree


def decide(world, folder, text="use SQLite"):
    world.slash(f"/reg dec {text}", project=folder)
    world.close()


def decisions(world, folder):
    return sorted(row["text"] for row in world.slash("/reg dec", project=folder).data["records"])


def lessons(ctx):
    return [entry.title for entry in library.here(ctx, library.all_entries(ctx.home))]


def advice(world, folder):
    return link_advice(world.ctx(project=folder)) or ""


def as_released(world, root, text, first_commit=""):
    """Memory under a root, described as the first release did it."""
    ctx = world.ctx().in_project(project_at(world.home, str(root)))
    register.run(ctx, "dec", text)
    ctx.close()
    with open(os.path.join(ctx.project.folder, "project.json"), "w") as file:
        json.dump({"root": str(root), "first_commit": first_commit}, file)


def bare_layout(folder):
    git(folder, "clone", "--bare", repository(folder / "origin"), "shop/.bare")
    (folder / "shop/.git").write_text("gitdir: ./.bare\n")
    return folder / "shop", worktree(folder / "shop", folder / "shop/feat"), folder / "shop/.bare"


def separate_git_dir(folder):
    main = repository(folder / "shop", None, "--separate-git-dir", folder / "shop.git")
    return main, worktree(main, folder / "feat"), folder / "shop.git"


def submodule(folder):
    git(repository(folder / "outer"), "submodule", "add", repository(folder / "origin"), "shop")
    return folder / "outer/shop", worktree(folder / "outer/shop", folder / "feat"), folder / "outer/.git/modules/shop"


@pytest.mark.parametrize("layout", [bare_layout, separate_git_dir, submodule])
@pytest.mark.parametrize("first", [0, 1])
def test_all_checkouts_of_a_repository_are_one_project_whichever_is_used_first(world, layout, first):
    *checkouts, _ = layout(world.folder)
    decide(world, checkouts[first], "one")
    decide(world, checkouts[1 - first], "two")
    assert [decisions(world, one) for one in checkouts] == [["one", "two"]] * 2
    assert decisions(world, world.folder / "outer") == []


@pytest.mark.parametrize("layout", [bare_layout, separate_git_dir, submodule])
def test_memory_that_was_kept_apart_for_such_checkouts_still_opens_and_can_be_linked(world, layout):
    main, linked, git_dir = layout(world.folder)
    as_released(world, git_dir, "from the worktree")
    assert decisions(world, main) == decisions(world, linked) == ["from the worktree"]
    as_released(world, main, "from the main one")
    assert (decisions(world, main), decisions(world, linked)) == (["from the main one"], ["from the worktree"])
    assert f"thread link {git_dir}" in advice(world, main)
    link.run(world.ctx(project=main), str(git_dir))
    assert decisions(world, main) == decisions(world, linked) == ["from the main one", "from the worktree"]


def test_an_unrelated_repository_at_an_old_path_starts_empty_and_can_link_the_old_memory(world):
    shop = repository(world.folder / "shop")
    decide(world, shop)
    world.slash("/reg fdb never use npm", project=shop)
    world.run("improve", "add", "lesson", "--title", "Old", "--prevention", "Do so", "--here", cwd=shop)
    old = find_project(world.home, str(shop))
    delete(shop)
    shop.mkdir()
    assert decisions(world, shop) == []
    decide(world, shop, "before git")
    ctx = world.ctx(project=repository(shop))
    assert decisions(world, shop) == ["before git"] and not ctx.records.open("feedback")
    assert "Old" not in lessons(ctx)
    assert decisions(world, address_of(world.home, old)) == ["use SQLite"]
    assert f"thread link {shop}" in advice(world, shop)
    link.run(ctx, str(shop))
    assert decisions(world, shop) == ["before git", "use SQLite"] and not advice(world, shop)
    assert "Old" in lessons(ctx)


def test_released_memory_knows_its_repository_by_the_first_commit(world):
    shop = repository(world.folder / "shop")
    as_released(world, shop, "use SQLite", git(shop, "rev-parse", "HEAD"))
    shop.rename(world.folder / "aside")
    assert decisions(world, repository(shop)) == []
    decide(world, shop, "another")
    delete(shop)
    assert decisions(world, (world.folder / "aside").rename(shop)) == ["use SQLite"]


def rewrite_history(shop):
    git(shop, "commit", "--amend", "--allow-empty", "-m", "another root")
    git(shop, "remote", "remove", "origin")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "--prune=now")


def clone_again(shop):
    git(shop.parent, "clone", shop.rename(shop.parent / "aside"), shop)


def start_cloning_again(shop):
    delete(shop)
    git(shop.parent, "init", shop)
    git(shop, "remote", "add", "origin", "https://token@example.org/us/shop")


@pytest.mark.parametrize("event", [rewrite_history, clone_again, start_cloning_again])
def test_a_repository_keeps_its_memory_while_it_is_the_same_one(world, event):
    decide(world, shop := repository(world.folder / "shop", "git@example.org:us/shop.git"))
    event(shop)
    assert decisions(world, shop) == ["use SQLite"]


def test_git_is_run_only_when_the_repository_has_changed(world, monkeypatch):
    decide(world, shop := repository(world.folder / "shop"))
    git(shop, "config", "color.ui", "false")
    known = find_project(world.home, str(shop))
    git(shop, "commit", "--allow-empty", "-m", "more")
    monkeypatch.setattr(subprocess, "run", None)
    assert find_project(world.home, str(shop / "src")) == known


def test_folders_under_a_dotfiles_repository_stay_apart(world, scratch_home):
    repository(scratch_home)
    for name in ("notes", "taxes"):
        (scratch_home / name).mkdir()
    decide(world, scratch_home / "notes")
    assert decisions(world, scratch_home / "taxes") == decisions(world, scratch_home) == []
    assert advice(world, scratch_home) == ""


def test_link_is_offered_after_git_init_above_a_folder_and_in_a_second_clone(world):
    (api := world.folder / "shop/api").mkdir(parents=True)
    decide(world, api)
    shop = repository(api.parent)
    assert f"thread link {api}" in advice(world, api)
    link.run(world.ctx(project=api), str(api))
    git(world.folder, "clone", shop, second := world.folder / "second")
    assert f"thread link {shop}" in advice(world, second)
    unasked = [bool(link_advice(world.ctx(project=second), is_unasked=True)) for _ in range(4)]
    assert unasked == [True, True, True, False]
    link.run(world.ctx(project=second), str(shop))
    assert decisions(world, shop) == decisions(world, second) == ["use SQLite"]


def test_a_moved_repository_links_its_own_memory_though_another_took_its_path(world):
    decide(world, shop := repository(world.folder / "shop"))
    moved = shop.rename(world.folder / "moved")
    decide(world, repository(shop), "another")
    assert f"thread link {shop}" in advice(world, moved)
    link.run(world.ctx(project=moved), str(shop))
    assert (decisions(world, moved), decisions(world, shop)) == (["use SQLite"], ["another"])


@pytest.mark.parametrize("make", [repository, lambda folder: folder.mkdir() or folder])
def test_linking_a_living_unrelated_project_needs_consent(world, make):
    decide(world, other := make(world.folder / "other"))
    with pytest.raises(ConsentError, match="--yes"):
        link.run(world.ctx(), str(other))
    assert decisions(world, world.project) == []
    world.slash(f"/link {other} --yes")
    assert decisions(world, world.project) == decisions(world, other) == ["use SQLite"]


def test_so_does_linking_one_that_only_began_from_the_same_template(world):
    template = repository(world.folder / "template")
    for name in ("shop", "blog"):
        git(world.folder, "clone", template, name)
        git(world.folder / name, "remote", "set-url", "origin", f"git@example.org:us/{name}.git")
    decide(world, world.folder / "blog")
    with pytest.raises(ConsentError):
        link.run(world.ctx(project=world.folder / "shop"), str(world.folder / "blog"))


def test_a_project_from_another_machine_is_matched_by_what_it_is(world):
    decide(world, shop := repository(world.folder / "shop", "git@example.org:us/shop.git"))
    here = find_project(world.home, str(shop))
    for identity in (identity_of(here), Identity("", ("example.org/us/shop",))):
        assert project_from_elsewhere(world.home, "/elsewhere/shop", identity).folder == here.folder
    stranger = Identity("a" * 40, ("example.org/them/shop",))
    apart = project_from_elsewhere(world.home, str(shop), stranger)
    assert apart.folder != here.folder and project_from_elsewhere(world.home, str(shop), stranger) == apart
    assert find_project(world.home, str(shop)) == here


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@Example.org:us/Shop.git", "example.org/us/shop"),
        ("https://me:secret@example.org/us/shop/", "example.org/us/shop"),
        ("ssh://git@example.org:2222/us/shop.git", "example.org/us/shop"),
        ("https://me:sec/ret@example.org/us/shop", ""),
        *((local, "") for local in ("/srv/shop.git", "../shop", "C:\\code\\shop", "file:///srv/shop")),
    ],
)
def test_a_remote_has_one_name_without_credentials(url, name):
    assert remote_name(url) == name


def test_a_project_that_another_process_makes_during_the_look_up_is_the_same_project(world, monkeypatch):
    def after_the_other_process(home, root):
        world.run("thread-reg", "dec", "use SQLite")
        return unused_project(home, root)

    with monkeypatch.context() as patched:
        patched.setattr("core.project.unused_project", after_the_other_process)
        found = find_project(world.home, str(world.project))
    assert found == find_project(world.home, str(world.project))
