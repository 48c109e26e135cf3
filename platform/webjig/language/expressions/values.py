"""The values of expressions, which are JSON's, and the bounds on their size.

Everything here raises ValueError for a value that won't do.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from itertools import islice
from math import isfinite
from typing import Any

from webjig import limits

MOST_ITEMS = limits.EXPRESSION_STEPS  # in one list: each costs a step to make
INTEGER_BITS = 1024
SCALARS = frozenset({str, int, float, bool, type(None)})
CONTAINERS = frozenset({list, dict})
KINDS: dict[type, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    type(None): "null",
}
_TOO_DEEP = f"the value holds itself, or is nested more than {limits.VALUE_NESTING} deep"


def kind_of(value: Any) -> str:
    return "a number" if type(value) is int else KINDS.get(type(value), "a value of another kind")


def check_length(characters: int) -> None:
    if characters > limits.EXPRESSION_VALUE_SIZE:
        raise ValueError(f"the value would be larger than the limit of {limits.EXPRESSION_VALUE_SIZE:,}")


def check_count(items: int) -> None:
    if items > MOST_ITEMS:
        raise ValueError(f"the list would be longer than the limit of {MOST_ITEMS:,} items")


def checked_number(number: Any) -> Any:
    if type(number) is complex:
        raise ValueError("the result is not a real number")
    if not isfinite(number) if type(number) is float else number.bit_length() > INTEGER_BITS:
        raise ValueError("the number is too large")
    return number


def measure(value: Any) -> int:
    """About how many characters the value takes when written out, which must be within the limit.

    Call it before anything that walks a whole value: a list that holds one list twice, forty levels
    deep, is small in memory and endless to print or compare.
    """
    if type(value) in CONTAINERS:
        return _measure(value, 1, {})[0]
    return len(value) if type(value) is str else 1


def _measure(container: Any, depth: int, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """The size and the height of a list or an object."""
    if depth > limits.VALUE_NESTING:
        raise ValueError(_TOO_DEEP)
    size, below = 2 + 2 * len(container), 0
    if type(container) is dict:
        size += sum(map(len, container))
        container = container.values()
    for item in container:
        kind = type(item)
        if kind is str:
            size += len(item)
        elif kind is int:
            size += item.bit_length() >> 2
        elif kind is list or kind is dict:
            if (found := known.get(id(item))) is None:
                found = known[id(item)] = _measure(item, depth + 1, known)
            size += found[0]
            if found[1] > below:
                below = found[1]
    if depth + below > limits.VALUE_NESTING:
        raise ValueError(_TOO_DEEP)
    check_length(size)
    return size, below + 1


def to_text(value: Any) -> str:
    if type(value) is str:
        return value
    measure(value)
    return str(value)


def as_key(key: Any) -> str:
    """An object's keys are text, as in JSON; a number stands for its digits."""
    if type(key) is str:
        return key
    if type(key) in (int, float):
        return str(key)
    raise ValueError(f"an object's key must be text, not {kind_of(key)}")


def items_of(value: Any) -> list[Any]:
    """What a loop goes over: a list's items, an object's keys or a text's characters."""
    if type(value) is list:
        return value
    if type(value) not in (dict, str):
        raise ValueError(f"a list is needed, not {kind_of(value)}")
    check_count(len(value))
    return list(value)


def as_object(pairs: Any) -> dict[str, Any]:
    """A new object, from an object or a list of pairs."""
    if type(pairs) is dict:
        return dict(pairs)
    if type(pairs) is not list or not all(type(pair) is list and len(pair) == 2 for pair in pairs):
        raise ValueError("an object, or a list of [key, value] pairs, is needed")
    return {as_key(key): value for key, value in pairs}


def distinct(items: list[Any]) -> list[Any]:
    """The items without repeats, in their order."""
    measure(items)
    first: dict[Any, Any] = {}
    for item in items:
        first.setdefault(_hashable(item), item)
    return list(first.values())


def _hashable(value: Any) -> Any:
    if type(value) is list:
        return tuple(map(_hashable, value))
    if type(value) is dict:
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return value


def from_python(value: Any, depth: int = 0) -> Any:
    """What a plug-in's function gave, as a value of JSON's."""
    if depth > limits.VALUE_NESTING:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, float | Decimal):
        return float(value) if isfinite(value) else None
    if type(value) in SCALARS:
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {as_key(from_python(key)): from_python(item, depth + 1) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        items: Iterator[Any] = islice(value, MOST_ITEMS + 1)
        made = [from_python(item, depth + 1) for item in items]
        check_count(len(made))
        return made
    raise ValueError(f"it gave a {type(value).__name__}, which is not a JSON value")
