"""What git says about commits and lines. Nothing here reads the log."""

import re
from typing import NamedTuple

from core import clock
from core.errors import ThreadError, UsageError
from core.git import Repository, repository_at
from core.programs import find_program
from core.project import Project
from core.text.edits import DISTINCT_CHARS, comparable

_SECONDS = 60
_FORMAT = "--format=%x01%H%x02%P%x02%at%x02%ct%x02%s%x02%b%x02"
# Whatever the user's settings say, the output keeps its shape and git starts no other program.
_PLAIN = ("--no-color", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-renames", "--encoding=UTF-8")
_MERGED_COMMITS = 30
_EARLIER_COMMITS = 200
_COMPARED_FILES = 100


class GitCommit(NamedTuple):
    hash: str
    parents: list[str]
    authored: str  # a rebase, an amend and a cherry-pick all keep this time
    committed: str
    subject: str  # not masked, as nothing from git is
    body: str
    files: list[str]

    @property
    def pull_request(self) -> int | None:
        """The one that it merged, as GitHub, GitLab, Gitea and Bitbucket word that."""
        found = re.search(r"\(#(\d{1,9})\)$|(?:^Merge |\()pull request #(\d{1,9})", self.subject) or re.search(
            r"(?m)^See merge request \S*!(\d{1,9})$", self.body
        )
        return int(found[found.lastindex or 0]) if found else None

    @property
    def topic(self) -> str:
        """The subject without a prefix such as `fix(auth):`, which only says how the commit is filed."""
        return self.subject.partition(": ")[2] or self.subject

    @property
    def explanation(self) -> str:
        return explanation_in(self.body)

    @property
    def subjects(self) -> list[str]:
        """Its own, and those of the commits that were squashed into it, which its message lists."""
        listed = (line.strip().removeprefix("* ") for line in self.body.splitlines())
        return [bare_subject(self.subject), *(line for line in listed if len(line) >= DISTINCT_CHARS)]


class Blame(NamedTuple):
    commit: str | None  # None for a line that is not committed yet
    path: str  # as the file was called in that commit
    lines: list[str]


def bare_subject(subject: str) -> str:
    """Without the number that a forge adds to it."""
    return re.sub(r" \(#\d+\)$", "", subject)


def explanation_in(body: str) -> str:
    """The first paragraph of a message's body, unless it holds trailers or the subjects of a squash."""
    paragraph = body.strip().partition("\n\n")[0]
    return "" if re.match(r"[\w-]+: |\* |🤖|\(cherry picked|See merge request", paragraph) else paragraph


def git_of(project: Project) -> "Git | None":
    """None for a plain folder, or on a machine without git."""
    repository = repository_at(project.worktree)
    return Git(repository) if repository and find_program("git") else None


class Git:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def _run(self, *words: str) -> str | None:
        code, output = self._repository.git("--literal-pathspecs", "-c", "log.follow=false", *words, seconds=_SECONDS)
        if code < 0:
            raise ThreadError(f"git took more than {_SECONDS} seconds.")
        return None if code else output

    def _log(self, *words: str) -> list[GitCommit]:
        commits = []
        for entry in (self._run("log", _FORMAT, *_PLAIN, "--name-only", "--root", "-z", *words) or "").split("\x01"):
            if found := re.fullmatch(
                r"(?s)(\w+)\x02([\w ]*)\x02(\d{1,10})\x02(\d{1,10})\x02(.*?)\x02(.*)\x02(.*)", entry
            ):
                name, parents, authored, committed, subject, body, files = found.groups()
                times = clock.parse_time(int(authored)), clock.parse_time(int(committed))
                paths = [path for path in files.lstrip("\0\n").split("\0") if path]
                commits.append(GitCommit(name, parents.split(), *times, subject, body, paths))
        return commits

    def commit(self, revision: str) -> GitCommit | None:
        return next(iter(self._log("-1", "--end-of-options", f"{revision}^{{commit}}", "--")), None)

    def is_ambiguous(self, start_of_hash: str) -> bool:
        return len((self._run("rev-parse", f"--disambiguate={start_of_hash}") or "").split()) > 1

    def merged_by(self, merge: GitCommit) -> list[GitCommit]:
        return self._log(f"-{_MERGED_COMMITS}", "--no-merges", merge.hash, f"^{merge.parents[0]}", "--")

    def naming(self, number: int) -> list[GitCommit]:
        """The commits whose message names an issue or a pull request, the latest first."""
        return self._log("--all", f"-{_MERGED_COMMITS}", "-E", f"--grep=[#!]{number}([^0-9A-Za-z]|$)", "--")

    def introducing(self, text: str) -> list[GitCommit]:
        """The commit that first wrote it into a file that still holds it, then those that name it, the oldest first."""
        holding = (self._run("grep", "-lzIF", "--no-color", "--full-name", "-e", text) or "").split("\0")[:-1]
        first = self._log(f"-S{text}", "--", *holding[:_COMPARED_FILES])[-1:] if holding else []
        naming = self._log("--no-merges", "-F", "-i", f"--grep={text}", "--")[::-1]
        return list({commit.hash: commit for commit in (*first, *naming)}.values())

    def changing(self, path: str) -> list[GitCommit]:
        """Of a file or folder, the latest first. Their `files` are only those in it, under the names they had."""
        return self._log("--no-merges", "--follow", "--", path)

    def between(self, since: str, until: str) -> list[GitCommit]:
        """On every branch."""
        return self._log("--branches", "--remotes", f"--since={since}", f"--until={until}", "--")

    def uncommitted(self) -> set[str]:
        """The files that are new or changed in this checkout."""
        options = ("--no-optional-locks", "-c", "core.fsmonitor=false")
        entries = (self._run(*options, "status", "--porcelain", "--no-renames", "-uall", "-z") or "").split("\0")
        return {entry[3:] for entry in entries if "D" not in entry[:2]}

    def last_committed(self, commit: GitCommit) -> dict[str, str]:
        """When each of its files had last been committed before it."""
        times: dict[str, str] = {}
        if commit.parents and commit.files:
            for earlier in self._log(f"-{_EARLIER_COMMITS}", commit.parents[0], "--", *commit.files[:_COMPARED_FILES]):
                times = dict.fromkeys(earlier.files, earlier.authored) | times
        return times

    def added_lines(self, commit: GitCommit) -> set[str]:
        files = commit.files[:_COMPARED_FILES]
        patch = self._run("show", "--format=", *_PLAIN, "--unified=0", commit.hash, "--", *files) or ""
        return comparable(line[1:] for line in patch.split("\n") if line[:1] == "+" and line[:4] != "+++ ")

    def blame(self, path: str, first: int, last: int) -> Blame | None:
        """Of these lines, those of the commit that wrote most. None if git does not track the file."""
        ranges = f"{first},{last}"
        options = ("-c", "core.quotePath=false", "blame", "--line-porcelain", "--no-textconv", "-w", "-M")
        if (output := self._run(*options, "-L", ranges, "--", path)) is None:
            return None
        found: dict[tuple[str, str], list[str]] = {}
        for name, was, line in re.findall(r"(?ms)^([0-9a-f]{40,}) \d+ \d+.*?^filename ([^\n]*)\n\t([^\n]*)", output):
            found.setdefault((name, path if was.startswith('"') else was), []).append(line)
        if not found:
            raise UsageError(f"git finds no line {first} in {path}.")
        (name, was), lines = max(found.items(), key=lambda pair: len(pair[1]))
        return Blame(name if name.strip("0") else None, was, lines)
