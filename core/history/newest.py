"""Which sessions to read ahead of the rest, so that recall has the latest work at once."""

from collections import Counter

from core.history.importer import Job, size_and_age
from core.history.lines import expected_bytes

_SESSIONS = 10
_BYTES = 3 * 1024 * 1024  # about half a second of work
_COPIED_WITHIN_SECONDS = 60


def newest_first(jobs: list[Job], project: str) -> list[Job]:
    """The main transcripts of a project's latest sessions, in their order. Empty if it has no more than those.

    Whose a session is, and how private, may depend on its parent. So a fork and a script's session wait their turn,
    and so does one that ran while a waiting session was open, which may have started it.
    """
    own = [job for job in jobs if job.project == project and job.folder and job.source.harness]
    own = [job for job in own if not (job.heading.depth or job.heading.is_scripted)]
    starts = Counter(job.heading.first_time for job in own)  # a fork may show itself only by its copied first time
    files = Counter(job.session for job in own)
    chosen: set[Job] = set()
    size, waiting_since = 0, "9"
    for job in _latest(own):
        start = job.heading.first_time
        if job.heading.is_fork or starts[start] > 1 or files[job.session] > 1:
            waiting_since = min(waiting_since, start)
        elif start < waiting_since and size < _BYTES:
            chosen.add(job)
            size += expected_bytes(job.source.path, job.source.size)
    return [job for job in own if job in chosen] if len(chosen) < len(own) else []


def _latest(jobs: list[Job]) -> list[Job]:
    """By when their files were written, unless those were all copied at once."""
    written = {job: size_and_age(job.source.path)[1] for job in jobs}
    latest = sorted(jobs, key=written.__getitem__, reverse=True)[:_SESSIONS]
    if latest and written[latest[0]] - written[latest[-1]] < _COPIED_WITHIN_SECONDS:
        return sorted(jobs, key=lambda job: job.heading.first_time, reverse=True)[:_SESSIONS]
    return latest
