"""Finding the element that holds an article's body, and clearing it of all else."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from turbohtml import Element

from webjig.plugin import Page
from webjig.plugin.helpers import hidden_descendants
from webjig_processors._content import boilerplate
from webjig_processors._content.blocks import (
    HEADINGS,
    Block,
    Totals,
    blocks_in,
    common_ancestor,
    letters,
    parents_of,
)
from webjig_processors._content.cards import cards_around, leads_away

_DECLARED_BODY = '[itemprop~="articleBody"], [property~="articleBody"]'
_WITHIN_TEXT = frozenset(
    {"p", "li", "ul", "ol", "blockquote", "pre", "dl", "dd", "dt", "span", "font", "b", "i"}
)
_TITLE_LINKS = ':is(h1, h2, h3, h4, h5, h6, [class*="title" i]) > a[href], a[href]:has(h2, h3, h4, h5, h6)'
_APPEAL = re.compile(
    r"\bfollow\b.{0,60}(?:@|\bon (?:twitter|facebook|instagram))|\bsign up\b|\bsubscribe\b|\bnewsletter\b",
    re.I,
)


class MainText:
    def __init__(self, page: Page, headline: Element | None, replies: Collection[Element]) -> None:
        self.container: Element | None = None  # a copy, with the article's pictures and their captions
        self.content_size = 0  # of all the page's text, but for menus and the like
        self.is_repetitive = False  # whether the text is in many small parts, as a list's is
        body = page.tree.select_one("body")
        if body is None or page.kind == "json":
            return
        root = copy.deepcopy(body)
        copies = dict(zip(body.iter_elements(), root.iter_elements(), strict=True))
        headline = None if headline is None else copies.get(headline)
        for reply in replies:
            copies[reply].extract()
        root.remove(boilerplate.NEVER_TEXT)
        _remove_boilerplate(root, headline)
        totals = Totals(root)
        self.content_size = totals.size[root]
        if teasers := _teasers(root, totals, page):
            for teaser in teasers:
                teaser.extract()
            totals = Totals(root)
        holders = _holders(root, totals, headline)
        if not holders:  # too short to tell from its text
            marked = root.select(_DECLARED_BODY) or root.select("article")
            holders = [element for element in marked if len(marked) == 1 and totals.size[element]]
        if not holders:
            return
        container = _widened(common_ancestor(holders), totals)
        self.is_repetitive = _is_repetitive(container, holders, totals)
        if headline is not None and container in parents_of(headline):
            _remove_before(headline, container, totals)
        _remove_link_lists(container)
        _trim_start(container)
        _trim_end(container)
        self.container = container if container.text.strip() else None


def without_captions(container: Element) -> Element:
    clone = copy.deepcopy(container)
    totals = Totals(clone)
    for element in list(clone.iter_elements()):
        if boilerplate.is_caption(element) and totals.size[element] < 0.7 * totals.size[clone]:
            element.extract()
    return clone


def _remove_boilerplate(root: Element, headline: Element | None) -> None:
    """A name such as "sidebar-layout" may be on a wrapper of the whole article, which must stay."""
    landmarks = [*root.select(_DECLARED_BODY)[:1], *filter(None, [headline])]
    kept = {each for landmark in landmarks for each in (landmark, *parents_of(landmark))}
    kept.update(inner for code in root.select("pre, code") for inner in code.iter_elements())

    def remove(is_unwanted: Callable[[Element], bool], most_prose: float) -> None:
        prose = Totals(root).prose
        for element in list(root.iter_elements()):
            if prose[element] <= most_prose * prose[root] and element not in kept and is_unwanted(element):
                element.extract()

    hidden = set(hidden_descendants(root))
    remove(boilerplate.holds_other_texts, 0.95)
    remove(lambda element: element in hidden or boilerplate.is_page_part(element), 0.5)


def _teasers(root: Element, totals: Totals, page: Page) -> set[Element]:
    """The cards that lead to the site's other pages."""
    own_url, host = page.url.partition("#")[0], urlsplit(page.url).hostname

    def leads_to_other_page(link: Element) -> bool:
        url = page.resolve(link.attr("href") or "") if leads_away(link) else None
        return bool(url and url.partition("#")[0] != own_url and urlsplit(url).hostname == host)

    titles = [link for link in root.select(_TITLE_LINKS) if leads_to_other_page(link)]
    return cards_around(
        (link for link in titles if not link.closest(_DECLARED_BODY) and len(link.text.strip()) > 10),
        lambda card: card.tag == "article" or totals.prose[card] < 600,
    )


def _holder(block: Block, root: Element) -> Element:
    """The element in which the block is one of the paragraphs."""
    element = block.element
    has_own_lines = element.tag not in _WITHIN_TEXT and len(element.select("br")) > 2
    if not has_own_lines and element != root and isinstance(element.parent, Element):
        element = element.parent
    while element != root and element.tag in _WITHIN_TEXT and isinstance(element.parent, Element):
        element = element.parent
    return element


