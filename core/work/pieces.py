"""Sessions grouped into pieces of work, each with what it shipped and what it left open."""

from collections import Counter
from typing import NamedTuple

from core import clock
from core.git import is_trunk
from core.memory.context import Context
from core.memory.digest import Digest
from core.store.activity import times_of
from core.store.events import FACT
from core.text.escaping import plural, shorten
from core.text.masking import mask
from core.text.words import words_in
from core.work.commits import GitCommit, bare_subject

NO_END = "9"  # later than any time
_SHARED_FILES = 0.4  # of the larger set, for two sessions on the trunk to be one piece of work
_COMMON_FILE_SESSIONS = 4  # a file that so many change, and a fifth of all, is a changelog or the like
_COMMIT_DELAY_SECONDS = 86_400


class Shipped(NamedTuple):
    hash: str
    subject: str
    ts: str


class Stint:
    """The part of a session that a report covers."""

    def __init__(self, ctx: Context, digest: Digest, since: str, until: str) -> None:
        self.digest, self.since, self.until = digest, since, until
        cited = [one.event for one in digest.commits] + [one.event for one in digest.pull_requests]
        times = times_of(ctx.events.where(ids=cited)) if cited else {}
        within = {event for event, ts in times.items() if since <= ts <= until}
        self.commits = [
            Shipped(one.hash, one.subject, times[one.event]) for one in digest.commits if one.event in within
        ]
        self.pull_requests = [one.text for one in digest.pull_requests if one.event in within]
        self.files = {change.path: change.ts for change in digest.files if since <= change.ts <= until}
        own = [branch for branch in digest.branches if not is_trunk(ctx.project.worktree, branch)]
        self.branch = own[-1] if own else None

    @property
    def size(self) -> int:
        return len(self.files) + 3 * len(self.commits) + 5 * len(self.pull_requests)


class Piece:
    def __init__(self, stints: list[Stint]) -> None:
        self.stints = sorted(stints, key=lambda stint: stint.digest.last)
        self.size = sum(stint.size for stint in stints)
        self.branch = Counter(stint.branch for stint in stints).most_common(1)[0][0]
        self.first = min(max(stint.since, stint.digest.first) for stint in stints)
        self.last = max(min(stint.until, stint.digest.last) for stint in stints)
        self.files = {path for stint in stints for path in stint.files}
        self.pull_requests = list(dict.fromkeys(address for stint in self.stints for address in stint.pull_requests))
        commits = sorted((commit for stint in stints for commit in stint.commits), key=lambda commit: commit.ts)
        self.commits = list({commit.subject or commit.hash: commit for commit in commits}.values())

    @property
    def title(self) -> str:
        """The subject that has most in common with the rest. It says what was done, where a prompt may not."""
        asked = max(self.stints, key=lambda stint: stint.size).digest.title.text
        words = {one.subject: set(words_in(one.subject.split(": ", 1)[-1])) for one in self.commits if one.subject}
        counts = Counter(word for held in (*words.values(), words_in(f"{asked} {self.branch or ''}")) for word in held)
        return max(
            words, key=lambda one: sum(counts[word] - 1 for word in words[one]) / (len(words[one]) + 3), default=asked
        )

    def left_open(self, uncommitted: set[str]) -> list[str]:
        """As its last session left things. A commit after a prompt shows that the prompt was acted on."""
        stint = self.stints[-1]
        digest, committed = stint.digest, self.commits[-1].ts if self.commits else ""
        if digest.last > stint.until:
            return []
        found = [task.text for task in digest.open_tasks]
        if digest.failure and digest.failure.is_open:
            found.append(f"still failing: {shorten(digest.failure.command, 80)}")
        if waiting := uncommitted & {path for one in self.stints for path, ts in one.files.items() if ts > committed}:
            found.append(f"not committed: {min(waiting) if len(waiting) == 1 else plural(len(waiting), 'file')}")
        if digest.unanswered and clock.shifted(digest.last, -60) > committed:
            found.append(f"unanswered: {shorten(digest.unanswered.text, 120)}")
        return found


def on_branches(ctx: Context, digest: Digest, branches: set[str]) -> tuple[str, str]:
    """When a session's work was for these branches: from leaving the one before to taking up the next."""
    since, until, has_arrived = digest.first, NO_END, False
    was_elsewhere = False
    for fact in ctx.events.where(session=digest.session, kinds=[FACT]):
        if fact.meta.get("name") != "branch" or fact.body == "HEAD":
            continue
        if was_elsewhere and not has_arrived:
            since = fact.ts
        was_elsewhere = fact.body not in branches and not is_trunk(ctx.project.worktree, fact.body)
        if fact.body in branches:
            has_arrived, until = True, NO_END
        elif has_arrived:
            until = min(until, fact.ts)
    return since, until


def add_commits(stints: list[Stint], commits: list[GitCommit]) -> None:
    """Git's commits give today's hashes, and those that were made by hand from a session's edits."""
    by_subject = {bare_subject(commit.subject): commit for commit in commits if len(commit.parents) < 2}
    known = {commit.subject for stint in stints for commit in stint.commits}
    hashes = tuple(commit.hash for stint in stints for commit in stint.commits if commit.hash and commit.subject)
    for stint in stints:
        stint.commits = [
            own._replace(subject=next((mask(one.subject) for one in commits if one.hash.startswith(own.hash)), ""))
            if not own.subject
            else own
            for own in stint.commits
        ]
        known |= {own.subject for own in stint.commits}
    for subject, commit in by_subject.items():
        if not known.isdisjoint([commit.subject, *commit.subjects]) or commit.hash.startswith(hashes):
            continue
        earliest = clock.shifted(commit.authored, -_COMMIT_DELAY_SECONDS)
        latest = clock.shifted(commit.authored, 1)  # git keeps whole seconds
        edited = {
            stint: sum(earliest <= stint.files.get(path, "") <= latest for path in commit.files)
            for stint in stints
            if stint.digest.first <= latest and commit.authored <= stint.until and stint.digest.last >= earliest
        }
        if edited and max(edited.values()) * 2 >= len(commit.files) > 0:
            maker = max(edited, key=lambda stint: (edited[stint], stint.digest.last))
            maker.commits.append(Shipped(commit.hash[:7], mask(subject), commit.authored))


def grouped(stints: list[Stint]) -> list[Piece]:
    """By branch and by pull request, and on the trunk by the files changed. The largest piece comes first."""
    counts = Counter(path for stint in stints for path in stint.files)
    common = {path for path, count in counts.items() if count >= max(_COMMON_FILE_SESSIONS, len(stints) / 5)}
    groups: list[list[Stint]] = []
    for stint in sorted(stints, key=lambda stint: stint.digest.first):
        group = next((group for group in reversed(groups) if any(_belong(stint, one, common) for one in group)), None)
        if group is None:
            groups.append(group := [])
        group.append(stint)
    return sorted(map(Piece, groups), key=lambda piece: (piece.size, piece.last), reverse=True)


def _belong(one: Stint, other: Stint, common: set[str]) -> bool:
    if not set(one.pull_requests).isdisjoint(other.pull_requests):
        return True
    if one.branch or other.branch:
        return one.branch == other.branch
    if one.files.keys().isdisjoint(other.files):
        return False
    ours, theirs = one.files.keys() - common, other.files.keys() - common
    return len(ours & theirs) >= _SHARED_FILES * max(len(ours), len(theirs))
