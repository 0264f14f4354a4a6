"""A trap: a part of a command that foretells a failure in this project."""

from typing import Any, NamedTuple


class WayOut(NamedTuple):
    commands: list[str]
    brief: str  # the last of them, without the arguments that did not change
    event: int  # the call that worked
    retried: bool  # they prepared for the same call, and did not replace it
    is_sure: bool  # else it counts only once it has worked in two sessions
    is_routine: bool  # a step that is needed again and again, unlike the installing of one package
    only_drops: bool  # it is the same command without an option or a value
    unwraps: bool  # it is the same command without its wrapper
    module: str  # that its script loaded in place of a missing one


class Trap(NamedTuple):
    key: str  # stays the same while the trap holds
    line: str  # what fails and what worked instead, in a sentence
    part: int  # as `key_of` gives it; 0 if any command may fail until the way out has been run
    cues: list[str]  # a call that meets the trap holds all the words of one of these
    way: str  # a hash of how it fails
    way_out: WayOut | None
    is_refusal: bool
    is_certain: bool  # it has failed every time since it last worked, and will wherever it is run
    times: int
    hidden: int  # of those, the ones that only their output shows, which are too doubtful to stop a call for
    sessions: list[str]  # the latest first
    last: str
    events: list[int]  # the latest failures, oldest first
    weight: float  # 1 for a trap that the last session met, more for each other one, less as sessions pass
    family: str  # a sentence that covers it and its kin, also those that have not been met yet; may be empty

    def stops(self, threshold: int) -> bool:
        return self.is_certain and self.times - self.hidden >= threshold and len(self.sessions) > 1


def trap_from(row: list[Any]) -> Trap:
    trap = Trap(*row)
    return trap._replace(way_out=trap.way_out and WayOut(*trap.way_out))
