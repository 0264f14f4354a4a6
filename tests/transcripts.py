"""Small transcripts in each harness's format."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from uuid import uuid4

from core.commands import importing
from core.store.events import expand

_seconds = count()


def ts():
    second = next(_seconds)
    return f"2026-01-{1 + second // 86400:02}T{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}.250Z"


def write_lines(path, records, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8", newline="") as file:
        file.writelines(record if isinstance(record, str) else json.dumps(record) + "\n" for record in records)
    return path


class Claude:
    def __init__(self, cwd, session="s1", **common):
        self.common = {"sessionId": session, "cwd": str(cwd), **common}

    def record(self, kind, **fields):
        return {"type": kind, "uuid": str(uuid4()), "timestamp": ts(), **self.common, **fields}

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, content):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return self.record("assistant", message={"role": "assistant", "content": blocks})

    def tool(self, name, arguments, output, call=None, error=False):
        call = call or f"toolu_{uuid4().hex}"
        return [
            self.assistant([{"type": "tool_use", "id": call, "name": name, "input": arguments}]),
            self.user([{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}]),
        ]

    def queue(self, operation, content=None):
        record = {"type": "queue-operation", "operation": operation, "timestamp": ts(), **self.common}
        return record | ({"content": content} if content else {})

    @staticmethod
    def chain(parent, *records):
        for record in records:
            record["parentUuid"], parent = parent and parent["uuid"], record
        return list(records)

    def blocked(self, line):
        content = f"UserPromptSubmit operation blocked by hook:\nDone\n\nOriginal prompt: {line}"
        return self.record("system", subtype="informational", content=content)


def codex(record_type, /, **payload):
    return {"timestamp": ts(), "type": record_type, "payload": payload}


def codex_message(role, text):
    return codex("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])


def dsh_log(cwd, session, *events, **header):
    lines = [{"type": "session", "version": 4, "id": session, "createdAt": 1767225600000, "cwd": str(cwd), **header}]
    return lines + [
        {"type": kind, "seq": seq, "time": 1767225601000 + seq, "data": data} for seq, (kind, data) in enumerate(events)
    ]


def dsh_user(text, source="user"):
    return "user/message", {"id": str(uuid4()), "content": [{"type": "text", "text": text}], "source": {"kind": source}}


def imported(world, *paths, **options):
    """`thread import`, in this process."""
    return importing.run(world.ctx(), [str(path) for path in paths], **options).data


def said(events):
    return [event.body for event in events if event.kind == "user_message"]


def exported(world, *options, raw=False):
    lines = map(json.loads, world.run("thread", "export", "--events", *options).stdout.split("\n")[:-1])
    return [line for line in lines if raw or line["kind"] not in ("raw", "change", "fact")]


def stored_bytes(world):
    """Every file that we keep, with compressed bodies expanded beside them."""
    home = world.folder / "thread-home"
    parts = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    for path in home.rglob("memory.db"):
        with closing(sqlite3.connect(path)) as db:
            parts += [
                expand(body).encode() for (body,) in db.execute("SELECT body FROM events WHERE typeof(body) = 'blob'")
            ]
    return b"\n".join(parts)
