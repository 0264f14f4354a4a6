"""What git knows about a folder. Its files are read directly, since a hook cannot afford to run git each time."""

import os
from contextlib import suppress

from core.errors import ThreadError
from core.files import is_within, names_in, read_text, real_path

_SECONDS_FOR_GIT = 3
_USUAL_TRUNKS = ("main", "master", "trunk", "develop", "development", "dev", "default")
# Written when a repository is made, and not by its daily use.
_AS_OLD_AS_THE_REPOSITORY = ("description", "branches", "info", "hooks")
_JJ_STORE = os.path.join(".jj", "repo", "store")


class Repository:
    """A repository, as found from one of its checkouts."""

    def __init__(self, worktree: str, git_dir: str, *, is_linked: bool = False) -> None:
        self.worktree = worktree
        self.git_dir = git_dir  # the one that all its worktrees share
        self.is_linked = is_linked  # made by `git worktree add` or `jj workspace add`

    def main_worktree(self) -> str:
        return self.root_for_worktrees() if self.is_linked else self.worktree

    def root_for_worktrees(self) -> str:
        """The main worktree as the git folder knows it. A bare or a separate one knows none, and stands for itself."""
        parent = os.path.dirname(self.git_dir)
        if os.path.basename(self.git_dir) == ".git" or _pointed_at(parent) == self.git_dir:
            return parent
        if parent.endswith(os.sep + _JJ_STORE):
            return os.path.dirname(parent.removesuffix(_JJ_STORE))
        for named in self._configured("core", "worktree"):  # a submodule
            return real_path(os.path.join(self.git_dir, named))
        return self.git_dir

    def linked_worktrees(self) -> list[str]:
        """Including those that were deleted but not pruned."""
        listed = os.path.join(self.git_dir, "worktrees")
        markers = ((name, _read(listed, name, "gitdir")) for name in names_in(listed))
        return [real_path(os.path.join(listed, name, os.path.dirname(marker))) for name, marker in markers if marker]

    def remotes(self) -> list[str]:
        return sorted({remote_name(url) for url in self._configured("remote", "url")} - {""})

    def stamp(self) -> str:
        """Differs for another repository at the same path, and once there are commits. Two system calls or three."""
        return f"{_modified(self.git_dir, 'config')} {self.has_commits()}"

    def birth(self) -> str:
        """Stays the same when history is rewritten. Inodes would not do: a new folder often reuses the old one's."""
        return next(filter(None, (_modified(self.git_dir, name) for name in _AS_OLD_AS_THE_REPOSITORY)), "")

    def has_commits(self) -> bool:
        if _has_tables(self.git_dir):
            return bool(_in_tables(self.git_dir, "refs/heads/"))
        return bool(_modified(self.git_dir, "packed-refs")) or bool(
            names_in(os.path.join(self.git_dir, "refs", "heads"))
        )

    def first_commit(self) -> str:
        if not self.has_commits():
            return ""
        code, roots = self.git("rev-list", "--max-parents=0", "HEAD")
        return min(roots.split(), default="") if code == 0 else ""

    def has_commit(self, commit: str) -> bool | None:
        """None if git cannot say."""
        if len(commit) not in (40, 64) or commit.strip("0123456789abcdef"):
            return False
        code, _ = self.git("cat-file", "-e", commit)
        return {0: True, 1: False}.get(code)

    def commits_after(self, time: int, seconds: float) -> int:
        """On the checkout's own line, by the time of writing, which a rebase keeps. 0 if git does not say in time."""
        words = ("rev-list", "--first-parent", "--no-merges", f"--max-age={time}", "--format=%at", "HEAD", "--")
        written = self.git(*words, seconds=seconds)[1].split("\n")
        return sum(line.isdecimal() and int(line) > time for line in written)

    def branches(self) -> set[str]:
        """Local and remote ones, and those that were merged here, by their short names."""
        _, listed = self.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        names = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in listed.split()}
        merges = self.git("reflog", "--format=%x09%gs")[1].split("\tmerge ")[1:]
        return names | {merge.partition(":")[0] for merge in merges}

    def _configured(self, section: str, key: str) -> list[str]:
        values, current = [], ""
        for line in map(str.strip, _read(self.git_dir, "config").splitlines()):
            name, _, value = line.partition("=")
            if line.startswith("["):
                current = line.strip("[]").partition(" ")[0].lower()
            elif current == section and name.strip().lower() == key:
                values.append(value.strip().strip('"').replace("\\\\", "\\"))
        return values

    def git(self, *words: str, seconds: float = _SECONDS_FOR_GIT) -> tuple[int, str]:
        """The exit code and the output. The code is -1 if git is missing or too slow."""
        import subprocess  # a hook needs it only when a repository is new to us, or has changed

        from core.programs import find_program

        if (git := find_program("git")) is None:
            return -1, ""
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        variables["GIT_ALLOW_PROTOCOL"] = "none"  # a partial clone would fetch a commit that it lacks
        if not os.path.lexists(os.path.join(self.worktree, ".git")):  # git does not know jj's workspaces
            variables["GIT_DIR"] = self.git_dir
        try:
            done = subprocess.run(
                [git, "-C", self.worktree, *words],
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
            )
        except (OSError, subprocess.TimeoutExpired):
            return -1, ""
        return done.returncode, done.stdout.decode(errors="replace")


