"""What the readers of harnesses' transcripts share: making events of prompts, answers, calls and results."""

import re
from typing import Any

from core.hashing import hash_of
from core.history.branches import ROOT, Branches, Stretch
from core.history.fields import Images, Json, arguments_of, name_of, text_of
from core.history.reader import Reader
from core.store.events import (
    ASSISTANT_MESSAGE,
    NOTICE,
    RAW,
    REASONING,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    Via,
)
from core.text.envelopes import beside_placeholders, unwrap
from core.text.phrases import command_line

_CALL_BLOCKS = ("tool_use", "tool_call", "toolCall")
_THOUGHT_BLOCKS = ("thinking", "think", "reasoning")
_REMEMBERED_CALLS = 32

_OUR_BLOCK = r"(?:<|&lt;)(?:thread_memory|thread_recall|success_recipes|error_improvement_lessons)"


class TranscriptReader(Reader):
    def origin_by_time(self, content: str) -> str:
        """An origin for a record without an id. A line number is not stable, since files can be truncated."""
        ts = self.state.get("ts", "")
        count = self.state["same_time"][1] + 1 if self.state.get("same_time", [None])[0] == ts else 0
        self.state["same_time"] = [ts, count]
        return self.own(f"{ts}/{count}/{hash_of(content)[:3]}")  # too short a hash to give away a secret

    @staticmethod
    def share_identity(events: list[Event], uid: str) -> None:
        """For the events of a record that a fork copies, and that has this name in both."""
        for position, event in enumerate(events):
            if event.kind != RAW:
                event.uid = f"{uid}/{position}" if position else uid

    def prompt_of(self, origin: str, content: Any) -> list[Event]:
        images: Images = []
        blocks = content if isinstance(content, list) else [content]
        texts = [text for block in blocks if (text := text_of(block, images))]
        return self.prompt(origin, texts, images) if texts or images else self.drop("empty message")

    def prompt(self, origin: str, texts: list[str], images: Images, shown: str | None = None) -> list[Event]:
        """The user's turn: a notice of what is wrapped around the typed words, then those. Either may be missing.

        `shown` is the prompt as the user saw it, where the harness keeps that beside what it sent.
        """
        found = [unwrap(text) for text in texts]
        typed = "\n".join(one.typed for one in found if one.typed)
        wrapping = "\n".join(block for one in found for block in one.wrapping)
        is_telling = any(one.is_telling for one in found)
        around_paste = beside_placeholders(shown or "")
        if shown and around_paste is None and (seen := unwrap(shown).typed.strip()) and seen != typed.strip():
            typed, wrapping, is_telling = seen, "\n".join(texts).replace(seen, "", 1).strip(), True
        if self.state.get("agent") or (wrapping and not typed):  # a subagent's task was written by a model
            return [self.event(origin, NOTICE, "\n".join(texts), searchable=is_telling or bool(typed), images=images)]
        message = self.event(origin, USER_MESSAGE, typed, images=images)
        if around_paste is not None:
            message.meta["around_paste"] = around_paste
        message.is_scripted = self.state.get("is_scripted", False)
        if not wrapping:
            return [message]
        notice = self.event(f"{origin}/notice", NOTICE, wrapping, searchable=is_telling)
        notice.part_of = message
        return [notice, message]

    def reply(self, result: Event, words: str, via: Via, question: str | None = None) -> list[Event]:
        """The user's words inside a tool's result. A tool could forge them, so they never act as a command."""
        if not words.strip() or command_line(words):
            return []
        name = hash_of(question)[:8] if question else via
        origin = f"{result.origin}/{name}"
        meta = {"via": via, "question": question} if question else {"via": via}
        message = self.event(origin, USER_MESSAGE, words.strip(), call=result.call, meta=meta)
        message.agent, message.part_of = None, result
        message.uid = result.uid and f"{result.uid}/{name}"  # a fork copies it with the result
        return [message]

    def answer_to(self, result: Event, question: Json, answers: list[str]) -> list[Event]:
        """The user's answers to a question that the agent asked with a tool, which may have offered options."""
        options = [option["label"] for option in question.get("options") or ()]
        is_choice = all(answer in options or set(answer.split(", ")) <= set(options) for answer in answers)
        return self.reply(result, "\n".join(answers), "choice" if is_choice else "answer", question["question"])

    def injected(self, context: object) -> list[Event]:
        """Keep what a hook gave the model, since our own block shows whether the session was isolated."""
        return (
            self.raw({"ts": self.state.get("ts"), "context": context}, "hook context", is_injected=True)
            if context
            else []
        )

    def parted_from_context(self, result: Event, separator: str) -> list[Event]:
        """A tool's result, and what our hook had appended to it after that pattern."""
        if not (found := re.search(rf"{separator}(?={_OUR_BLOCK})", result.body)):
            return [result]
        result.body, context = result.body[: found.start()], result.body[found.end() :]
        return [result, *self.injected(context)]

    def answer(self, origin: str, content: Any) -> list[Event]:
        """The model's turn, in the blocks of any of the usual APIs."""
        events = []
        for position, block in enumerate(content if isinstance(content, list) else [content]):
            own = f"{origin}/{position}" if position else origin
            fields = block if isinstance(block, dict) else {}
            kind = fields.get("type")
            images: Images = []
            if call := fields if kind in _CALL_BLOCKS else fields.get("functionCall"):
                arguments = call.get("input", call.get("arguments", call.get("args")))
                events.append(self.tool_call(origin, call.get("id") or own, call["name"], arguments_of(arguments)))
            elif kind in _THOUGHT_BLOCKS or fields.get("thought"):
                if thought := text_of(fields.get("text") or fields.get(str(kind)), images):
                    events.append(self.event(own, REASONING, thought))
            elif kind == "redacted_thinking":
                events += self.raw(fields, kind)
            elif (text := text_of(block, images)).strip() or images:
                events.append(self.event(own, ASSISTANT_MESSAGE, text, images=images))
        return events

    def tool_call(self, message: str, call: Any, tool: Any, arguments: Any) -> Event:
        """Some providers count calls from zero in every reply. An id that returns is named with its message too."""
        calls, call, within = self.state.setdefault("calls", {}), name_of(call), hash_of(message)[:6]
        first, _ = calls.pop(call, (within, ""))
        calls[call] = first, "" if within == first else f"@{within}"
        if len(calls) > _REMEMBERED_CALLS:
            del calls[next(iter(calls))]
        return self.event(self._call_origin(call, "call"), TOOL_CALL, tool=name_of(tool), call=call, input=arguments)

    def tool_result(self, call: Any, content: Any, failed: bool) -> Event:
        images: Images = []
        origin, body = self._call_origin(name_of(call), "result"), text_of(content, images)
        return self.event(origin, TOOL_RESULT, body, call=call, error=failed, images=images)

    def function_response(self, part: Json, failed: bool) -> Event:
        """A result in the shape of Google's API."""
        response = part.get("response") or {}
        content = [response.get("output"), response.get("error")] if response.keys() & {"output", "error"} else response
        return self.tool_result(part["id"], content, failed or bool(response.get("error")))

    def _call_origin(self, call: str, part: str) -> str:
        _, suffix = self.state.get("calls", {}).get(call, ("", ""))
        return self.own(f"{call}{suffix}/{part}")

    def follow_branch(self, own: str, parent: object, events: list[Event]) -> list[Event]:
        """Note a message's place in the conversation's tree. Returns the fact, if it takes something back."""
        if self.state.get("agent"):
            return []
        is_prompt = False
        for event in events:
            is_prompt = is_prompt or (event.kind == USER_MESSAGE and not event.part_of)
        if parent == ROOT and any(event.via == "plan" for event in events):
            parent = None  # the context was cleared to carry out the plan, and nothing was taken back
        return self.rewound(Branches(self.state).note_message(own, parent, is_prompt=is_prompt))

    def rewound(self, stretch: Stretch | None) -> list[Event]:
        return self.fact("rewound", "/".join(stretch)) if stretch else []
