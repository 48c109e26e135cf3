"""A day of the calendar, written in numbers or with an English month."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from webjig.language.parsing.dates.clock import TimeOfDay

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?<![^\W\d])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![^\W\d])"
)
_DAY = r"(?<![\d$€£])(?P<day>\d\d?)(?!\d)(?:st|nd|rd|th)?"
_YEAR = r"(?<!\d)(?P<year>[12]\d{3})(?!\d)"
_GAP = r"[ ,./\[\]-]{0,4}"
_DAY_MONTH = rf"{_DAY}(?: of)?{_GAP}{_MONTH}"
_MONTH_DAY = rf"{_MONTH}{_GAP}(?:the )?{_DAY}"
_NOT_AFTER_NUMBER, _NOT_BEFORE_NUMBER = r"(?<!\d)(?<!\d[./-])", r"(?![./-]?\d)"

# These are sure enough to be picked out of other text.
_WITH_YEAR = [
    re.compile(form)
    for form in (
        rf"{_NOT_AFTER_NUMBER}{_YEAR} ?([./-]) ?(?P<month>\d\d?) ?\2 ?(?P<day>\d\d?){_NOT_BEFORE_NUMBER}",
        rf"{_DAY_MONTH}{_GAP}(?:of |at )?{_YEAR}",
        rf"{_MONTH_DAY}{_GAP}(?:of |at )?{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH_DAY}",
        rf"{_NOT_AFTER_NUMBER}(?P<first>\d\d?) ?(?P<mark>[./-]) ?(?P<second>\d\d?) ?(?P=mark) ?"
        rf"{_YEAR}(?![./]\d)",
    )
]
# These count only when nothing else stands beside them but labels.
_ALONE = [
    re.compile(form)
    for form in (
        r"(?P<first>\d\d?)(?P<mark>[/-]|\.(?=\d\d\.))(?P<second>\d\d?)(?P=mark)(?P<year>\d\d)",
        rf"{_DAY_MONTH}{_GAP}'?(?P<year>\d\d)",
        rf"{_MONTH_DAY}{_GAP}'?(?P<year>\d\d)",
        rf"{_YEAR},? {_DAY_MONTH}",
        rf"{_YEAR} (?P<month>\d\d) (?P<day>\d\d)",
        rf"(?P<first>\d\d)(?P<mark> )(?P<second>\d\d) {_YEAR}",
        _DAY_MONTH,
        _MONTH_DAY,
    )
]
_RANGE_START = re.compile(r"(?<![\w:./-])\d\d?(?:st|nd|rd|th|\.)?[-–]$")
_BESIDE_CLOCK = re.compile(r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)")
_LABELS = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|posted|published|updated|modified|edited|created|added|released|last|date|on|at|the)\b"
)
_MONTH_FIRST = re.compile(r"en|en-(?:us|ph|ca|pr)|es-(?:us|pr)|fil(?:-.*)?")
_YEAR_FIRST = re.compile(r"(?:zh|ja|ko|hu|lt|mn)(?:-.*)?")


def read_day(
    text: str, clock: TimeOfDay | None, now: datetime, locale: str | None, needs_year: bool = False
) -> datetime | None:
    """`text` is in lower case, without its time of day. Raises ValueError for a day that does not exist."""
    matches = [found for form in _WITH_YEAR if (found := form.search(text))]
    found = min(matches, key=re.Match.start, default=None)
    if found and found.re is _WITH_YEAR[1] and _RANGE_START.search(text, 0, found.start()):
        return None  # "5-7 March 2024" is no single day
    if found is None and not needs_year:
        bare = " ".join(_LABELS.sub(" ", text).split()).strip(" ,.:;|@-[]()")
        forms = [*_ALONE, _BESIDE_CLOCK] if clock else _ALONE
        found = next((found for form in forms if (found := form.fullmatch(bare))), None)
    if found is None:
        return None
    parts = found.groupdict()
    year, month, day = _in_order(parts, locale) if "first" in parts else _as_named(parts)
    if year and len(year) == 4:
        year = _gregorian(year, (locale or "").partition("-")[0])
    return (clock or TimeOfDay(0)).on(_day(year, month, day, now.date()), now.tzinfo)


def _gregorian(year: str, language: str) -> str:
    """Thailand counts from 543 BC. The calendars that count from the Hijra have other months too."""
    if language in ("th", "lo") and int(year) > 2400:
        return str(int(year) - 543)
    if language in ("fa", "ps", "ar", "ur") and int(year) < 1500:
        raise ValueError("it is not of the Gregorian calendar")
    return year


def _as_named(parts: dict[str, str]) -> tuple[str | None, int, int]:
    month = parts["month"]
    return (
        parts.get("year"),
        int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1,
        int(parts["day"]),
    )


def _in_order(parts: dict[str, str], locale: str | None) -> tuple[str | None, int, int]:
    """03/04/2024 follows the locale, unless only one reading is a date."""
    first, second, year = int(parts["first"]), int(parts["second"]), parts.get("year")
    year_first = bool(locale and _YEAR_FIRST.fullmatch(locale))
    if year and len(year) == 2 and year_first:
        return parts["first"].zfill(2), second, int(year)
    month_first = year_first or (parts["mark"] != "." and (not locale or _MONTH_FIRST.fullmatch(locale)))
    month, day = (first, second) if month_first else (second, first)
    return (year, day, month) if month > 12 else (year, month, day)


def _day(year: str | None, month: int, day: int, today: date) -> date:
    if year and len(year) == 2:
        latest = today.year + 20
        return date(latest - (latest - int(year)) % 100, month, day)
    if year:
        return date(int(year), month, day)
    # With no year, the last such day; tomorrow counts, as the site's zone may be ahead.
    for earlier in range(today.year + 1, today.year - 9, -1):
        with suppress(ValueError):
            if (found := date(earlier, month, day)) <= today + timedelta(days=1):
                return found
    raise ValueError("there is no such day")
