"""Arithmetic, comparison and subscripts. Each checks what it would build before building it."""

import ast
import operator
from collections.abc import Callable
from itertools import islice
from typing import Any

from webjig.errors import suggestion
from webjig.language.expressions.formatting import fill_percents
from webjig.language.expressions.frame import ITEMS_READ, EvaluationFrame
from webjig.language.expressions.values import (
    CONTAINERS,
    INTEGER_BITS,
    as_key,
    checked_number,
    kind_of,
    measure,
)

Operator = Callable[[EvaluationFrame, Any, Any], Any]
NUMBERS = frozenset({int, float, bool})


def _mismatch(symbol: str, left: Any, right: Any) -> ValueError:
    kinds = {type(left), type(right)}
    hint = ""
    if type(None) in kinds:
        hint = "; give a missing value a default, as in (x or '') or (x or 0)"
    elif str in kinds and kinds & NUMBERS:
        hint = "; convert one with number() or str()"
    return ValueError(f"{symbol} can't be used on {kind_of(left)} and {kind_of(right)}{hint}")


def _arithmetic(symbol: str, compute: Callable[[Any, Any], Any]) -> Operator:
    def run(_frame: EvaluationFrame, left: Any, right: Any) -> Any:
        if type(left) in NUMBERS and type(right) in NUMBERS:
            return checked_number(compute(left, right))
        raise _mismatch(symbol, left, right)

    return run


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is int and type(exponent) is int and (base.bit_length() - 1) * exponent > INTEGER_BITS:
        raise OverflowError
    return base**exponent


_sum = _arithmetic("+", operator.add)
_product = _arithmetic("*", operator.mul)
_remainder = _arithmetic("%", operator.mod)


def _add(frame: EvaluationFrame, left: Any, right: Any) -> Any:
    if type(left) is str and type(right) is str:
        frame.make_text(len(left) + len(right))
    elif type(left) is list and type(right) is list:
        frame.copy_items(len(left) + len(right))
    else:
        return _sum(frame, left, right)
    return operator.add(left, right)


def _multiply(frame: EvaluationFrame, left: Any, right: Any) -> Any:
    repeated, times = (right, left) if type(left) in NUMBERS else (left, right)
    if type(repeated) not in (str, list) or type(times) not in (int, bool):
        return _product(frame, left, right)
    (frame.make_text if type(repeated) is str else frame.copy_items)(len(repeated) * max(times, 0))
    return repeated * times


def _modulo(frame: EvaluationFrame, left: Any, right: Any) -> Any:
    if type(left) is not str:
        return _remainder(frame, left, right)
    frame.spend(left.count("%"))
    text = fill_percents(left, right)
    frame.pay_for(text)
    return text


def _merge(frame: EvaluationFrame, left: Any, right: Any) -> Any:
    if type(left) is not dict or type(right) is not dict:
        raise ValueError(f"| merges two objects, not {kind_of(left)} and {kind_of(right)}; did you mean or?")
    frame.spend(len(left) + len(right))
    return left | right


BINARY: dict[type[ast.operator], Operator] = {
    ast.Add: _add,
    ast.Sub: _arithmetic("-", operator.sub),
    ast.Mult: _multiply,
    ast.Div: _arithmetic("/", operator.truediv),
    ast.FloorDiv: _arithmetic("//", operator.floordiv),
    ast.Mod: _modulo,
    ast.Pow: _arithmetic("**", _power),
    ast.BitOr: _merge,
}


def _equal(frame: EvaluationFrame, left: Any, right: Any) -> Any:
    if type(left) in CONTAINERS and type(left) is type(right) and len(left) == len(right):
        frame.spend(measure(left) // ITEMS_READ)
    return left == right


def _ordering(symbol: str, compare: Callable[[Any, Any], Any]) -> Operator:
    def run(frame: EvaluationFrame, left: Any, right: Any) -> Any:
        if type(left) is list and type(right) is list:
            frame.spend(measure(left) // ITEMS_READ)
        try:
            return compare(left, right)
        except TypeError:
            raise _mismatch(symbol, left, right) from None

    return run


def pay_for_search(frame: EvaluationFrame, items: list[Any], wanted: Any) -> None:
    each = 1 + measure(wanted) // 256 if type(wanted) in CONTAINERS else 1
    frame.spend(len(items) * each // ITEMS_READ)


def _contains(frame: EvaluationFrame, wanted: Any, within: Any) -> bool:
    if type(within) is dict:
        return wanted is not None and as_key(wanted) in within
    if type(within) is list:
        pay_for_search(frame, within, wanted)
    elif type(within) is str and type(wanted) is str:
        frame.read(within)
    else:
        raise _mismatch("in", wanted, within)
    return wanted in within


def _same(_frame: EvaluationFrame, left: Any, right: Any) -> bool:
    # Whether two equal texts or numbers are one object is an accident, which a template must not see.
    return left is right or (type(left) is type(right) and type(left) not in CONTAINERS and left == right)


COMPARISONS: dict[type[ast.cmpop], Operator] = {
    ast.Eq: _equal,
    ast.NotEq: lambda frame, left, right: not _equal(frame, left, right),
    ast.Lt: _ordering("<", operator.lt),
    ast.LtE: _ordering("<=", operator.le),
    ast.Gt: _ordering(">", operator.gt),
    ast.GtE: _ordering(">=", operator.ge),
    ast.In: _contains,
    ast.NotIn: lambda frame, left, right: not _contains(frame, left, right),
    ast.Is: _same,
    ast.IsNot: lambda frame, left, right: not _same(frame, left, right),
}


def signed(value: Any, negative: bool) -> Any:
    if type(value) not in NUMBERS:
        raise ValueError(f"a sign needs a number, not {kind_of(value)}")
    return -value if negative else +value


def missing_key(container: dict[str, Any], key: str) -> ValueError:
    hint = suggestion(key[:100], islice(container, 200)) or f"; .get({key!r:.60}) gives null instead"
    return ValueError(f"the object has no key {key!r:.60}{hint}")


def get_item(frame: EvaluationFrame, container: Any, index: Any) -> Any:
    if type(container) is dict:
        key = as_key(index)
        if key not in container:
            raise missing_key(container, key)
        return container[key]
    if type(container) is not list and type(container) is not str:
        raise ValueError(f"{kind_of(container)} has no items, so [...] can't be used on it")
    if type(index) is slice:
        part = container[index]
        (frame.make_text if type(part) is str else frame.copy_items)(len(part))
        return part
    return container[_position(container, index)]


def set_item(container: Any, index: Any, value: Any) -> None:
    container[_place(container, index)] = value


def delete_item(container: Any, index: Any) -> None:
    place = _place(container, index)
    if type(container) is dict and place not in container:
        raise ValueError(f"the object has no key {place!r:.60}; .pop(key, null) allows a missing key")
    del container[place]


def _place(container: Any, index: Any) -> int | str:
    if type(container) not in CONTAINERS:
        raise ValueError(f"only a list or an object can be changed, not {kind_of(container)}")
    return as_key(index) if type(container) is dict else _position(container, index)


def _position(sequence: Any, index: Any) -> int:
    if not isinstance(index, int):
        raise ValueError(f"a position in {kind_of(sequence)} must be a whole number, not {kind_of(index)}")
    if not -len(sequence) <= index < len(sequence):
        raise ValueError(f"there is no item {index} in {kind_of(sequence)} of length {len(sequence)}")
    return index
