"""Large inputs for the speed benchmark, made from the real data."""

import gzip
import json
import re
from itertools import chain, cycle, islice

from core import clock
from tests.data import needed

_EVENTS_PER_SESSION = 200
_BODY_CHARS = 2000
_IDS = re.compile(
    rb"(?<=[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{4}"
    rb"|(?<=toolu_)\w{4}|(?<=call_)[A-Za-z0-9]{4}(?=\w{20})"
)
_PICTURE = re.compile(rb'("data": ?"|;base64,)([A-Za-z0-9+/]{200})[A-Za-z0-9+/]{4}')


def copy_transcripts(folder, megabytes):
    """The real transcripts again and again. Ids and images differ in each copy, so that nothing is a duplicate."""
    sources = [
        (path.relative_to(needed("transcripts")), path.read_bytes())
        for path in sorted(needed("transcripts").rglob("*.jsonl"))
    ]
    written = copy = 0
    while written < megabytes * 1e6:
        mark = b"%04x" % (copy := copy + 1)
        for name, content in sources:
            path = folder / str(copy) / _IDS.sub(mark, str(name).encode()).decode()
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_bytes(_PICTURE.sub(rb"\g<1>\g<2>" + mark, _IDS.sub(mark, content)))
    return written


def retrieval_set(name):
    with gzip.open(needed(f"retrieval/{name}.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]


def questions(name):
    return [question["query"] for project in retrieval_set(name) for question in project["questions"]]


def write_events(code_events, path, count):
    """Code work, English chat and Chinese text in turn, in sessions of equal length; later mostly code work."""
    chat = [
        event
        for name in ("longmemeval", "locomo", "cmrc")
        for project in retrieval_set(name)
        for event in project["events"]
    ]
    events = chain(code_events * 3, chat, cycle(code_events * 3 + chat[::20]))
    with path.open("w", encoding="utf-8") as file:
        for number, event in enumerate(islice(events, count)):
            line = {name: event[name] for name in ("kind", "tool", "call", "input", "error") if name in event}
            line |= {
                "session": f"s{number // _EVENTS_PER_SESSION}",
                "origin": str(number),
                "body": event.get("body", "")[:_BODY_CHARS],
            }
            file.write(
                json.dumps(line | {"ts": clock.parse_time(1_700_000_000 + number * 30)}, ensure_ascii=False) + "\n"
            )


def lessons_file(count):
    topics = ("migration", "deploy", "docker", "lint", "cache", "webpack", "pytest", "network", "schema", "release")
    entries = (
        f"## lesson-{number}\n- title: Check {topics[number % 10]} step {number}\n- mistake: Skipped check {number}\n"
        f"- prevention: Run check {number} before any {topics[number % 10]} change\n"
        f"- keywords: {topics[number % 10]} topic{number}\n- confirmed: true\n"
        for number in range(count)
    )
    return "# memory: lessons\n\n" + "\n".join(entries)


def trouble(number):
    return (
        f"OPS-{number}: sync_ledger{number} in ledger{number}.py returns the wrong balance when a transfer is retried"
    )


def sessions_to_recall(count):
    """The other events repeat, so that none of them stands out for a prompt."""
    lines = [
        {"session": f"trouble{number}", "origin": kind, "kind": kind, "ts": "2026-01-01T00:00:00Z", "body": body}
        for number in reversed(range(count))
        for kind, body in (
            ("user_message", trouble(number)),
            (
                "assistant_message",
                f"The root cause is that sync_ledger{number} reads the balance before its lock is held.",
            ),
        )
    ]
    return "".join(json.dumps(line) + "\n" for line in lines)
