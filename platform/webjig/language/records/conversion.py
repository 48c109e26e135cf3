"""Converting what a page says to the type of a model's field."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from turbohtml import Element

from webjig.errors import RecordError
from webjig.language.parsing.dates import read_date, utc_text
from webjig.language.parsing.numbers import read_number
from webjig.language.parsing.validation import shown
from webjig.language.records.models import ModelType
from webjig.language.records.values import is_empty
from webjig.language.runtime.context import Context, Emitted
from webjig.page.page import Page
from webjig.page.text import text_of

_TRUE = ("true", "yes", "y", "on", "1", "✓", "✔", "ja", "oui", "sí", "si", "sim", "да", "是", "有", "はい")
_FALSE = ("false", "no", "n", "off", "0", "✗", "✘", "nein", "non", "não", "нет", "否", "无", "いいえ")
_ZONED = re.compile(r":\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)$")
_BOOLEANS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)


def _string(value: Any, page: Page, context: Context) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else None


def _number(value: Any, page: Page, context: Context) -> int | float | None:
    if isinstance(value, str):
        return read_number(value, context.template_locale or page.language)
    return value if type(value) in (int, float) else None


def _integer(value: Any, page: Page, context: Context) -> int | None:
    number = _number(value, page, context)
    return int(number) if number is not None and -(2**63) <= number < 2**63 and number % 1 == 0 else None


def _boolean(value: Any, page: Page, context: Context) -> bool | None:
    return _BOOLEANS.get(str(value).strip().lower())


def _datetime(value: Any, page: Page, context: Context) -> str | None:
    now = datetime.fromtimestamp(page.fetched_at, UTC)
    text = _string(value, page, context)
    moment = (
        read_date(text, now, context.timezone, context.template_locale or page.language) if text else None
    )
    return utc_text(moment) if moment else None


def _url(value: Any, page: Page, context: Context) -> str | None:
    url = page.resolve(value) if isinstance(value, str) else None
    return None if url is None or re.match("(?:java|vb)script:", url) else url


# Each gives None for a value that is not of its type.
_CONVERTERS: dict[str, tuple[Callable[[Any, Page, Context], Any], str]] = {
    "string": (_string, "text"),
    "text": (_string, "text"),
    "integer": (_integer, "a whole number of 64 bits"),
    "number": (_number, "a number"),
    "boolean": (_boolean, "yes or no"),
    "datetime": (_datetime, "a date"),
    "url": (_url, "a URL"),
    "image": (_url, "a URL"),
}


def fit(model: ModelType, fields: dict[str, Any], record: Emitted, context: Context) -> dict[str, Any]:
    """The record with every field of the model in its type, followed by any others as they are."""
    fitted: dict[str, Any] = {}
    for name, field in model.fields.items():
        value, sources = fields.get(name), record.sources.get(name)
        page = sources[0][0] if sources else record.page  # the script may have opened another since
        if sources:
            value = _meant(value, [match for _, match in sources], field.type)
        if field.default is not None and is_empty(value):
            value = field.default
        if field.many and value is not None:
            items = value if isinstance(value, list) else [] if value == "" else [value]
            converted = (_convert(item, name, field.type, page, context) for item in items)
            value = [item for item in converted if item is not None]
        elif field.type != "json":
            only = (value or [None])[0] if isinstance(value, list) and len(value) < 2 else value
            value = _convert(only, name, field.type, page, context)
        if field.required and is_empty(value):
            raise RecordError(f"{model.name} requires it, and it is empty", name)
        fitted[name] = value
    return fitted | {name: value for name, value in fields.items() if name not in fitted}


def _meant(value: Any, matches: list[Any], kind: str) -> Any:
    """Where a field holds an element's bare text, the attribute that says it better for that type."""
    if isinstance(value, list):
        aligned = len(value) == len(matches)
        return [_meant(v, [m], kind) for v, m in zip(value, matches, strict=True)] if aligned else value
    element = matches[0]
    if not isinstance(element, Element):
        return value
    attribute = element.attr("href") if kind == "url" else None
    if kind == "datetime" and (moment := element.attr("datetime")) and (not value or _ZONED.search(moment)):
        attribute = moment
    if element.tag == "meta":
        attribute = element.attr("content")
    return attribute.strip() if attribute and value == text_of(element) else value


def _convert(value: Any, name: str, kind: str, page: Page, context: Context) -> Any:
    if value is None or kind == "json":
        return value
    convert, wanted = _CONVERTERS[kind]
    if convert is not _string and isinstance(value, str) and not value.strip():
        return None
    converted = convert(value, page, context)
    if converted is None:
        hint = f"; for several values, make the type {kind}[]" if isinstance(value, list) else ""
        raise RecordError(f"{shown(value)} is not {wanted}{hint}", name)
    return converted
