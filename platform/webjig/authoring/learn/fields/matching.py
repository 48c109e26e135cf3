"""Comparing a value that a field gives with an example."""

import html
import re
import unicodedata
from typing import Any

from webjig.page.prices import MONEY

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?")
_AS_TYPED = str.maketrans("‘’“”–—", "''\"\"--")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_MONTH = r"[^\W\d]{3,10}\.?"
DATE_SHAPES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/]\d\d?[-/]\d{2,4}",
    r"(?:\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)",  # 3.2.25 is a version
    r"\b[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}",
    rf"\d\d?(?:st|nd|rd|th|\.)?[ -](?:de |of )?{_MONTH},?[ -](?:de )?\d{{4}}",
    r"\d\d? [A-Z][a-z]{2} ['’]\d\d",
    r"\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]",
)
WRITTEN_DATE = re.compile("|".join(DATE_SHAPES))
_KINDS = {
    "url": re.compile(r"(?:https?:)?/\S*"),
    "date": re.compile(rf"(?:\w+, )?(?:{WRITTEN_DATE.pattern})(?:\D{{1,5}}\d\d?:\d\d.{{0,15}})?"),
    "money": MONEY,
    "code": re.compile(r"[^\s\d]*\d\S*"),
    "punctuation": re.compile(r"\W+"),
}


def folded(text: str) -> str:
    """Without the differences between what a page shows and what a person types."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_AS_TYPED).casefold().split())


def alphanumeric(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub(
        "", (text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()
    )


def as_number(example: Any) -> float | None:
    is_plain = isinstance(example, str) and _PLAIN_NUMBER.fullmatch(example)
    return float(example) if is_plain or type(example) in (int, float) else None


def is_date(example: Any) -> bool:
    return isinstance(example, str) and bool(_ISO_DATE.fullmatch(example))


def agrees(found: Any, example: Any) -> bool:
    """A list may be longer than the example, a date may add a time, and a long text may differ in punctuation."""
    if isinstance(example, list):
        if not isinstance(found, list):
            return False
        rest = (own for own in example if own not in found)
        return all(any(agrees(each, own) for each in found) for own in rest)
    if type(found) in (int, float):
        return bool(as_number(example) == found)
    if not isinstance(found, str) or not isinstance(example, str):
        return bool(found == example) or (
            isinstance(found, bool) and str(example).lower() == str(found).lower()
        )
    if is_date(example) and is_date(found):
        return found.replace(" ", "T").startswith(example.replace(" ", "T").removesuffix("Z"))
    if found == example:
        return True
    letters = alphanumeric(html.unescape(example))
    if alphanumeric(html.unescape(found)) != letters:
        return False
    return (len(letters) >= 8 and " " in example) or folded(found) == folded(html.unescape(example))


def is_exact(found: Any, example: Any) -> bool:
    """Of two that agree: whether they differ in no more than type, white space and the style of quotes."""
    if isinstance(example, list):
        return len(found) == len(example) and all(map(is_exact, found, example))
    if not isinstance(found, str) or not isinstance(example, str) or is_date(example):
        return agrees(found, example)
    return found.translate(_AS_TYPED).split() == example.translate(_AS_TYPED).split()


def value_kind(value: Any) -> str:
    if not isinstance(value, str):
        return "number" if type(value) in (int, float) else type(value).__name__
    kinds = (kind for kind, shape in _KINDS.items() if len(value) < 500 and shape.fullmatch(value))
    return next(kinds, "text")


def dissimilarity(value: Any, example: Any) -> float:
    """From 0 to 1: how unlikely it is that both are values of one field."""
    if isinstance(value, list) and isinstance(example, list) and value and example:
        return min(dissimilarity(value[0], each) for each in example[:5])
    kinds = {value_kind(value), value_kind(example)}
    if len(kinds) > 1:
        return 0.5 if kinds == {"code", "text"} else 1.0
    if not isinstance(value, str) or kinds == {"url"}:
        return 0.0
    shorter, longer = sorted((len(value), len(example)))
    is_out_of_scale = longer > 5 * shorter + 20
    is_broken_off = value.count("(") != value.count(")") or value.endswith(":") != example.endswith(":")
    return 0.5 if is_out_of_scale or is_broken_off else 0.0
