"""Seeds: their ranges, parameters, priorities and intervals."""

import math
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

import msgspec

from webjig import limits
from webjig.errors import suggestion
from webjig.page.urls import absolute, fetchable

PRIORITIES = {"NORMAL": 0, "MEDIUM": 10, "HIGH": 20, "HIGHEST": 30}
_RANGE = re.compile(r"\[([0-9]{1,18})-([0-9]{1,18})(?::([0-9]{1,18}))?\]")
_OTHER_RANGE = re.compile(
    r"[\[{]\w{1,18}\.\.\w{1,18}[\]}]|\{\d+-\d+\}|\[(?:[A-Za-z]-[A-Za-z]|\d+ ?– ?\d+|\d+ - \d+)\]"
)
_PARAMETER = re.compile(r"\{([^\W\d]\w*)\}")
_PAST_THE_HOST = re.compile(r"(?i)https?://[^/?#@]+[/?#]")  # with a password, each folder matters too
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?)\s*([smhdw])\s*")


class Seed(msgspec.Struct, frozen=True):
    """A seed as it is written: its URL may have ranges and parameters."""

    url: str
    priority: int = 0
    every: float | None = None  # seconds

    @property
    def parameters(self) -> list[str]:
        return _PARAMETER.findall(self.url)

    def check(self) -> None:
        """Raises ValueError if no values of its parameters would make it right."""
        starts_with_parameter = _PARAMETER.match(self.url)
        next(self.urls(dict.fromkeys(self.parameters, "http://a" if starts_with_parameter else "1")))

    def urls(self, params: Mapping[str, str], only_samples: bool = False) -> Iterator[str]:
        """Every URL that it stands for. Raises ValueError before the first if it is wrong.

        With `only_samples`, a range in the path or the query gives two numbers at most. That shows every host.
        """
        if other := _OTHER_RANGE.search(self.url):
            raise ValueError(f"{other[0]} is not a range; write a range of numbers like [1-50]")
        pieces = _RANGE.split(_PARAMETER.sub(lambda match: _fill(match, params), self.url))
        ranges = [_numbers(*pieces[at : at + 3]) for at in range(1, len(pieces), 4)]
        if math.prod(len(numbers) for numbers, _ in ranges) > limits.SEEDS_PER_RANGE:
            raise ValueError(f"its ranges exceed the limit of {limits.SEEDS_PER_RANGE:,} URLs")
        if len(ranges) > 20:
            raise ValueError("it has more than 20 ranges")
        if only_samples:
            ranges = [
                (numbers[:2] if _PAST_THE_HOST.match("0".join(pieces[: 4 * at + 1 : 4])) else numbers, width)
                for at, (numbers, width) in enumerate(ranges)
            ]
        for text in _combinations(pieces[0], pieces[4::4], ranges):
            url = absolute(text)
            if url is None or fetchable(url) is None:
                hint = "" if "://" in text else f"; did you mean 'https://{text}'?"
                raise ValueError(f"{text!r:.200} is not an http or https URL{hint}")
            yield url


def _fill(match: re.Match[str], params: Mapping[str, str]) -> str:
    name, before = match[1], match.string[: match.start()]
    if name not in params:
        raise ValueError(f"it needs --param {name}=VALUE")
    in_origin = not re.search(r"[/?#]", before.partition("://")[2] if "://" in before else before)
    return params[name] if in_origin else quote(params[name], safe="" if "?" in before else "/")


def _numbers(first: str, last: str, step: str | None) -> tuple[range, int]:
    """The numbers of [first-last:step], and the width that zeros pad them to."""
    if step and int(step) == 0:
        raise ValueError("a range's step can't be 0")
    way = 1 if int(first) <= int(last) else -1
    lower = first if way == 1 else last
    return range(int(first), int(last) + way, int(step or 1) * way), len(lower) if lower[0] == "0" else 0


def _combinations(start: str, texts: list[str], ranges: list[tuple[range, int]]) -> Iterator[str]:
    if not ranges:
        yield start
        return
    numbers, width = ranges[0]
    for number in numbers:
        yield from _combinations(f"{start}{number:0{width}}{texts[0]}", texts[1:], ranges[1:])


def read_priority(value: int | str) -> int:
    value = re.sub(r"(?<=[0-9])\.0+$", "", value) if isinstance(value, str) else value  # from a spreadsheet
    if isinstance(value, str) and not re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", value):
        if value.strip().upper() not in PRIORITIES:
            hint = suggestion(value, PRIORITIES)
            raise ValueError(f"{value!r} is not a whole number or one of {', '.join(PRIORITIES)}{hint}")
        return PRIORITIES[value.strip().upper()]
    if abs(int(value)) >= 2**31:
        raise ValueError(f"{value} is too far from 0 for a priority")
    return int(value)


def read_duration(value: str) -> float:
    """Seconds, from "90", "30s", "15m", "6h", "1d", "2w" or "1h30m"."""
    text = value.strip().lower()
    text += "s" * bool(re.fullmatch(r"[0-9.]+", text))
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in _DURATION_PART.findall(text))
    if seconds <= 0 or _DURATION_PART.sub("", text):
        raise ValueError(f"{value!r} is not a length of time, such as 30s, 15m, 6h, 1d or 2w")
    return seconds
