"""The one reader of dates in words, for options such as --since and for queries. Days are the user's local days."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from core import clock
from core.errors import UsageError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
# The most exact first.
_CALENDAR = (
    rf"{_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH}\.? {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
    rf"\b(?:in|during|of|early|late|mid|last) {_MONTH}",
    rf"\b(?:in|during|of) {_YEAR}",
)
_YEARS_BACK = 10

_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1, "昨日": 1, "前天": 2}
_LAST_WEEK, _LAST_MONTH = ("last week", "上周", "上週", "先週"), ("last month", "上个月", "上個月", "先月")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_RELATIVE = (
    rf"{'|'.join((*_DAYS_AGO, *_LAST_WEEK, *_LAST_MONTH))}|\b(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|\b(?P<count>[0-9]{{1,3}}|{'|'.join(_NUMBERS)}) ?(?P<unit>d|w|days?|weeks?|months?|years?) ago"
)
_TIME_WORDS = (
    r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekend|week|month|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d)\b|[年月日]|[昨今明]天|[上下]周"
)

Period = tuple[int, int]  # hours since 1970, the end excluded


class _Days(NamedTuple):
    first: date
    last: date
    leeway: int = 0  # in days on either side: "two months ago" is seldom meant to the day


def typed_time(text: str, *, end_of_day: bool = False) -> str:
    """An option's value: what `clock.parse_time` reads, or yesterday, monday, last week, 3 days ago or 2w."""
    words = " ".join(text.lower().split())
    spellings = (re.fullmatch(_RELATIVE, spelling) for spelling in (words, f"{words} ago", f"on {words}"))
    if named := next(filter(None, spellings), None):
        days = _counted_back(named, _local_day(clock.now()))
        text = str(days.last if end_of_day else days.first)
    try:
        return clock.parse_time(text, end_of_day=end_of_day)
    except UsageError as error:
        raise UsageError(f"{error} Or count back: yesterday, monday, 7d, 'last week'.") from None


def periods_in(text: str, now: str) -> list[Period]:
    """The times that a sentence names. A date without a year stands for that date in each recent year."""
    text, today = text.lower(), _local_day(now)
    named = [_counted_back(words, today) for words in re.finditer(_RELATIVE, text)]
    periods = []
    for first, last, leeway in (*named, *_calendar_days(text, today)):
        with suppress(OSError, OverflowError, ValueError):  # Windows has no local time before 1970
            periods.append((_hour(first - timedelta(leeway)), _hour(last + timedelta(leeway + 1))))
    return periods


def mentions_a_time(text: str) -> bool:
    return re.search(_TIME_WORDS, text) is not None


def _counted_back(named: re.Match[str], today: date) -> _Days:
    words, leeway = named[0], 0
    if words in _LAST_WEEK:
        monday = today - timedelta(today.weekday() + 7)
        return _Days(monday, monday + timedelta(6))
    if words in _LAST_MONTH:
        last = today - timedelta(today.day)
        return _Days(last.replace(day=1), last)
    if named["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(named["weekday"])) % 7 or 7 * words.startswith("last")
    elif named["unit"]:
        unit = _DAYS_IN[named["unit"][0]]
        back, leeway = (_NUMBERS.get(named["count"]) or int(named["count"])) * unit, unit // 2
    else:
        back = _DAYS_AGO[words]
    return _Days(today - timedelta(back), today - timedelta(back), leeway)


def _calendar_days(text: str, today: date) -> Iterator[_Days]:
    if not re.search(r"\d|" + "|".join(_MONTHS), text):  # spares compiling the patterns
        return
    for spelling in _CALENDAR:
        for match in re.finditer(spelling, text):
            year, month, day = map(match.groupdict().get, ("year", "month", "day"))
            number = 1 if month is None else int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
            for each_year in [int(year)] if year else range(today.year - _YEARS_BACK, today.year + 1):
                with suppress(ValueError):  # there is no such day
                    first = date(each_year, number, int(day or 1))
                    after = first + timedelta(1) if day else (first + timedelta(31 if month else 366)).replace(day=1)
                    yield _Days(first, after - timedelta(1))
        text = re.sub(spelling, " ", text)


def _local_day(moment: str) -> date:
    return datetime.fromisoformat(moment).astimezone().date()


def _hour(day: date) -> int:
    return int(datetime.combine(day, time()).timestamp()) // 3600
