"""Reading a field on a page, or on one item of it, exactly as a template would."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from turbohtml import Element

from webjig.errors import StepError, TemplateError
from webjig.language.runtime.context import Item
from webjig.language.runtime.recording import Recording, ReplayTab
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.page.page import Page
from webjig.page.selectors import WHOLE_PAGE, selector

Spec = dict[str, Any]  # a field or a step, as a template has it
NUMBER, DATE, URL = {"then": "number(value)"}, {"then": "pubDate(value)"}, {"then": "abs_url(value)"}
EMIT = {"do": "emit"}
_DATES: WeakKeyDictionary[Page, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()
_PAST_THE_ELEMENT = re.compile(
    r"::(?:attr\([^)]*\)|text)|/(?:@[\w:-]+|(?:following-sibling::)?text\(\)[^/]*(?:\[1\])?)$"
)
_FIRST_QUERY = re.compile(
    r"""(?:abs_url\()?(?:(xpath\(|current_price\(xpath=)|(css|current_price)\()(?:'([^']+)'|"([^"]+)")"""
)


class TrialPage(NamedTuple):
    """Where a field is read: a page, or one item of a loop over it."""

    page: Page
    item: Any = None  # an element, or a JSON value
    locale: str | None = None
    timezone: str = "UTC"

    def at(self, item: Any) -> "TrialPage":
        return self._replace(item=item)

    @property
    def root(self) -> Element | None:
        return self.item if isinstance(self.item, Element) else self.page.tree.root

    def select(self, spec: Spec) -> list[Any]:
        language = next(key for key in ("css", "xpath", "jmespath") if key in spec)
        try:
            return selector(language, spec[language]).all(
                self.page, WHOLE_PAGE if self.item is None else self.item
            )
        except (ValueError, StepError):
            return []

    def read(self, spec: Spec) -> Any:
        return read(spec, [self])[0]


@lru_cache(maxsize=1024)
def _compiled(field: str, locale: str | None, timezone: str) -> Template | None:
    script = [{"do": "extract", "fields": {"value": json.loads(field)}}, EMIT]
    body = {"name": "learning", "url_pattern": ".", "script": script, "locale": locale, "timezone": timezone}
    try:
        return compile_template(body)
    except TemplateError:
        return None


def read(spec: Spec, trials: Sequence[TrialPage]) -> list[Any]:
    """The field's value on each; None where it fails."""
    if spec.get("then", "").startswith("pubDate(") and not spec.get("all"):  # slow, and asked again and again
        texts = _run({key: value for key, value in spec.items() if key != "then"}, trials)
        return [_date(spec["then"], text, trial) for text, trial in zip(texts, trials, strict=True)]
    return _run(spec, trials)


def _date(then: str, text: Any, trial: TrialPage) -> Any:
    dates, key = _DATES.setdefault(trial.page, {}), (then, str(text), trial.locale, trial.timezone)
    if key not in dates:
        dates[key] = None if text is None else _run({"xpath": ".", "then": then}, [trial.at(text)])[0]
    return dates[key]


def _run(spec: Spec, trials: Sequence[TrialPage]) -> list[Any]:
    template = _compiled(json.dumps(spec), trials[0].locale, trials[0].timezone) if trials else None
    if template is None:
        return [None] * len(trials)
    values = []
    for trial in trials:
        tab = ReplayTab(Recording([trial.page]), trial.page.snapshot is not None)
        context = template.context(tab)
        context.loop_item = None if trial.item is None else Item(trial.item, tab.page, tab.document)
        with suppress(StepError):
            for _ in template.script(context).__await__():  # nothing in it waits
                pass
        values.append(context.record.get("value"))
    return values


def converted(conversion: Spec, trial: TrialPage, matches: Sequence[Any]) -> list[Any]:
    """What a field's keys after its selector make of each match: an element or a text."""
    return read({"xpath": ".", **conversion}, [trial.at(match) for match in matches])


def selector_of(field: Any) -> Spec | None:
    """The CSS or XPath of the elements that a field or a step reads, if it has one."""
    spec = {"xpath": field} if isinstance(field, str) else field
    if call := _FIRST_QUERY.match(str(spec.get("expr", ""))):
        spec = {"xpath" if call[1] else "css": call[3] or call[4]}
    language = next((key for key in ("css", "xpath") if isinstance(spec.get(key), str)), None)
    return {language: _PAST_THE_ELEMENT.sub("", spec[language])} if language else None


def elements_read(field: Any, trial: TrialPage) -> list[Element]:
    query = selector_of(field)
    elements = [each for each in trial.select(query) if isinstance(each, Element)] if query else []
    return elements if isinstance(field, dict) and (field.get("all") or "do" in field) else elements[:1]


def written(spec: Spec) -> Any:
    """The field in its shortest form."""
    return spec["xpath"] if list(spec) == ["xpath"] else spec


def extract_step(fields: dict[str, Spec]) -> Spec:
    return {"do": "extract", "fields": {name: written(spec) for name, spec in fields.items()}}
