"""A live session, played in this process."""

import json
import os
from datetime import datetime, timedelta
from uuid import uuid4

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

    def work_on(self, word):
        """Leaves the word in a goal, a title, a path, a correction, a conclusion and a call that keeps failing."""
        writing = self.claude.tool("Write", {"file_path": f"{word}.md", "content": f"# {word}"}, "ok")
        self.turn(f"fix the {word} login page", *writing, self.claude.assistant(f"The {word} page sets a cookie now."))
        self.turn(f"No, that's wrong. Never use {word} again", self.claude.assistant(f"I have left {word} out."))
        for _ in range(3):
            use = {"tool_name": "Bash", "tool_use_id": uuid4().hex, "tool_input": {"command": f"login {word}"}}
            self.hook("PreToolUse", **use)
            self.hook("PostToolUseFailure", **use, error=f"Exit code 2\nfatal: bad {word}")
        self.hook("Stop")


def escaped(text):
    """As a script that wraps a tool prints its answer."""
    return json.dumps({"content": [{"type": "text", "text": text}]})


def datetime_off_by(seconds):
    class Stepped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=seconds)

    return Stepped
