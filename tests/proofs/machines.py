"""Machines in one process: each has its own data folder, clock and checkout of one repository."""

import json
import os
from pathlib import Path

from core import clock
from core.learning.entries.markdown import Document
from tests.chat import datetime_off_by
from tests.proofs.support import thread, use_home
from tests.repositories import git
from tests.transcripts import Claude


class Machine:
    def __init__(self, folder, monkeypatch, *, is_repository=True):
        self.folder, self.offset, self._monkeypatch = folder, 0, monkeypatch
        self.project = folder / "api"
        self.project.mkdir(parents=True)
        if is_repository:
            git(self.project, "init")
            git(self.project, "remote", "add", "origin", "git@host:us/api.git")
        self._transcripts = {}

    def enter(self):
        use_home(self.folder / "data")
        os.chdir(self.project)
        self._monkeypatch.setattr(clock, "datetime", datetime_off_by(self.offset))
        return self

    def transcript(self, session):
        return self._transcripts.setdefault(session, Claude(self.project, session))

    def export(self, lacking_in=None):
        """Everything, or only what another machine lacks."""
        if lacking_in is None:
            self.enter()
            return thread("export", "--all").out
        lacking_in.enter()
        (inventory := self.folder / "inventory.json").write_text(thread("export", "--all", "--inventory").out)
        self.enter()
        return thread("export", "--all", "--except", inventory).out

    def take(self, export):
        self.enter()
        return thread("import", "-", stdin=export)

    def _items(self, kind):
        self.enter()
        return [item for item in thread("export").lines if item.get("type") == kind]

    def records(self):
        return self._items("record")

    def events(self):
        return self._items("event")

    @property
    def lessons_file(self):
        return Path(self.folder, "data", "improve", "memory", "lessons.md")

    def lessons(self):
        return Document(self.lessons_file.read_text()).entries

    def remove_lesson(self, name):
        document = Document(self.lessons_file.read_text())
        document.drop(name)
        self.lessons_file.write_text(document.text)

    def state(self):
        """Everything in its export, without what is a machine's own: numbers, paths and the terminal's isolation."""
        sections = []
        for item in map(json.loads, self.export().splitlines()[1:]):
            if item["type"] in ("project", "global", "improve"):
                sections.append([])
            sections[-1].append(item)
        *stores, (improve, _) = sections
        files = {
            name: text.replace(str(self.project), "") for name, text in improve["files"].items() if name.endswith(".md")
        }
        rows = {f"{name}: {entry}" for name, text in files.items() for entry in Document(text).entries.values()}
        return rows | {
            f"{os.path.basename(items[0].get('root', ''))}: {row}" for items in stores for row in _comparable(items[1:])
        }


def differences(one, other):
    return "\n".join(f"{'<' if row in one else '>'} {row}" for row in sorted(one ^ other))


def _comparable(items):
    events = {one["id"]: (one["event"]["session"], one["event"]["origin"]) for one in items if one["type"] == "event"}
    uids = {(one["kind"], one["number"]): one["uid"] for one in items if one["type"] == "record"}
    kinds = {"gol": "goal", "cand": "candidate", "dec": "decision"}
    rows = []
    for item in items:
        if item["type"] == "late":  # each machine has its own order of arrival
            continue
        if item["type"] == "event":
            item = item["event"]
        elif item["type"] == "record":
            prefix, _, number = (item["basis"] or "dec-0").partition("-")
            item |= {name: uids.get(("decision", item[name])) for name in ("replaces", "replaced_by")}
            item |= {"number": 0, "source_event": events.get(item["source_event"])}
            item["basis"] = uids.get((kinds[prefix], int(number)))
        elif "event" in item:
            item |= {"event": events[item["event"]], "number": uids.get((item.get("kind"), item.get("number")))}
        elif item["type"] == "forgotten":
            del item["ts"]
        elif item["type"] == "session" and item["id"] == "terminal":
            continue
        rows.append(json.dumps(item, sort_keys=True))
    return rows


def exchange(one, other, *, is_whole=True):
    other.take(one.export(None if is_whole else other))
    one.take(other.export(None if is_whole else one))
