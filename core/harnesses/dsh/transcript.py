"""DeepSeek Harness session logs, versions 3 and 4. Live events have the same shape."""

import os
import re

from core.history.fields import Images, Json, arguments_of, lasting_id, name_of, text_of
from core.history.transcript import TranscriptReader
from core.store.events import (
    ASSISTANT_MESSAGE,
    CHECKPOINT,
    NOTICE,
    REASONING,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    EventKind,
)
from core.store.usage import Usage
from core.text.phrases import command_line

# Progress records, and the pieces of a message that is then logged whole.
_DROPPED = frozenset({"assistant/chunk", "step/start", "step/end", "session-log-deepseek/delivery-accepted"})
_INTERPRETED = frozenset(
    {"user/message", "assistant/message", "tool/call", "tool/result", "compaction/summary", "command/run"}
    | {"session/title", "tool/ptc-dispatch-start", "tool/ptc-dispatch"}
)
_FAILED = (
    r"\[(?:(?:exit code:|Command finished with exit code|shell exited: code) -?[1-9]\d*"
    r"|(?:(?:Command )?timed out|(?:shell )?killed by signal|stopped:)[^\]]*)\]"
    r"(?:\nThe persistent \w+ shell was reset.*)?\s*$"
)
_OTHER_SPEAKERS = ("subagent-settled", "agent-message", "team-message", "schedule", "webhook", "user-question-reply")


