"""Following each item of a list to its own page, and the template for those pages."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.choice import choose_field
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.trial_page import EMIT, URL, Spec, TrialPage, elements_read, read, written
from webjig.authoring.learn.from_pages import BASE_KEYS
from webjig.authoring.learn.lists.items import Items
from webjig.authoring.learn.markup import ANY_HEADING, elements_above, names_of
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview.controls import linked_url
from webjig.authoring.preview.outline import (
    Picked,
    Step,
    all_steps,
    fields_in,
    item_loop,
    leading_actions,
    page_steps,
    put_field,
)
from webjig.errors import UsageError
from webjig.page.urls import fetchable

_NOT_THE_ITEM = re.compile(
    r"(?i)(?<![a-z])(?:brand|maker|manufacturer|vendor|seller|author|user|profile|categor(?:y|ie)|tag|cart|basket"
    r"|wishlist|compare|share|comment|review)s?(?![a-z])"
)
_ITEMS_COMPARED = 12


def follow_details(body: dict[str, Any], trial: TrialPage, clicked: Element | None) -> Picked:
    """Changes `body` in place. With no click, it finds each item's own link."""
    loop = item_loop(body["script"])
    if loop is None or not (items := elements_read(loop, trial)):
        raise UsageError("first click a value in two of the items")
    spec = _clicked_link(trial, items, clicked) if clicked else _own_link(trial, items)
    trials = [trial.at(item) for item in items]
    values = read(spec, trials) if spec else []
    if not spec or not (urls := [url for each in values if (url := fetchable(each))]):
        raise UsageError("that is no link to another page" if clicked else "the items have no links")
    name = _link_field(body["script"], loop, spec, trials, values)
    follow = {"do": "follow", "url": f"record[{name!r}]", "carry": True}
    kept = [step for step in loop["steps"] if not _ends_record(step)]
    loop["steps"] = [*kept, {"do": "if", "test": follow["url"], "steps": [follow], "else": [EMIT]}]
    for key in ("links", "key"):
        body.pop(key, None)
    body["sets"] = body.get("sets") or [body["name"]]
    details = {
        "name": f"{body['name']}-details",
        "sets": body["sets"],
        "url_pattern": details_pattern(urls, body["url_pattern"], trial.page.url),
        **{key: body[key] for key in (*BASE_KEYS, "volatile") if key in body},
        "links": "none",
        "key": [name],
        "script": [*(step for step in leading_actions(body["script"]) if step.get("optional")), EMIT],
    }
    return Picked(body, "Each item's own page completes its record. Click the values to add.", None, details)


def details_pattern(urls: Sequence[str], list_pattern: str, list_url: str) -> str:
    pattern = url_pattern(urls)
    if re.search(pattern, list_url):
        return f"^(?!{list_pattern.removeprefix('^')}){pattern.removeprefix('^')}"
    return pattern


def _ends_record(step: Step) -> bool:
    inner = [each for each, _ in all_steps([step]) if each["do"] != "if"]
    return all(each["do"] == "follow" or each == EMIT for each in inner) and (
        step["do"] != "if" or any(each.get("carry") for each in inner)
    )


def _link_field(script: list[Step], loop: Step, spec: Spec, trials: list[TrialPage], urls: list[Any]) -> str:
    """The name of the field that gives those URLs. It is added if there is none."""
    fields = fields_in(loop["steps"])
    for name, source in fields.items():
        if isinstance(source, dict) and read(source, trials) == urls:
            return name
    taken = fields.keys() | fields_in(page_steps(script)).keys()
    name = next(own for n in range(1, len(taken) + 2) if (own := "url" + f"_{n}" * (n > 1)) not in taken)
    put_field(loop["steps"], name, written(spec))
    return name


def _clicked_link(trial: TrialPage, items: list[Element], clicked: Element) -> Spec | None:
    if (item := Items(items).holding(clicked)) is None:
        raise UsageError("click a link within one of the items")
    link = clicked.closest("a[href]") or clicked.select_one("a[href]")
    if link is None:  # a stretched link may cover the whole item
        return _own_link(trial, items)
    others = [trial.at(each) for each in items[:_ITEMS_COMPARED] if each is not item]
    return _link_source(trial, {item: link}, others)


def _own_link(trial: TrialPage, items: list[Element]) -> Spec | None:
    """That of the title or the picture, and not that of a brand, which other items may share."""
    extents = Items(items)
    links = {item: _links_of(extents.record_extent(item), trial) for item in items[:50]}
    sharing = Counter(url for own in links.values() for url in set(own.values()))

    def merit(item: Element, link: Element) -> float:
        url = links[item][link]
        alike = [each for each, own in links[item].items() if own == url]
        around = " ".join(map(names_of, [link, *elements_above(link, item)[:1]]))
        return (
            2 * any(each.closest(ANY_HEADING) or each.select_one(ANY_HEADING) for each in alike)
            + any(each.select_one("img") for each in alike)
            + min(len(link.text.strip()), 40) / 40
            + 0.5 * (len(alike) > 1)
            - 4 * bool(_NOT_THE_ITEM.search(f"{around} {(link.attr('href') or '').rpartition('/')[0]}"))
            - 5 * (sharing[url] > 1)
        )

    best = {item: max(own, key=lambda link: merit(item, link)) for item, own in links.items() if own}
    return _link_source(trial, dict(list(best.items())[:_ITEMS_COMPARED]), []) if best else None


def _links_of(extent: list[Element], trial: TrialPage) -> dict[Element, str]:
    found = [
        *filter(None, [extent[0].closest("a[href]")]),
        *(a for own in extent for a in own.select("a[href]")),
    ]
    return {link: url for link in found if (url := linked_url(link, trial.page))}


def _link_source(trial: TrialPage, links: dict[Element, Element], others: list[TrialPage]) -> Spec | None:
    item, link = next(iter(links.items()))
    if link in item.ancestors:
        return {"xpath": "./ancestor::a[1]/@href", **URL}
    known = [(trial.at(own), trial.page.resolve(each.attr("href") or "")) for own, each in links.items()]
    choice = choose_field("url", known, others, [ValueLocation(link, "href", [(0, URL)])])
    return choice.spec if choice else None
