"""From a commit, a line, a file or a pull request to the sessions behind it: first git, then the log."""

import os
from itertools import islice
from typing import Literal, NamedTuple

from core import clock
from core.errors import NotFoundError, UsageError
from core.memory import digests
from core.memory.digest import Digest, FileChange
from core.store import digests as stored
from core.text.edits import comparable
from core.text.escaping import plural
from core.text.masking import mask
from core.work.commits import Git, GitCommit
from core.work.edits import Log
from core.work.makers import Lead, Maker, lead_to, makers_of, openers_of, surest_first

_TRACED_COMMITS = 12
_FILE_SESSIONS, _NAMING_COMMITS = 5, 3
_MOST_LINES = 500


class Trace(NamedTuple):
    kind: Literal["commit", "line", "file", "pull_request", "name"]
    heading: str
    commits: list[GitCommit]
    makers: list[Maker]
    lead: Lead | None = None
    text: str = ""  # of the lines
    others: int = 0  # sessions that changed the file too


def of_commit(log: Log, git: Git, commit: GitCommit) -> Trace:
    """A merge stands for the commits that it brought in."""
    merged = git.merged_by(commit) if len(commit.parents) > 1 else []
    makers = _of_all(log, git, [*merged[:_TRACED_COMMITS], commit])
    return Trace("commit", "", [commit, *merged], makers, None if makers else lead_to(log, commit))


def _of_all(log: Log, git: Git, commits: list[GitCommit], known: tuple[Maker, ...] = ()) -> list[Maker]:
    """Each session once, with its surest ground and all its edits."""
    found: dict[str, Maker] = {}
    making = [
        maker._replace(ground=maker.ground + f" ({commit.hash[:8]})" * (len(commits) > 1))
        for commit in commits
        for maker in makers_of(log, git, commit)
    ]
    for maker in surest_first([*known, *making]):
        first = found.setdefault(maker.digest.session, maker)
        edits = {(edit.call.id, edit.file): edit for edit in (*first.edits, *maker.edits)}
        found[maker.digest.session] = first._replace(edits=sorted(edits.values(), key=lambda edit: edit.call.ts))
    if len(commits) > 1:
        return surest_first(sorted(found.values(), key=lambda maker: -len(maker.edits)))
    return list(found.values())


def of_lost_commit(log: Log, start_of_hash: str) -> Trace | None:
    """One that git no longer has, or never had on this machine, but that a session printed as it made it."""
    for session, headline in stored.headlines(log.ctx.store).items():
        if start_of_hash[:7] not in headline or not (digest := log.digest(session)):
            continue
        for own in digest.commits:
            is_same = own.hash and (own.hash.startswith(start_of_hash) or start_of_hash.startswith(own.hash))
            if is_same and (act := log.ctx.events.get(own.event)):
                edits = log.edits_before(act, digest.commits)
                commit = GitCommit(own.hash, [], act.ts, act.ts, own.subject, "", sorted({edit.file for edit in edits}))
                maker = Maker(digest, "certain", "its git commit printed this hash", act, edits)
                return Trace("commit", "git has no such commit here; it is known from the log", [commit], [maker])
    return None


def of_pull_request(log: Log, git: Git | None, number: int) -> Trace | None:
    """For the number of an issue, or of a pull request that is not known, the commits that name it stand in."""
    naming = git.naming(number) if git else []
    commits = [commit for commit in naming if commit.pull_request == number][:1]
    if git and commits and len(commits[0].parents) > 1:
        commits += git.merged_by(commits[0])
    openers = openers_of(log, number)
    heading = f"#{number}"
    if not commits and not openers:
        commits = [commit for commit in naming if len(commit.parents) < 2]
        heading += ": commits that name it" * bool(commits)
    makers = _of_all(log, git, commits[:_TRACED_COMMITS], tuple(openers)) if git else openers
    lead = lead_to(log, commits[0]) if commits and not makers else None
    return Trace("pull_request", heading, commits, makers, lead) if makers or commits else None


def of_name(log: Log, git: Git, name: str) -> Trace | None:
    """A function, a flag or a package goes back to the commits that brought it in."""
    if not (commits := git.introducing(name)[:_NAMING_COMMITS]):
        return None
    makers = _of_all(log, git, commits)
    lead = None if makers else lead_to(log, commits[0])
    return Trace("name", f"{mask(name)}: the first commits that hold or name it", commits, makers, lead)


