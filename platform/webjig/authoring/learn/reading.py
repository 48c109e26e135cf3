"""Trying a field as a template would run it, and comparing what it gives with what is wanted."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from turbohtml import Element

from webjig.errors import StepError, TemplateError
from webjig.language.runtime.context import Item
from webjig.language.runtime.recording import Recording, ReplayTab
from webjig.language.template.compile import compile_template
from webjig.page.page import Page
from webjig.page.selectors import WHOLE_PAGE, selector

Spec = dict[str, Any]  # a field, as a template has it
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?")
_AS_TYPED = str.maketrans("‘’“”–—", "''\"\"--")


class Scene(NamedTuple):
    """Where a field is read: a page, or one item of a loop over it."""

    page: Page
    item: Element | None = None
    locale: str | None = None
    timezone: str = "UTC"

    def select(self, spec: Spec) -> list[Any]:
        language = "css" if "css" in spec else "xpath"
        try:
            return selector(language, spec[language]).all(self.page, self.item or WHOLE_PAGE)
        except (ValueError, StepError):
            return []


def read(spec: Spec, scenes: Sequence[Scene]) -> list[Any]:
    """The field's value in each scene; None where it fails."""
    script = [{"do": "extract", "fields": {"value": spec}}, {"do": "emit"}]
    keys = {"locale": scenes[0].locale, "timezone": scenes[0].timezone}
    try:
        template = compile_template({"name": "learning", "url_pattern": ".", "script": script, **keys})
    except TemplateError:
        return [None] * len(scenes)
    values = []
    for scene in scenes:
        tab = ReplayTab(Recording([scene.page]), scene.page.snapshot is not None)
        context = template.context(tab)
        context.loop_item = Item(scene.item, tab.page, tab.document) if scene.item else None
        with suppress(StepError):
            for _ in template.script(context).__await__():  # nothing in it waits
                pass
        values.append(context.record.get("value"))
    return values


def folded(text: str) -> str:
    """Without the differences between what a page shows and what a person types."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_AS_TYPED).casefold().split())


def as_number(wanted: Any) -> float | None:
    is_number = type(wanted) in (int, float) or (isinstance(wanted, str) and _PLAIN_NUMBER.fullmatch(wanted))
    return float(wanted) if is_number else None


def is_date(wanted: Any) -> bool:
    return isinstance(wanted, str) and bool(_ISO_DATE.fullmatch(wanted))


def agrees(found: Any, wanted: Any) -> bool:
    """A wanted list may be a part of the found one, and a wanted date may leave out the time."""
    if isinstance(wanted, list):
        return isinstance(found, list) and all(any(agrees(each, own) for each in found) for own in wanted)
    if type(found) in (int, float):
        return bool(as_number(wanted) == found)
    if not isinstance(found, str) or not isinstance(wanted, str):
        return bool(found == wanted) or (
            isinstance(found, bool) and str(wanted).lower() == str(found).lower()
        )
    if is_date(wanted) and is_date(found):
        return found.replace(" ", "T").startswith(wanted.replace(" ", "T").removesuffix("Z"))
    return folded(found) == folded(wanted)
