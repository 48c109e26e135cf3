"""Telling from a column's texts whether they are dates or numbers."""

import re
from collections.abc import Sequence

from webjig.authoring.learn.fields.matching import WRITTEN_DATE
from webjig.authoring.learn.fields.priors import IDENTIFIER_NAME
from webjig.authoring.learn.fields.trial_page import NUMBER, Spec, TrialPage, converted
from webjig.language.parsing.numbers import read_number
from webjig.page.prices import MONEY

RELATIVE_DATE = re.compile(
    r"(?i)\bago\b|yesterday|today|just now|\bvor \d|il y a|\bhace\b|назад|前$|昨天|今天"
)
_DAY_AND_MONTH = re.compile(r"(?<![\d/.-])(\d\d?)([/-])(\d\d?)\2\d{2,4}")
_WITHOUT_YEAR = re.compile(
    r"(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\d [a-z]{3,9},? \d\d?:\d\d"
)
_AMOUNT = r"[-+−]?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[,. \u00a0\u202f]\d{3})+)(?:[.,]\d+)?[kKM]?"
_NUMBER = re.compile(rf"\(?{_AMOUNT}\)?(?: ?%)?")
_COUNT = re.compile(rf"\(?{_AMOUNT} (?P<unit>[a-z]{{3,}}?)s?\)?")
_BLANK = re.compile(r"(?i)n/?a|none|null|unknown|tb[ad]|never")


def date_conversion(texts: Sequence[str], trial: TrialPage, notes: list[str]) -> Spec | None:
    """If each text is one date and little else. The order of day and month is taken from all of them."""
    texts = [text for text in dict.fromkeys(texts) if not _BLANK.fullmatch(text)]
    if not texts or not all(map(_is_only_a_date, texts)):
        return None
    pairs = [(int(match[1]), int(match[3])) for match in map(_DAY_AND_MONTH.search, texts) if match]
    is_day_first, is_month_first = (any(pair[side] > 12 for pair in pairs) for side in (0, 1))
    locale = ", locale='en-GB'" if is_day_first else ", locale='en-US'" if is_month_first else ""
    conversion = {"then": f"pubDate(value{locale})"}
    dates = converted(conversion, trial, texts[:20])
    if not all(dates):
        return None
    if not locale and any(day != month for day, month in pairs):
        notes.append(
            f"{texts[0]} is read as {dates[0][:10]}; if day and month are the other way round, set locale"
        )
    return conversion


def _is_only_a_date(text: str) -> bool:
    text = re.sub(r"^(\d\d?)([A-Za-z]{3,9})(\d{4})$", r"\1 \2 \3", text)  # each in an element of its own
    if len(text) > 60 or not (
        WRITTEN_DATE.search(text) or RELATIVE_DATE.search(text) or _WITHOUT_YEAR.search(text)
    ):
        return False
    rest = re.sub(r"T?\d\d?:\d\d\S*(?: [-+]\d{4})?", " ", WRITTEN_DATE.sub(" ", text, count=1))
    return len(re.findall(r"\w+", rest)) <= 5 and len(re.findall(r"\d+", rest)) <= (
        0 if WRITTEN_DATE.search(text) else 2
    )


def number_conversion(name: str, texts: Sequence[str]) -> tuple[Spec, str | None] | None:
    """With the unit, for counts such as "12 comments". Identifiers stay text."""
    texts = [text for text in texts if not _BLANK.fullmatch(text)]
    if not texts or IDENTIFIER_NAME.search(name):
        return None
    # Where only some are in brackets, those are losses. number() takes "(12)" for a count.
    bracketed = [text for text in texts if "(" in text]
    if len(bracketed) < len(texts) and any((read_number(text) or 0) > 0 for text in bracketed):
        return None
    if all(_NUMBER.fullmatch(text) or MONEY.fullmatch(re.sub("[()]", "", text)) for text in texts):
        return NUMBER, None
    units = {match and match["unit"] for match in map(_COUNT.fullmatch, texts)}
    return (NUMBER, f"{unit}s") if len(units) == 1 and (unit := units.pop()) else None