def of_lines(log: Log, git: Git | None, path: str, first: int, last: int) -> Trace:
    """The session whose edit wrote the very lines comes before the one that committed them."""
    lines = _read(os.path.join(log.ctx.project.worktree, path), first, last)
    last = first + len(lines) - 1
    blame = git.blame(path, first, last) if git else None
    commit = git.commit(blame.commit) if git and blame and blame.commit else None
    lines, was = (blame.lines, blame.path) if blame else (lines, path)
    makers = makers_of(log, git, commit) if commit else []
    wanted = comparable(lines)
    # Of a file that was written whole again, the first writing since the commit before counts.
    since = git.last_committed(commit._replace(files=[was])).get(was) if git and commit else None
    touches = log.touches([was], since, clock.shifted(commit.committed, 2) if commit else None)
    writing = [edit for edit in log.edits(touches) if wanted & edit.added]
    for place, maker in enumerate(makers):
        makers[place] = maker._replace(edits=[edit for edit in maker.edits if edit.file == was] or maker.edits)
    if writing:
        edit = max(writing, key=lambda edit: len(wanted & edit.added))
        known = next((maker for maker in makers if maker.digest.session == edit.call.session), None)
        if digest := log.digest(edit.call.session):
            ground = f"its edit wrote {'this line' if first == last else 'these lines'}"
            sureness = known.sureness if known and known.sureness == "certain" else "likely"
            writer = Maker(
                digest, sureness, ground + (", and it ran the commit" if known and known.act else ""), None, [edit]
            )
            makers = [writer, *(maker for maker in makers if maker.act and maker is not known)]
    heading = f"{path}:{first}" + f"-{last}" * (last > first) + ("" if commit else ", not committed" if git else "")
    lead = lead_to(log, commit) if commit and not makers else None
    return Trace("line", heading, [commit] if commit else [], makers, lead, mask("\n".join(lines)))


def _read(file: str, first: int, last: int) -> list[str]:
    if not 0 < first <= last < first + _MOST_LINES:
        raise UsageError(f"Lines count from 1, and a range such as 10-20 holds at most {_MOST_LINES}.")
    if not os.path.isfile(file):
        raise NotFoundError(f"There is no file {file}. For one that is gone, leave the line out.")
    with open(file, encoding="utf-8-sig", errors="replace", newline="\n") as text:
        if lines := [line.rstrip("\r\n") for line in islice(text, first - 1, last)]:
            return lines
    raise UsageError(f"{os.path.basename(file)} has no line {first}.")


def of_file(log: Log, git: Git | None, path: str, changes: list[tuple[Digest, FileChange]]) -> Trace | None:
    """The latest sessions that changed a file or a folder, and the first, which often says why it is there."""
    commits = git.changing(path) if git else []
    commits[_FILE_SESSIONS - 1 : -1] = []
    for former in {file for commit in commits for file in commit.files if not digests.is_under(file, path)}:
        found = digests.latest(log.ctx, path=former)
        changes = changes + [(digest, change) for digest in found for change in digest.files if change.path == former]
    by_session: dict[str, tuple[Digest, list[FileChange]]] = {}
    for digest, change in sorted(changes, key=lambda pair: pair[1].ts, reverse=True):
        by_session.setdefault(digest.session, (digest, []))[1].append(change)
    chosen = list(by_session.values())
    chosen[_FILE_SESSIONS - 1 : -1] = []
    touches = log.touches(sorted({change.path for _, own in chosen for change in own}), None, None)
    makers = []
    for digest, own in chosen:
        edits = log.edits([pair for pair in touches if pair[1].session == digest.session])
        ground = f"it made {plural(sum(change.edits for change in own), 'edit')} there"
        makers.append(Maker(digest, "certain", ground, None, edits))
    if makers:
        return Trace("file", path, commits, makers, others=len(by_session) - len(makers))
    if not git or not commits:
        return None
    makers = _of_all(log, git, commits)  # a shell command may have written it
    return Trace("file", path, commits, makers, None if makers else lead_to(log, commits[0]))
