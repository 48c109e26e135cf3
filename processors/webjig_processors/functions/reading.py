"""Numbers and dates from a page's text."""

from datetime import UTC, datetime

from webjig.plugin import Context, function
from webjig.plugin.helpers import read_date, read_number, utc_text


@function(
    examples={
        "number('$1,299.00')": 1299.0,
        "number('1.299,00 €')": 1299.0,
        "number('3.5万')": 35000,
        "number('1.234', locale='de')": 1234,
        "number('(1,234.50)')": -1234.5,
        "number('(12)')": 12,
        "number('sold out')": None,
    }
)
def number(context: Context, text: str | float | None, locale: str | None = None) -> float | None:
    """The amount in the text, or null. `1.234` follows the locale: the template's, else the page's.

    Brackets don't make an amount negative, since shops put them around counts and unit prices. The exceptions are
    forms that only accounts use, such as `$(300)` and `(1,234.50)`.
    """
    return read_number(text, locale or context.locale) if isinstance(text, str) else text


@function(
    name="pubDate",
    aliases=["date"],
    examples={
        "pubDate('Posted on March 5, 2024 at 2:30 pm +0800')": "2024-03-05T06:30:00Z",
        "pubDate('5 mars 2024')": "2024-03-05T00:00:00Z",
        "date('03/04/2024', locale='en-GB')": "2024-04-03T00:00:00Z",
        "pubDate('N/A')": None,
    },
)
def pub_date(context: Context, text: str | float | None, locale: str | None = None) -> str | None:
    """Parses a date in any common language, or a Unix time, into a UTC timestamp. Gives null if there is
    none.

    "3 hours ago" and "昨天 14:30" count back from the time of the fetch. A time with no zone is in the
    template's `timezone`. `03/04/2024` is read by the template's locale, or else the page's.
    """
    if text is None:
        return None
    written = text if isinstance(text, str) else str(int(text))
    moment = read_date(written, _fetched_at(context), context.timezone, locale or context.locale)
    return utc_text(moment) if moment else None


@function(examples={"now() == pubDate('just now')": True})
def now(context: Context) -> str:
    """When the page was fetched, in UTC."""
    return utc_text(_fetched_at(context))


@function(examples={"format_date('2024-03-05T06:30:00Z', '%d.%m.%Y')": "05.03.2024"})
def format_date(context: Context, date: str | None, pattern: str) -> str | None:
    """A date in the template's `timezone`, written with strftime's codes."""
    if len(pattern) > 200:
        raise ValueError("the pattern is longer than 200 characters")
    moment = read_date(date or "", _fetched_at(context), context.timezone, context.locale)
    return moment.astimezone(context.timezone).strftime(pattern) if moment else None


def _fetched_at(context: Context) -> datetime:
    return datetime.fromtimestamp(context.page.fetched_at, UTC)
