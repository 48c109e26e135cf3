"""Python's usual conversions and arithmetic."""

from typing import Any

from webjig.plugin import function
from webjig.plugin.helpers import checked_number, formatted, to_text


@function(examples={"str(12) + ' kg'": "12 kg"})
def str_(value: Any) -> str:
    """The value as text, as Python writes it. For JSON's spelling use `to_json`."""
    return to_text(value)


@function(examples={"int('42')": 42, "int(2.9)": 2, "int('ff', 16)": 255, "int(null)": None})
def int_(value: str | float | bool | None, base: int = 10) -> Any:
    """A whole number, from a number or from plain digits. For text such as "1,299 sold" use `number`."""
    if not isinstance(value, str):
        return None if value is None else int(value)
    try:
        return checked_number(int(value, base))
    except ValueError:
        raise ValueError(f"{value!r:.60} is not a whole number; number() reads amounts in text") from None


@function(examples={"float('2.5')": 2.5, "float(null)": None})
def float_(value: str | float | bool | None) -> Any:
    """A number with a fraction, from a number or from plain digits."""
    try:
        return None if value is None else checked_number(float(value))
    except ValueError:
        raise ValueError(f"{value!r:.60} is not a number; number() reads amounts in text") from None


@function(examples={"bool('')": False, "bool([0])": True}, instant=True)
def bool_(value: Any) -> bool:
    """False for null, false, 0 and empty texts, lists and objects; otherwise true."""
    return bool(value)


@function(examples={"abs(-3)": 3})
def abs_(number: float | None) -> float | None:
    """The number without its sign."""
    return None if number is None else abs(number)


@function(examples={"round(2.678, 2)": 2.68, "round(2.6)": 3})
def round_(number: float | None, ndigits: int | None = None) -> float | None:
    """The number rounded to that many decimals. A half goes to the even neighbour, as in Python."""
    if ndigits is not None and abs(ndigits) > 300:
        raise ValueError("ndigits must be between -300 and 300")
    return None if number is None else round(number, ndigits)


@function(examples={"floor(2.9)": 2})
def floor(number: float | None) -> int | None:
    """The number rounded down."""
    return None if number is None else int(number // 1)


@function(examples={"ceil(95 / 20)": 5})
def ceil(number: float | None) -> int | None:
    """The number rounded up, as for a count of pages."""
    return None if number is None else -int(-number // 1)


@function(examples={"format(1234.5, ',.2f')": "1,234.50"})
def format_(value: Any, specification: str = "") -> str:
    """The value as an f-string would write it with that specification."""
    return formatted(value, None, specification)
