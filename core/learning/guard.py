"""The guard's judgement, free of files and clocks, so that a backtest runs the very code that runs live.

A streak counts one call failing with one error. It is armed while nothing has happened since its last failure
that could have fixed it. A rule is a streak that reached the threshold by a blind retry.
"""

from collections.abc import Callable
from typing import Any

from core.config import Settings
from core.hashing import digest
from core.learning import calls
from core.learning.state import State
from core.store.events import Event

Streak = dict[str, Any]

WARN, DENY = "warn", "deny"
LIFETIME_MS = 7 * 86_400_000
_MOST_STREAKS, _MOST_SEEN = 60, 300
# The user can mend things where no tool call shows it, and then says so.
_NEWS = (
    *("again", "retry", "rerun", "re-run", "fixed", " now", "i've ", "i have ", "i just ", "installed", "started"),
    *("updated", "changed", "logged in", "is up", "is running", "should work", "go ahead", "done"),
    *("再试", "重试", "再跑", "重新", "好了", "已经", "现在", "可以了"),
)


class Guard:
    def __init__(
        self,
        state: State,
        settings: Settings,
        project: str,
        now: int,
        *,
        keeps_text: bool = True,
        find_lesson: Callable[[Event, Event], str | None] | None = None,
    ) -> None:
        self.state = state
        self.settings = settings
        self.project = project
        self.now = now
        self.changed = False
        self._keeps_text = keeps_text
        self._find_lesson = find_lesson

    def is_current(self, streak: Streak) -> bool:
        return bool(streak.get("pinned") or self.now - streak["lastAt"] < LIFETIME_MS)

    def _own(self) -> list[Streak]:
        every = (*self.state["errors"].values(), *self.state["promotions"])
        return [streak for streak in every if streak["project"] == self.project and self.is_current(streak)]

    @property
    def is_idle(self) -> bool:
        """Nothing that succeeds can matter."""
        return not self._own()

    def rule_against(self, call: Event) -> Streak | None:
        rules = [rule for rule in self.state["promotions"] if rule["project"] == self.project and self.is_current(rule)]
        identity = calls.identity(call) if rules else ""
        return next((rule for rule in rules if rule["call"] == identity and self._fires(rule, call)), None)

    def _fires(self, rule: Streak, call: Event) -> bool:
        if rule.get("pinned"):
            return True
        runs_alike = set(calls.options(call, timed_out=bool(rule.get("timedOut")))) <= set(rule.get("options", ()))
        is_cooling = "warnedAt" in rule and self.now - rule["warnedAt"] < self.settings["enforcement.warn_cooldown_ms"]
        return bool(rule.get("armed")) and runs_alike and (rule["mode"] == DENY or not is_cooling)

    def stop(self, call: Event) -> Streak | None:
        """The rule that stops this call, if any, with the stop noted."""
        if rule := self.rule_against(call):
            rule["warnedAt"], rule["stops"] = self.now, rule.get("stops", 0) + 1
            self.state["stops"] = self.state.get("stops", 0) + 1
            self.changed = True
        return rule

    def see_message(self, message: Event) -> None:
        text = message.body[:2000].lower().replace("’", "'")
        if any(words in text for words in _NEWS):
            self._disarm([streak for streak in self._own() if _precedes(streak, message)])

    def see(self, call: Event, result: Event) -> None:
        if result.error:
            from core.learning.failures import is_failure

            if is_failure(result) and not calls.is_polling(call):
                self._failed(call, result)
        elif earlier := [streak for streak in self._own() if _precedes(streak, result)]:
            identity = calls.identity(call)
            if not (result.meta and result.meta.get("running")):
                self._remove([streak for streak in earlier if streak["call"] == identity and not streak.get("pinned")])
            if armed := [streak for streak in earlier if streak.get("armed") and streak["call"] != identity]:
                only_looks = calls.only_looks(call)
                self._disarm([streak for streak in armed if not only_looks or streak.get("wantsRead")])

    def _disarm(self, streaks: list[Streak]) -> None:
        for streak in streaks:
            if streak.get("armed"):
                streak["armed"], self.changed = False, True

    def _remove(self, streaks: list[Streak]) -> None:
        if gone := {streak["signature"] for streak in streaks}:
            state = self.state
            state["errors"] = {key: streak for key, streak in state["errors"].items() if key not in gone}
            state["promotions"] = [rule for rule in state["promotions"] if rule["signature"] not in gone]
            self.changed = True

    def _failed(self, call: Event, result: Event) -> None:
        from core.learning.failures import error_line, error_signature

        identity = calls.identity(call)
        arrival = digest(f"{result.session}\n{result.agent}\n{result.call or result.origin}\n{identity}")[:12]
        if self._was_counted(arrival, result):
            return
        self._remove(
            [old for old in (*self.state["errors"].values(), *self.state["promotions"]) if not self.is_current(old)]
        )
        line = error_line(result.body)
        error, tool = error_signature(line), calls.tool_of(call)
        key = digest(f"{self.project}\n{identity}\n{error}")[:12]
        signature = f"{tool}|{error[:80]}|{key}" if self._keeps_text else key
        self._disarm([other for other in self._own() if other["call"] == identity and other["signature"] != signature])
        streak = next((known for known in self._own() if known["signature"] == signature), None)
        if streak is None:
            streak = {"signature": signature, "tool": call.tool or "", "project": self.project, "call": identity}
            self.state["errors"][signature] = streak = streak | {"count": 0, "firstAt": self.now}
        was_blind, timed_out = streak.get("armed"), "timed out" in error or "timeout" in error
        streak |= {"count": streak["count"] + 1, "lastAt": self.now, "armed": True, "arrival": arrival, "ts": result.ts}
        streak |= {"timedOut": timed_out, "options": calls.options(call, timed_out=timed_out)}
        streak["wantsRead"] = tool != calls.SHELL and "read" in error.replace(",", " ").replace(".", " ").split()
        streak["sources"] = [*streak.get("sources", ())[-2:], [self.project, result.session, result.origin, result.id]]
        if self._keeps_text:
            streak |= {"argsHint": calls.hint(call), "sample": line}
        if was_blind and "id" not in streak and streak["count"] >= self.settings["enforcement.threshold"]:
            self._promote(streak, f"rule-{key[:6]}", call, result)
        by_age = sorted(self.state["errors"].values(), key=lambda known: known["lastAt"])
        self._remove(by_age[:-_MOST_STREAKS])

    def _was_counted(self, arrival: str, result: Event) -> bool:
        """A hook and the log each bring a call once. A second event in the log is another call with a reused id."""
        seen = self.state["seen"]
        stored = seen.get(arrival)
        if stored is not None and (not result.id or result.id in stored):
            return True
        seen[arrival] = [*(stored or ())[-20:], result.id] if result.id else []
        for old in list(seen)[:-_MOST_SEEN]:
            del seen[old]
        self.changed = True
        if stored == []:
            for streak in self._own():
                if streak.get("arrival") == arrival:
                    streak["sources"][-1] = [self.project, result.session, result.origin, result.id]
        return bool(stored == [])

    def _promote(self, streak: Streak, name: str, call: Event, result: Event) -> None:
        del self.state["errors"][streak["signature"]]
        streak |= {"id": name, "mode": self.settings["enforcement.default_mode"], "promotedAt": self.now}
        if self._find_lesson and (lesson := self._find_lesson(call, result)):
            streak["lessonId"] = lesson
        self.admit(streak)

    def admit(self, rule: Streak) -> None:
        """Room is made among the others: first those without a lesson, the oldest first. The user's own stay."""
        rules = self.state["promotions"]
        spare = sorted(
            (old for old in rules if not old.get("pinned")), key=lambda old: ("lessonId" in old, old["lastAt"])
        )
        rules.append(rule)
        self._remove(spare[: max(0, len(rules) - self.settings["enforcement.max_rules"])])


def _precedes(streak: Streak, event: Event) -> bool:
    """Whether the streak's last failure came before an event, which may be an old one arriving a second time."""
    _, session, _, number = (streak.get("sources") or [["", "", "", 0]])[-1]
    if number and event.id and session == event.session and not event.agent:
        return bool(event.id > number)
    return bool(event.ts >= streak.get("ts", ""))
