"""Which sessions made a commit.

A hash does not outlive a rebase, so the link rests on what does: the time of authoring, the message, and the lines.
Only a session's own acts count. That a hash or a subject stood in a tool's output, as in `git log`, shows nothing.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from core import clock
from core.memory.digest import Digest
from core.memory.digesting.publishing import runs_commit
from core.store import digests as stored
from core.store.activity import Touch, calls_under_way, sessions_between
from core.store.events import Event
from core.text.common_words import EVERYDAY
from core.text.edits import DISTINCT_CHARS
from core.text.escaping import plural
from core.text.toolcalls import shell_command
from core.text.words import content_terms
from core.work.commits import Git, GitCommit, bare_subject
from core.work.delegation import errands_at
from core.work.edits import Edit, Log

Sureness = Literal["certain", "likely", "possible"]
SURENESS: tuple[Sureness, ...] = ("certain", "likely", "possible")

_SLACK_SECONDS = 2  # git keeps whole seconds
_UNANSWERED_SECONDS = 300  # how long a command whose result is not stored is taken to have run
_EDIT_SECONDS = 30 * 86_400  # how long an edit may wait for its commit
_LEAD_SECONDS = 3 * 86_400
_SUBJECT_CHARS = 60


class Maker(NamedTuple):
    digest: Digest
    sureness: Sureness
    ground: str  # what the link rests on, in words
    act: Event | None  # the call or result that made the commit, or opened the pull request
    edits: list[Edit]


def makers_of(log: Log, git: Git | None, commit: GitCommit) -> list[Maker]:
    """The surest first."""
    touches = log.touches(commit.files, clock.shifted(commit.authored, -_EDIT_SECONDS), _just_after(commit.committed))
    writers = {maker.digest.session: maker for maker in _writers(log, git, commit, touches)}
    makers: dict[str, Maker] = {}
    for maker in (*_running_it(log, commit), *_naming_it(log, commit)):
        wrote = writers.get(maker.digest.session)
        edits = wrote.edits if wrote else _edits_elsewhere(log, maker, touches)
        makers.setdefault(maker.digest.session, maker._replace(edits=edits))
    for maker in surest_first([] if makers else list(_delegating(log, commit))):
        if maker.sureness == "likely" or not writers:
            makers.setdefault(maker.digest.session, maker)
    is_accounted_for = any(maker.edits for maker in makers.values())
    others = [one for one in writers.values() if one.sureness != "possible" or not is_accounted_for]
    return surest_first([*makers.values(), *(one for one in others if one.digest.session not in makers)])


def _edits_elsewhere(log: Log, maker: Maker, touches: list[tuple[str, Touch]]) -> list[Edit]:
    """Since its commit before, in a worktree that it made for itself and that its digest does not know."""
    if not (act := maker.act):
        return []
    since = max((own.event for own in maker.digest.commits if own.event < act.id), default=0)
    own = [(file, touch) for file, touch in touches if touch.session == act.session and since < touch.event < act.id]
    return log.edits([pair for pair in own if pair[1].path != pair[0]], in_any_checkout=True)


def surest_first(makers: list[Maker]) -> list[Maker]:
    return sorted(makers, key=lambda maker: SURENESS.index(maker.sureness))


def _just_after(time: str) -> str:
    return clock.shifted(time, _SLACK_SECONDS)


def _running_it(log: Log, commit: GitCommit) -> Iterator[Maker]:
    """Sessions in which `git commit` was under way in the second when it was authored."""
    ctx, since, until = log.ctx, clock.shifted(commit.authored, -_SLACK_SECONDS), _just_after(commit.authored)
    earliest = clock.shifted(since, -_UNANSWERED_SECONDS)
    subject = _plain(bare_subject(commit.subject))[:_SUBJECT_CHARS]
    for session in dict.fromkeys([*sessions_between(ctx.store, earliest, until), ctx.session]):
        events = ctx.events.where(session=session)
        for started, ended in calls_under_way(events.where(since=clock.shifted(since, -3600)), since, until):
            call, result = events.get(started), events.get(ended or 0)
            command = call and shell_command(call.tool or "", call.input)
            if not call or not command or not runs_commit(command) or not (digest := log.digest(session)):
                continue
            is_named = subject in _plain(command) or (result and f"] {subject}" in _plain(result.body))
            if is_named and (result or call.ts >= earliest):
                yield Maker(digest, "certain", "it ran git commit with this message, at that second", call, [])
            elif result and not result.error and _shares_files(digest, commit):
                yield Maker(digest, "likely", "it ran git commit at that second, with another message", call, [])


def _delegating(log: Log, commit: GitCommit) -> Iterator[Maker]:
    """Sessions that had an agent at work on it when it was authored, whose own transcript is missing."""
    subject = _plain(bare_subject(commit.subject))[:_SUBJECT_CHARS]
    marks = [commit.hash[:7], *[subject] * (len(subject) >= DISTINCT_CHARS)]
    terms = content_terms(commit.topic, EVERYDAY)
    for call, report in errands_at(log.ctx, commit.authored):
        if not (digest := log.digest(call.session)):
            continue
        reported = _plain(report.body) if report else ""
        both = f"{call.text}\n{reported}"
        if any(mark in reported for mark in marks):
            yield Maker(digest, "likely", "its agent was at work then, and reported this commit", call, [])
        elif (named := sum(file.rpartition("/")[2] in both for file in commit.files)) * 3 >= len(commit.files) > 0:
            files = f"{named} of the {plural(len(commit.files), 'file')}"
            yield Maker(digest, "possible", f"its agent was at work then; the task or report names {files}", call, [])
        elif len(terms & content_terms(both, EVERYDAY)) >= max(3, len(terms) * 0.75):
            yield Maker(digest, "possible", "its agent was at work then, on this subject", call, [])


def _plain(text: str) -> str:
    """Without what a shell's quoting adds."""
    return text.translate(dict.fromkeys(map(ord, "\\'\"")))


