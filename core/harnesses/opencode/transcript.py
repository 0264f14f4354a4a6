"""OpenCode's sessions, from the records that `database` makes of its rows, and `export` of a file."""

from core.harnesses.opencode.database import sessions_in
from core.harnesses.opencode.export import exported_records, is_export
from core.hashing import hash_of
from core.history.fields import Images, Json, name_of, text_of
from core.history.record_source import DocumentSource, is_database
from core.history.source import Source
from core.history.transcript import TranscriptReader
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, NOTICE, RAW, REASONING, Event
from core.store.usage import Usage

_TICKS = ("step-start", "step-finish", "idle")
_UNTITLED = ("New session - ", "Child session - ")


class OpenCodeReader(TranscriptReader):
    harness = "opencode"
    patterns: tuple[str, ...] = ("*.db",)

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        if is_database(path):
            return sessions_in(cls, path, session)
        return [DocumentSource(cls, path, exported_records)] if is_export(path) else None

    def usage_in(self, record: Json) -> Usage | None:
        data = record.get("data") or {}
        if not (used := data.get("tokens")):
            return None
        model = record.get("model") or (data.get("model") or {}).get("id")
        output, cache = used["output"] + used.get("reasoning", 0), used["cache"]
        return self.usage(record["id"], model, used["input"], output, cache["read"], cache["write"])

    def read(self, record: Json, line: int) -> list[Event]:
        kind = record["type"]
        if kind == "session":
            return self._introduce(record)
        self.locate(time=record["time"])
        events = self._part(record) if kind == "part" else self._message(record)
        for event in events:  # a fork's copies have new ids, and the times of the originals
            if event.kind != RAW and (created := record["times"].get("created")):
                event.uid = f"{created}/{event.kind}/{event.call or ''}/{hash_of(event.body)[:4]}"
        return events

    def _introduce(self, header: Json) -> list[Event]:
        own, ancestors = header["id"], header["ancestors"]
        self.locate(session=ancestors[-1] if ancestors else own, cwd=header["directory"], time=header["time_created"])
        self.state |= {"agent": name_of(own) if ancestors else None, "depth": len(ancestors)}
        if parent := header.get("fork_session_id"):
            self.state["forked_from"] = name_of(parent)
        title = None if str(header["title"]).startswith(_UNTITLED) else header["title"]
        return self.fact("folder", self.state.get("cwd")) + self.fact("title", title)

    def _part(self, record: Json) -> list[Event]:
        origin, part = name_of(record["id"]), record["data"]
        kind = part["type"]
        if kind in _TICKS:
            return self.drop(kind)
        if kind == "tool":
            return self._tool(origin, part["callID"], part["tool"], part["state"])
        if kind == "file" and (images := _pictures([part])):
            return [self.event(origin, NOTICE, images=images, searchable=False)]
        if kind not in ("text", "reasoning"):
            return self._unread(record, f"part/{kind}")
        if record["role"] == "user":
            is_inserted = part.get("synthetic") or part.get("ignored")
            return self._unread(record, "synthetic") if is_inserted else self.prompt_of(origin, part["text"])
        if not record["is_finished"] or not (text := text_of(part["text"], [])):
            return []
        if kind == "reasoning":
            return [self.event(origin, REASONING, text)]
        return [self.event(origin, CHECKPOINT if record["is_summary"] else ASSISTANT_MESSAGE, text)]

    def _message(self, record: Json) -> list[Event]:
        origin, kind, message = name_of(record["id"]), record["type"], record["data"]
        if kind in _TICKS:
            return self.drop(kind)
        if kind == "user":
            return self.prompt(origin, [text_of(message["text"], [])], _pictures(message.get("files") or []))
        if kind == "assistant":
            return self._assistant(origin, message["content"], record["is_finished"])
        if not record["is_finished"]:
            return []
        if kind == "compaction" and message.get("summary"):
            return [self.event(origin, CHECKPOINT, text_of(message["summary"], []))]
        if kind == "shell":  # a command that the user ran
            output = message.get("output")
            output = output.get("output") if isinstance(output, dict) else output
            return [self.event(origin, NOTICE, text_of([f"$ {message['command']}", output], []))]
        return self._unread(record, str(kind))

    def _assistant(self, origin: str, blocks: list[Json], is_finished: bool) -> list[Event]:
        events = []
        for position, block in enumerate(blocks):
            if block["type"] == "tool":
                events += self._tool(origin, block["id"], block["name"], block["state"])
            elif is_finished or position < len(blocks) - 1:
                events += self.answer(f"{origin}/{position}", [block])
        return events

    def _tool(self, origin: str, call: str, tool: str, state: Json) -> list[Event]:
        status, facts, error = state["status"], state.get("metadata") or {}, state.get("error")
        if status not in ("running", "completed", "error"):  # its arguments are still arriving
            return []
        events = [self.tool_call(origin, call, tool, state.get("input"))]
        if status != "running":
            output = [
                state.get("output"),
                state.get("content"),
                error.get("message") if isinstance(error, dict) else error,
            ]
            events.append(result := self.tool_result(call, output, status == "error" or bool(facts.get("exit"))))
            if tool == "question":
                for question, answers in zip(state["input"]["questions"], facts.get("answers") or (), strict=False):
                    events += self.answer_to(result, question, answers)
        return events

    def _unread(self, record: Json, name: str) -> list[Event]:
        kept = {key: record[key] for key in ("id", "time", "data")}
        return self.raw(kept, name[:60], name_of(record["id"]), is_injected=name == "synthetic")


def _pictures(files: list[Json]) -> Images:
    images: Images = []
    for file in files:
        text_of(
            {"image_url": file.get("url") or file.get("uri"), "mimeType": file.get("mime"), "data": file.get("data")},
            images,
        )
    return images
