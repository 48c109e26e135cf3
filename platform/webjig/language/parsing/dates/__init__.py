"""Reading a date as sites print it. What does not name a day gives None, never a guess."""

from webjig.language.parsing.dates.reader import read_date, utc_text

__all__ = ["read_date", "utc_text"]
