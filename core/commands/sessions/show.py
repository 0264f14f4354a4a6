"""thread show: a session's digest, then its conversation."""

from collections.abc import Iterator
from typing import NamedTuple

from core import clock
from core.commands.reply import PROSE, Reply
from core.commands.sessions.choosing import named_or_latest
from core.commands.views import SessionInFull
from core.memory.context import AGENT, Context
from core.memory.conversation import Entry, conversation
from core.memory.digest import Digest, Quote
from core.memory.digesting.wording import flattened
from core.memory.handoff import handoff
from core.text.escaping import one_line, plural, shorten, tag_safe

_FAILURE_STATES = {True: "(the session ended on it)", False: "(the work went on after it)"}
_FILES, _ASKED_CHARS = 15, 400


class Part(NamedTuple):
    """A labelled part of a digest, as a person reads it."""

    label: str
    lines: list[str]
    is_markdown: bool = False


def run(ctx: Context, session: str = "", *, brief: bool = False) -> Reply:
    home, digest = named_or_latest(ctx, session)
    if brief:
        text = handoff(digest)
        return Reply({"digest": as_json(digest), "handoff": text}, marked(ctx, "session", text), view=PROSE)
    entries = conversation(home, digest)
    text = f"{digest_text(digest)}\n\n{conversation_text(entries)}"
    return Reply(
        {"digest": as_json(digest), "conversation": entries},
        marked(ctx, "session", text),
        view=SessionInFull(digest, entries),
    )


def marked(ctx: Context, form: str, text: str) -> str:
    """What an agent reads comes back in its transcript, where free text would pass for something new."""
    return f'<thread_memory form="{form}">\n{tag_safe(text)}\n</thread_memory>' if ctx.actor == AGENT else text


def as_json(value: object) -> object:
    """Records become objects, and event numbers the ids that commands take."""
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if not hasattr(value, "_asdict"):
        return value
    return {
        name: (f"event-{item}" if item else None) if name in ("event", "purpose") else as_json(item)
        for name, item in value._asdict().items()
    }


def times_of(digest: Digest) -> str:
    first, last = clock.local(digest.first), clock.local(digest.last)
    return first if first == last else f"{first} to {last.removeprefix(first[:11])}"


def byline(digest: Digest) -> str:
    times = times_of(digest)
    return one_line(" · ".join(filter(None, (digest.name, digest.harness, times, plural(digest.prompts, "prompt")))))


def parts_of(digest: Digest) -> list[Part]:
    files = [f"{file.path} ×{file.edits}" if file.edits > 1 else file.path for file in digest.files[:_FILES]]
    files += [f"and {len(digest.files) - _FILES} more"] * (len(digest.files) > _FILES)
    failure = digest.failure
    parts = [
        Part("Branch", [" → ".join(digest.branches)]),
        Part("Folder", [digest.folder or ""]),
        Part("Asked", _short(digest, digest.request)),
        Part("Changed", files),
        Part("Commits", [f"{commit.hash} {commit.subject}" for commit in digest.commits]),
        Part("PRs", [address.text for address in digest.pull_requests]),
        Part("Open tasks", [task.text for task in digest.open_tasks]),
        Part("Last failure", [failure.command, failure.output, _FAILURE_STATES[failure.is_open]] if failure else []),
        Part("Worked on", _short(digest, digest.outcome_of)),
        Part("Concluded", [digest.outcome.text if digest.outcome else ""], is_markdown=True),
        Part("Last answer", _short(digest, digest.closing)),
        Part("Unanswered", _short(digest, digest.unanswered)),
    ]
    return [
        part if part.is_markdown else part._replace(lines=list(map(one_line, part.lines)))
        for part in parts
        if any(part.lines)
    ]


def _short(digest: Digest, quote: Quote | None) -> list[str]:
    return [shorten(flattened(quote.text, digest.title.text), _ASKED_CHARS)] if quote else []


def digest_text(digest: Digest) -> str:
    parts = (f"{part.label}: " + "\n".join(part.lines).replace("\n", "\n  ") for part in parts_of(digest))
    return "\n".join([digest.title.text, byline(digest), *parts])


def conversation_text(entries: list[Entry]) -> str:
    return "\n".join(_entry_lines(entries)).lstrip("\n")


def _entry_lines(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry["role"] == "tool":
            yield f"[{entry['id']}{' failed' * entry['failed']}] {entry['text']}"
        else:
            time = f" {clock.local(entry['ts'])}" if entry["role"] == "user" else ""
            yield f"\n[{entry['id']} {entry['role']}{time}]\n{entry['text']}"
