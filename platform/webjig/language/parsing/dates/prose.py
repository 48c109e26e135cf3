"""A date as people write it, among other words."""

import re
from datetime import datetime

from webjig.language.parsing.dates.chinese import without_chinese
from webjig.language.parsing.dates.clock import split_clock
from webjig.language.parsing.dates.days import read_day
from webjig.language.parsing.dates.relative import read_relative
from webjig.language.parsing.dates.translation import translations
from webjig.language.parsing.numbers import plain_digits

_LONGEST_TEXT = 300
_ISO_WEEK = re.compile(r"\d{4}-?W\d\d")
_SEPARATOR = re.compile(r"[|·•()]| [-—/] |(?<=[^\d ]) ?: ?")


def read_prose(text: str, now: datetime, locale: str | None) -> datetime | None:
    text = plain_digits(text[: 20 * _LONGEST_TEXT])[:_LONGEST_TEXT]
    locale = locale.lower().replace("_", "-") if locale else None
    if _ISO_WEEK.search(text):  # its numbers would be taken for a month and a day
        return None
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
