"""Python's usual functions of lists and objects. To all of them, null is an empty list."""

from collections.abc import Callable
from typing import Any

from webjig.plugin import function
from webjig.plugin.helpers import (
    Key,
    as_object,
    check_count,
    checked_number,
    distinct,
    in_order,
    items_of,
    kind_of,
    measure,
)

Items = list[Any] | dict[str, Any] | str | None


def _items(value: Any) -> list[Any]:
    return [] if value is None else items_of(value)


@function(examples={"len('abc')": 3, "len(null)": 0}, instant=True)
def len_(items: Items) -> int:
    """How many items, members or characters there are."""
    return len(items or ())


@function(examples={"list({'a': 1})": ["a"]}, aliases=["tuple"])
def list_(items: Items = None) -> list[Any]:
    """A new list of a list's items, an object's keys or a text's characters."""
    return list(_items(items))


@function(examples={"dict(zip(['a', 'b'], [1, 2]), c=3)": {"a": 1, "b": 2, "c": 3}})
def dict_(pairs: list[Any] | dict[str, Any] | None = None, /, **members: Any) -> dict[str, Any]:
    """A new object, from [key, value] pairs or another object, and from named arguments."""
    return as_object(pairs or []) | members


@function(examples={"range(3)": [0, 1, 2], "range(10, 40, 10)": [10, 20, 30]})
def range_(start: int, stop: int | None = None, step: int = 1) -> list[int]:
    """The whole numbers from `start` up to, but not including, `stop`. With one argument, from 0 up to it."""
    numbers = range(0, start, step) if stop is None else range(start, stop, step)
    check_count(-((numbers.start - numbers.stop) // step))
    return list(numbers)


@function(examples={"zip(['a', 'b'], [1, 2, 3])": [["a", 1], ["b", 2]]})
def zip_(*lists: Items) -> list[list[Any]]:
    """The first items together, then the second, as far as the shortest list goes."""
    check_count(len(lists) * min((len(items or ()) for items in lists), default=0))
    return [list(together) for together in zip(*(items or () for items in lists), strict=False)]


@function(examples={"enumerate(['a', 'b'], 1)": [[1, "a"], [2, "b"]]})
def enumerate_(items: Items, start: int = 0) -> list[list[Any]]:
    """Each item with its position."""
    check_count(2 * len(items or ()))
    return [[position, item] for position, item in enumerate(_items(items), start)]


@function(
    examples={
        "sorted([3, 1, 2])": [1, 2, 3],
        "sorted(['a', 'ccc', 'bb'], key=lambda x: -len(x))": ["ccc", "bb", "a"],
    }
)
def sorted_(items: Items, key: Key | None = None, reverse: bool = False) -> list[Any]:
    """The items in order, or in the order of what `key` gives for each."""
    return in_order(list(_items(items)), key, reverse)


@function(examples={"reversed([1, 2])": [2, 1]})
def reversed_(items: Items) -> list[Any]:
    """The items, last first."""
    return _items(items)[::-1]


@function(examples={"unique(['b', 'a', 'b'])": ["b", "a"]}, aliases=["set"])
def unique(items: Items = None) -> list[Any]:
    """The items without repeats, in their order."""
    return distinct(_items(items))


@function(examples={"flatten([[1, 2], [3], 4])": [1, 2, 3, 4]})
def flatten(items: list[Any] | None) -> list[Any]:
    """One list from a list of lists."""
    parts = [item if type(item) is list else [item] for item in items or ()]
    check_count(sum(map(len, parts)))
    return [item for part in parts for item in part]


@function(
    examples={"first(x for x in [1, 5, 9] if x > 3)": 5, "first([])": None}, aliases=["next"], instant=True
)
def first(items: list[Any] | None, default: Any = None) -> Any:
    """The first item, or `default` if there is none."""
    return items[0] if items else default


@function(examples={"last([1, 2])": 2}, instant=True)
def last(items: list[Any] | None, default: Any = None) -> Any:
    """The last item, or `default` if there is none."""
    return items[-1] if items else default


@function(examples={"any(x > 2 for x in [1, 3])": True})
def any_(items: Items) -> bool:
    """Whether some item is true."""
    return any(_items(items))


@function(examples={"all(x > 2 for x in [1, 3])": False})
def all_(items: Items) -> bool:
    """Whether every item is true."""
    return all(_items(items))


@function(examples={"sum([1, 2, null])": 3})
def sum_(numbers: list[Any] | None, start: float = 0) -> Any:
    """The total of the numbers. Nulls are left out."""
    for item in numbers or ():
        if item is not None and not isinstance(item, int | float):
            raise ValueError(f"it adds numbers, not {kind_of(item)}; read text with number() first")
    return checked_number(sum(filter(None, numbers or ()), start))


def _extreme(choose: Callable[..., int], values: tuple[Any, ...], key: Key | None, default: Any) -> Any:
    items = [item for item in (_items(values[0]) if len(values) == 1 else values) if item is not None]
    keys = items if key is None else [key(item) for item in items]
    measure(keys)
    places = [place for place, each in enumerate(keys) if each is not None]
    return items[choose(places, key=keys.__getitem__)] if places else default


@function(examples={"min([3, null, 2])": 2, "min(4, 7)": 4, "min([])": None})
def min_(*values: Any, key: Key | None = None, default: Any = None) -> Any:
    """The least of a list's items, or of the arguments. Nulls are left out; with none left, `default`."""
    return _extreme(min, values, key, default)


@function(examples={"max(['a', 'ccc'], key=len)": "ccc"})
def max_(*values: Any, key: Key | None = None, default: Any = None) -> Any:
    """The greatest of a list's items, or of the arguments. Nulls are left out; with none left, `default`."""
    return _extreme(max, values, key, default)
