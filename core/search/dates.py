"""Days, months and years that a question names."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
# The most exact first.
_SPELLINGS = (
    rf"{_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH}\.? {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
    rf"\b(?:in|during|of|early|late|mid|last) {_MONTH}",
    rf"\b(?:in|during|of) {_YEAR}",
)
_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1, "前天": 2}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30}
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_YEARS_BACK = 10
_TIME_WORDS = (
    r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekend|week|month|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d)\b|[年月日]|[昨今明]天|[上下]周"
)

Period = tuple[int, int]  # hours since 1970, the end excluded


def periods_in(text: str, now: str) -> list[Period]:
    """A date without a year stands for that date in each recent year."""
    text = text.lower()
    today = datetime.fromisoformat(now).astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    periods = _relative(text, today)
    if not re.search(r"\d|" + "|".join(_MONTHS), text):
        return periods
    for spelling in _SPELLINGS:
        for match in re.finditer(spelling, text):
            named = match.groupdict()
            years = [int(named["year"])] if named.get("year") else range(today.year - _YEARS_BACK, today.year + 1)
            periods += filter(None, (_period(year, named.get("month"), named.get("day")) for year in years))
        text = re.sub(spelling, " ", text)
    return periods


def mentions_a_time(text: str) -> bool:
    return re.search(_TIME_WORDS, text) is not None


def _relative(text: str, today: datetime) -> list[Period]:
    spans = [(days, days) for word, days in _DAYS_AGO.items() if word in text]
    spans += [(14, 1)] * ("last week" in text or "上周" in text)
    if " ago" in text:
        for count, unit in re.findall(rf"\b(\d{{1,3}}|{'|'.join(_NUMBERS)}) (day|week|month)s? ago", text):
            days, slack = (_NUMBERS.get(count) or int(count)) * _UNIT_DAYS[unit], _UNIT_DAYS[unit] // 2
            spans.append((days + slack, days - slack))
    return [(_hour(today) - 24 * first, _hour(today) - 24 * (last - 1)) for first, last in spans]


def _period(year: int, month: str | None, day: str | None) -> Period | None:
    number = 1 if month is None else int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
    try:
        start = datetime(year, number, int(day or 1), tzinfo=UTC)
    except ValueError:
        return None
    end = start + timedelta(days=1) if day else (start + timedelta(days=31 if month else 366)).replace(day=1)
    return _hour(start), _hour(end)


def _hour(moment: datetime) -> int:
    return int(moment.timestamp()) // 3600
