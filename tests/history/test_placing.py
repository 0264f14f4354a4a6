"""History from folders that are gone, or that hold another repository now."""

import pytest

from core.errors import ConsentError
from core.memory.kinship import link_advice
from core.project import known_projects
from tests.repositories import delete, git, repository, worktree
from tests.transcripts import Claude, codex, codex_message, imported, said, stored_bytes, write_lines

REMOTE = "git@example.org:us/api.git"


@pytest.fixture
def api(world):
    return repository(world.folder / "code/api", REMOTE)


def from_claude(world, folder, branch=None, name="c"):
    record = Claude(folder, name, gitBranch=branch).user("bluefalcon")
    return write_lines(world.folder / f"history/{name}.jsonl", [record])


def from_codex(world, folder, name="x", **about):
    records = [codex("session_meta", id=name, cwd=str(folder), git=about), codex_message("user", "bluefalcon")]
    return write_lines(world.folder / f"history/{name}.jsonl", records)


def removed_worktree(api, folder, branch="feat"):
    git(api, "worktree", "remove", worktree(api, folder, branch))
    return folder


def has_it(world, folder):
    return "bluefalcon" in said(world.ctx(project=folder).events.oldest_first())


def by_remote(world, api):
    world.slash("/reg dec use SQLite", project=api)
    return from_codex(
        world, world.folder / "home/.codex/worktrees/4f2a/api", repository_url="https://example.org/us/api"
    )


def by_commit(world, api):
    return from_codex(world, api.parent / "api-fix/src", commit_hash=git(api, "rev-parse", "HEAD"))


def by_branch_and_name(world, api):
    return from_claude(world, removed_worktree(api, api.parent / "api-feat"), "feat")


def by_merged_branch(world, api):
    git(linked := worktree(api, api.parent / "api-feat"), "commit", "--allow-empty", "-m", "work")
    for words in (("worktree", "remove", linked), ("merge", "feat"), ("branch", "-d", "feat")):
        git(api, *words)
    return from_claude(world, linked, "feat")


def by_gits_own_list(world, api):
    world.slash("/reg dec use SQLite", project=api)
    delete(linked := worktree(api, world.folder / "anywhere"))
    return from_claude(world, linked / "src")


def by_having_been_seen(world, api):
    world.slash("/reg dec use SQLite", project=(linked := worktree(api, world.folder / "anywhere")))
    git(api, "worktree", "remove", linked)
    return from_claude(world, linked)


SURE = [by_remote, by_commit, by_branch_and_name, by_merged_branch, by_gits_own_list, by_having_been_seen]


def by_name_alone(world, api):
    return from_claude(world, api.parent / "api-docs", "main")


def by_branch_alone(world, api):
    return from_claude(world, removed_worktree(api, api.parent / "login", "login"), "login")


DOUBTFUL = [by_name_alone, by_branch_alone]


@pytest.mark.parametrize("history", SURE)
def test_a_removed_worktree_joins_its_repository_where_that_is_sure(world, api, history):
    imported(world, history(world, api))
    assert has_it(world, api)


@pytest.mark.parametrize("history", DOUBTFUL)
def test_link_is_offered_where_it_is_not(world, api, history):
    imported(world, history(world, api))
    assert not has_it(world, api) and "thread link" in link_advice(world.ctx(project=api))


def test_a_namesake_with_another_remote_stays_apart(world, api):
    imported(world, from_codex(world, api.parent / "api-docs", repository_url="git@example.org:us/docs", branch="main"))
    assert not has_it(world, api) and link_advice(world.ctx(project=api)) is None


@pytest.mark.parametrize("history", SURE + DOUBTFUL)
@pytest.mark.parametrize("into_this_project", [False, True])
def test_a_removed_worktree_of_an_excluded_repository_is_not_stored(world, api, history, into_this_project):
    path = history(world, api)
    world.slash(f"/config exclude {api}")
    imported(world, path, into_this_project=into_this_project)
    assert b"bluefalcon" not in stored_bytes(world)


def test_a_worktree_is_noted_when_its_repository_is_excluded(world, api):
    linked = worktree(api, world.folder / "anywhere")
    world.slash(f"/config exclude {api.parent}/*")
    git(api, "worktree", "remove", linked)
    imported(world, from_claude(world, linked))
    assert b"bluefalcon" not in stored_bytes(world)


def test_history_of_an_earlier_repository_at_the_path_stays_apart(world, api):
    imported(world, from_codex(world, api, repository_url="git@example.org:them/old", commit_hash="a" * 40))
    assert not has_it(world, api) and has_it(world, f"{api}#2")


def test_worktrees_join_a_repository_that_is_gone_too(world):
    main = world.folder / "gone/api"
    for name, folder in (("a", main), ("b", main / ".worktrees/1"), ("c", main / ".claude/worktrees/fix/src")):
        from_claude(world, folder, "main", name)
    for name, folder in (("x", main), ("y", world.folder / "gone/pool/4f2a/api")):
        from_codex(world, folder, name, repository_url=REMOTE)
    imported(world, world.folder / "history")
    assert [project.root for project in known_projects(world.home)] == [str(main)]


def test_a_folder_of_removed_worktrees_is_offered_and_linked_at_once(world, api):
    pool = world.folder / "tool/workspaces/api"
    for name in ("oslo", "lima"):
        from_claude(world, pool / name, "deleted-since", name)
    imported(world, world.folder / "history")
    assert link_advice(world.ctx(project=api)).endswith(f"thread link {pool}")
    with pytest.raises(ConsentError, match="lima, oslo"):
        world.slash(f"/link {pool}", project=api)
    world.slash(f"/link {pool} --yes", project=api)
    assert [project.root for project in known_projects(world.home)] == [str(api)]
