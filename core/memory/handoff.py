"""A digest as a note for whoever takes the work up. It holds no tool output, and nothing in it can open a tag."""

import re

from core import clock
from core.memory.digest import Digest, Quote
from core.text.escaping import injectable

HANDOFF_CHARS = 2000
_SHORTEST_PART = 120  # a shorter fragment says nothing
# Markdown that only lays text out, and words that only announce it.
_FILLER = (
    r"(?m)^#+ (?:Summary$)?|^```\w*$|^[-|: ]{3,}$|\*\*|\A(?:Perfect|Excellent|Great)[.!]"
    r"|(?:Here's|Here is|Let me \w+) (?:a|the) (?:\w+ )?summary[^:\n]{0,40}:"
)


def handoff(digest: Digest, budget: int = HANDOFF_CHARS) -> str:
    """At most `budget` characters. A short part leaves its room to the others, and the least needed ones go first."""
    head = _cut(heading(digest), budget)
    parts = [part for part in _parts(digest, with_folders=budget > HANDOFF_CHARS // 2) if part[2]]
    room = budget - len(head)
    while parts and sum(len(label) + 3 + min(len(text), _SHORTEST_PART) for _, label, text in parts) > room:
        parts.remove(min(reversed(parts), key=lambda part: part[0]))
    room -= sum(len(label) + 3 for _, label, _ in parts)
    fitted: dict[str, str] = {}
    shares = sum(share for share, _, _ in parts)
    spare = room - sum(min(len(text), _SHORTEST_PART) for _, _, text in parts)
    for share, label, text in sorted(parts, key=lambda part: (len(part[2]) - _SHORTEST_PART) / part[0]):
        least = min(len(text), _SHORTEST_PART)
        fitted[label] = _cut(text, least + spare * share // shares)
        spare, shares = spare - (len(fitted[label]) - least), shares - share
    return "\n".join([head, *(f"{label}: {fitted[label]}" for _, label, _ in parts)])


def heading(digest: Digest) -> str:
    """One line that names a session."""
    about = filter(None, (clock.local(digest.last), digest.harness, digest.branch and f"branch {digest.branch}"))
    return injectable(f"Session {digest.name} ({', '.join(about)}): {digest.title.text}")


def _parts(digest: Digest, *, with_folders: bool) -> list[tuple[int, str, str]]:
    """The share of the room, the label and the text of each part, in the order of reading."""
    shown = {quote.event for quote in (digest.outcome_of, digest.unanswered) if quote}
    later = [_cut(_flat(quote), 140) for quote in digest.follow_ups if quote.event not in shown][-3:]
    commits = [f"{commit.hash} {commit.subject}".strip() for commit in reversed(digest.commits)]
    failure = digest.failure.command if digest.failure and digest.failure.is_open else ""
    is_cut_off = digest.unanswered and digest.unanswered.event != (digest.request and digest.request.event)
    paths = [
        file.path if with_folders or len(digest.files) <= 3 else file.path.rpartition("/")[2] for file in digest.files
    ]
    parts = [
        (8, "Asked", _flat(digest.request)),
        (2, "Later asked", " | ".join(later)),
        (5, _counted("Changed", len(digest.files)), _by_folder(paths)),
        (3, _counted("Commits", len(commits)), "; ".join(commits)),
        (3, "Pull requests", ", ".join(address.text for address in digest.pull_requests)),
        (3, "Worked on", _flat(digest.outcome_of)),
        (12, f"Concluded (event-{digest.outcome and digest.outcome.event})", _flat(digest.outcome)),
        (4, "Last answer", _flat(digest.closing)),
        (6, _counted("Open tasks", len(digest.open_tasks)), "; ".join(task.text for task in digest.open_tasks)),
        (2, "Failed, and not seen to pass since", failure),
        (
            6,
            "Stopped before answering",
            _flat(digest.unanswered) if is_cut_off else digest.unanswered and "the request",
        ),
    ]
    return [(share, label, injectable(text or "")) for share, label, text in parts]


def _counted(label: str, count: int) -> str:
    return f"{label} ({count})" if count > 3 else label


def _by_folder(paths: list[str]) -> str:
    """Files of one folder name it once, as a shell would: src/{a.py, b.py}."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, slash, name = path.rpartition("/")
        folders.setdefault(folder + slash, []).append(name)
    return ", ".join(
        f"{folder}{{{', '.join(names)}}}" if folder and len(names) > 1 else folder + ", ".join(names)
        for folder, names in folders.items()
    )


def _flat(quote: Quote | None) -> str:
    return " ".join(re.sub(_FILLER, "", quote.text).split()) if quote else ""


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit * 3 // 4, limit)
    return text[: space if space > 0 else max(limit - 1, 0)] + "…"[:limit]
