"""A page's letters and digits as one string, in which a value is found whatever tags and spaces split it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from weakref import WeakKeyDictionary

from turbohtml import Element, Node, Text

from webjig.authoring.learn.fields.matching import alphanumeric
from webjig.page.page import Page

UNSEEN_TAGS = ("script", "style", "template", "noscript", "svg", "iframe")
_NO_DATA = frozenset({"style", "srcset", "d", "points", "onclick", "sizes"})


class TextIndex:
    def __init__(self, root: Element | None) -> None:
        self.nodes: list[Text] = []  # those with a letter or a digit
        self.starts: list[int] = []
        self.spans: dict[Element, tuple[int, int]] = {}
        self.attributes: list[tuple[Element, str, str]] = []
        pieces: list[str] = []
        length = 0
        pending: list[tuple[Element, int, Iterator[Node]]] = [(root, 0, iter(root.children))] if root else []
        while pending:
            for node in pending[-1][2]:
                if type(node) is Text and (piece := alphanumeric(node.data)):
                    self.nodes.append(node)
                    self.starts.append(length)
                    pieces.append(piece)
                    length += len(piece)
                elif type(node) is Element and node.tag not in UNSEEN_TAGS:
                    pending.append((node, length, iter(node.children)))
                    self.attributes += attributes_of(node)
                    break
            else:
                element, start, _ = pending.pop()
                self.spans[element] = start, length
        self.text = "".join(pieces)

    def span(self, element: Element) -> tuple[int, int]:
        return self.spans.get(element, (0, 0))

    def length(self, element: Element) -> int:
        start, end = self.span(element)
        return end - start

    def letters(self, element: Element) -> str:
        return self.text[slice(*self.span(element))]

    def node_at(self, offset: int) -> Text:
        return self.nodes[bisect_right(self.starts, offset) - 1]

    def nodes_in(self, element: Element) -> list[Text]:
        start, end = self.span(element)
        return self.nodes[bisect_left(self.starts, start) : bisect_left(self.starts, end)]

    def occurrences(self, needle: str, root: Element) -> Iterator[tuple[Element, int]]:
        """The smallest element around each, and where it starts."""
        start, end = self.span(root)
        while needle and (start := self.text.find(needle, start, end)) >= 0:
            for element in self.node_at(start).ancestors:
                if isinstance(element, Element) and self.span(element)[1] >= start + len(needle):
                    yield element, start
                    break
            start += 1 if len(needle) < 8 else len(needle)  # in "1 11", the first "11" is not the one

    def nearest_text(self, example: str) -> str | None:
        needle = example.casefold()[:300]
        texts = sorted({" ".join(node.data.split())[:300] for node in self.nodes})
        matchers = [(SequenceMatcher(None, text.casefold(), needle), text) for text in texts]
        likely = sorted(matchers, key=lambda pair: -pair[0].quick_ratio())[:20]
        return max(likely, key=lambda pair: pair[0].ratio())[1] if likely else None


def attributes_of(element: Element) -> list[tuple[Element, str, str]]:
    values = ((name, (element.attr(name) or "").strip()) for name in element.attrs if name not in _NO_DATA)
    return [(element, name, value) for name, value in values if 0 < len(value) < 2000]


_INDEXES: WeakKeyDictionary[Page, TextIndex] = WeakKeyDictionary()


def index_of(page: Page) -> TextIndex:
    if page not in _INDEXES:
        _INDEXES[page] = TextIndex(page.tree.root)
    return _INDEXES[page]
