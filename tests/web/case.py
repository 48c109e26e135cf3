"""A case is a small site, templates for it, and the records that a correct crawl finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from support.loopback import Page, Site

Json = dict[str, Any]


def template(*script: Json, pattern: str = ".", name: str = "case", **keys: Any) -> Json:
    """A template seeded at the site's root. ORIGIN stands for the site's address."""
    return {"name": name, "url_pattern": pattern, "seeds": ["ORIGIN/"], "script": script, **keys}


def extract(**fields: Any) -> Json:
    return {"do": "extract", "fields": fields}


def links(*hrefs: str) -> str:
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def titles(*texts: str) -> list[Json]:
    return [{"title": text} for text in texts]


EMIT = {"do": "emit"}
TITLES = template(extract(title="//h1"), EMIT, pattern="/item")


@dataclass
class Case:
    name: str
    pages: dict[str, Page]
    records: list[Json]
    templates: list[Json] = field(default_factory=lambda: [TITLES])
    never: tuple[str, ...] = ()  # paths that must not be requested
    settings: Json = field(default_factory=dict)
    check: Callable[[Site], bool] = lambda site: True
