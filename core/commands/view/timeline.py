"""The page's sessions. What one holds lies in <noscript>, which a browser does not parse until our script asks."""

import shlex
from collections.abc import Iterator
from itertools import groupby

from core import clock
from core.commands.sessions.rows import work_of
from core.commands.sessions.show import byline, parts_of, times_of
from core.commands.view.markup import Section, command, folded, labelled, markdown, session_anchor, stored, text
from core.memory.context import Context
from core.memory.conversation import Entry, conversation, is_markdown
from core.memory.digest import Digest
from core.store.events import CHECKPOINT
from core.store.queries import MAIN_AGENT
from core.text.budget import utf8_bytes
from core.text.escaping import plural

# The latest sessions come whole, older ones as digests, and the oldest not at all.
_BYTES_WHOLE, _BYTES_IN_ALL = 8_300_000, 9_300_000
_BYTES_FOR_A_FILE = 200  # in the list of changed files
_MESSAGE_CHARS, _FILES = 8000, 15
_CLOSE = '<button type="button" class="close">Close this session</button>'


def sessions(ctx: Context, found: list[Digest]) -> tuple[Section, str]:
    """The section, and a sentence on what had to be left out of it."""
    section = Section("sessions", "Sessions", [], "")
    if not found:
        return section, ""
    first, last = min(digest.first for digest in found), found[0].last
    size = whole = 0
    for place, digest in enumerate(found):
        opening = _opening(ctx, digest, first, last)
        talk = "".join(_conversation(conversation(ctx, digest))) if whole == place else ""
        if whole == place and size + utf8_bytes(talk) <= _BYTES_WHOLE:
            whole += 1
        else:
            talk = '<p class="left-out">The conversation did not fit on this page.</p>'
        section.items.append(f"{opening}{talk}{_CLOSE}</div></noscript></details>")
        if (size := size + utf8_bytes(section.items[-1]) + _BYTES_FOR_A_FILE * len(digest.files)) > _BYTES_IN_ALL:
            break
    counts = (
        (len(section.items) - whole, "the conversations of {}"),
        (len(found) - len(section.items), "{} before those"),
    )
    left_out = ", and ".join(words.format(plural(count, "older session")) for count, words in counts if count)
    ends = f"<span>{clock.local(first)[:10]}</span><span>{clock.local(last)[:10]}</span>"
    axis = f'<div class="axis"><small>◆ marks a compaction</small><small class="ends">{ends}</small></div>'
    days = "".join(
        f'<div class="day"><h3>{day}</h3>{"".join(item for _, item in of_day)}</div>'
        for day, of_day in groupby(zip(found, section.items, strict=False), lambda pair: clock.day_of(pair[0].last))
    )
    return section._replace(markup=axis + days), f"For its size, the page leaves out {left_out}." if left_out else ""


def _opening(ctx: Context, digest: Digest, first: str, last: str) -> str:
    about = text(" · ".join(filter(None, (times_of(digest), *work_of(digest)))))
    names = stored(" · ".join(filter(None, (digest.name, digest.branch))), tag="span")
    label = f'<span class="label">{stored(digest.title.text, tag="b")}<small>{about} · {names}</small></span>'
    parts = [
        (
            part.label,
            _files(digest)
            if part.label == "Changed"
            else (markdown if part.is_markdown else stored)("\n".join(part.lines)),
        )
        for part in parts_of(digest)
        if part.label != "Folder"  # a path on someone's machine would match half of what is typed into the filter
    ]
    commands = " ".join(command(f"thread {verb} {shlex.quote(digest.name)}") for verb in ("resume", "show"))
    return (
        f'<details class="item session" id="{session_anchor(digest.session)}">'
        f"<summary>{label}{_track(ctx, digest, first, last)}</summary>"
        f'<noscript><div class="inside"><div class="box"><small>{text(byline(digest))}</small>{labelled(parts)}'
        f'<div class="answers">{commands}</div></div>'
    )


def _files(digest: Digest) -> str:
    lines = [f"{file.path} ×{file.edits}" if file.edits > 1 else file.path for file in digest.files]
    more = folded(f"and {len(lines) - _FILES} more", stored("\n".join(lines[_FILES:]))) if lines[_FILES:] else ""
    return stored("\n".join(lines[:_FILES])) + more


def _track(ctx: Context, digest: Digest, first: str, last: str) -> str:
    def percent(time: str) -> float:
        return 100 * (clock.epoch_ms(time) - start) / max(1, clock.epoch_ms(last) - start)

    start = clock.epoch_ms(first)
    compactions = ctx.events.where(session=digest.session, agent=MAIN_AGENT, kinds=[CHECKPOINT])
    marks = "".join(f'<u style="left:{percent(event.ts):.2f}%"></u>' for event in compactions)
    left, width = percent(digest.first), percent(digest.last) - percent(digest.first)
    return f'<span class="track"><i style="left:{left:.2f}%;width:{width:.2f}%"></i>{marks}</span>'


def _conversation(entries: list[Entry]) -> Iterator[str]:
    for role, run in groupby(entries, lambda entry: entry["role"]):
        if role == "tool":
            yield _calls(list(run))
            continue
        for entry in run:
            if role == "compaction":
                yield f'<p class="left-out">{text(entry["text"])}</p>'
            elif role == "user":
                head = f"<small>You, {clock.local(entry['ts'])}</small>"
                yield f'<div class="you" id="{entry["id"]}">{head}{_message(entry)}</div>'
            else:
                yield f'<div id="{entry["id"]}">{_message(entry)}</div>'


def _message(entry: Entry) -> str:
    shown = (markdown if is_markdown(entry) else stored)(entry["text"][:_MESSAGE_CHARS])
    if len(entry["text"]) <= _MESSAGE_CHARS:
        return shown
    return f'{shown}<p class="left-out">The rest: {command("thread cat " + entry["id"])}</p>'


def _calls(calls: list[Entry]) -> str:
    lines = "\n".join(f"<s>{text(call['text'])}</s>" if call["failed"] else text(call["text"]) for call in calls)
    return f'<pre class="stored calls">{lines}</pre>'
