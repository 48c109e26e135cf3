"""Telling the price that one pays now from former prices, savings and unit prices."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, islice

from turbohtml import Element, Text

from webjig.page.currencies import CURRENCY

_AMOUNT = r"(?:\d{1,3}(?:[ \u00a0\u202f']\d{3}(?!\d))+|\d+)(?:[.,]\d+)*"
MONEY = re.compile(rf"{CURRENCY}\.?\s*{_AMOUNT}|{_AMOUNT}(?:[.,]-)?\s*{CURRENCY}\.?(?!\d)")
_SCALE = re.compile(r"(?<=\d)(?:[kKmM]|bn| (?:[mb]illion))(?![\w²/])")  # $1.5m
_BARE_AMOUNT = re.compile(_AMOUNT)
_STRUCK_TAGS = ("del", "s", "strike")
_STRUCK_CLASS = re.compile(r"line ?through|strike|struck|crossed|barr[ée]|tachado")
_PRICE_WORD = re.compile(r"price|prix|preis|precio|prezzo|prijs|amount|cost|money")
_FORMER_WORD = re.compile(
    r"\b(?:old|was|compare|before|previous|former|rrp|msrp|uvp|ancien|antes)(?:price)?\b|\bprice(?:old|was)\b"
)
_REGULAR_WORD = re.compile(r"\b(?:regular|list|original|retail|normal|standard|base|full)(?:price)?\b")
_SALE_WORD = re.compile(
    r"\b(?:sales?|special|now|final|current|discounted|reduced|new|offer|promo)(?:price)?\b"
)
_OTHER_WORD = re.compile(
    r"\b(?:saving|savings|save|shipping|delivery|installments?|discount amount|per unit|unit price|badge)\b"
)
SCREEN_READER_CLASS = re.compile(r"(?i)sr-only|visually-?hidden|screen-?reader.*|.*offscreen|show-for-sr")
_FORMER_BEFORE = re.compile(r"(?i)\b(?:was|rrp|msrp|uvp|statt|avant|antes|compare at|previously)\W*$")
_REGULAR_BEFORE = re.compile(r"(?i)\b(?:(?:regular|list|original|retail|old) price|reg|ex tax)\W*$")
_SALE_BEFORE = re.compile(r"(?i)\b(?:now|(?:sale|our|current|special) price(?: is)?)\W*$")
_OTHER_BEFORE = re.compile(r"(?i)(?:\b(?:save|saving|shipping|delivery|over|sparen?)\W*|(?:^|\s)[-−+])$")
_OTHER_AFTER = re.compile(r"(?i) ?(?:off|shipping|delivery)\b")


class PriceRole(IntEnum):
    """The higher, the likelier it is what one pays. The first two never are."""

    FORMER = 0
    OTHER = 1  # such as a saving
    HIDDEN = 2
    REGULAR = 3  # the former price if another is shown, else the current one
    PLAIN = 4
    SALE = 5


def _own_role(element: Element) -> PriceRole | None:
    classes = [
        name for name in (element.attr("class") or "").split() if not re.match("(?:has|with|no)-", name)
    ]
    written = " ".join([*classes, element.attr("id") or "", element.attr("data-price-type") or ""])
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", written).lower()
    if element.tag in _STRUCK_TAGS or _STRUCK_CLASS.search(
        f"{words} {element.attr('style')}".replace("-", " ")
    ):
        return PriceRole.FORMER
    if len(element.text.strip()) > 200 and len(element.text.split()) > 12:  # a whole card, not a price
        return None
    is_about_price = bool(_PRICE_WORD.search(words)) or len(words.split()) == 1
    if _FORMER_WORD.search(words) and is_about_price:
        return PriceRole.FORMER
    if _OTHER_WORD.search(words) and not _PRICE_WORD.search(_OTHER_WORD.sub("", words)):
        return PriceRole.OTHER
    is_hidden = "hidden" in element.attrs or re.search(r"display:\s*none", element.attr("style") or "")
    if is_hidden or any(map(SCREEN_READER_CLASS.fullmatch, classes)):
        return PriceRole.HIDDEN
    if _REGULAR_WORD.search(words) and is_about_price:
        return PriceRole.REGULAR
    return PriceRole.SALE if element.tag == "ins" or (_SALE_WORD.search(words) and is_about_price) else None


def _within(outer: PriceRole, element: Element) -> PriceRole:
    own = _own_role(element)
    return outer if own is None else min(outer, own) if outer <= PriceRole.HIDDEN else own


def role_of(element: Element) -> PriceRole:
    role = PriceRole.PLAIN
    for each in reversed([element, *islice(element.ancestors, 3)]):
        # An element around several prices says nothing about any one of them.
        if isinstance(each, Element) and (each is element or _holds_one_amount(each)):
            role = _within(role, each)
    before = next((text for node in islice(element.previous_siblings, 2) if (text := node.text.strip())), "")
    is_former = len(before) < 20 and _FORMER_BEFORE.search(before) and _holds_one_amount(element)
    return (
        PriceRole.FORMER if is_former and not _SALE_BEFORE.search(re.split(r"\d", element.text)[0]) else role
    )


def _holds_one_amount(element: Element) -> bool:
    return element.tag in _STRUCK_TAGS or (len(text := element.text) < 2000 and len(MONEY.findall(text)) < 2)


def _pieces(element: Element, role: PriceRole, depth: int = 0) -> Iterator[tuple[str, PriceRole]]:
    for child in element.children:
        if isinstance(child, Text):
            yield re.sub(r"[ \t\r\n]+", " ", child.data), role
        elif isinstance(child, Element) and child.tag not in ("script", "style", "option") and depth < 30:
            text = child.text.strip()
            is_cents = child.tag == "sup" or re.search("cents|fraction|decimal", child.attr("class") or "")
            if is_cents and re.fullmatch(r"\d\d", text):
                yield f"\0{text}", role
                continue
            is_part = child.tag in ("span", "sup", "small", "b", "bdi") and not MONEY.search(text)
            yield "" if is_part else "\n", role
            yield from _pieces(child, _within(role, child), depth + 1)
            yield "" if is_part else "\n", role


def prices_in(elements: Sequence[Element]) -> list[tuple[str, PriceRole]]:
    """Each amount of money as it is written. A number with no currency counts if there is little else."""
    pieces = [
        piece for each in elements for piece in (*_pieces(each, role_of(each)), ("\n", PriceRole.PLAIN))
    ]
    starts = [0, *accumulate(len(text) for text, _ in pieces)]
    text = "".join(text for text, _ in pieces)
    plain = text.replace("\0", ".")
    found = list(MONEY.finditer(re.sub(r"[.,]\0", "0.", text).replace("\0", ".")))
    if not found and len(re.findall(r"[^\W\d]|%", text)) < 3:
        found = list(_BARE_AMOUNT.finditer(plain))
    prices = []
    for match in found:
        digit = next(place for place in range(*match.span()) if plain[place].isdigit())
        role, before = pieces[bisect_right(starts, digit) - 1][1], plain[: match.start()][-40:]
        if _FORMER_BEFORE.search(before):
            role = PriceRole.FORMER
        elif _OTHER_BEFORE.search(before) or _OTHER_AFTER.match(plain, match.end()):
            role = min(role, PriceRole.OTHER)
        elif role >= PriceRole.PLAIN and _REGULAR_BEFORE.search(before):
            role = PriceRole.REGULAR
        elif role == PriceRole.PLAIN and _SALE_BEFORE.search(before):
            role = PriceRole.SALE
        scale = _SCALE.match(plain, match.end())
        written = " ".join(re.sub(r"[.,]?\0", ".", text[slice(*match.span())]).split())
        prices.append(
            (
                written + (scale[0].upper() if scale and len(scale[0]) == 1 else scale[0] if scale else ""),
                role,
            )
        )
    return prices


def current_price_text(matches: Sequence[Element]) -> str | None:
    """From the first match that is not a former price, and the matches beside it. Later ones are other goods."""
    first = next((each for each in matches if role_of(each) > PriceRole.OTHER), None)
    if first is None:
        return None
    prices = prices_in([each for each in matches if each.parent is first.parent])
    text, role = max(prices, key=lambda price: price[1], default=(None, PriceRole.FORMER))
    return text if role > PriceRole.OTHER else None
