"""A moment counted from now, in English: "3 hours ago", "in a week", "yesterday"."""

import re
from calendar import monthrange
from datetime import UTC, datetime, timedelta

from webjig.language.parsing.dates.clock import TimeOfDay

_NUMBER_WORDS = {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "a couple of": 2} | {
    word: value
    for value, word in enumerate(
        re.findall(r"\w+", "one two three four five six seven eight nine ten eleven twelve"), 1
    )
}
# Each unit's spellings, and its length in months, days and seconds.
_UNITS = {
    r"decades?": (120, 0, 0),
    r"years?|yrs?|y": (12, 0, 0),
    r"months?|mos?|mths?": (1, 0, 0),
    r"weeks?|wks?|w": (0, 7, 0),
    r"days?|d": (0, 1, 0),
    r"hours?|hrs?|h": (0, 0, 3600),
    r"minutes?|mins?|m": (0, 0, 60),
    r"seconds?|secs?|s": (0, 0, 1),
}
_COUNT = rf"(?<![\d.,])\d{{1,6}}(?:[.,]\d{{1,3}})?\+? ?|\b(?:{'|'.join(_NUMBER_WORDS)}) "
_AMOUNT = re.compile(rf"({_COUNT})(?:{'|'.join(f'({unit})' for unit in _UNITS)})(?![^\W\d])")
_ONE = rf"(?:{_COUNT})(?:{'|'.join(_UNITS)})(?![^\W\d])\.?"
_SPAN = rf"{_ONE}(?:[ ,]{{0,3}}(?:and )?{_ONE}){{0,7}}"
_ABOUT = r"(?:(?:about|around|over|almost|nearly|less than|more than) )?"
_COUNTED = re.compile(
    rf"(?P<past>{_SPAN})[ ,]{{1,3}}ago\b"
    rf"|^ago (?P<past_after>{_SPAN})$"
    rf"|^in {_ABOUT}(?P<future>{_SPAN})(?:'? time)?(?: at)?$"
    rf"|(?P<later>{_SPAN}) (?:later\b|from now\b|in$)"
)
_NAMED = {
    **dict.fromkeys(
        (
            "now",
            "just now",
            "right now",
            "today",
            "moments ago",
            "a moment ago",
            "seconds ago",
            "a few seconds ago",
        ),
        "0 days ago",
    ),
    "yesterday": "1 day ago",
    "day before yesterday": "2 days ago",
    "tomorrow": "in 1 day",
    "day after tomorrow": "in 2 days",
    **{f"last {unit}": f"1 {unit} ago" for unit in ("week", "month", "year")},
    **{f"next {unit}": f"in 1 {unit}" for unit in ("week", "month", "year")},
}
_LABELS = re.compile(
    r"\b(?:(?:last )?(?:posted|published|updated|modified|edited|created|added|seen)|at|the)\b"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def read_relative(text: str, clock: TimeOfDay | None, now: datetime) -> datetime | None:
    """`text` is in lower case, without its time of day. "3 days" alone is a length, and gives None."""
    bare = " ".join(_LABELS.sub(" ", text).split()).strip(" ,.:;|@-[]()")
    weekday = bare.removeprefix("last ")
    if weekday in _WEEKDAYS and (clock or weekday != bare):  # as feeds date the past week
        back = (now.weekday() - _WEEKDAYS.index(weekday)) % 7
        if not back and (weekday != bare or (clock and clock.on(now.date(), now.tzinfo) > now)):
            back = 7
        bare = f"{back} days ago"
    found = _COUNTED.search(_NAMED.get(bare, bare))
    if not found:
        return None
    sign = -1 if found["past"] or found["past_after"] else 1
    months = days = seconds = 0.0
    for amount in _AMOUNT.finditer(found[found.lastgroup or 0]):
        written = amount[1].strip(" +")
        count = sign * (_NUMBER_WORDS.get(written) or _decimal(written))
        in_months, in_days, in_seconds = list(_UNITS.values())[(amount.lastindex or 2) - 2]
        months, days, seconds = (
            months + count * in_months,
            days + count * in_days,
            seconds + count * in_seconds,
        )
    if clock and clock.zone:
        now = now.astimezone(clock.zone)
    # Days follow the wall clock, and hours the time that passed: they differ when summer time starts.
    moment = _months_later(now, int(months)) + timedelta(days=days + 30 * (months - int(months)))
    moment = (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(now.tzinfo)
    return clock.on(moment.date(), now.tzinfo) if clock and not seconds else moment


def _decimal(written: str) -> float:
    return float(written.replace(",", "" if re.search(r",\d{3}$", written) else "."))


def _months_later(moment: datetime, months: int) -> datetime:
    if not months:
        return moment
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))
