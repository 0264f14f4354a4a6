"""Finding the entries that bear on a prompt or an error. Their terms are cached: a hook cannot afford to parse."""

import json
from contextlib import suppress
from typing import Any

from core.errors import ThreadError
from core.files import write_atomically
from core.learning import layout
from core.learning.entries import BUILTIN, Entry
from core.learning.relevance import KEYWORD, RELEVANT, telling_terms, terms, weights
from core.memory.context import Context
from core.store.events import Event

_FORMAT = 1
_PROMPT_HEAD, _PROMPT_TAIL = 4000, 2000
_TERMS_FOR_A_CHANCE_MATCH = 25
_SAME_ERROR = 100.0


class Index:
    """The entries in force in one project."""

    def __init__(self, ctx: Context) -> None:
        self._data = _cached(ctx) or _build(ctx)
        applies = {project: layout.applies_here(ctx, project) for project in set(self._data["projects"])}
        self._here = [number for number, project in enumerate(self._data["projects"]) if applies[project]]
        replaced = {self._data["supersedes"][number] for number in self._here}
        self._here = [number for number in self._here if self._data["ids"][number] not in replaced]

    def _entry(self, number: int) -> Entry:
        return Entry(*self._data["entries"][number])

    def get(self, name: str) -> Entry | None:
        return next((self._entry(number) for number in self._here if self._data["ids"][number] == name), None)

    def _weights(self, words: set[str], table: str = "weights") -> dict[int, list[float]]:
        found: dict[int, list[float]] = {}
        for term in words:
            for posting in self._data[table].get(term, "").split():
                number, _, weight = posting.partition(":")
                found.setdefault(int(number), []).append(float(weight))
        return found

    def for_prompt(self, prompt: str, *, strict: bool = False) -> list[tuple[Entry, bool]]:
        """Entries, best first, each with whether it is relevant. Only `strict` includes those that are not."""
        if len(prompt) > _PROMPT_HEAD + _PROMPT_TAIL:
            prompt = f"{prompt[:_PROMPT_HEAD]}\n{prompt[-_PROMPT_TAIL:]}"
        words = terms(prompt)
        found = self._weights(words)
        # A long prompt shares a few words with anything, so without a keyword it has to share more.
        needed = RELEVANT + len(words) // _TERMS_FOR_A_CHANCE_MATCH - 0.01
        relevant = {number for number, matched in found.items() if max(matched) >= KEYWORD or sum(matched) >= needed}
        chosen = [number for number in self._here if strict or number in relevant]
        chosen.sort(key=lambda number: (number not in relevant, -sum(found.get(number, ()))))
        return [(self._entry(number), number in relevant) for number in chosen]

    def for_error(self, output: str, call: Event | None = None) -> list[Entry]:
        """Entries about this error. What was run adds weight, but the error itself has to match."""
        from core.learning.calls import hint
        from core.learning.failures import error_line, error_signature

        numbers = [number for number in self._here if self._entry(number).attributed_to != BUILTIN]
        if not numbers:
            return []
        line = error_line(output)
        stated, signature = telling_terms(line), error_signature(line)
        asked = telling_terms(hint(call)) if call else set()
        in_line, in_output = self._weights(stated), self._weights(telling_terms(output[:1000] + output[-1000:]))
        in_call, described = self._weights(asked - stated), self._weights(stated, "symptoms")
        scores = {}
        for number in numbers:
            shared = len(described.get(number, ()))
            score = sum(in_line.get(number, ())) + sum(in_call.get(number, ()))
            is_named = number in in_line and score >= KEYWORD and (max(in_line[number]) >= RELEVANT or shared >= 2)
            is_described = shared >= min(2, len(stated)) and shared * 5 >= len(stated) * 3 > 0
            is_in_output = sum(weight >= KEYWORD for weight in in_output.get(number, ())) >= 2
            if signature and self._data["errors"][number] == signature:
                scores[number] = _SAME_ERROR + score
            elif is_described or ((is_named or is_in_output) and (shared or not self._data["errors"][number])):
                scores[number] = score + shared
        return [self._entry(number) for number in sorted(scores, key=lambda number: -scores[number])]


def _stamp(ctx: Context) -> str:
    return f"{_FORMAT} {layout.signature(ctx.home)}"


def _cached(ctx: Context) -> dict[str, Any] | None:
    with suppress(OSError, ValueError), open(layout.index_file(ctx.home), "rb") as file:
        found = json.loads(file.read())
        if isinstance(found, dict) and found.get("stamp") == _stamp(ctx):
            return found
    return None


def _build(ctx: Context) -> dict[str, Any]:
    from core.learning.failures import error_signature
    from core.learning.library import all_entries

    stamp = _stamp(ctx)
    entries = [entry.but(sources="", seeds="", evidence="") for entry in all_entries(ctx.home) if entry.is_live]
    data: dict[str, Any] = {"stamp": stamp, "entries": entries, "weights": {}, "symptoms": {}}
    data["ids"], data["projects"] = [entry.id for entry in entries], [entry.project for entry in entries]
    data["supersedes"] = [entry.supersedes if entry.supersedes != entry.id else "" for entry in entries]
    data["errors"] = [error_signature(entry.error) for entry in entries]
    for number, entry in enumerate(entries):
        symptoms = dict.fromkeys(telling_terms(f"{entry.title}\n{entry.cause}\n{entry.error}\n{entry.keywords}"), 1.0)
        for table, weighted in ((data["weights"], weights(entry)), (data["symptoms"], symptoms)):
            for term, weight in weighted.items():  # as text, which JSON reads far faster than nested lists
                table[term] = f"{table.get(term, '')} {number}:{weight:.3g}"
    # Under the lock, so that what `forget` has just erased is not written back.
    with suppress(ThreadError, OSError), layout.memory_lock(ctx, wait=False):
        if stamp == _stamp(ctx):
            write_atomically(layout.index_file(ctx.home), json.dumps(data, ensure_ascii=False), durable=False)
    return data
