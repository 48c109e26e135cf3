"""The methods of text, lists and objects. What is not in these tables can't be reached."""

from collections.abc import Callable
from typing import Any

from webjig.language.expressions.formatting import fill_braces
from webjig.language.expressions.frame import EvaluationFrame
from webjig.language.expressions.operators import missing_key, pay_for_search
from webjig.language.expressions.values import (
    MOST_ITEMS,
    as_key,
    as_object,
    check_count,
    check_length,
    items_of,
    kind_of,
    measure,
)

Method = Callable[..., Any]  # of the frame, the receiver and the call's arguments
_ABSENT: Any = object()


def _plain(method: Callable[..., Any]) -> Method:
    """For a method that builds nothing much larger than its receiver."""

    def run(frame: EvaluationFrame, receiver: Any, /, *arguments: Any, **keywords: Any) -> Any:
        result = method(receiver, *arguments, **keywords)
        frame.read(receiver)
        frame.pay_for(result)
        return result

    return run


def _padding(method: Callable[..., str]) -> Method:
    def run(frame: EvaluationFrame, text: str, width: Any, /, *fill: Any) -> str:
        frame.make_text(max(len(text), width) if type(width) is int else len(text))
        return method(text, width, *fill)

    return run


def _affix(method: Callable[..., bool]) -> Method:
    def run(frame: EvaluationFrame, text: str, affix: Any, /, *bounds: Any) -> bool:
        frame.read(affix)
        return method(text, tuple(affix) if type(affix) is list else affix, *bounds)

    return run


def _splitting(method: Callable[..., list[str]]) -> Method:
    def run(frame: EvaluationFrame, text: str, /, sep: Any = None, maxsplit: Any = -1) -> list[str]:
        frame.make_text(len(text))
        pieces = method(text, sep, maxsplit if 0 <= maxsplit < MOST_ITEMS else MOST_ITEMS)
        frame.pay_for(pieces)
        return pieces

    return run


def _splitlines(frame: EvaluationFrame, text: str, /, keepends: Any = False) -> list[str]:
    frame.make_text(len(text))
    check_count(text.count("\n"))
    lines = text.splitlines(keepends)
    frame.pay_for(lines)
    return lines


def _partition(method: Callable[[str, str], tuple[str, str, str]]) -> Method:
    def run(frame: EvaluationFrame, text: str, separator: Any, /) -> list[str]:
        frame.make_text(len(text))
        return list(method(text, separator))

    return run


def _replace(frame: EvaluationFrame, text: str, old: Any, new: Any, /, count: Any = -1) -> str:
    if type(old) is not str or type(new) is not str:
        raise ValueError(f"it replaces text with text, not {kind_of(old)} with {kind_of(new)}")
    growth = len(new) - len(old)
    if growth > 0:
        growth *= text.count(old) if count < 0 else min(count, text.count(old))
    frame.make_text(len(text) + max(growth, 0))
    return text.replace(old, new, count)


