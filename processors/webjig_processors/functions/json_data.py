"""Reading, querying and writing JSON."""

import json
import re
from dataclasses import replace
from typing import Any

from webjig.plugin import Context, JmesPathQuery, Page, Regex, StepError, function
from webjig.plugin.helpers import DECODER, JmesPath, compiled_regex, from_python, measure, selector

_THE_ITEM: Any = object()
_PATH = re.compile(r"(?:[\w.]|\[-?\d+\])+")


@function(examples={"json('{\"a\": [1, 2]}')['a']": [1, 2]})
def json_(text: str | None) -> Any:
    """Parses JSON text. For JavaScript's looser syntax use `js_object`."""
    if text is None:
        return None
    try:
        return DECODER.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise ValueError(f"the text is not JSON ({error}); it starts with {text[:40]!r}") from None


@function(examples={"to_json({'a': [1, null]})": '{"a": [1, null]}'})
def to_json(value: Any) -> str:
    """The value as JSON text."""
    measure(value)
    return json.dumps(value, ensure_ascii=False)


@function(examples={"jmespath('items[?n > `1`].n', {'items': [{'n': 1}, {'n': 2}]})": [2]})
def jmespath(context: Context, query: JmesPathQuery, data: Any = _THE_ITEM) -> Any:
    """The result of a JMESPath query on `data`; without that, on the loop's item or the page's JSON."""
    compiled = selector("jmespath", query)
    assert isinstance(compiled, JmesPath)
    if data is _THE_ITEM:
        found = compiled.first(context.page, context.item)
    elif _PATH.fullmatch(query):
        return compiled.search(data)
    else:
        measure(data)
        found = compiled.search(data)
    measure(found)
    # A copy, as the page's JSON is shared with other templates and a script may change what it is given.
    return from_python(found)


def _replies(context: Context, url_pattern: str) -> list[Page]:
    pattern = compiled_regex(url_pattern)
    return [reply for reply in context.page.responses if pattern.search(reply.url)]


def _json_of(reply: Page) -> Any:
    try:
        return replace(reply).data if reply.text.strip() else None  # read anew, as a script may change it
    except StepError:
        raise StepError(f"the reply from {reply.url:.200} is not JSON") from None


@function(needs_browser=True)
def xhr(context: Context, url_pattern: Regex) -> Any:
    """The JSON of the last response to the page's scripts whose URL matches, as in `xhr('/api/')`; else null."""
    replies = _replies(context, url_pattern)
    return _json_of(replies[-1]) if replies else None


@function(needs_browser=True)
def xhr_all(context: Context, url_pattern: Regex) -> list[Any]:
    """The JSON of every such response, oldest first."""
    return [_json_of(reply) for reply in _replies(context, url_pattern)]
