"""The structured data that a page gives to search engines."""

import html
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from webjig.plugin import Context, function
from webjig.plugin.helpers import DECODER
from webjig_processors.functions.javascript import first_literal

_WRAPPING = re.compile(r"(?:[\s,;]++|/\*.*?\*/|(?://\s*)?(?:<!\[CDATA\[|\]\]>|<!--|-->))*+", re.DOTALL)
_PAGE = """<script type="application/ld+json">
{"@graph": [{"@type": "Product", "name": "Tea"}, {"@type": "Product", "name": "Pot"}]}
</script>"""


def _documents(text: str) -> Iterator[Any]:
    """The values in one script, which may be wrapped, escaped, run together or not quite JSON."""
    if '"' not in text and "&quot;" in text:
        text = html.unescape(text)
    position = 0
    while (wrapping := _WRAPPING.match(text, position)) and wrapping.end() < len(text):
        try:
            document, position = DECODER.raw_decode(text, wrapping.end())
        except (ValueError, RecursionError):
            try:
                yield first_literal(text[wrapping.end() :])
            except ValueError:  # one broken script must not hide the others
                return
            return
        yield document


def _short(type_name: str) -> str:
    """Without "https://schema.org/" or "schema:"."""
    return re.split("[/:#]", type_name)[-1].strip().casefold()


def _objects(context: Context, wanted: str | list[Any] | None) -> Iterator[dict[str, Any]]:
    """The objects of those types, the outermost first."""
    names = {_short(str(name)) for name in (wanted if isinstance(wanted, list) else [wanted])}
    scripts = context.page.tree.select('script[type*="ld+json" i]')
    pending = deque(document for script in scripts for document in _documents(script.text))
    while pending:
        value = pending.popleft()
        if isinstance(value, list):
            pending.extendleft(reversed(value))
        elif isinstance(value, dict):
            given = value.get("@type")
            types = [
                name for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)
            ]
            if types and (wanted is None or not names.isdisjoint(map(_short, types))):
                yield value
            graph = value.get("@graph")
            # PHP writes a list with gaps as an object, by index.
            is_map = isinstance(graph, dict) and not graph.keys() & {"@type", "@graph"}
            pending.appendleft(list(graph.values()) if isinstance(graph, dict) and is_map else graph)
            if wanted is not None:
                pending.extend(inner for key, inner in value.items() if key != "@graph")


@function(page=_PAGE, examples={"json_ld('Product')['name']": "Tea", "json_ld('Recipe')": None})
def json_ld(context: Context, type: str | list[Any] | None = None) -> dict[str, Any] | None:
    """The page's first JSON-LD object of that `@type`, or of one in a list of types; else null.

    It looks in `@graph` too, and then inside other objects.
    """
    return next(_objects(context, type), None)


@function(page=_PAGE, examples={"[x['name'] for x in json_ld_all('Product')]": ["Tea", "Pot"]})
def json_ld_all(context: Context, type: str | list[Any] | None = None) -> list[dict[str, Any]]:
    """Every JSON-LD object of that `@type`. With no type, every outermost one."""
    return list(_objects(context, type))