def _join(frame: EvaluationFrame, separator: str, parts: Any, /) -> str:
    parts = items_of(parts)
    for part in parts:
        if type(part) is not str:
            raise ValueError(f"it joins text, not {kind_of(part)}; try [str(x) for x in ... if x != null]")
    frame.copy_items(len(parts))
    frame.make_text(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    return separator.join(parts)


def _format(frame: EvaluationFrame, pattern: str, /, *positional: Any, **named: Any) -> str:
    frame.spend(pattern.count("{"))
    text = fill_braces(pattern, positional, named)
    frame.pay_for(text)
    return text


def _expandtabs(text: str, tabsize: int = 8) -> str:
    check_length(len(text) + text.count("\t") * tabsize)
    return text.expandtabs(tabsize)


def _append(_frame: EvaluationFrame, items: list[Any], item: Any, /) -> None:
    check_count(len(items) + 1)
    items.append(item)


def extend(frame: EvaluationFrame, items: list[Any], more: Any, /) -> None:
    more = items_of(more)
    check_count(len(items) + len(more))
    frame.copy_items(len(more))
    items.extend(more)


def _insert(frame: EvaluationFrame, items: list[Any], position: Any, item: Any, /) -> None:
    check_count(len(items) + 1)
    frame.spend(len(items) // 1024)
    items.insert(position, item)


def _pop_item(frame: EvaluationFrame, items: list[Any], position: Any = -1, /) -> Any:
    frame.spend(0 if position == -1 else len(items) // 4096)
    return items.pop(position)


def _searching(method: Callable[..., Any]) -> Method:
    def run(frame: EvaluationFrame, items: list[Any], wanted: Any, /, *bounds: Any) -> Any:
        pay_for_search(frame, items, wanted)
        try:
            return method(items, wanted, *bounds)
        except ValueError:
            raise ValueError("the list has no such item") from None

    return run


def in_order(items: list[Any], key: Any, reverse: bool) -> list[Any]:
    keys = items if key is None else [key(item) for item in items]
    measure(keys)
    return [items[place] for place in sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)]


def _sort(frame: EvaluationFrame, items: list[Any], /, *, key: Any = None, reverse: Any = False) -> None:
    frame.spend(len(items))
    items[:] = in_order(list(items), key, bool(reverse))


def _get(_frame: EvaluationFrame, members: dict[str, Any], key: Any, /, default: Any = None) -> Any:
    return default if key is None else members.get(as_key(key), default)


def _pop_member(_frame: EvaluationFrame, members: dict[str, Any], key: Any, /, default: Any = _ABSENT) -> Any:
    if default is _ABSENT and as_key(key) not in members:
        raise missing_key(members, as_key(key))
    return members.pop(as_key(key), default)


def _setdefault(_frame: EvaluationFrame, members: dict[str, Any], key: Any, /, default: Any = None) -> Any:
    return members.setdefault(as_key(key), default)


def _update(frame: EvaluationFrame, members: dict[str, Any], more: Any = _ABSENT, /, **named: Any) -> None:
    added = named if more is _ABSENT else as_object(more) | named
    frame.spend(len(added))
    members.update(added)


_PLAIN_TEXT_METHODS: tuple[Callable[..., Any], ...] = (
    *(str.lower, str.upper, str.title, str.capitalize, str.casefold, str.swapcase),
    *(str.strip, str.lstrip, str.rstrip, str.removeprefix, str.removesuffix),
    *(str.find, str.rfind, str.index, str.rindex, str.count),
    *(str.isalnum, str.isalpha, str.isascii, str.isdecimal, str.isdigit, str.isnumeric),
    *(str.islower, str.isupper, str.isspace, str.istitle, str.isprintable),
)

METHODS: dict[type, dict[str, Method]] = {
    str: {
        **{method.__name__: _plain(method) for method in _PLAIN_TEXT_METHODS},
        "ljust": _padding(str.ljust),
        "rjust": _padding(str.rjust),
        "center": _padding(str.center),
        "zfill": _padding(str.zfill),
        "startswith": _affix(str.startswith),
        "endswith": _affix(str.endswith),
        "split": _splitting(str.split),
        "rsplit": _splitting(str.rsplit),
        "splitlines": _splitlines,
        "partition": _partition(str.partition),
        "rpartition": _partition(str.rpartition),
        "replace": _replace,
        "join": _join,
        "format": _format,
        "expandtabs": _plain(_expandtabs),
    },
    list: {
        "append": _append,
        "extend": extend,
        "insert": _insert,
        "pop": _pop_item,
        "remove": _searching(list.remove),
        "index": _searching(list.index),
        "count": _searching(list.count),
        "sort": _sort,
        "reverse": _plain(list.reverse),
        "clear": _plain(list.clear),
        "copy": _plain(list.copy),
    },
    dict: {
        "get": _get,
        "keys": _plain(lambda members: list(members)),
        "values": _plain(lambda members: list(members.values())),
        "items": _plain(lambda members: [[key, value] for key, value in members.items()]),
        "pop": _pop_member,
        "setdefault": _setdefault,
        "update": _update,
        "clear": _plain(dict.clear),
        "copy": _plain(dict.copy),
    },
}
METHOD_NAMES = frozenset(name for table in METHODS.values() for name in table)
GROWING_METHODS = frozenset({"append", "extend", "insert", "setdefault", "update"})
