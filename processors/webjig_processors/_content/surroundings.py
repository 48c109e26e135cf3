"""A product page's text as one string, and where each element is relative to the product's name."""

import copy
import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from math import log2

from turbohtml import Element, Text

from webjig.plugin.helpers import hidden_descendants
from webjig_processors._content import boilerplate
from webjig_processors._content.blocks import BLOCK_TAGS, common_ancestor, parents_of
from webjig_processors._content.class_words import ClassWords

_OTHER_PRODUCTS = ClassWords(
    r"similar up-?sells? cross-?sells? also-(?:bought|viewed|like) recently sponsored suggest\w*"
)
_CENTS_NAMES = ClassWords("cents? decimals? fraction minor pence")
_CENTS = re.compile(r"\d\d(?:\s?[€$£])?")
_BUY = re.compile(
    r"add to (?:\w+ )?(?:cart|bag|basket|trolley)|buy (?:it )?now|^buy$|in den (?:warenkorb|einkaufswagen)|"
    r"jetzt kaufen|au panier|^acheter|al carrello|^acquista|al carrito|a la cesta|^comprar|ao carrinho|"
    r"in winkel(?:wagen|mand)|do koszyka|do košíku|i varukorg|i (?:handle)?kurv|ostoskoriin|[iî]n co[sșş]|"
    r"kosárba|sepete ekle|в корзину|^купит[ьи]|[加放]入(?:購物車|购物车)|立即[購购]|カートに|장바구니",
    re.I,
)


class Surroundings:
    def __init__(self, body: Element, headline: Element | None) -> None:
        self.body = copy.deepcopy(body)
        pairs = zip(body.iter_elements(), self.body.iter_elements(), strict=True)
        self.headline = next((copied for original, copied in pairs if original == headline), None)
        self.body.remove("script, style, template, noscript, iframe, svg, select, textarea")
        anchor = self.body if self.headline is None else self.headline
        self.headline_lineage = {anchor, *parents_of(anchor)}
        hidden = set(hidden_descendants(self.body)) - self.headline_lineage
        self.hidden = {inner for element in hidden for inner in element.iter_elements(include_self=True)}
        self._position: dict[Element, int] = {self.body: 0}  # in the text that is not hidden
        self.pieces: list[tuple[str, Element]] = []  # each text node's words, and its parent
        self.starts: list[int] = []  # of the pieces in `text`
        self.text = self._read_text()
        self.size = Counter[Element]()  # of each element's text, which is slow to get again and again
        for words, parent in self.pieces:
            self.size[parent] += len(words)
        for element in reversed(list(self.body.iter_elements())):
            if isinstance(outer := element.parent, Element):
                self.size[outer] += self.size[element]

    def _read_text(self) -> str:
        parts: list[str] = []
        length = shown = 0
        gap = ""
        for node in self.body.descendants:
            before = node.previous_sibling
            if type(before) is Element and (before.tag in BLOCK_TAGS or before.tag == "br"):
                gap = "\n"
            if type(node) is Element:
                self._position[node] = shown
                gap = "\n" if node.tag in BLOCK_TAGS else gap
            elif type(node) is Text and type(parent := node.parent) is Element:
                gap = gap or " " * node.data[:1].isspace()
                if words := " ".join(node.data.split()):
                    gap = self._separator(gap, words, parent) if self.pieces and words[0].isdigit() else gap
                    self.pieces.append((words, parent))
                    self.starts.append(length + len(gap))
                    parts += (gap, words)
                    length += len(gap) + len(words)
                    shown += 0 if parent in self.hidden else len(words) + 1
                    gap = " " * node.data[-1].isspace()
        return "".join(parts)

    def _separator(self, gap: str, words: str, parent: Element) -> str:
        """Digits in two elements are two numbers, unless the second are the cents: 19<sup>99</sup>."""
        last, last_parent = self.pieces[-1]
        if not re.search(r"\d[.,€]?$|^[.,€]$", last):
            return gap
        if _CENTS.fullmatch(words) and (
            parent.tag == "sup"
            or _CENTS_NAMES.describe(parent)
            or last[-1] in ".,"
            or re.fullmatch(r"[^\w%]*[\d.,]+\W*\d\d[^\w%]*", common_ancestor([parent, last_parent]).text)
        ):
            return "." if last[-1].isdigit() else ""
        return "\n" if last[-1].isdigit() or (last[-1] == "€" and len(last) > 1) else gap

    def element_at(self, start: int, end: int) -> Element:
        """The smallest element that holds this part of `text`."""
        first, last = (self.pieces[bisect_right(self.starts, at) - 1][1] for at in (start, end - 1))
        return first if first == last else common_ancestor([first, last])

    @cached_property
    def buy_buttons(self) -> list[Element]:
        buttons = self.body.select('button, a, input:is([type="submit"], [type="button"]), [role="button"]')
        labels = (
            " ".join(((button.tag == "input" and button.attr("value")) or button.text).split())
            for button in buttons
        )
        return [
            button
            for button, label in zip(buttons, labels, strict=True)
            if len(label) < 60 and _BUY.search(label) and self.is_own(button)
        ]

    def is_aside(self, element: Element) -> bool:
        """Whether it is in a menu, a footer, or among other products."""
        return any(
            outer.tag == "nav" or boilerplate.holds_other_texts(outer) or _OTHER_PRODUCTS.describe(outer)
            for outer in (element, *parents_of(element))
            if outer not in self.headline_lineage
        )

    def is_own(self, element: Element) -> bool:
        return element not in self.hidden and not self.is_aside(element)

    def gap(self, one: Element, other: Element) -> int:
        return abs(self._position[one] - self._position[other])

    def nearness(self, element: Element) -> float:
        """About 2 right after the product's name, 0 a screenful away, and less further on."""
        if self.headline is None:
            return 1 - log2(1 + self._position[element] / 1000)
        distance = self._position[element] - self._position.get(self.headline, 0)
        if element in self.headline_lineage:
            distance = min(abs(distance), 200)
        distance = max(distance - self.size[self.headline], 0) if distance >= 0 else 50 - 3 * distance
        by_button = any(self.gap(element, button) < 300 for button in self.buy_buttons[:2])
        return 2 - log2(1 + distance / 200) + 0.7 * by_button
