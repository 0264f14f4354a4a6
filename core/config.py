"""Where things live, and every setting with its default and range."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from core.errors import ThreadError, UsageError
from core.files import read_text
from core.spelling import closest

APP_NAME = "thread-memory"
VERSION = "0.3.0"  # as in pyproject.toml; reading the package's metadata would double a server's start
Value = TypeVar("Value")


class Home(NamedTuple):
    data: str
    config_file: str

    @classmethod
    def at(cls, folder: str) -> "Home":
        folder = os.path.abspath(os.path.expanduser(folder))
        return cls(folder, os.path.join(folder, "config.toml"))

    @classmethod
    def find(cls, installed: "Home | None" = None) -> "Home":
        """THREAD_HOME, else the folders that a harness was wired with, else the platform's own."""
        if folder := os.environ.get("THREAD_HOME"):
            return cls.at(folder)
        if installed:
            return installed
        import platformdirs

        config = platformdirs.user_config_dir(APP_NAME, appauthor=False)
        return cls(platformdirs.user_data_dir(APP_NAME, appauthor=False), os.path.join(config, "config.toml"))

    def path(self, *parts: str) -> str:
        return os.path.join(self.data, *parts)


class Setting(Generic[Value]):
    """One setting. As an attribute of `Settings` it reads as its value."""

    def __init__(
        self,
        name: str,
        default: Value,
        help: str,
        between: tuple[int, int] | None = None,
        *,
        choices: tuple[str, ...] = (),
        variable: str = "",
    ) -> None:
        self.name = name
        self.default = default
        self.help = help
        self.between = between
        self.choices = choices
        self.variable = variable

    def __get__(self, settings: "Settings", owner: type) -> Value:
        return settings.value_of(self)

    @property
    def allowed(self) -> str:
        if self.between:
            return "{}-{}".format(*self.between)
        kinds = {bool: "true, false", list: "a list of folders", str: f"up to {_TEXT_LIMIT} characters"}
        return ", ".join(self.choices) or kinds[type(self.default)]

    def validate(self, value: object) -> Any:
        """The value in its proper type. Text is accepted for every type, as a shell gives it."""
        text = str(value).strip()
        if isinstance(self.default, bool):
            if text.lower() in BOOLEANS:
                return BOOLEANS[text.lower()]
        elif self.between:
            if text.isdecimal() and len(text) < 20 and self.between[0] <= int(text) <= self.between[1]:
                return int(text)
        elif self.choices:
            if text.lower() in self.choices:
                return text.lower()
        elif isinstance(self.default, list):
            folders = [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
            if isinstance(folders, list) and all(isinstance(one, str) and one and "\0" not in one for one in folders):
                return folders
        elif isinstance(value, str) and len(text) <= _TEXT_LIMIT:
            return text
        raise UsageError(f"{self.name} cannot be {text[:60]!r}; it takes {self.allowed}.")


_TEXT_LIMIT = 200
BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_MINUTE_TO_DAY = (60_000, 86_400_000)


class Settings:
    """Every setting, under its name with `_` for the dot."""

    budget_chars = Setting("budget_chars", 6000, "Characters in a card or a delta", (500, 50_000))
    budget_lines = Setting("budget_lines", 200, "Lines in a card", (10, 2000))
    feedback_rows = Setting("feedback_rows", 50, "Feedback rows on a card", (1, 1000))
    busy_retries = Setting("busy_retries", 20, "Times a command retries a locked store, a second each", (0, 1000))
    busy_retry_delay_ms = Setting("busy_retry_delay_ms", 100, "Pause between those retries", (0, 10_000))
    candidate_ttl_days = Setting(
        "candidate_ttl_days",
        14,
        "Days until a candidate expires; 0 is never",
        (0, 3650),
        variable="THREAD_CANDIDATE_TTL_DAYS",
    )
    auto_compact = Setting(
        "auto_compact", False, "Ask dsh to compact under token pressure", variable="THREAD_AUTO_COMPACT"
    )
    compact_pressure_tokens = Setting(
        "compact_pressure_tokens",
        0,
        "Tokens at which it does; 0 is 60% of the model's window",
        (0, 10_000_000),
        variable="THREAD_AUTO_COMPACT_TOKENS",
    )
    exclude = Setting("exclude", list[str](), "Folders or patterns whose sessions are never captured or imported")
    history_folders = Setting("history_folders", list[str](), "Further folders that hold your agents' history")
    auto_import = Setting(
        "auto_import", True, "Read your agents' history in the background", variable="THREAD_AUTO_IMPORT"
    )
    recall = Setting("recall", True, "Tell the model what earlier sessions hold, where it bears on the work")
    team_files = Setting("team_files", True, "Read AGENTS.md, CLAUDE.md and their kin, so as not to repeat them")
    reranker = Setting("reranker", "", "Name of an installed reranker for search")
    improve_enabled = Setting("improve.enabled", True, "Lessons, recipes, capture and the guard")
    improve_mode = Setting(
        "improve.mode", "assist", "Inject relevant entries, all of them, or none", choices=("assist", "strict", "off")
    )
    improve_max_lessons = Setting("improve.max_lessons", 5, "Lessons in one injection", (1, 50))
    improve_max_recipes = Setting("improve.max_recipes", 3, "Recipes in one injection", (0, 20))
    improve_max_chars = Setting("improve.max_chars", 6000, "Characters in one injection", (500, 50_000))
    enforcement_enabled = Setting("enforcement.enabled", True, "Stop calls that keep failing")
    enforcement_threshold = Setting("enforcement.threshold", 3, "Failures that make a rule", (2, 10))
    enforcement_max_rules = Setting("enforcement.max_rules", 20, "Rules kept", (1, 100))
    enforcement_default_mode = Setting(
        "enforcement.default_mode", "warn", "Mode of a new rule", choices=("warn", "deny")
    )
    enforcement_warn_cooldown_ms = Setting(
        "enforcement.warn_cooldown_ms", 3_600_000, "Quiet time after a warning", _MINUTE_TO_DAY
    )
    capture_enabled = Setting("capture.enabled", True, "Queue corrections, repeated errors and fixes")
    capture_distill_enabled = Setting("capture.distill_enabled", True, "Distil the queue in the background")
    capture_min_interval_ms = Setting(
        "capture.min_interval_ms", 1_800_000, "Time between distillations", _MINUTE_TO_DAY
    )
    capture_min_queue_size = Setting(
        "capture.min_queue_size", 3, "Signals or unread messages needed to distil", (1, 50)
    )
    capture_max_candidate_chars = Setting(
        "capture.max_candidate_chars", 16_000, "Characters in one batch", (1000, 100_000)
    )
    capture_with = Setting("capture.with", "", "Harness or command for distillation, as in `improve mine --with`")
    capture_history = Setting("capture.history", False, "Let background distillation read imported sessions too")
    capture_max_daily_calls = Setting("capture.max_daily_calls", 20, "Model calls a day in the background", (0, 1000))
    capture_provider = Setting("capture.provider", "", "dsh provider for distillation; empty is the turn's own")
    capture_model = Setting("capture.model", "", "Model for distillation")
    capture_base_url = Setting("capture.base_url", "", "OpenAI-compatible endpoint for distillation outside dsh")
    capture_api_key_env = Setting("capture.api_key_env", "THREAD_API_KEY", "Environment variable that holds its key")
    graduation_enabled = Setting("graduation.enabled", True, "Propose proven entries as skills")
    graduation_min_hits = Setting("graduation.min_hits", 3, "Uses needed for a proposal", (1, 100))

    def __init__(self, changed: Mapping[str, Any], problems: tuple[str, ...] = (), exclusion_problem: str = "") -> None:
        self._changed = changed
        self.problems = problems
        self.exclusion_problem = exclusion_problem  # one of them that leaves the excluded folders unknown

    def value_of(self, setting: Setting[Value]) -> Value:
        value: Value = self._changed.get(setting.name, setting.default)
        return value

    def but(self, changed: Mapping[str, Any]) -> "Settings":
        return Settings({**self._changed, **changed}, self.problems, self.exclusion_problem)


SETTINGS: tuple[Setting[Any], ...] = tuple(one for one in vars(Settings).values() if isinstance(one, Setting))


def find_setting(name: str) -> Setting[Any]:
    """Letter case, dashes and underscores do not matter, and `improve.` may be left out."""
    wanted = _plain(name)
    for setting in SETTINGS:
        if _plain(setting.name) == wanted:
            return setting
    close = closest(name, (setting.name for setting in SETTINGS))
    advice = f"did you mean {close}?" if close else "`thread config` lists them."
    raise UsageError(f"There is no setting {name[:60]!r}; {advice}")


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").removeprefix("improve.")


def load_settings(home: Home) -> Settings:
    """Never fails: a bad setting keeps its default and is listed among the problems, so that the rest goes on."""
    values: dict[str, Any] = {}
    problems, exclusion_problem = [], ""
    try:
        saved = _saved(home)
    except ThreadError as error:
        saved, exclusion_problem = [], str(error)
        problems.append(exclusion_problem)
    for name, value in saved:
        setting = None
        try:
            setting = find_setting(name)
            valid = setting.validate(value)
            values[setting.name] = [*values.get(setting.name, ()), *valid] if isinstance(valid, list) else valid
        except UsageError as error:
            may_exclude = setting.name == "exclude" if setting else _may_exclude(name, value)
            advice = "Correct that line, or else run:" if may_exclude else "To remove it, run:"
            problems.append(f"{home.config_file}: {error} {advice} thread config {name[:60]} --reset")
            if may_exclude:
                exclusion_problem = problems[-1]
    for setting in SETTINGS:
        if setting.variable and (value := os.environ.get(setting.variable)):
            try:
                values[setting.name] = setting.validate(value)
            except UsageError as error:
                problems.append(f"{setting.variable}: {error}")
    if problems:  # what could not be read may have switched it off, and it sends text to a model
        values["capture.distill_enabled"] = False
    return Settings(values, tuple(problems), exclusion_problem)


def _saved(home: Home) -> list[tuple[str, Any]]:
    try:
        text = read_text(home.config_file)
    except OSError as error:
        raise ThreadError(f"{home.config_file} cannot be read: {error.strerror}.") from None
    if not text:
        if text is None and os.path.islink(home.config_file):
            raise ThreadError(f"{home.config_file} is a link to a file that is gone.")
        return []
    import tomllib

    try:
        return list(_flatten(tomllib.loads(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ThreadError(f"{home.config_file} is not valid TOML: {error}.") from None


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _may_exclude(name: str, value: object) -> bool:
    """Whether an unknown setting may be `exclude` misspelt, under the wrong table or by another name."""
    holds_paths = isinstance(value, list) or str(value).startswith(("/", "~", "$", "*")) or str(value)[1:2] == ":"
    return holds_paths or any("exclu" in part or closest(part, ["exclude"], 0.7) for part in name.lower().split("."))
