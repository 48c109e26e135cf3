"""What a reader sees in an element, as one line, as lines, or as markup."""

import copy
import re
from collections.abc import Callable, Iterator

from turbohtml import Element, Node, Text

_UNSEEN = frozenset({"script", "style", "template", "noscript", "noembed", "noframes", "iframe"})
_MAYBE_UNSEEN = _UNSEEN | {"title", "desc"}
_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"})
_CELLS = frozenset({"td", "th"})
_BLOCKS = _PARAGRAPHS | frozenset(
    "address article aside body caption center dd details dialog dir div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form head header hgroup hr html legend li listing main menu nav ol optgroup option search "
    "section summary table tbody tfoot thead title tr ul xmp".split()
)
_PARTING = _BLOCKS | _CELLS | {"br"}
_NOT_INLINE_TEXT = _PARTING | _MAYBE_UNSEEN
_PREFORMATTED = frozenset({"pre", "textarea", "listing", "xmp", "plaintext"})
_URL_ATTRIBUTES = ("href", "src", "action", "poster", "cite", "data-src")
_SPACES = re.compile(r"\s+")
_SRCSET_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s*([^,]*))")


def _is_unseen(element: Element) -> bool:
    return element.tag in _UNSEEN or element.closest("svg") is not None  # an icon's title is not drawn


def _walk(root: Node) -> Iterator[tuple[str, str | None, bool]]:
    """(text, None, _) for text, and ("", tag, entering) at both ends of an element."""
    stack: list[tuple[str, Iterator[Node]]] = [("", iter(root.children))]
    while stack:
        for node in stack[-1][1]:
            if type(node) is Text:
                yield node.data, None, False
            elif type(node) is Element and not (node.tag in _MAYBE_UNSEEN and _is_unseen(node)):
                yield "", node.tag, True
                stack.append((node.tag, iter(node.children)))
                break
        else:
            yield "", stack.pop()[0], False


def _is_source(node: Node) -> bool:
    return type(node) is Element and node.tag in ("script", "style")


def text_of(node: Node) -> str:
    """One line: scripts left out, blocks separated by a space, white space collapsed."""
    if _is_source(node):
        return node.text.strip()
    for inner in node.iter_elements():
        if inner.tag in _NOT_INLINE_TEXT:
            return " ".join(
                "".join([" " if tag in _PARTING else text for text, tag, _ in _walk(node)]).split()
            )
    text = node.text.strip() if len(node) else ""
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def lines_of(node: Node, keep_breaks: bool = False) -> str:
    """The text with a line for each block or <br>, a blank line between paragraphs, and <pre> kept."""
    if _is_source(node):
        return node.text.strip()
    around = (node, *node.ancestors)
    preformatted = int(keep_breaks or any(type(n) is Element and n.tag in _PREFORMATTED for n in around))
    pieces: list[str] = []
    breaks, space = 0, False  # owed before the next text
    for text, tag, entering in _walk(node):
        if tag is None:
            words = text if preformatted else _SPACES.sub(" ", text)
            space = space or (not preformatted and words.startswith(" "))
            if kept := words if preformatted else words.strip(" "):
                if pieces:
                    breaks = max(0, breaks - pieces[-1].endswith("\n"))
                    pieces.append("\n" * breaks or " " * (space and not pieces[-1].endswith("\n")))
                pieces.append(kept)
                breaks, space = 0, not preformatted and words.endswith(" ")
        elif tag == "br":
            if preformatted and entering:
                pieces.append("\n")
            else:
                breaks += entering
        elif tag in _BLOCKS:
            breaks = max(breaks, 2 if tag in _PARAGRAPHS else 1)
        elif tag in _CELLS:
            space = True
        if tag in _PREFORMATTED:
            preformatted += 1 if entering else -1
    return re.sub(r"\A\s*\n", "", "".join(pieces)).rstrip()


def srcset_candidates(srcset: str) -> list[tuple[str, str]]:
    """Each URL of a srcset with its descriptor, such as "2x" or ""."""
    return [(url, descriptor.strip()) for url, descriptor in _SRCSET_CANDIDATE.findall(srcset)]


def markup_of(element: Element, resolve: Callable[[str], str | None]) -> str:
    """The element's markup, with its links made absolute."""
    clone = copy.deepcopy(element)
    for inner in clone.iter_elements(include_self=True):
        for name in _URL_ATTRIBUTES:
            if (value := inner.attr(name)) is not None:
                inner.attrs[name] = resolve(value) or value
        if srcset := inner.attr("srcset"):
            candidates = (f"{resolve(url) or url} {size}".strip() for url, size in srcset_candidates(srcset))
            inner.attrs["srcset"] = ", ".join(candidates)
    return clone.html