class DshReader(TranscriptReader):
    harness = "dsh"

    @staticmethod
    def recognises(record: Json) -> bool:
        is_header = record.get("type") == "session" and "createdAt" in record
        return is_header or ("/" in str(record.get("type")) and "seq" in record and "data" in record)

    def usage_in(self, record: Json) -> Usage | None:
        is_answer = record.get("type") == "assistant/message" and not isinstance(record.get("surfaceOp"), dict)
        if not is_answer or not (used := record["data"].get("usage")):
            return None
        message = record["data"]["message"]
        counts = map(used.get, ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"))
        return self.usage(message.get("id"), (message.get("source") or {}).get("model"), *counts)

    def read(self, record: Json, line: int) -> list[Event]:
        kind = str(record.get("type"))
        self.state.setdefault("session", os.path.basename(os.path.dirname(self.path)) or "dsh")
        self.locate(time=record.get("time", record.get("createdAt")))
        if kind in _DROPPED:
            return self.drop(kind)
        if kind in ("turn/start", "turn/end"):
            self.state["is_busy"] = kind == "turn/start"
        if kind == "agent/inbox/spliced":
            return self._queued(record["data"].get("inserted") or []) or self.drop(kind)
        if kind == "session":
            self._introduce(record)
            return self.raw(record, kind) + self.fact("folder", self.state.get("cwd"))
        return self._interpret(kind, record) if kind in _INTERPRETED else self.raw(record, kind[:60])

    def _introduce(self, header: Json) -> None:
        state = self.state
        self.locate(session=name_of(header["id"]), cwd=header.get("cwd"))
        if parent := header.get("parentSession"):
            if header.get("origin") == "subagent" or header.get("delegationDepth"):
                state |= {
                    "agent": state["session"],
                    "session": name_of(parent),
                    "depth": int(header.get("delegationDepth") or 1),
                }
            else:
                state["forked_from"] = name_of(parent)

    def _interpret(self, kind: str, record: Json) -> list[Event]:
        data = record["data"]
        if isinstance(record.get("surfaceOp"), dict):  # a pruned result or a summary's wrapper, both logged already
            return self.drop("replacement copy")
        if kind == "user/message":
            return self._user(record)
        if kind == "assistant/message":
            return self._assistant(data["message"])
        if kind == "tool/call":
            return [self._call(record)]
        if kind.startswith("tool/ptc-dispatch"):
            return self._inner_call(kind, record)
        if kind == "tool/result":
            result = self._result(record)
            return [result, *self._answers(result)] if result.call == self.state.get("asking") else [result]
        if kind == "session/title":
            source = data["source"]["kind"]  # a fallback is the first prompt, cut short
            named = (
                [] if source == "fallback" else self.fact("user_title" if source == "user" else "title", data["title"])
            )
            return named or self.raw(record, kind)
        if kind == "compaction/summary":
            identity = name_of(data["compactionId"])
            return [self.event(identity, CHECKPOINT, text_of(data["summary"], []), uid=lasting_id(identity))]
        return self._command(record) or self.raw(record, kind)

    def _command(self, record: Json) -> list[Event]:
        """A typed command: ours, or any with arguments. Not /plan, whose arguments are logged again as a message."""
        data = record["data"]
        line = f"/{data['name']}{data.get('args') or ''}".strip()
        ours, has_words = command_line(line), len(line.split()) > 1 and data["name"] != "plan"
        is_typed = not self.state.get("agent") and (data.get("source") or {}).get("kind", "user") == "user"
        if not is_typed or not (ours or has_words):
            return []
        identity = name_of(data["commandId"])
        message = self.event(f"command/{identity}", USER_MESSAGE, ours or line, uid=f"{record['time']}/{identity}")
        if not ours:
            message.part_of = self.as_raw(record)  # format 1 stored it raw, and may have a tombstone for that
        return [message]

    def _call(self, record: Json) -> Event:
        data = record["data"]
        call, tool = name_of(data["callId"]), name_of(data["name"])
        if tool == "ask_user_question":
            self.state["asking"] = call
        elif call == self.state.get("asking"):  # its id is used again
            del self.state["asking"]
        origin, uid = self._placed_origin(call, record, "call"), f"{record['time']}/{record['seq']}/{call}"
        return self.event(origin, TOOL_CALL, uid=uid, tool=tool, call=call, input=arguments_of(data.get("arguments")))

    def _answers(self, holder: Event) -> list[Event]:
        given = arguments_of(holder.body)
        replies = []
        for answer in given.get("answers") or () if isinstance(given, dict) else ():
            words = text_of([answer.get("selected"), answer.get("custom")], [])
            replies += self.reply(holder, words, "answer" if answer.get("custom") else "choice", answer["id"])
        return replies

    def _placed_origin(self, call: str, record: Json, part: str) -> str:
        # Some providers number calls from zero in every reply, so the call's place in the log is part of its identity.
        place = record["seq"] if part == "call" else (record.get("sourceEventSeqs") or [record["seq"]])[0]
        return self.own(f"{call}@{place}/{part}")

    def _user(self, record: Json) -> list[Event]:
        data = record["data"]
        source, identity = str(data["source"]["kind"]), name_of(data["id"])
        if source == "user":
            return self._typed(data)
        if source in _OTHER_SPEAKERS:
            notice = self.event(identity, NOTICE, text_of(data["content"], []), uid=lasting_id(identity))
            return [notice, *self._answers(notice)] if source == "user-question-reply" else [notice]
        return self.raw(
            record, f"user/message/{source}"[:60], lasting_id(identity), is_injected=source.startswith("plugin")
        )

    def _typed(self, message: Json) -> list[Event]:
        events = self.prompt_of(name_of(message["id"]), message["content"])
        for event in events[-1:]:
            event.uid = lasting_id(event.origin)
        return events

    def _queued(self, messages: list[Json]) -> list[Event]:
        """A message that waits for a busy agent is logged again, under the same id, only if its turn comes."""
        waiting = [one for one in messages if self.state.get("is_busy") and one["source"]["kind"] == "user"]
        return [event for one in waiting if not command_line(text_of(one["content"], [])) for event in self._typed(one)]

    def _inner_call(self, kind: str, record: Json) -> list[Event]:
        """A call that a script made."""
        data, started, events = record["data"], self.state.setdefault("started", []), []
        call, tool = name_of(data["subCallId"]), name_of(data["name"])
        origin, uid = self.own(f"{call}@{record['seq']}"), f"{record['time']}/{record['seq']}/{call}"
        if call not in started or kind.endswith("-start"):
            started[:] = [*started[-63:], call]
            events.append(self.event(f"{origin}/call", TOOL_CALL, tool=tool, call=call, input=data.get("arguments")))
        if not kind.endswith("-start"):
            started.remove(call)
            events.append(self._outcome(f"{origin}/result", call, data))
        self.share_identity(events, uid)
        for event in events:
            event.part_of = self.as_raw(record)  # format 1 stored it raw, and may have a tombstone for that
        return events

    def _assistant(self, message: Json) -> list[Event]:
        identity, events = name_of(message["id"]), []
        spoken = [block for block in message["content"] if block.get("type") != "tool-call"]
        suffixes: dict[EventKind, str] = {REASONING: "/reasoning", ASSISTANT_MESSAGE: ""}
        for kind, suffix in suffixes.items():
            images: Images = []
            text = text_of(
                [block for block in spoken if (block.get("type") == "reasoning") == (kind == REASONING)], images
            )
            if text or images:
                events.append(
                    self.event(
                        identity + suffix, kind, text, uid=lasting_id(identity) and identity + suffix, images=images
                    )
                )
        return events

    def _result(self, record: Json) -> Event:
        message = record["data"]["message"]
        result = message if "toolCallId" in message else message["content"][0]  # version 3 nests it
        call = name_of(result["toolCallId"])
        event = self._outcome(self._placed_origin(call, record, "result"), call, result)
        event.uid = lasting_id(message.get("id"))
        return event

    def _outcome(self, origin: str, call: str, result: Json) -> Event:
        images: Images = []
        text = text_of(result.get("content"), images)
        failed = bool(result.get("isError") or re.search(_FAILED, text[-300:]))
        return self.event(origin, TOOL_RESULT, text, call=call, error=failed, images=images)
