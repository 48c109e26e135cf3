"""Reading a price's amount, where three digits after a mark may be thousands or decimals."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from webjig.plugin import Context, StepError
from webjig.plugin.helpers import currency_code, decimal_mark_of, read_number

_THREE_DIGITS = re.compile(r"(\D*[1-9]\d{0,2})([.,])(\d{3}(?P<dash>[.,]?[-–])?\D*)")
# Of the currencies in which some prices, such as those of fuel, have three decimals.
_DECIMAL_MARKS = dict.fromkeys(("USD", "CAD", "AUD", "NZD", "SGD", "GBP"), ".") | {"EUR": ","}
_ALWAYS_THREE_DECIMALS = ("KWD", "BHD", "OMR", "JOD", "TND")


class Amount(NamedTuple):
    text: str
    value: float | None  # None if nothing tells which reading is right
    readings: frozenset[float]  # those that another statement of the price may confirm

    def confirmed_by(self, other: "Amount") -> "Amount | None":
        """What both say, if they may be the same price."""
        if not (common := self.readings & other.readings):
            return None
        return Amount(self.text, min(common) if len(common) == 1 else self.value or other.value, common)

    def value_or_error(self, context: Context) -> float | None:
        if self.value is None:
            reason = f"{self.text} may have thousands or three decimals; set the template's locale"
            context.report(StepError(reason))
        return self.value


def read_amount(
    context: Context, text: str, currency: str | None = None, is_declared: bool = False
) -> Amount | None:
    """`currency` is the one that the page declares. With `is_declared`, the text is from structured data."""
    if is_declared and re.fullmatch(r"\d{1,15}\.(?:\d\d?|\d{4,}|000)", text):
        return _certain(text, float(text))
    if not (found := _THREE_DIGITS.fullmatch(text)):
        return _certain(text, read_number(text.rstrip(".,-–"), context.locale))
    whole, mark, rest = found[1], found[2], found[3].rstrip(".,-–")
    thousands, decimals = read_number(whole + rest), read_number(f"{whole}.{rest}", "en")
    if thousands is None or decimals is None or found["dash"]:  # the dash stands for the cents
        return _certain(text, thousands)
    host = urlsplit(context.page.url).hostname or ""
    code = currency_code(text, "", "und") or currency or currency_code(text, host, context.locale)
    has_decimals, both = _has_three_decimals(context, text, mark, code), frozenset((thousands, decimals))
    if has_decimals is not False:
        return Amount(text, decimals if has_decimals else None, both)
    if is_declared and mark == ".":  # a decimal point by the standard, but shops also copy in what they show
        is_settled = context.template_locale or (code and code not in _DECIMAL_MARKS)
        return Amount(text, thousands if is_settled else None, both)
    return _certain(text, thousands)


def _certain(text: str, value: float | None) -> Amount | None:
    return None if value is None else Amount(text, value, frozenset([value]))


def _has_three_decimals(context: Context, text: str, mark: str, currency: str | None) -> bool | None:
    """None if nothing tells."""
    if mark == "," and re.match(r"[^R]*[$£¥]\s?\d", text):
        return False
    if context.template_locale:
        return mark == decimal_mark_of(context.template_locale)
    of_page = decimal_mark_of(context.locale)
    if currency in _ALWAYS_THREE_DECIMALS:
        return mark in (".", of_page)
    if mark != _DECIMAL_MARKS.get(currency or "") or mark != (of_page or "."):
        return False
    # Many sites say "en" whatever their language. A third decimal is seldom 0, and a price in pesos often ends so.
    return None if of_page is None or re.search(r"0\D*$", text) else True
