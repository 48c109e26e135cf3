"""The ways of reading a date, the cheapest first."""

import re
from datetime import UTC, datetime, tzinfo

from webjig.language.dates.chinese import without_chinese
from webjig.language.dates.clock import split_clock
from webjig.language.dates.days import read_day
from webjig.language.dates.relative import read_relative
from webjig.language.dates.translation import translations
from webjig.language.numbers import plain_digits

_LONGEST_TEXT = 300
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*)?|(?:19|20)\d{6}(?:T\d{4}[\d.Z+-]*)?", re.ASCII)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?|/Date\((\d{9,10})\d{3}(?:[+-]\d{4})?\)/", re.ASCII)
_COMPACT = re.compile(r"(?:19|20)\d{12}", re.ASCII)
_SEPARATOR = re.compile(r"[|·•()]| [-—/] |(?<=[^\d ]) ?: ?")


def utc_text(moment: datetime) -> str:
    """Such as "2024-03-05T06:30:00Z". A moment with no zone is taken to be in UTC."""
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    return moment.isoformat(timespec="seconds")[:19] + "Z"


def read_date(text: str, now: datetime, timezone: tzinfo, locale: str | None) -> datetime | None:
    """The moment that the text names. `timezone` and `locale` apply where the text does not say."""
    try:
        moment = _machine_form(text.strip(), timezone) or _human_form(text, now.astimezone(timezone), locale)
        if moment:
            moment.astimezone(UTC)  # at the ends of the calendar, it may have no time in UTC
    except (ValueError, OverflowError):  # such as 30 February
        return None
    return moment


def _machine_form(text: str, timezone: tzinfo) -> datetime | None:
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1] or unix[2]), UTC)
    if _COMPACT.fullmatch(text):
        text = f"{text[:8]}T{text[8:]}"
    if not _ISO.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone)


def _human_form(text: str, now: datetime, locale: str | None) -> datetime | None:
    text = plain_digits(text[: 20 * _LONGEST_TEXT])[:_LONGEST_TEXT]
    locale = locale.lower().replace("_", "-") if locale else None
    if not text.isascii():
        text = without_chinese(text)
    if moment := _in_english(text, now, locale):
        return moment
    parts = [part for part in map(str.strip, _SEPARATOR.split(text)) if part][:8]
    if len(parts) > 1:
        for part in parts:
            # A part that is a clock's time belongs with its neighbour, which a translation will see.
            if (split_clock(part, now, locale)[1] or not split_clock(text, now, locale)[1]) and (
                moment := _in_english(part, now, locale)
            ):
                return moment
    for candidate in dict.fromkeys([text, *parts]):
        rest, clock = split_clock(candidate, now, locale)
        for translation in translations(rest, locale):
            english, its_clock = split_clock(translation.english, now, locale)
            spoken, clock_read = locale or translation.language, clock or its_clock
            if clock and translation.meridiem:
                clock_read = clock.in_half_of_day(translation.meridiem)
            needs_year = translation.is_doubtful and not clock_read
            if moment := read_relative(english, clock_read, now) or read_day(
                english, clock_read, now, spoken, needs_year
            ):
                return moment
    return None


def _in_english(text: str, now: datetime, locale: str | None) -> datetime | None:
    rest, clock = split_clock(text, now, locale)
    return read_day(rest, clock, now, locale) or read_relative(rest, clock, now)
