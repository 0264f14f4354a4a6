"""A digest as a note for whoever takes the work up. It holds no tool output, and nothing in it can open a tag."""

from functools import partial
from typing import NamedTuple

from core import clock
from core.memory.digest import Digest, Quote
from core.memory.digesting.wording import ending_of, flattened
from core.text.escaping import injectable

HANDOFF_CHARS = 2000
_SHORTEST_PART, _SHORTEST_ITEM = 120, 25  # a shorter fragment says nothing
_FOLLOW_UPS, _FOLLOW_UP_CHARS = 3, 140


class _Part(NamedTuple):
    share: int  # of the room
    label: str
    text: str
    ending: str = ""  # the end of the text, kept if there is room when the middle is cut

    def within(self, limit: int) -> str:
        if len(self.text) <= limit or not 0 < len(self.ending) < limit // 3:
            return _cut(self.text, limit)
        return f"{_cut(self.text, limit - len(self.ending) - 1)} {self.ending}"


def handoff(digest: Digest, budget: int = HANDOFF_CHARS) -> str:
    """At most `budget` characters. A short part leaves its room to the others, and the least needed ones go first."""
    head = _cut(heading(digest), budget)
    parts = [part for part in _parts(digest, with_folders=budget > HANDOFF_CHARS // 2) if part.text]
    while parts and len(head) + _least_room(parts) > budget:
        parts.remove(min(reversed(parts), key=lambda part: part.share))
    spare, shares = budget - len(head) - _least_room(parts), sum(part.share for part in parts)
    fitted: dict[str, str] = {}
    for part in sorted(parts, key=lambda part: (len(part.text) - _SHORTEST_PART) / part.share):
        least = min(len(part.text), _SHORTEST_PART)
        fitted[part.label] = part.within(least + spare * part.share // shares)
        spare -= len(fitted[part.label]) - least
        shares -= part.share
    return "\n".join([head, *(f"{part.label}: {fitted[part.label]}" for part in parts)])


def _least_room(parts: list[_Part]) -> int:
    return sum(len(f"\n{part.label}: ") + min(len(part.text), _SHORTEST_PART) for part in parts)


def heading(digest: Digest) -> str:
    """One line that names a session."""
    about = filter(None, (clock.local(digest.last), digest.harness, digest.branch and f"branch {digest.branch}"))
    return injectable(f"Session {digest.name} ({', '.join(about)}): {digest.title.text}")


def _parts(digest: Digest, *, with_folders: bool) -> list[_Part]:
    """In the order of reading."""
    commits = [f"{commit.hash} {commit.subject}".strip() for commit in reversed(digest.commits)]
    tasks = [task.text for task in digest.open_tasks]
    paths = [file.path for file in digest.files]
    if not with_folders and len(paths) > 3:
        paths = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    failure = digest.failure.command if digest.failure and digest.failure.is_open else ""
    concluded = digest.outcome.event if digest.outcome else 0
    later = [quote for quote in digest.follow_ups if not digest.outcome_of or quote.event != digest.outcome_of.event]
    quoting = partial(_quoting, digest.title.text)
    parts = [
        quoting(8, "Asked", digest.request),
        _prompts(2, "Later asked", [quote for quote in later if quote.event < concluded]),
        _Part(5, _counted("Changed", len(digest.files)), _by_folder(paths)),
        _Part(3, _counted("Commits", len(commits)), "; ".join(commits)),
        _Part(3, "Pull requests", ", ".join(address.text for address in digest.pull_requests)),
        quoting(3, "Worked on", digest.outcome_of),
        quoting(12, f"Concluded (event-{concluded})", digest.outcome),
        _prompts(13, "Then the user said", [quote for quote in later if quote.event > concluded]),  # it may overrule
        quoting(4, "Last answer", digest.closing),
        _Part(6, _counted("Open tasks", len(tasks)), "; ".join(tasks)),
        _Part(2, "Its last command failed", failure),
    ]
    return [part._replace(text=injectable(part.text), ending=injectable(part.ending)) for part in parts]


def _quoting(title: str, share: int, label: str, quote: Quote | None) -> _Part:
    text = quote.text if quote else ""
    return _Part(share, label, flattened(text, title), flattened(ending_of(text)))


def _prompts(share: int, label: str, prompts: list[Quote]) -> _Part:
    """The latest first, so that a cut takes the oldest."""
    texts = [_cut(flattened(quote.text), _FOLLOW_UP_CHARS) for quote in reversed(prompts[-_FOLLOW_UPS:])]
    return _Part(share, f"{label}, latest first" if len(texts) > 1 else label, " | ".join(texts))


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


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    item = text.rfind(" | ", max(0, limit - _SHORTEST_ITEM), limit)
    space = item if item > 0 else text.rfind(" ", limit * 3 // 4, limit)
    return text[: space if space > 0 else max(limit - 1, 0)] + "…"[:limit]
