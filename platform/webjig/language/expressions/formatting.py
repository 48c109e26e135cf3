"""f-strings, `%` and `format`, with widths bounded and no way to a value's attributes."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from string import Formatter
from typing import Any

from webjig.language.expressions.values import CONTAINERS, check_length, kind_of, measure, to_text

_PERCENT_FIELD = re.compile(r"%(?:\(([^()]*)\))?([-#0 +]*\d*(?:\.\d*)?)(.?)", re.DOTALL)
_DIGITS = re.compile(r"\d+")


def _check_widths(specification: str) -> None:
    for digits in _DIGITS.findall(specification):
        check_length(int(digits[:20]))


def formatted(value: Any, conversion: str | None, specification: str) -> str:
    """One field, as in f"{value!conversion:specification}"."""
    if conversion in ("r", "a"):
        measure(value)
        value = repr(value) if conversion == "r" else ascii(value)
    elif conversion == "s" or not specification:
        value = to_text(value)
    elif conversion:
        raise ValueError(f"unknown conversion !{conversion}")
    if not specification:
        return str(value)
    if value is None or type(value) in CONTAINERS:
        raise ValueError(f"{kind_of(value)} can't be formatted with {specification!r:.40}")
    _check_widths(specification)
    return format(value, specification)


def fill_braces(pattern: str, positional: Sequence[Any], named: Mapping[str, Any]) -> str:
    """`pattern.format(...)`. A field is a position or a name, and nothing more."""
    pieces, length, positions = [], 0, count()
    for literal, name, specification, conversion in Formatter().parse(pattern):
        piece = literal
        if name is not None:
            if "." in name or "[" in name or "{" in (specification or ""):
                raise ValueError("a field can only be a position or a name; for more, use an f-string")
            try:
                is_named = name and not name.isdecimal()
                value = named[name] if is_named else positional[int(name) if name else next(positions)]
            except LookupError:
                raise ValueError(f"there is no argument for {{{name:.40}}}") from None
            piece += formatted(value, conversion, specification or "")
        length += len(piece)
        check_length(length)
        pieces.append(piece)
    return "".join(pieces)


def fill_percents(pattern: str, values: Any) -> str:
    """`pattern % values`. A list stands for Python's tuple."""
    pending = values[::-1] if type(values) is list else [values]
    length = len(pattern)

    def fill(field: re.Match[str]) -> str:
        nonlocal length
        name, widths, letter = field.groups()
        if field[0] == "%%":
            return "%"
        if not letter or letter not in "diouxXeEfFgGcrsa":
            raise ValueError(f"{field[0]!r:.40} is not a format; write %% for a percent sign")
        if not pending if name is None else type(values) is not dict or name not in values:
            raise ValueError(f"there is no value for {field[0]:.40}")
        value = pending.pop() if name is None else values[name]
        _check_widths(widths)
        measure(value)
        piece: str = f"%{widths}{letter}" % (value,)
        length += len(piece)
        check_length(length)
        return piece

    text = _PERCENT_FIELD.sub(fill, pattern)
    if pending and type(values) is not dict:
        raise ValueError("there are more values than % fields")
    return text
