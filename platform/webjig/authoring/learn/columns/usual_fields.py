"""The fields that are no one column of text: the price, the link, the picture and the group's heading."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import mean
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.columns.alignment import Column
from webjig.authoring.learn.columns.cell_contents import Cells
from webjig.authoring.learn.columns.sample import ItemSample
from webjig.authoring.learn.fields.choice import FieldChoice, choose_field
from webjig.authoring.learn.fields.images import image_field
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.matching import WRITTEN_DATE
from webjig.authoring.learn.fields.prices import words_beside_prices
from webjig.authoring.learn.fields.trial_page import NUMBER, URL, Spec, converted
from webjig.authoring.learn.lists.items import Items
from webjig.authoring.learn.markup import (
    ANY_HEADING,
    BYLINE_NAME,
    HEADINGS,
    children_of,
    elements_above,
    names_of,
)
from webjig.page.images import image_source
from webjig.page.prices import MONEY, PriceRole, prices_in
from webjig.page.text import text_of

_PRICE_LABEL = re.compile(r"(?i)pri[cjx]|prei|prec|prez|cost|now|was|цена|价")
# What several items may link to, so that it can't identify one.
_SHARED_LINK = re.compile(
    r"^\s*(?:javascript:|mailto:|#?$)|\b(?:author|user|member|profile|tag|categor(?:y|ie))s?[/?.]"
    r"|/(?:share\w*|intent|submit|login|send)\b.*\?.*=(?:https?|/|%2F)|/sharer\b"  # to share it, or to log in first
)
_PAGE_HEADING = re.compile(r"\d+\D{1,5}\d+\D{1,9}\d|(?i:page) \d|^\d{1,3} [a-z]")  # "1-20 of 53", "50 latest"
_NO_LINK = re.compile(r"\s*(?:javascript:|mailto:|#?$)")


def is_price_column(column: Column) -> bool:
    if column.attribute or not column.texts or (column.label and not _PRICE_LABEL.search(column.label)):
        return False
    is_link_text = column.model.closest("a") and column.model.closest(ANY_HEADING)  # "Gift card $10"
    amounts = (bool(MONEY.search(text)) and len(words_beside_prices(text)) < 20 for text in column.texts)
    return mean(amounts) >= 0.5 and not is_link_text


def price_fields(sample: ItemSample, columns: Sequence[Column]) -> Iterator[tuple[str, Spec]]:
    """What one pays now, from whichever of the columns shows it, and any former price."""
    current: dict[int, tuple[Element, Any]] = {}
    former: Cells = {}
    for at, trial in enumerate(sample.trials):
        cells = [cell for column in columns for cell in column.elements(at)]
        shown = [(role, cell, text) for cell in cells for text, role in prices_in([cell])]
        best = max(shown, key=lambda each: each[0], default=None)
        if best and best[0] > PriceRole.OTHER:
            current[at] = best[1], converted(NUMBER, trial, [best[2]])[0]
        for element in (each for cell in cells for each in cell.iter_elements(include_self=True)):
            if [role for _, role in prices_in([element])] == [PriceRole.FORMER]:
                former.setdefault(at, element)
    compared = [*[at for at in current if at not in former][:6], *[at for at in current if at in former][:6]]
    if not compared:
        return
    known = [(sample.trials[at], current[at][1]) for at in compared]
    if choice := choose_field(
        "price", known, (), [ValueLocation(current[compared[0]][0], None, [(0, NUMBER)])]
    ):
        yield "price", choice.spec
        if former and (query := sample.query_for(Column(former))):
            yield "old_price", query | NUMBER


def link_field(sample: ItemSample, title: Column | None = None) -> Spec | None:
    """The title's link, else the likeliest one that leads somewhere else from each record."""
    links = [
        [each for each in own if not _SHARED_LINK.search(each.attr("href") or "")]
        for own in sample.select("a[href]")
    ]
    titles = title.cells if title else {}
    options: list[Mapping[int, Element | None]] = [
        {at: cell.closest("a[href]") or cell.select_one("a[href]") for at, cell in titles.items()},
        {at: next((each for each in own if each.closest(ANY_HEADING)), None) for at, own in enumerate(links)},
        {at: max(own, key=lambda each: len(each.text.strip()), default=None) for at, own in enumerate(links)},
        *({at: own[place] for at, own in enumerate(links) if place < len(own)} for place in range(4)),
    ]
    for option in options:
        cells = {
            at: link for at, link in option.items() if link and not _NO_LINK.match(link.attr("href") or "")
        }
        if len({link.attr("href") for link in cells.values()}) < max(2, 0.7 * len(sample)):
            continue
        at, link = next(iter(cells.items()))
        if link in sample.extents[at][0].ancestors:
            return {"xpath": "./ancestor::a[1]/@href", **URL}
        if spec := sample.attribute_field(cells, "href"):
            return spec | ({"regex": "^([^?]*)"} if _carry_list_state(sample, cells) else {}) | URL
    return None


