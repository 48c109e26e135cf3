"""`template learn`: getting the pages, over HTTP or if need be in a browser, and learning from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from webjig.authoring.learn.learner import NotFound, learn_script, template_of
from webjig.authoring.trial.visitor import NOWHERE, Target, Visitor
from webjig.crawl.settings import Settings
from webjig.errors import MissingPartError, UsageError
from webjig.language.records.values import is_empty
from webjig.language.template.compile import compile_template
from webjig.page.page import Page
from webjig.page.urls import absolute


@dataclass(frozen=True)
class Learned:
    template: dict[str, Any]
    notes: list[str]


async def fetch_pages(targets: Sequence[Target], settings: Settings, in_browser: bool) -> list[Page]:
    bare = compile_template(
        {"name": "t", "url_pattern": ".", "script": [], "fetch": "browser" if in_browser else "static"}
    )
    pages = []
    async with Visitor(bare, settings, {}, [target.written for target in targets]) as visitor:
        for target in targets:
            async with visitor.tab(target) as tab:
                pages.append(tab.page)
    return pages


async def learn(
    pages: Sequence[str],
    examples: Mapping[str, Any],
    settings: Settings,
    name: str | None,
    url: str | None,
    rows: bool | None,
) -> Learned:
    """`url` is where the first file came from. Other files are taken to be beside it."""
    for field, value in examples.items():
        if any(
            is_empty(each) or isinstance(each, dict | list)
            for each in (value if value and isinstance(value, list) else [value])
        ):
            raise UsageError(
                f"the example for {field} must be a text, a number or a list of those, and not empty"
            )
    addresses = [
        url if url and not number else absolute(quote(Path(page).name), url or NOWHERE)
        for number, page in enumerate(pages)
    ]
    targets = [Target.of(page, address, False) for page, address in zip(pages, addresses, strict=True)]
    fetched, in_browser = await fetch_pages(targets, settings, False), False
    try:
        script = learn_script(fetched, examples, rows)
    except NotFound as error:
        if fetched[0].kind != "html" or not fetched[0].tree.select_one("script"):
            raise
        try:
            fetched, in_browser = await fetch_pages(targets, settings, True), True
        except MissingPartError as missing:
            raise NotFound(f"{error}\nA script may put it there, but {missing}") from None
        script = learn_script(fetched, examples, rows)
        script.notes.append("a script puts the values on the page, so the template uses the browser")
    has_site = not fetched[0].url.startswith(NOWHERE)
    if not has_site:
        script.notes.append(
            "the url_pattern comes from the files' names, and there is no seed; say where they came from with --url"
        )
    template = template_of(script, [page.url for page in fetched], name, in_browser, has_site)
    compile_template(template)
    return Learned(template, script.notes)
