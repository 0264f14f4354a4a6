"""Finding the entries that bear on a prompt or an error. Their terms are cached: a hook cannot afford to parse."""

import json
from contextlib import suppress
from typing import Any, Literal, TypedDict, cast

from core.errors import ThreadError
from core.files import write_atomically
from core.learning import layout
from core.learning.entries.entry import BUILTIN, Entry
from core.learning.entries.relevance import KEYWORD, RELEVANT, phrases, weights
from core.memory.context import Context
from core.store.events import Event
from core.text.words import content_terms, distinctive_terms

_FORMAT = 7
_PROMPT_HEAD, _PROMPT_TAIL = 4000, 2000
_TERMS_FOR_A_CHANCE_MATCH = 25
_SAME_ERROR, _MOST = 100.0, 0.6

Table = Literal["weights", "symptoms", "causes"]


class _Cache(TypedDict):
    """The lists run in parallel, and an entry's place in them is its number."""

    stamp: str
    entries: list[Any]
    ids: list[str]
    projects: list[str]
    supersedes: list[str]
    errors: list[str]
    builtin: list[int]
    # For each term, `number:weight` pairs as text, which JSON reads far faster than nested lists.
    weights: dict[str, str]
    phrases: dict[str, str]  # as `weights`, for terms that count only together
    symptoms: dict[str, str]
    causes: dict[str, str]


class EntryIndex:
    """The entries in force in one project."""

    def __init__(self, ctx: Context) -> None:
        self._data = _cached(ctx) or _build(ctx)
        applies = {project: layout.applies_here(ctx, project) for project in set(self._data["projects"])}
        self._here = [number for number, project in enumerate(self._data["projects"]) if applies[project]]
        replaced = {self._data["supersedes"][number] for number in self._here}
        self._here = [number for number in self._here if self._data["ids"][number] not in replaced]

    def _entry(self, number: int) -> Entry:
        return Entry(*self._data["entries"][number])

    def entries(self) -> list[Entry]:
        return list(map(self._entry, self._here))

    def get(self, name: str) -> Entry | None:
        return next((self._entry(number) for number in self._here if self._data["ids"][number] == name), None)

    def _weights(self, words: set[str], table: Table = "weights") -> dict[int, list[float]]:
        found: dict[int, list[float]] = {}
        postings = [self._data[table].get(term, "") for term in words]
        if table == "weights":
            postings += [own for phrase, own in self._data["phrases"].items() if words.issuperset(phrase.split())]
        for posting in " ".join(postings).split():
            number, _, weight = posting.partition(":")
            found.setdefault(int(number), []).append(float(weight))
        return found

    def for_prompt(self, prompt: str, *, strict: bool = False) -> list[tuple[Entry, bool]]:
        """Entries, best first, each with whether it is relevant. Only `strict` includes those that are not."""
        if len(prompt) > _PROMPT_HEAD + _PROMPT_TAIL:
            prompt = f"{prompt[:_PROMPT_HEAD]}\n{prompt[-_PROMPT_TAIL:]}"
        words = content_terms(prompt)
        found = self._weights(words)
        # A long prompt shares a few words with anything, so without a keyword it has to share more.
        needed = RELEVANT + len(words) // _TERMS_FOR_A_CHANCE_MATCH - 0.01
        relevant = {number for number, matched in found.items() if max(matched) >= KEYWORD or sum(matched) >= needed}
        chosen = [number for number in self._here if strict or number in relevant]
        chosen.sort(key=lambda number: (number not in relevant, -sum(found.get(number, ()))))
        return [(self._entry(number), number in relevant) for number in chosen]

    def for_error(self, output: str, call: Event | None = None) -> list[Entry]:
        """Entries about this error. What was run adds weight, but the error itself has to match."""
        from core.memory.calls import hint
        from core.shell.errors import error_line, error_signature

        numbers = [number for number in self._here if number not in self._data["builtin"]]
        if not numbers:
            return []
        line = error_line(output)
        stated, signature = distinctive_terms(line), error_signature(line)
        printed = stated | distinctive_terms(f"{output[:1000]}\n{output[-1000:]}")
        in_line, in_output = self._weights(stated), self._weights(printed)
        in_call = self._weights(distinctive_terms(hint(call)) - stated if call else set())
        described, quoted = self._weights(stated, "symptoms"), self._weights(printed, "causes")
        scores = {}
        for number in numbers:
            shared, own_error = len(described.get(number, ())), self._data["errors"][number]
            score = sum(in_line.get(number, ())) + sum(in_call.get(number, ()))
            # The entry holds most of the error's words, or the output most of the words of the entry's problem.
            is_described = shared >= max(min(2, len(stated)), _MOST * len(stated), 1)
            is_quoted = shared and len(quoted.get(number, ())) > 1 and sum(quoted[number]) >= _MOST
            is_named = number in in_line and score >= KEYWORD and (max(in_line[number]) >= RELEVANT or shared > 1)
            has_keywords = sum(weight >= KEYWORD for weight in in_output.get(number, ())) > 1
            if signature and own_error == signature:
                scores[number] = _SAME_ERROR + score
            elif is_described or (not own_error and (is_quoted or is_named or has_keywords)):
                scores[number] = score + shared
        return [self._entry(number) for number in sorted(scores, key=lambda number: -scores[number])]


def _stamp(ctx: Context) -> str:
    return f"{_FORMAT} {layout.signature(ctx.home)}"


def _cached(ctx: Context) -> _Cache | None:
    with suppress(OSError, ValueError), open(layout.index_file(ctx.home), "rb") as file:
        found = json.loads(file.read())
        if isinstance(found, dict) and found.get("stamp") == _stamp(ctx):
            return cast(_Cache, found)
    return None


def _build(ctx: Context) -> _Cache:
    from core.learning.entries import triggers
    from core.learning.entries.library import all_entries
    from core.shell.errors import error_signature

    stamp = _stamp(ctx)
    entries = [entry.but(sources="", seeds="", evidence="") for entry in all_entries(ctx.home) if entry.is_live]
    data = _Cache(
        stamp=stamp,
        entries=entries,
        ids=[entry.id for entry in entries],
        projects=[entry.project for entry in entries],
        supersedes=[entry.supersedes if entry.supersedes != entry.id else "" for entry in entries],
        errors=[error_signature(entry.error) for entry in entries],
        builtin=[number for number, entry in enumerate(entries) if entry.attributed_to == BUILTIN],
        weights={},
        phrases={},
        symptoms={},
        causes={},
    )
    for number, entry in enumerate(entries):
        cause = distinctive_terms(entry.cause)
        symptoms = cause | distinctive_terms(f"{entry.title}\n{entry.error}\n{entry.keywords}")
        _post(data["weights"], number, weights(entry))
        _post(data["phrases"], number, phrases(entry))
        _post(data["symptoms"], number, dict.fromkeys(symptoms, 1.0))
        _post(data["causes"], number, {term: 1 / len(cause) for term in cause})
    # Under the lock, so that what `forget` has just erased is not written back.
    with suppress(ThreadError, OSError), layout.memory_lock(ctx, wait=False):
        if stamp == _stamp(ctx):
            triggers.store(ctx.home, entries)
            write_atomically(layout.index_file(ctx.home), json.dumps(data, ensure_ascii=False), durable=False)
    return data


def _post(table: dict[str, str], number: int, weighted: dict[str, float]) -> None:
    for term, weight in weighted.items():
        table[term] = f"{table.get(term, '')} {number}:{weight:.3g}"
