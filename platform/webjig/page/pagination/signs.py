"""What a link, and the pager around it, say for its leading to the next page."""

import re
from itertools import islice, pairwise

from turbohtml import Element, Text

from webjig.page.page import Page
from webjig.page.pagination import words
from webjig.page.pagination.numbers import only_adds_to, page_number
from webjig.page.pagination.targets import FRAMES, other_page
from webjig.page.pagination.words import descriptions_of, label_of, says_next
from webjig.page.text import text_of

_NUMBER = r"(?:(?i:(?:go to )?page|seite|p[aá]gina)\s|第 ?)?(\d{1,6})(?: ?[页頁])?"
_POSITION = re.compile(r"(?<![\d/])\d{1,3} ?(?:/|of|von|de|sur|di|из) ?\d{1,3}(?![\d/])")  # "2 of 9"
# Not Tailwind's "disabled:opacity-50", which is on the link whatever its state.
_DISABLED = re.compile(r"(?i)(?<!\S)(?!no)(?:[\w-]*[-_])?(?:disabled[\w-]*|unavailable)(?!\S)")


def _names(element: Element) -> str:
    return " ".join(element.attr(name) or "" for name in ("class", "id", "aria-label", "data-testid"))


def _above(link: Element) -> list[Element]:
    return [node for node in islice(link.ancestors, 4) if isinstance(node, Element)]


def _own_names(link: Element) -> str:
    """With those of a parent that holds nothing else."""
    wrapper = [each for each in _above(link)[:1] if len(each.text.strip()) == len(link.text.strip())]
    return " ".join(_names(each) for each in (link, *wrapper))


def names_around(link: Element) -> str:
    return " ".join(_names(each) for each in (link, *_above(link)) if each.tag not in ("body", "html"))


def is_disabled(link: Element) -> bool:
    is_marked = "disabled" in link.attrs or link.attr("aria-disabled") == "true"
    return is_marked or bool(_DISABLED.search(_own_names(link)))


def signs_of(link: Element, page: Page) -> dict[str, float]:
    """What the element itself says for being the link to the next page."""
    relations = (link.attr("rel") or "").lower().split()
    if link.tag == "link":
        return {"rel": 5} if "next" in relations else {}
    text, label = text_of(link), label_of(link)
    above, names = _above(link), _own_names(link)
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
    shown = text or next((each.attr("alt") or "" for each in link.select("img")), "")
    if words.ARROW.fullmatch("".join(shown.split()).strip("[]")) or (
        not label and words.RIGHT_ICON.search(icon)
    ):
        signs["arrow"] = 2.2 if len(text) == 1 and text != "»" else 2  # a double one may mean "last"
    if words.MORE.fullmatch(label):
        signs["more"] = 4 if re.match(r"(?i)load|.*(?:results|laden)", label) else 2.5
    number = re.fullmatch(_NUMBER, label)
    if number and (weight := _number_weight(link, int(number[1]), above, page)):
        signs["number"] = weight
    if not signs:
        is_lazy = link.tag in FRAMES or "revealed" in (link.attr("hx-trigger") or "")
        return {"scroll": 2} if is_lazy else {}
    if is_disabled(link):
        return {}
    around = names_around(link)
    numbers = max(([own for own, _ in numbers_in(each)] for each in above[:2]), key=len, default=[])
    counts_down = "words" in signs and len(numbers) > 2 and all(a > b for a, b in pairwise(numbers))
    if counts_down or ("rel" in signs and words.OLDER.search(label)):
        signs["descending"] = 3  # the newest page has the highest number
    beside = text_of(above[0]) if above and len(above[0].text) < 200 else ""
    shows_position = "arrow" in signs and _POSITION.search(beside) and not words.OTHER_THING.search(beside)
    is_in_pager = words.PAGER.search(around) or len(numbers) > 2 or shows_position
    signs["place"] = -4 if words.WIDGET.search(around) else 2 if is_in_pager else 0
    if "number" in signs and not words.PAGER.search(around):
        signs["place"] = min(signs["place"], 0.5)
    return signs


def numbers_in(holder: Element) -> list[tuple[int, Element]]:
    """The numbers that a short element shows, each with the element around it."""
    if len(holder.text) > 20_000 or len("".join(holder.text.split())) > 600:
        return []
    return [
        (int(number), node.parent)
        for node in holder.descendants
        if isinstance(node, Text) and isinstance(node.parent, Element)
        for number in re.findall(
            rf"^\W*(?:(?i:pages|seiten?|p[aá]ginas?|страницы)\W+)?{_NUMBER}\W*$", node.data
        )
    ]


def _number_weight(link: Element, number: int, above: list[Element], page: Page) -> float:
    """Above 0 if the pager around the link shows the number before it as the current page."""
    for holder in above[:3]:
        if len(numbers := numbers_in(holder)) < 2:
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
            is_plain_pager = len(current) == 1 and numbers[0][0] == 1  # unlike sizes, or a month's days
            return (3 + 0.6 * is_plain_pager) * (number - 1 in current[:2])
        break
    # With no current page shown, it may be the pager of one thread in a list of threads.
    url = other_page(page, link.attr("href") or "")
    is_following = number - 1 == (page_number(page.url) or 1)
    return 3 * (is_following and url is not None and only_adds_to(page.url, url))
