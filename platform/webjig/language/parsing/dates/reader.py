"""The ways of reading a date, the cheapest first."""

import re
from datetime import UTC, datetime, tzinfo

_ISO = re.compile(
    r"(?!1[34]|2[56])\d{4}-W?\d\d-\d\d?(?:[T ]\d\d:\d\d[\d:.Z+-]*)?|(?:19|20)\d{6}(?:T\d{4}[\d.Z+-]*)?",
    re.ASCII,
)  # years near 1400 and 2500 may be of another calendar
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?|/Date\((\d{9,10})\d{3}(?:[+-]\d{4})?\)/", re.ASCII)
_COMPACT = re.compile(r"(?:19|20)\d{12}", re.ASCII)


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
    from webjig.language.parsing.dates.prose import read_prose  # its patterns take a while to compile

    return read_prose(text, now, locale)