def repository_at(folder: str) -> Repository | None:
    """The repository whose checkout is exactly this folder."""
    marker = os.path.join(folder, ".git")
    if os.path.lexists(os.path.join(marker, "HEAD")):  # as for git, an empty .git (a sandbox leaves one) is none
        return Repository(folder, marker)
    if (own := _pointed_at(folder)) is None:
        return _jj_workspace_at(folder)
    if common := _read(own, "commondir"):
        return Repository(folder, real_path(os.path.join(own, common)), is_linked=True)
    return Repository(folder, own)


def _jj_workspace_at(folder: str) -> Repository | None:
    """In any but the first workspace, `.jj/repo` is a file that names the first one's."""
    if not os.path.lexists(marker := os.path.join(folder, ".jj", "repo")):
        return None
    is_linked = os.path.isfile(marker)
    store = os.path.join(folder, ".jj", _read(marker) if is_linked else "repo", "store")
    if not (target := _read(store, "git_target")):
        return None
    return Repository(folder, real_path(os.path.join(store, target)), is_linked=is_linked)


def bare_repository_at(folder: str) -> Repository | None:
    is_one = all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))
    return Repository(folder, folder) if is_one else None


def repository_around(start: str) -> Repository | None:
    """The nearest one at or above a folder. One that holds the user's home, as for dotfiles, claims nothing below."""
    folder = start
    while (found := repository_at(folder)) is None:
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    if folder != start and is_within(real_path(os.path.expanduser("~")), folder):
        return None
    return found


def current_branch(worktree: str) -> str | None:
    """During a rebase, the branch that is being rebased."""
    own = _pointed_at(worktree) or os.path.join(worktree, ".git")
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        _, is_branch, branch = (_target(own, name) if name == "HEAD" else _read(own, name)).partition("refs/heads/")
        if is_branch:
            return branch
    return None


def is_trunk(worktree: str, branch: str) -> bool:
    repository = repository_at(worktree)
    default = _target(repository.git_dir, "refs/remotes/origin/HEAD") if repository else ""
    return branch in _USUAL_TRUNKS or default.endswith(f"refs/remotes/origin/{branch}")


def _target(git_dir: str, reference: str) -> str:
    """Ends in the name that a symbolic reference points to."""
    return _in_tables(git_dir, reference).get(reference, "") if _has_tables(git_dir) else _read(git_dir, reference)


def _has_tables(git_dir: str) -> bool:
    return os.path.isdir(os.path.join(git_dir, "reftable"))


def _in_tables(git_dir: str, prefix: str) -> dict[str, str]:
    from core.reftable import references

    return references(git_dir, prefix)


def remote_name(url: str) -> str:
    """Host and path, the same for ssh and https, and without the credentials that a URL may hold."""
    scheme, has_scheme, rest = url.strip().rpartition("://")
    host, slash, path = rest.partition("/" if has_scheme else ":")
    if scheme == "file" or not slash or len(host) < 2 or "/" in host or "\\" in host:
        return ""  # a local path says nothing on another machine, or after a move
    if "@" in path and ":" in host and "@" not in host:
        return ""  # a password with a slash in it
    host = host.rpartition("@")[2].partition(":")[0]
    return f"{host}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()


def _pointed_at(folder: str) -> str | None:
    """The git folder that a `.git` file names."""
    if not os.path.isfile(os.path.join(folder, ".git")) or not (line := _read(folder, ".git")):
        return None
    return real_path(os.path.join(folder, line.removeprefix("gitdir:").strip()))


def _read(*parts: str) -> str:
    with suppress(OSError, ValueError, ThreadError):
        return (read_text(os.path.join(*parts)) or "").strip()
    return ""


def _modified(*parts: str) -> str:
    try:
        return str(os.stat(os.path.join(*parts)).st_mtime_ns)
    except (OSError, ValueError):
        return ""
