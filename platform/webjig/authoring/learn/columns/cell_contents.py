"""Telling whether the like parts of some items are one value each, or hold several."""

import re

from turbohtml import Element, Text

from webjig.authoring.learn.fields.matching import WRITTEN_DATE
from webjig.authoring.learn.markup import (
    ANY_HEADING,
    children_of,
    is_unseen,
    meaningful_classes,
    names_of,
)
from webjig.page.prices import MONEY

Cells = dict[int, Element]  # by the item's position
WORD = re.compile(r"[^\W_]")
_COUNT = re.compile(r"\d[\d.,]*[kKM]?|[Nn]o")
_EMPHASIS = ("b", "strong", "i", "em", "mark", "u", "sup", "sub", "code", "abbr", "wbr", "br")


def own_text(element: Element) -> str:
    return " ".join(" ".join(node.data for node in element.children if isinstance(node, Text)).split())


def is_plain_cell(cells: Cells) -> bool:
    """Whether they are a table's cells with one text each, whatever that is wrapped in."""
    counts = (sum(bool(WORD.search(text)) for text in cell.stripped_strings) for cell in cells.values())
    return next(iter(cells.values())).tag in ("td", "th") and max(counts) < 2


def is_prose(cells: Cells) -> bool:
    """Whether they hold running text, whose paragraphs are no columns."""
    blocks = [children_of(cell) for cell in cells.values()]
    if any(cell.select_one(ANY_HEADING) for cell in cells.values()):
        return False
    is_long = any(len(each.text.strip()) > 120 for own in blocks for each in own)
    if all(
        [each.tag for each in own] == ["p"] and not own[0].attrs and (is_long or not children_of(own[0]))
        for own in blocks
    ):
        return all(map(meaningful_classes, cells.values()))  # another record may have several
    has_paragraphs = any(
        sum(each.tag == "p" for each in own) > 1 and not any(map(meaningful_classes, own)) for own in blocks
    )
    return has_paragraphs and is_long


def is_in_pieces(cells: Cells) -> bool:
    """Whether they are a price or a date each, with an element for the cents or for the month."""

    def is_one_value(cell: Element) -> bool:
        pieces = list(cell.stripped_strings)
        if not 1 < len(pieces) < 5 or any(MONEY.search(own) or WRITTEN_DATE.search(own) for own in pieces):
            return False
        return bool(MONEY.fullmatch("".join(pieces)) or WRITTEN_DATE.fullmatch(" ".join(pieces)))

    return 2 * sum(map(is_one_value, cells.values())) > len(cells)


def is_a_value(own: list[str], children: dict[int, list[Element]]) -> bool:
    """Whether the elements' own texts are data, and not fixed words such as "by" and "on"."""
    if len({re.sub(r"[\s,·|/]+", "", text) for text in own}) != 1:  # "Tagged ,," is around three tags
        return bool(own)
    is_stressed = all(each.tag in _EMPHASIS or is_unseen(each) for kids in children.values() for each in kids)
    is_a_stand_in = len(own) < len(children) and not all(children.values())  # such as "none" for a link
    return is_stressed or is_a_stand_in or bool(WRITTEN_DATE.search(own[0]))


def caption_of_counts(children: dict[int, list[Element]]) -> str | None:
    """The word under a number, where each cell has only those two, as in "3 answers" and "no answers"."""
    if any(len(kids) != 2 for kids in children.values()) or len(children) < 2:
        return None
    counts, words = ({kids[side].text.strip() for kids in children.values()} for side in (0, 1))
    is_one_word = len({word.removesuffix("s") for word in words}) == 1 and max(words).isalpha()
    is_plural = is_one_word and max(words).lower().endswith("s")
    return max(words) if is_plural and all(map(_COUNT.fullmatch, counts)) else None


def is_mid_text(element: Element) -> bool:
    sides = (element.previous_siblings, element.next_siblings)
    return all(any(isinstance(node, Text) and WORD.search(node.data) for node in side) for side in sides)


def is_separate(element: Element) -> bool:
    """Whether a child of a text is a value of its own, and not a stressed word."""
    if re.search(r"highlight|match|mark|\bhl\b|search", names_of(element)):
        return False
    return bool(meaningful_classes(element)) or element.tag not in (*_EMPHASIS, "span")


def is_whole_text(element: Element) -> bool:
    """Whether it is the hidden, full form of the shortened text before it."""
    short = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
    start = " ".join(short.text.split()).rstrip(".… ") if short and is_unseen(element) else ""
    whole = " ".join(element.text.split())
    return 15 < len(start) < len(whole) and whole.startswith(start)


def shortened_parts(children: dict[int, list[Element]]) -> list[Element]:
    """In cells that have a long text twice, the short forms and the links that expand them."""
    long = [kids for kids in children.values() if kids[1:] and is_whole_text(kids[1])]
    parts = [each for kids in long for each in (kids[0], *kids[2:])]
    if any(each.tag not in ("a", "button") for kids in long for each in kids[2:]):
        return []
    # They are left out by their class, so a text that is short anyway must not have it.
    kinds = {(each.tag, each.attr("class")) for each in parts}
    others = (each for kids in children.values() if kids not in long for each in kids)
    return [] if any((each.tag, each.attr("class")) in kinds for each in others) else parts