def _carry_list_state(sample: ItemSample, links: Cells) -> bool:
    """Whether their query only says which page of the list they are on, which would change a record's key."""
    parts = {at: (link.attr("href") or "").partition("?") for at, link in links.items()}
    queries = {(id(sample.trials[at].page), query) for at, (_, _, query) in parts.items()}
    is_one_a_page = len({query for _, query in queries}) > 1 and len(dict(queries)) == len(queries)
    return is_one_a_page and len({path for path, _, _ in parts.values()}) == len(parts) > 2 * len(queries)


def picture_title(sample: ItemSample) -> Spec | None:
    """For items that have no text, the words that stand in for their pictures."""
    cells = {at: own[0] for at, own in enumerate(sample.select("img[alt]")) if own}
    is_varied = len({each.attr("alt") for each in cells.values()}) > max(1, 0.7 * len(sample))
    return sample.attribute_field(cells, "alt") if is_varied else None


def _is_avatar(image: Element) -> bool:
    """A picture of the item's author, and not of the item, as it would be in a list of people."""
    return any(
        BYLINE_NAME.search(names_of(each)) for each in [image, *elements_above(image)[:1]]
    ) and not any(each.select_one(ANY_HEADING) for each in elements_above(image)[:1])


def picture_field(sample: ItemSample) -> Spec | None:
    pictures = [
        [each for each in own if image_source(each) and not _is_avatar(each)] for own in sample.select("img")
    ]
    uses = Counter(image_source(each) for own in pictures for each in own)
    most_uses = max(2, len(sample) / 3)  # a picture that many records share is an icon
    firsts = (next((each for each in own if uses[image_source(each)] <= most_uses), None) for own in pictures)
    cells = {at: each for at, each in enumerate(firsts) if each}
    if len(cells) < len(sample) / 3 or len(set(map(image_source, cells.values()))) < 2:
        return None
    cells = {at: own[0] for at, own in enumerate(pictures) if len(own) == 1} | cells  # such as "no photo"
    query = sample.query_for(Column(cells))
    return query and image_field(query, list(cells.values()))


def group_heading(sample: ItemSample, items: Items) -> FieldChoice | None:
    """The heading over each group of items, if there are several groups. The sample must end with `items`."""
    trial, others = sample.trials[-1], sample.trials[:-1]
    in_items = {each for item in items.elements for each in items.record_extent(item)}
    holders = [trial.item, *elements_above(trial.item)[:4]]
    earlier = (node for holder in holders for node in holder.previous_siblings if isinstance(node, Element))
    headings = filter(None, (_as_heading(each) for each in earlier if each not in in_items))
    heading = next((each for each in headings if in_items.isdisjoint(each.ancestors)), None)
    if heading is None:
        return None
    choice = choose_field(
        "group", [(trial, text_of(heading))], others, [ValueLocation(heading, None, [(0, {})])]
    )
    most = len(sample) - (heading.tag != "tr")  # in a table, even each row may have a heading of its own
    is_grouping = choice and choice.filled == len(others) and 1 < len(set(choice.values)) <= most
    on_page = {
        value
        for own, value in zip([trial, *others], choice.values if choice else (), strict=False)
        if own.page is trial.page
    }
    is_page_range = len(on_page) == 1 and _PAGE_HEADING.search(text_of(heading))
    return choice if is_grouping and not (is_page_range and not WRITTEN_DATE.search(heading.text)) else None


def _as_heading(element: Element) -> Element | None:
    if not 0 < len(text_of(element)) < 120:
        return None
    if element.tag == "tr":
        return element if sum(bool(cell.text.strip()) for cell in children_of(element)) == 1 else None
    if element.tag in (*HEADINGS, "caption", "dt", "summary", "header", "strong", "b"):
        return element
    is_named = re.search("head|title|group|date", element.attr("class") or "")
    return element.select_one(ANY_HEADING) or (element if is_named else None)
