"""What a link, and the pager around it, say for its leading to the next page."""

import re
from itertools import islice

from turbohtml import Element, Text

from webjig.page.page import Page
from webjig.page.pagination import words
from webjig.page.pagination.numbers import only_adds_to, page_number
from webjig.page.pagination.words import descriptions_of, label_of, says_next
from webjig.page.text import text_of
from webjig.page.urls import crawlable

_NUMBER = r"(?:(?i:page|seite|p[aá]gina)\s)?(\d{1,6})"


def other_page(page: Page, href: str) -> str | None:
    url = crawlable(page.resolve(href), page.snapshot is not None)
    return url if url and url != crawlable(page.url, page.snapshot is not None) else None


def _names(element: Element) -> str:
    return " ".join(element.attr(name) or "" for name in ("class", "id", "aria-label", "data-testid"))


def signs_of(link: Element, page: Page) -> dict[str, float]:
    """What the element itself says for being the link to the next page."""
    relations = (link.attr("rel") or "").lower().split()
    if link.tag == "link":
        return {"rel": 5} if "next" in relations else {}
    text, label = text_of(link), label_of(link)
    above = [node for node in islice(link.ancestors, 6) if isinstance(node, Element)]
    wrapper = [each for each in above[:1] if len(each.text.strip()) == len(link.text.strip())]
    names = " ".join(_names(each) for each in (link, *wrapper))
    signs: dict[str, float] = {}
    if "next" in relations:
        signs["rel"] = 5
    if says_next(link):
        signs["words"] = 4.5 if len(label.split()) < 2 else 6.5  # "Next" alone may mean the next product
    elif "prev" in relations or any(map(words.PREVIOUS.search, [label, *descriptions_of(link)])):
        if not words.EARLIER_POSTS.fullmatch(label):
            return {}
        signs["words"] = 2
    elif words.STARTS_AS_NEXT.fullmatch(label):
        if words.OTHER_THING.search(" ".join([label, *descriptions_of(link)])):
            return {}
        signs["words"] = 2
    if words.NEXT_CLASS.search(names) and not words.PREVIOUS_CLASS.search(names):
        signs["class"] = 2.5
    icon = f"{link.attr('class')} {link.inner_html}"
    if words.ARROW.fullmatch("".join(text.split()).strip("[]")) or (
        not label and words.RIGHT_ICON.search(icon)
    ):
        signs["arrow"] = 2.2 if len(text) == 1 and text != "»" else 2  # a double one may mean "last"
    if words.MORE.fullmatch(label):
        signs["more"] = 4 if re.match(r"(?i)load|.*(?:results|laden)", label) else 2.5
    number = re.fullmatch(_NUMBER, label)
    if number and _follows_current(link, int(number[1]), above, page):
        signs["number"] = 3
    if not signs:
        return {"scroll": 2} if "revealed" in (link.attr("hx-trigger") or "") else {}
    around = " ".join(_names(each) for each in (link, *above[:4]) if each.tag not in ("body", "html"))
    if re.search(r"(?<![\w:-])disabled", names) or link.attr("aria-disabled") == "true":
        return {}
    is_in_pager = words.PAGER.search(around) or any(len(_numbers_in(each)) > 2 for each in above[:2])
    signs["place"] = -4 if words.WIDGET.search(around) else 2 if is_in_pager else 0
    if "number" in signs and not words.PAGER.search(around):
        signs["place"] = min(signs["place"], 0.5)
    return signs


def _numbers_in(holder: Element) -> list[tuple[int, Element]]:
    """The numbers that a short element shows, each with the element around it."""
    if len(holder.text) > 20_000 or len("".join(holder.text.split())) > 600:
        return []
    return [
        (int(number), node.parent)
        for node in holder.descendants
        if isinstance(node, Text) and isinstance(node.parent, Element)
        for number in re.findall(rf"^\W*{_NUMBER}\W*$", node.data)
    ]


def _follows_current(link: Element, number: int, above: list[Element], page: Page) -> bool:
    """Whether the pager around the link shows the number before it as the current page."""
    for holder in above[:3]:
        if len(numbers := _numbers_in(holder)) < 2:
            continue
        marked, unlinked = [], []
        for own, element in numbers:
            inside = (element, *(node for node in islice(element.ancestors, 2) if isinstance(node, Element)))
            anchor = element.closest("a[href]")
            if any(
                each.attr("aria-current") not in (None, "false")
                or words.CURRENT.search(each.attr("class") or "")
                for each in inside
                if each is not holder and holder in each.ancestors
            ):
                marked.append(own)
            elif anchor is None or other_page(page, anchor.attr("href") or "") is None:
                unlinked.append(own)
        if current := marked or unlinked:
            return number - 1 in current[:2]
        break
    # With no current page shown, it may be the pager of one thread in a list of threads.
    url = other_page(page, link.attr("href") or "")
    return number - 1 == (page_number(page.url) or 1) and url is not None and only_adds_to(page.url, url)
