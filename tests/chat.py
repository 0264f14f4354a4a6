"""A live session, played in this process."""

import json
import os
from datetime import datetime, timedelta

from tests.proofs.support import hook
from tests.transcripts import Claude, write_lines

LONG = "266b3f40-1c2d-4e5f-8a9b-0c1d2e3f4a5b"


class Chat:
    """A Claude Code session, with its hooks and its transcript."""

    def __init__(self, folder, name=LONG):
        self.name, self.path = name, folder / "logs" / f"{name}.jsonl"
        self.claude = Claude(os.getcwd(), name)
        self.path.parent.mkdir(exist_ok=True)

    def write(self, *records):
        write_lines(self.path, records, "a")

    def hook(self, event, **payload):
        return hook(event, self.name, transcript_path=str(self.path), **payload)

    def type(self, text):
        answer = self.hook("UserPromptSubmit", prompt=text)
        self.write(self.claude.blocked(text) if text.startswith("/thread-") else self.claude.user(text))
        return answer

    def turn(self, text, *records):
        answer = self.type(text)
        self.write(*records)
        self.hook("Stop")
        return answer


def escaped(text):
    """As a script that wraps a tool prints its answer."""
    return json.dumps({"content": [{"type": "text", "text": text}]})


def datetime_off_by(seconds):
    class Stepped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=seconds)

    return Stepped
