"""The guard's judgement, free of files and clocks, so that a backtest runs the very code that runs live.

A streak counts one call failing with one error. It is armed while nothing has happened since its last failure
that could have fixed it. A rule is a streak that reached the threshold by a blind retry.
"""

from collections.abc import Callable
from typing import Final

from core.config import Settings
from core.hashing import hash_of
from core.learning.guard.state import State, Streak
from core.memory import calls
from core.shell.errors import error_line, error_signature
from core.store.events import Event

WARN: Final = "warn"
DENY: Final = "deny"
LIFETIME_MS = 7 * 86_400_000
_MOST_STREAKS, _MOST_SEEN = 60, 300
# The user can mend things where no tool call shows it, and then says so.
_NEWS = (
    *("again", "retry", "rerun", "re-run", "fixed", " now", "i've ", "i have ", "i just ", "installed", "started"),
    *("updated", "changed", "logged in", "is up", "is running", "should work", "go ahead", "done"),
    *("再试", "重试", "再跑", "重新", "好了", "已经", "现在", "可以了"),
)


class Guard:
    def __init__(self, state: State, settings: Settings, project: str, now: int, *, keeps_text: bool = True) -> None:
        self.state = state
        self.settings = settings
        self.project = project
        self.now = now
        self.changed = False
        self._keeps_text = keeps_text
        self.find_lesson: Callable[[Event, Event], str | None] = lambda call, result: None

    def is_current(self, streak: Streak) -> bool:
        return bool(streak.get("pinned") or self.now - streak["lastAt"] < LIFETIME_MS)

    def _every(self) -> list[Streak]:
        return [*self.state["errors"].values(), *self.state["promotions"]]

    def _own(self) -> list[Streak]:
        return [streak for streak in self._every() if streak["project"] == self.project and self.is_current(streak)]

    def rule_against(self, call: Event) -> Streak | None:
        rules = [rule for rule in self.state["promotions"] if rule["project"] == self.project and self.is_current(rule)]
        identity = calls.identity(call) if rules else ""
        return next((rule for rule in rules if rule["call"] == identity and self._fires(rule, call)), None)

    def _fires(self, rule: Streak, call: Event) -> bool:
        if rule.get("pinned"):
            return True
        runs_alike = set(calls.options(call, timed_out=bool(rule.get("timedOut")))) <= set(rule.get("options", ()))
        is_cooling = "warnedAt" in rule and self.now - rule["warnedAt"] < self.settings.enforcement_warn_cooldown_ms
        return bool(rule.get("armed")) and runs_alike and (rule["mode"] == DENY or not is_cooling)

    def stop(self, call: Event) -> Streak | None:
        """The rule that stops this call, if any, with the stop noted."""
        if rule := self.rule_against(call):
            rule["warnedAt"], rule["warnedAtCount"] = self.now, rule["count"]
            rule["stops"] = rule.get("stops", 0) + 1
            self.changed = True
        return rule

    def see_message(self, message: Event) -> None:
        text = message.body[:2000].lower().replace("’", "'")
        if any(words in text for words in _NEWS):
            self._disarm([streak for streak in self._own() if _precedes(streak, message)])

    def see(self, call: Event, result: Event) -> None:
        if result.error:
            if calls.is_failure(result) and not calls.is_polling(call):
                self._failed(call, result)
        elif earlier := [streak for streak in self._own() if _precedes(streak, result)]:
            identity = calls.identity(call)
            if not result.meta.get("running"):
                self._remove([streak for streak in earlier if streak["call"] == identity and not streak.get("pinned")])
            if armed := [streak for streak in earlier if streak.get("armed") and streak["call"] != identity]:
                only_looks, may_read = calls.only_looks(call), calls.tool_of(call) != calls.SHELL
                self._disarm([streak for streak in armed if not only_looks or (may_read and streak.get("wantsRead"))])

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

        identity = calls.identity(call)
        arrival = hash_of(f"{result.session}\n{result.agent}\n{result.call or result.origin}\n{identity}")[:12]
        if self._was_counted(arrival, result):
            return
        self._remove([old for old in self._every() if not self.is_current(old)])
        line = error_line(result.body)
        error = error_signature(line)
        streak = self._streak_of(call, error)
        timed_out = "timed out" in error or "timeout" in error
        streak["run"] = streak.get("run", 1) + 1 if streak.get("armed") else 1
        streak["count"] += 1
        streak["armed"], streak["arrival"] = True, arrival
        streak["lastAt"], streak["ts"] = self.now, result.ts
        streak["timedOut"], streak["options"] = timed_out, calls.options(call, timed_out=timed_out)
        streak["wantsRead"] = calls.command_of(call) is None and "read" in error.replace(".", " ").split()
        streak["sources"] = [*streak.get("sources", ())[-2:], [self.project, result.session, result.origin, result.id]]
        if self._keeps_text:
            streak["argsHint"], streak["sample"] = calls.hint(call), line
        threshold = self.settings.enforcement_threshold
        if "id" not in streak:
            if streak["run"] > 1 and streak["count"] >= threshold:
                self._promote(streak, call, result)
        elif streak["run"] == threshold and streak.get("warnedAtCount", 0) <= streak["count"] - threshold:
            streak.pop("warnedAt", None)  # a whole new loop since the warning deserves its own
        self._remove(sorted(self.state["errors"].values(), key=lambda known: known["lastAt"])[:-_MOST_STREAKS])

    def _streak_of(self, call: Event, error: str) -> Streak:
        """Another error from the same call is progress, so the call's other streaks are lifted."""
        identity = calls.identity(call)
        key = hash_of(f"{self.project}\n{identity}\n{error}")[:12]
        signature = f"{calls.tool_of(call)}|{error[:80]}|{key}" if self._keeps_text else key
        own = {streak["signature"]: streak for streak in self._own() if streak["call"] == identity}
        self._disarm([streak for name, streak in own.items() if name != signature])
        if signature in own:
            return own[signature]
        new = Streak(
            signature=signature, tool=call.tool or "", project=self.project, call=identity, count=0, lastAt=self.now
        )
        new["firstAt"] = self.now
        self.state["errors"][signature] = new
        return new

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

    def _promote(self, streak: Streak, call: Event, result: Event) -> None:
        del self.state["errors"][streak["signature"]]
        streak["id"], streak["promotedAt"] = f"rule-{streak['signature'][-12:-6]}", self.now
        streak["mode"] = DENY if self.settings.enforcement_default_mode == DENY else WARN
        if lesson := self.find_lesson(call, result):
            streak["lessonId"] = lesson
        self.admit(streak)

    def admit(self, rule: Streak) -> None:
        """Room is made among the others: first those without a lesson, the oldest first. The user's own stay."""
        rules = self.state["promotions"]
        spare = sorted(
            (old for old in rules if not old.get("pinned")), key=lambda old: ("lessonId" in old, old["lastAt"])
        )
        rules.append(rule)
        self._remove(spare[: max(0, len(rules) - self.settings.enforcement_max_rules)])


def _precedes(streak: Streak, event: Event) -> bool:
    """Whether the streak's last failure came before an event, which may be an old one arriving a second time."""
    _, session, _, number = (streak.get("sources") or [["", "", "", 0]])[-1]
    if number and event.id and session == event.session and not event.agent:
        return bool(event.id > number)
    return bool(event.ts >= streak.get("ts", ""))
