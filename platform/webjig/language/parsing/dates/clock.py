"""The time of day in a text, with its zone."""

import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

_ZONES_BY_HOURS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "EDT AST",
    -3.5: "NST",
    -3: "BRT ART ADT",
    -2.5: "NDT",
    0: "Z UT UTC GMT WET",
    1: "BST CET MEZ WEST WAT",
    2: "CEST MESZ EET SAST CAT",
    3: "EEST MSK МСК EAT TRT",
    4: "GST",
    5: "PKT",
    5.5: "IST",
    7: "ICT WIB",
    8: "HKT SGT AWST PHT MYT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_HOURS = {name: hours for hours, names in _ZONES_BY_HOURS.items() for name in names.split()}
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_CONTINENTS = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US"
_MERIDIEM = r"[ap]\.?\ ?m\b\.?"
_CLOCK = re.compile(
    rf"""
    (?: \b(?P<word>noon|midday|midnight)\b
      | (?: (?<=\d)T | (?<=\d{{4}}): | (?<![\d:+]) )
        (?P<hour>\d\d?)
        (?: (?: : | h | \ h\ (?=\d\d\b(?!\ ?m)) | \.(?=\d\d\ ?(?:uhr|{_MERIDIEM})) ) (?P<minute>\d\d)
            (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d{{1,9}}))? )? (?!\d|\ ?min|m\ ago)
          | (?=\ ?(?:uhr\b|{_MERIDIEM})) )
        (?: \ ?(?P<meridiem>{_MERIDIEM}) )? (?: \ ?(?:uhr|hrs?|hs?)\b )? )
    (?: ,?\ ?\(? (?P<zone>(?-i:{"|".join([*_HOURS, *_REGIONS])})|utc|gmt|мск|[ecmp][sd]t|z) \b\)? )?
    (?: \ ?(?P<sign>[+-]) (?P<offset> \d{{4}} | \d\d?(?::\d\d)? ) (?![\d/.-]|\ ?{_MERIDIEM}) )?
    (?: ,?\ ?[(\[]? (?P<place>(?-i:(?:{_CONTINENTS})(?:/[A-Z][A-Za-z_-]+){{1,2}})) [)\]]? )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DOTTED_CLOCK = re.compile(r"\b(?:klo?\.?|at|om|ore|pukul|\d{4},?) \d\d?(?=\.\d\d(?![\d.]))", re.IGNORECASE)
_HOUR_ALONE = re.compile(r"((?:\bà|\bàs|\bat|\d{4},?) \d\d?) ?h\b(?! ?\d)")
# A start with no minutes may be a day, as in "March 5 - 9 pm", unless it follows a year or "at".
_RANGE = re.compile(
    r"(?:(?<![\d:+])(?=\d\d?:)|(?<=\d{4} )|(?<=\d{4}, )|(?<=\bat )|(?<=\bfrom ))"
    rf"(?P<hour>\d\d?)(?P<minutes>:\d\d)? ?(?P<own>{_MERIDIEM})? ?(?:-|to) ?"
    rf"(?P<end_hour>\d\d?)(?::\d\d)? ?(?P<meridiem>{_MERIDIEM})",
    re.IGNORECASE,
)


class TimeOfDay(NamedTuple):
    hour: int
    minute: int = 0
    second: int = 0
    microsecond: int = 0
    zone: tzinfo | None = None

    def in_half_of_day(self, meridiem: str) -> "TimeOfDay":
        """`meridiem` starts with a or p."""
        if self.hour > 12:
            return self
        return self._replace(hour=self.hour % 12 + 12 * (meridiem[0] in "pP"))

    def on(self, day: date, default_zone: tzinfo | None) -> datetime:
        if self[:3] == (24, 0, 0):
            return self._replace(hour=0).on(day + timedelta(days=1), default_zone)
        return datetime(day.year, day.month, day.day, *self[:4], tzinfo=self.zone or default_zone)


def split_clock(text: str, now: datetime, locale: str | None) -> tuple[str, TimeOfDay | None]:
    """The text in lower case without its time of day, and that time."""
    if dotted := _DOTTED_CLOCK.search(text):
        text = f"{dotted.string[: dotted.end()]}:{dotted.string[dotted.end() + 1 :]}"
    text = _RANGE.sub(_start_of_range, _HOUR_ALONE.sub(r"\1:00", text))
    found = _CLOCK.search(text)
    if not found:
        return text.lower(), None
    if found["word"]:
        clock = TimeOfDay(0 if found["word"].lower() == "midnight" else 12)
    else:
        microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
        clock = TimeOfDay(
            int(found["hour"]), int(found["minute"] or 0), int(found["second"] or 0), microsecond
        )
    if found["meridiem"]:
        clock = clock.in_half_of_day(found["meridiem"])
    rest = f"{text[: found.start()]} {text[found.end() :]}"
    return " ".join(rest.lower().split()), clock._replace(zone=_zone(found, now, locale))


def _start_of_range(found: re.Match[str]) -> str:
    """The "pm" of "7:00-9:00 pm" is the start's too, but that of "11:00-1:00 pm" is not."""
    ends_in_pm = found["meridiem"][0] in "pP"
    changes_half = int(found["hour"]) % 12 > int(found["end_hour"]) % 12
    meridiem = found["own"] or ("pm" if ends_in_pm != changes_half else "am")
    return f"{found['hour']}{found['minutes'] or ''} {meridiem}"


def _zone(found: re.Match[str], now: datetime, locale: str | None) -> tzinfo | None:
    name, offset = (found["zone"] or "").upper(), found["offset"]
    # In "10:00-11:30" the second time ends a range; after seconds, or a zone's name, it is an offset.
    if offset and (
        name
        or found["second"]
        or found["sign"] == "+"
        or found.string[found.start()] == "T"
        or re.fullmatch(r"0\d[03]0", offset)
        or (re.fullmatch(r"0\d:[03]0", offset) and found.string[found.start("sign") - 1] == " ")
    ):
        digits = offset.replace(":", "")
        hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
        shift = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(-shift if found["sign"] == "-" else shift)
    if place := _REGIONS.get(name) or (not name and found["place"]):
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        try:
            return ZoneInfo(place)
        except (ZoneInfoNotFoundError, OSError):
            raise ValueError(f"there is no zone {place}") from None
    if name not in _HOURS:
        return None
    if name == now.tzname():  # CST and IST each name several zones
        return timezone(now.utcoffset() or timedelta())
    return timezone(timedelta(hours=8 if name == "CST" and (locale or "").startswith("zh") else _HOURS[name]))
