"""From failures and the counts of what worked to traps."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from core.hashing import hash_of
from core.recall.traps import wording
from core.recall.traps.mishaps import Mishap, Suspect, key_of
from core.recall.traps.trap import Trap, WayOut
from core.shell.parts import Part

_HALF_WEIGHT_AFTER_SESSIONS = 20
_LESSER = 0.6  # the weight of a trap that has no way out, or that holds only in some states of a checkout
_USUAL_USES = 0.3  # a session; a program that is run less often is less likely to be met
_USES_GRANTED = 5  # so that the first sessions do not decide that
_EVENTS_KEPT = 5


class Worked(NamedTuple):
    times: int = 0
    first: str = ""
    last: str = ""


class _Case(NamedTuple):
    """Against one part: the failures that it may explain."""

    suspect: Suspect
    failures: list[Mishap]
    worked: Worked

    @property
    def events(self) -> set[int]:
        return {one.event for one in self.failures}

    @property
    def sessions(self) -> int:
        return len({one.session for one in self.failures})


def traps_among(mishaps: list[Mishap], worked: Callable[[int], Worked], starts: list[str]) -> list[Trap]:
    """The worst first. `mishaps` are in time order, and `starts` are the times at which sessions began."""
    # Of the failures that one call cured, only the first is what a later session would try.
    first_tries = {one.way_out.event: one.event for one in reversed(mishaps) if one.way_out}
    retries = {one.event for one in mishaps if one.way_out and first_tries[one.way_out.event] != one.event}
    cases = (case for case in _best(list(_cases(mishaps, worked))) if not retries.issuperset(case.events))
    by_part = (_trap(case, worked, starts) for case in cases)
    found = sorted([*filter(None, by_part), *_by_preparation(mishaps, starts)], key=lambda one: (one.weight, one.key))
    return sorted({trap.key: trap for trap in found}.values(), key=lambda one: (-one.weight, one.key))


def _cases(mishaps: list[Mishap], worked: Callable[[int], Worked]) -> Iterator[_Case]:
    """A part counts if it failed alike in two sessions since it last worked, or once, clearly, and never worked."""
    alike = defaultdict(list)
    for mishap in mishaps:
        alike[mishap.way].append(mishap)
    suspects = {(one.part, mishap.way): one for mishap in mishaps for one in mishap.suspects}
    for (part, way), suspect in suspects.items():
        record = worked(key := key_of(part))
        failures = [one for one in alike[way] if key in one.parts and _may_be_about(one, part)]
        case = _Case(suspect, [one for one in failures if one.ts >= record.last], record)
        if _depends_on_its_value(part) and suspect.is_clear and record.times and failures:
            yield _Case(suspect, failures, record)
        elif case.sessions > 1 or (case.failures and suspect.is_clear and not record.times):
            yield case


def _depends_on_its_value(part: Part) -> bool:
    """A glob fails only if it matches nothing, and a number only if it is too large. One success retires neither."""
    return (part.kind == "syntax" and len(part.text) == 1) or (part.kind == "operand" and part.text.endswith(" N"))


def _may_be_about(mishap: Mishap, part: Part) -> bool:
    return not (mishap.word or mishap.refuser) or any(one.part == part for one in mishap.suspects)


def _best(cases: list[_Case]) -> Iterator[_Case]:
    """Each failure is explained once: by the part that failed in most sessions, worked least, and is narrowest."""
    explained: set[int] = set()
    for case in sorted(cases, key=_strength, reverse=True):
        if explained.isdisjoint(case.events):
            explained |= case.events
            if not any(_is_rival(case, other) for other in cases):
                yield case


def _strength(case: _Case) -> tuple[int, int, bool, int, bool, str]:
    part = case.suspect.part
    return (
        case.sessions,
        -case.worked.times,
        case.suspect.is_clear,
        len(part.text.split()),
        part.kind != "exact",
        part.text,
    )


def _is_rival(case: _Case, other: _Case) -> bool:
    """Another command of the same lines explains them as well, so neither can be blamed."""
    is_as_good = other.worked.times == case.worked.times and other.failures == case.failures
    return is_as_good and other.suspect.command != case.suspect.command


def _trap(case: _Case, worked: Callable[[int], Worked], starts: list[str]) -> Trap | None:
    part, failures = case.suspect.part, case.failures
    latest = failures[-1]
    way_out = None if latest.refuser else best_way_out(failures)
    if not (way_out or latest.word or latest.refuser):
        return None
    if not (way_out or latest.refuser or latest.shell) and part.kind == "program" and case.sessions < 2:
        return None  # one guess at a subcommand
    weight = _weight(failures, starts) * (1 if way_out or latest.refuser else _LESSER)
    if part.kind != "syntax" and len(part.text.split()) > 1:
        uses = worked(key_of(_parent(part))).times + len(failures)
        weight *= min(1, (uses + _USES_GRANTED) / (len(starts) * _USUAL_USES + _USES_GRANTED))
    # A sandbox is set for each session, and a vague refusal may be about one use of a program.
    depends = latest.refuser == "sandbox" or (
        latest.refuser == "other" and (case.worked.times > 0 or " " not in part.text)
    )
    is_certain = (
        not depends
        and failures[0].ts >= case.worked.last
        and not (_depends_on_its_value(part) and (part.text in "*" or latest.refuser or case.worked.times))
    )
    line = wording.of_part(case.suspect, failures, way_out)
    trap = _made("\n".join(part), line, failures, way_out, weight)
    return trap._replace(
        part=key_of(part), cues=_cues(part, failures), is_certain=is_certain, family=wording.of_family(part, latest)
    )


def _parent(part: Part) -> Part:
    """The program that it belongs to, with the subcommand if there is one."""
    program, second, *rest = part.text.split()
    has_subcommand = part.kind != "program" and second[0] != "-" and (bool(rest) or part.kind in ("place", "exact"))
    return Part("program", f"{program} {second}" if has_subcommand else program, part.setup.partition("/")[0])


def _cues(part: Part, failures: list[Mishap]) -> list[str]:
    """A quirk of the shell is held only against the programs that met it, since a glob has no word to look for."""
    if re.search(r"[A-Za-z]", part.text):
        return [re.sub(r"\bN\b", "", part.text)]
    return sorted({one.program for mishap in failures for one in mishap.suspects if one.part == part})


def _by_preparation(mishaps: list[Mishap], starts: list[str]) -> Iterator[Trap]:
    """What a checkout lacks makes any command fail, and one step mends them all."""
    alike = defaultdict(list)
    for mishap in mishaps:
        if mishap.way_out and mishap.way_out.retried and mishap.way_out.is_routine:
            alike[_kind_of(mishap.way_out)].append(mishap)
    for step, failures in alike.items():
        if way_out := best_way_out(failures):
            line = wording.of_preparation(failures[-1], way_out)
            yield _made(step, line, failures, way_out, _weight(failures, starts) * _LESSER)


def best_way_out(failures: list[Mishap]) -> WayOut | None:
    """The latest of the kind that worked in most sessions."""
    sessions = _sessions_cured(failures)
    return max(reversed(trusted(failures)), key=lambda one: (sessions[_kind_of(one)], not one.only_drops), default=None)


def trusted(failures: list[Mishap]) -> list[WayOut]:
    sessions = _sessions_cured(failures)
    ways_out = [one.way_out for one in failures if one.way_out]
    return [one for one in ways_out if one.is_sure or sessions[_kind_of(one)] > 1]


def _sessions_cured(failures: list[Mishap]) -> Counter[str]:
    return Counter(kind for kind, _ in {(_kind_of(one.way_out), one.session) for one in failures if one.way_out})


def _kind_of(way_out: WayOut) -> str:
    words = [word.partition("=")[0] for word in way_out.commands[-1].split()]
    if way_out.retried:
        return " ".join([words[0], *[word for word in words[1:] if word.isalpha() and word != "run"][:1]])
    return " ".join([*words[:2], *(word for word in words if word.startswith("-"))])


def _weight(failures: list[Mishap], starts: list[str]) -> float:
    ages = {one.session: len(starts) - bisect_right(starts, one.ts) for one in failures}
    return sum(1 / (1 + age / _HALF_WEIGHT_AFTER_SESSIONS) for age in ages.values())


def _made(name: str, line: str, failures: list[Mishap], way_out: WayOut | None, weight: float) -> Trap:
    latest = failures[-1]
    return Trap(
        key=f"trap-{hash_of(name)[:10]}",
        line=line,
        part=0,
        cues=[],
        way=latest.way,
        way_out=way_out,
        is_refusal=bool(latest.refuser),
        is_certain=False,
        times=len(failures),
        hidden=sum(one.is_hidden for one in failures),
        sessions=list(dict.fromkeys(one.session for one in reversed(failures))),
        last=latest.ts,
        events=[one.event for one in failures[-_EVENTS_KEPT:]],
        weight=round(weight, 3),
        family="",
    )