def _style(holder: Element) -> tuple[object, ...]:
    """What the parts of one article have in common, when advertisements or pictures separate them."""
    lineage = [holder, *parents_of(holder)]
    classes = (re.sub(r"\d+", "", element.attr("class") or "").split()[:1] for element in lineage[:2])
    return (holder.closest("article"), *(element.tag for element in lineage), *map(tuple, classes))


def _holders(root: Element, totals: Totals, headline: Element | None) -> list[Element]:
    """The paragraphs of an article share a style. Of the styles with much text, the earliest is chosen."""
    sizes: dict[Element, float] = defaultdict(float)
    order = {element: number for number, element in enumerate(root.iter_elements(include_self=True))}
    start = order.get(headline, 0) if headline is not None else 0
    passed = 0
    captions = {
        inner
        for element in root.iter_elements()
        if boilerplate.is_caption(element)
        for inner in element.iter_elements(include_self=True)
    }
    for block in totals.blocks:
        if block.prose_size:
            weight = 1 / (1 + passed / 4000)
            if order[block.element] >= start or (
                headline is not None and block.element in parents_of(headline)
            ):
                passed += block.prose_size * (block.element not in captions)
            else:
                weight = 0.3
            sizes[_holder(block, root)] += (
                block.prose_size * weight * (0.3 if block.element in captions else 1)
            )
    styles: dict[object, list[Element]] = defaultdict(list)
    for holder in sizes:
        styles[_style(holder)].append(holder)

    def score(holders: list[Element]) -> float:
        around = common_ancestor(holders)
        purity = totals.prose[around] / totals.size[around]
        return (
            sum(sizes[holder] for holder in holders)
            * (0.5 + purity)
            * (2 if around.closest(_DECLARED_BODY) else 1)
        )

    return max(styles.values(), key=score, default=[])


def _widened(container: Element, totals: Totals) -> Element:
    """An article in sections of different styles has much more running text right around the largest one."""
    for outer in parents_of(container):
        if container.tag in ("article", "main"):
            break
        added = totals.size[outer] - totals.size[container]
        prose = totals.prose[outer] - totals.prose[container]
        if len(outer.select("article")) > len(container.select("article")):
            break
        if prose > 0.35 * totals.prose[container] and prose > 0.7 * added:
            container = outer
        elif added > 0.5 * totals.size[container] or outer.tag in ("article", "main"):
            break
    return container


def _is_repetitive(container: Element, holders: list[Element], totals: Totals) -> bool:
    if len(holders) >= 4 and totals.prose[container] < 500 * len(holders):
        return True
    titled = [holder for holder in holders if holder.select_one(_TITLE_LINKS)]
    rows = [
        row
        for row in container.select("tr, li, dd")
        if row.select_one("a[href]") and not row.select_one("tr, li")
    ]
    return len(titled) >= 3 or (
        len(rows) >= 5 and sum(totals.size[row] for row in rows) > 0.5 * totals.size[container]
    )


def _remove_before(headline: Element, container: Element, totals: Totals) -> None:
    """Removes the headline, and what little is above it."""
    lineage = [headline, *parents_of(headline)]
    above = [node for element in lineage[: lineage.index(container)] for node in element.previous_siblings]
    if sum(len(node.text.strip()) for node in above) < 0.3 * totals.size[container]:
        for node in above:
            node.extract()
    headline.extract()


def _remove_link_lists(container: Element) -> None:
    totals = Totals(container)
    for element in container.select("div, section, ul, ol, p, h2, h3, h4, h5, h6, article, center"):
        size, links = totals.size[element], totals.links[element]
        if not size or size > 0.5 * totals.size[container] or element.closest("td, th, blockquote, pre"):
            continue
        if links > 0.7 * size and not totals.prose[element] and not _is_text_with_links(element):
            element.extract()


def _is_text_with_links(element: Element) -> bool:
    links = element.select("a[href]")
    if element.tag in HEADINGS:
        return all((link.attr("href") or "").startswith("#") for link in links)
    return all(re.match(r"https?://|www\.|\S+@\S+$", link.text.strip()) for link in links)


def _trim_start(container: Element) -> None:
    """Removes a date that stands alone above the text."""
    for block in blocks_in(container)[:3]:
        date = block.element.select_one("time")
        if date is not None and letters(date.text) == letters(block.text):
            date.extract()


def _trim_end(container: Element) -> None:
    """Removes closing appeals to follow or subscribe, and headings that are left with nothing under them."""
    for block in reversed(blocks_in(container)[1:]):
        is_appeal = block.link_size and block.size < 300 and _APPEAL.search(block.text)
        if not (is_appeal or block.element.tag in HEADINGS) or block.element.select_one("p, div"):
            break
        block.element.extract()
