"""How much running text, and how much link text, each part of a page has."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from turbohtml import Element, Text

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCK_TAGS = HEADINGS | frozenset(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form header hgroup html li main nav ol p pre section summary table tbody td tfoot th thead tr "
    "ul".split()
)
_DENSE_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SENTENCE_END = re.compile(r"""[.!?。！？।؟][\s"'”’»)」]*$""")


def size_of(text: str) -> int:
    """The length of a text. A Chinese, Japanese or Korean character says as much as several letters."""
    length = len(" ".join(text.split()))
    return length if text.isascii() else length + 2 * len(_DENSE_SCRIPT.findall(text))


def letters(text: str) -> str:
    """For comparing texts whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def parents_of(element: Element) -> list[Element]:
    """The nearest first."""
    return [node for node in element.ancestors if isinstance(node, Element)]


def common_ancestor(elements: list[Element]) -> Element:
    lineages = [[*reversed(parents_of(element)), element] for element in elements]
    shared: list[Element] = [level[0] for level in zip(*lineages, strict=False) if len(set(level)) == 1]
    return shared[-1]


@dataclass(eq=False)
class Block:
    """The text that is directly in a block-level element, and not in a block inside it."""

    element: Element
    text: str = ""
    link_text: str = ""

    @cached_property
    def size(self) -> int:
        return size_of(self.text)

    @cached_property
    def link_size(self) -> int:
        return size_of(self.link_text)

    @cached_property
    def prose_size(self) -> int:
        """Its size if it reads as sentences; 0 for a heading, a label or a row of links."""
        own = self.size - self.link_size
        if self.element.tag in HEADINGS or own < 0.4 * self.size:
            return 0
        return own if own >= (25 if _SENTENCE_END.search(self.text[-20:]) else 80) else 0


def blocks_in(root: Element) -> list[Block]:
    """Those that have text, in the order in which their text starts."""
    found: dict[Element, tuple[list[str], list[str]]] = {}
    pending = [(node, root, False) for node in reversed(list(root.children))]
    while pending:
        node, owner, is_linked = pending.pop()
        if type(node) is Text:
            if owner in found or node.data.strip():
                texts, link_texts = found.setdefault(owner, ([], []))
                texts.append(node.data)
                if is_linked:
                    link_texts.append(node.data)
        elif type(node) is Element:
            if owner in found and (node.tag == "br" or node.tag in BLOCK_TAGS):
                found[owner][0].append(" ")
            owner = node if node.tag in BLOCK_TAGS else owner
            is_linked = is_linked or (node.tag == "a" and "href" in node.attrs)
            pending += [(child, owner, is_linked) for child in reversed(list(node.children))]
    return [
        Block(element, " ".join("".join(texts).split()), "".join(link_texts))
        for element, (texts, link_texts) in found.items()
    ]


class Totals:
    """The sums over the blocks at or under each element."""

    def __init__(self, root: Element) -> None:
        self.blocks = blocks_in(root)
        self.size = Counter({block.element: block.size for block in self.blocks})
        self.links = Counter({block.element: block.link_size for block in self.blocks})
        self.prose = Counter({block.element: block.prose_size for block in self.blocks})
        for element in reversed(list(root.iter_elements())):
            if self.size[element] and isinstance(parent := element.parent, Element):
                for sums in (self.size, self.links, self.prose):
                    sums[parent] += sums[element]
