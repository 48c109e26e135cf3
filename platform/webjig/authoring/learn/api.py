"""Replacing a list that a script draws with the JSON request that the script draws it from."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

from webjig.authoring.learn.draft import Draft, Record
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.matching import agrees, alphanumeric
from webjig.authoring.learn.fields.structured import jmespath_of, leaves
from webjig.authoring.learn.fields.trial_page import DATE, NUMBER, URL, Spec, TrialPage, read
from webjig.authoring.learn.lists.json_lists import json_fields, json_lists
from webjig.authoring.learn.lists.json_pagination import is_position_parameter
from webjig.authoring.learn.paging import further_pages
from webjig.errors import StepError
from webjig.language.records.values import is_empty
from webjig.page.page import Page
from webjig.page.urls import origin_of, site_of

_SHOWN_FIELDS = ("title", "url", "price", "image")


async def api_draft(
    fetcher: PageFetcher, drawn: Draft, first: TrialPage, later: TrialPage | None, keeps_fields: bool
) -> tuple[Draft, list[TrialPage]] | None:
    """A static draft and its pages, if it gives what the browser showed: `first`, and `later` after a click.

    With `keeps_fields` it has the drawn draft's fields and no others.
    """
    shown = drawn.records_on(first)
    more = [record for record in drawn.records_on(later) if record not in shown] if later else []
    responses = list(
        {own.url: own for each in filter(None, [first, later]) for own in each.page.responses}.values()
    )
    has_credentials = bool({"headers", "login", "auth"} & fetcher.base.keys())
    for response, path in _lists_with(responses, [*shown, *more]):
        if has_credentials and site_of(response.url) != site_of(first.page.url):
            continue
        for url in _first_page_urls(response.url):
            trial = await fetcher.probe(url)
            if trial is None or trial.page.kind != "json":
                continue
            draft = Draft(loop={"jmespath": path}, score=drawn.score)
            items = [each for each in draft.items_on(trial) if isinstance(each.item, dict)]
            if not items or not _holds(items[0].item, shown[0]):
                continue
            fields = _matching_fields(
                items, shown, list(drawn.fields) if keeps_fields else _SHOWN_FIELDS, first
            )
            if fields is None:
                return None
            others = {} if keeps_fields else json_fields(trial, [each.item for each in items])
            taken = [read(spec, items) for spec in fields.values()]
            others = {name: spec for name, spec in others.items() if read(spec, items) not in taken}
            draft.item_fields = fields | {
                name + "_2" * (name in fields): spec for name, spec in others.items()
            }
            siblings = [own.url for own in responses if own.url.partition("?")[0] == url.partition("?")[0]]
            pages = [trial, *await further_pages(fetcher, draft, trial, siblings)]
            if sum(len(draft.items_on(each)) for each in pages) >= len(shown) + len(more) or len(pages) > 2:
                draft.notes.append(
                    f"a script draws the list from {url}, so the template reads that without a browser"
                )
                return draft, pages
            return None
    return None


def _holds(item: Any, record: Record) -> bool:
    """Whether a JSON item has one of the texts that a row shows."""
    texts = {alphanumeric(str(value)) for _, value in leaves(item)}
    ordered = [record["title"]] if record.get("title") else record.values()
    return any(
        isinstance(value, str) and len(own := alphanumeric(value)) > 1 and own in texts for value in ordered
    )


def _lists_with(responses: Sequence[Page], records: list[Record]) -> Iterator[tuple[Page, str]]:
    seen = set()
    for response in responses:
        try:
            lists = json_lists(response.data)[:4]
        except StepError:
            continue
        for found in lists:
            sample, address = found.items[:5], (response.url.partition("?")[0], found.path)
            if address not in seen and all(
                any(_holds(item, record) for record in records) for item in sample
            ):
                seen.add(address)
                yield response, found.path


def _first_page_urls(url: str) -> list[str]:
    """The first page of a list is often in the HTML, so that the script starts by asking for the second."""
    base, _, query = url.partition("?")
    pairs = parse_qsl(query, keep_blank_values=True)
    rewound = [
        [(name, start if is_position_parameter(name) else value) for name, value in pairs]
        for start in ("0", "1")
    ]
    rewound.insert(0, [pair for pair in pairs if not is_position_parameter(pair[0])])
    return list(dict.fromkeys([url, *(f"{base}?{urlencode(own)}".removesuffix("?") for own in rewound)]))


def _matching_fields(
    items: list[TrialPage], shown: list[Record], names: Sequence[str], page: TrialPage
) -> dict[str, Spec] | None:
    """For each field that the page shows, the JSON value that equals it in every row. None if one has none."""
    fields, count = {}, min(len(items), len(shown), 30)
    for name in (name for name in names if any(not is_empty(record.get(name)) for record in shown[:count])):
        wanted = [record.get(name) for record in shown[:count]]
        at = next(number for number, value in enumerate(wanted) if not is_empty(value))
        for spec in _readings(items[:count], at, wanted[at], page):
            pairs = zip(read(spec, items[:count]), wanted, strict=True)
            if all(agrees(value, own) or (is_empty(own) and is_empty(value)) for value, own in pairs):
                fields[name] = spec
                break
        else:
            if name != "image" or names is not _SHOWN_FIELDS:
                return None
    return fields


def _readings(items: list[TrialPage], at: int, shown: Any, page: TrialPage) -> Iterator[Spec]:
    values = {jmespath_of(path, isinstance(shown, list)): value for path, value in leaves(items[at].item)}
    is_number = type(shown) in (int, float)
    for query, value in values.items():
        yield from ({"jmespath": query, **keys} for keys in ((NUMBER,) if is_number else ({}, URL, DATE)))
        if is_number:
            yield {"jmespath": query, "then": "number(value) / 100"}  # in cents
        elif isinstance(shown, str) and shown.startswith("http") and not isinstance(value, bool):
            head, found, tail = shown.rpartition(str(value))  # a link that the script builds from an id
            if found and len(head) >= len(origin_of(shown)):
                yield {"jmespath": query, "then": f"{head!r} + str(value)" + f" + {tail!r}" * bool(tail)}
    if is_number:  # a sale price that only some items have
        prices = {
            jmespath_of(path)
            for each in items
            for path, _ in leaves(each.item)
            if "price" in str(path).lower()
        }
        for sale in sorted(prices):
            for usual in sorted(prices - {sale}):
                yield {"expr": f"number(jmespath({sale!r})) or number(jmespath({usual!r}))"}
