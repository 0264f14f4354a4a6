"""Times are ISO 8601 strings in UTC with milliseconds, so that they sort as text."""

import re
from datetime import UTC, datetime, timedelta

from core.errors import UsageError

_CANONICAL = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
# As epoch seconds this is the year 5138; as milliseconds, 1973.
_EPOCH_IN_MILLISECONDS = 1e11


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


def shifted(time: str, seconds: float) -> str:
    return stamp(datetime.fromisoformat(time) + timedelta(seconds=seconds))


def epoch_ms(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1000)


def brief(time: str) -> str:
    """The same instant without a zero fraction."""
    return time.replace(".000Z", "Z")


def local(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")


def day_number(time: str) -> int:
    """The local date as a number, such as 20270131."""
    return int(local(time)[:10].replace("-", ""))


def day_of(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%A %Y-%m-%d}"


def parse_time(value: object, *, end_of_day: bool = False) -> str:
    """Read a year-first date or time, or an epoch number. Without a zone it is local time."""
    try:
        if isinstance(value, str):
            if _CANONICAL.fullmatch(value):
                datetime.fromisoformat(value)
                return value
            return _parse_text(value, end_of_day)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return stamp(datetime.fromtimestamp(value / 1000 if value > _EPOCH_IN_MILLISECONDS else value, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    raise UsageError(f"{str(value)[:60]!r} is not a date; write it year first, as 2026-03-14 or 2026-03-14T09:30:00Z.")


def _parse_text(value: str, end_of_day: bool) -> str:
    text = re.sub(r"\s*(UTC|GMT|Z)$", "Z", value.strip().upper())
    if date := re.match(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    moment = datetime.fromisoformat(text)
    if end_of_day and len(text) <= len("2026-03-14"):
        moment += timedelta(days=1, milliseconds=-1)
    return stamp(moment)