def _shares_files(digest: Digest, commit: GitCommit) -> bool:
    return not {change.path for change in digest.files}.isdisjoint(commit.files)


def _naming_it(log: Log, commit: GitCommit) -> Iterator[Maker]:
    """Sessions whose own commits have its hash or one of its subjects, or which opened its pull request."""
    subjects, endings = set(filter(None, commit.subjects)), _endings(commit.pull_request)
    marks = [commit.hash[:7], *subjects, *endings]
    headlines = stored.headlines(log.ctx.store)
    named = [session for session, headline in headlines.items() if any(mark in headline for mark in marks)]
    for digest in filter(None, map(log.digest, dict.fromkeys([*named, log.ctx.session]))):
        for own in reversed(digest.commits):
            is_same = bool(own.hash) and commit.hash.startswith(own.hash)
            if not (is_same or own.subject in subjects) or not (act := log.ctx.events.get(own.event)):
                continue
            if is_same:
                yield Maker(digest, "certain", "its git commit printed this hash", act, [])
            elif _may_be_rewritten_as(act, commit) and _shares_files(digest, commit):
                yield Maker(
                    digest, "likely", "it committed this message, which was then rewritten or squashed", act, []
                )
        if endings and digest.first <= commit.committed:
            yield from _opening(log, digest, endings, "likely")


def _may_be_rewritten_as(act: Event, commit: GitCommit) -> bool:
    """A subject such as "fix lint" comes again and again. One that was never rewritten has its own time."""
    is_rewritten = commit.authored != commit.committed or commit.pull_request or len(commit.subjects) > 1
    since = clock.shifted(commit.authored, -_EDIT_SECONDS if is_rewritten else -_UNANSWERED_SECONDS)
    return since <= act.ts <= clock.shifted(commit.committed, _UNANSWERED_SECONDS)


def _endings(number: int | None) -> tuple[str, ...]:
    return tuple(f"/{kind}/{number}" for kind in ("pull", "pulls", "merge_requests")) if number else ()


def _opening(log: Log, digest: Digest, endings: tuple[str, ...], sureness: Sureness) -> Iterator[Maker]:
    for address in digest.pull_requests:
        if address.text.endswith(endings):
            yield Maker(digest, sureness, f"it worked on {address.text}", log.ctx.events.get(address.event), [])


def openers_of(log: Log, number: int) -> list[Maker]:
    """The sessions of a pull request, the earliest first."""
    endings = _endings(number)
    headlines = stored.headlines(log.ctx.store)
    named = [session for session, headline in headlines.items() if any(ending in headline for ending in endings)]
    found = filter(None, map(log.digest, dict.fromkeys([*reversed(named), log.ctx.session])))
    makers = [maker for digest in found for maker in _opening(log, digest, endings, "certain")]
    return [maker._replace(edits=log.edits_before(maker.act, maker.digest.pull_requests)) for maker in makers]


def _writers(log: Log, git: Git | None, commit: GitCommit, touches: list[tuple[str, Touch]]) -> list[Maker]:
    """Sessions whose edits it took in: those since each file's last commit, and earlier ones whose lines it adds."""
    if not touches:
        return []
    added, committed = (git.added_lines(commit), git.last_committed(commit)) if git else (set(), {})
    authored = _just_after(commit.authored)
    by_session: dict[str, list[Edit]] = {}
    unclaimed = set(added)
    # An edit long before the file's last commit belongs to that one.
    recent = [pair for pair in touches if pair[1].ts > _lookback(committed.get(pair[0]))]
    for edit in reversed(log.edits(recent)):
        is_in_time = committed.get(edit.file, "") < edit.call.ts <= authored
        if is_in_time or not unclaimed.isdisjoint(edit.added):
            by_session.setdefault(edit.call.session, []).insert(0, edit)
        unclaimed -= edit.added
    ranked = []
    for session, edits in by_session.items():
        lines = len(added.intersection(line for edit in edits for line in edit.added))
        files = len({edit.file for edit in edits})
        if lines and (lines > 2 or lines * 2 >= len(added)):
            sureness, ground = SURENESS[1], f"its edits wrote {lines:,} of the {plural(len(added), 'line')} added"
        elif any(edit.call.ts <= authored for edit in edits):
            sureness, ground = SURENESS[2], f"it had edited {files} of the {plural(len(commit.files), 'file')}"
        else:
            continue
        if digest := log.digest(session):
            ranked.append(((lines, files, edits[-1].call.ts), Maker(digest, sureness, ground, None, edits)))
    return [maker for _, maker in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _lookback(last_commit: str | None) -> str:
    return clock.shifted(last_commit, -3600) if last_commit else ""


class Lead(NamedTuple):
    """A session that did not make a commit, but from which a person or an agent that is not stored may have gone on."""

    digest: Digest
    ground: str
    ts: str
    event: int


def lead_to(log: Log, commit: GitCommit) -> Lead | None:
    """A session that had an agent at work then, else the last one before it that opened one of its files."""
    for call, _ in errands_at(log.ctx, commit.authored):
        if digest := log.digest(call.session):
            return Lead(digest, "had started an agent, which had not reported yet", call.ts, call.id)
    for file, touch in log.touches(commit.files, clock.shifted(commit.authored, -_LEAD_SECONDS), commit.authored):
        if digest := log.digest(touch.session):
            return Lead(digest, f"had opened {file}", touch.ts, touch.event)
    return None
