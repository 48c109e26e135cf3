"""Joining the lines of a PDF file into paragraphs, headings and list items, by their size and position."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

_BULLET = re.compile(r"[•◦▪▫■●○‣∙·\x7f\uf0a7\uf0b7]\s*|[-–*]\s+")
_NUMBERED = re.compile(r"\(?(?:\d{1,3}|[a-z])[.)]\s")
_SENTENCE_END = re.compile(r"""[.!?:。！？]["'”’)]?$""")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_PAGE_NUMBER = re.compile(r"\W*(?:page )?#(?:\s*(?:/|of)\s*#)?\W*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    left: float
    right: float
    baseline: float  # from the bottom of the page
    size: float
    is_bold: bool


@dataclass(frozen=True)
class Paragraph:
    tag: str  # p, li, h1 to h6, or header or footer for what is repeated at the edge of the pages
    text: str


def paragraphs_by_page(pages: list[list[Line]]) -> list[list[Paragraph]]:
    margins = _running_lines(pages)
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size > 1.12 * body_size), reverse=True)
    spacing = _line_spacing(pages, body_size)
    words = {word.lower() for lines in pages for line in lines for word in re.findall(r"\w+-\w+", line.text)}

    def paragraph(lines: list[Line]) -> Paragraph:
        first, text = lines[0], _joined(lines, words)
        if first in margins:
            return Paragraph(margins[first], text)
        if first.size in larger and len(text) <= 200:
            return Paragraph(f"h{min(larger.index(first.size) + 1, 6)}", text)
        if (bullet := _BULLET.match(text)) and text[bullet.end() :]:
            return Paragraph("li", text[bullet.end() :])
        if (
            len(lines) == 1
            and first.is_bold
            and first.size >= body_size
            and len(text) <= 80
            and text[-1] not in ".,"
        ):
            return Paragraph(f"h{min(len(larger) + 1, 6)}", text)
        return Paragraph("p", text)

    return [[paragraph(group) for group in _groups(lines, spacing, margins)] for lines in pages]


def _running_lines(pages: list[list[Line]]) -> dict[Line, str]:
    """Page numbers, and the headers and footers that most pages repeat."""
    edges: list[tuple[Line, str, tuple[str, int]]] = []
    for lines in pages:
        top, bottom = (pick((line.baseline for line in lines), default=0) for pick in (max, min))
        for line in lines:
            if top != bottom and min(top - line.baseline, line.baseline - bottom) < 1:
                shape = (re.sub(r"\d+", "#", line.text), round(line.baseline))
                edges.append((line, "header" if top - line.baseline < 1 else "footer", shape))
    counts = Counter(shape for _, _, shape in edges)
    sizes = Counter(line.size for lines in pages for line in lines)
    usual = sizes.most_common(1)[0][0]
    return {
        line: tag
        for line, tag, shape in edges
        if counts[shape] >= max(2, len(pages) / 3)
        and (_PAGE_NUMBER.fullmatch(shape[0]) or (line.size <= usual and _stands_apart(line, pages)))
    }


def _stands_apart(line: Line, pages: list[list[Line]]) -> bool:
    """Whether no page has other text within two lines of it. The rows of a long table look alike too."""
    distances = (abs(other.baseline - line.baseline) for lines in pages[:3] for other in lines)
    return not any(1 < distance < 2 * line.size for distance in distances) and not _SENTENCE_END.search(
        line.text
    )


def _line_spacing(pages: list[list[Line]], body_size: float) -> float:
    """The distance between the lines of a paragraph, in font sizes."""
    drops = Counter(
        round((above.baseline - below.baseline) / body_size, 1)
        for lines in pages
        for above, below in pairwise(lines)
        if above.size == below.size == body_size
        and not _SENTENCE_END.search(above.text)
        and len(above.text) > 25
    )
    return next((drop for drop, _ in drops.most_common() if 0.9 <= drop <= 2.5), 1.25)


def _groups(lines: list[Line], spacing: float, margins: dict[Line, str]) -> list[list[Line]]:
    groups: list[list[Line]] = []
    for at, line in enumerate(lines):
        nearby = lines[max(at - 6, 0) : at + 6]
        if (
            groups
            and line not in margins
            and groups[-1][0] not in margins
            and _continues(groups[-1], line, spacing, nearby)
        ):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _continues(group: list[Line], line: Line, spacing: float, nearby: list[Line]) -> bool:
    above = group[-1]
    drop = (above.baseline - line.baseline) / line.size
    has_ended = bool(_SENTENCE_END.search(above.text))
    if abs(above.size - line.size) > 0.1 * line.size or _BULLET.match(line.text):
        return False
    if abs(drop) < 0.5:  # the rest of the same line
        return True
    if drop < 0:  # the top of the next column
        return not has_ended and line.left > above.right and line.text[0].islower()
    if drop > 1.2 * spacing or (above.is_bold != line.is_bold and not line.text[0].islower()):
        return False
    if line.text[0].islower() and not _NUMBERED.match(line.text):
        return True
    if has_ended and (
        _NUMBERED.match(line.text) or (len(group) > 1 and line.left > above.left + 0.8 * line.size)
    ):
        return False
    # A line was ended on purpose if the next one's first word would have fitted on it.
    margin = max(
        other.right
        for other in (above, *nearby)
        if other.size == above.size and abs(other.left - above.left) < 5 * line.size
    )
    word = 1 if _UNSPACED.match(line.text) else len(line.text.split()[0]) + 1
    has_room = margin - above.right > word * (line.right - line.left) / len(line.text) + 2 * line.size
    is_narrow = margin - above.left < 15 * line.size and above.size <= min(other.size for other in nearby)
    return not (has_room or is_narrow)


def _joined(lines: list[Line], hyphenated_words: set[str]) -> str:
    pieces = [lines[0].text]
    for line in lines[1:]:
        last = pieces[-1]
        if start := re.search(r"\w+-$", last[-50:]):
            rest = re.match(r"\w*", line.text)
            whole = f"{start[0]}{rest[0] if rest else ''}".lower()
            # The hyphen only broke a word, unless the document has that word with a hyphen elsewhere.
            if line.text[0].islower() and whole not in hyphenated_words:
                pieces[-1] = last[:-1]
        elif not (_UNSPACED.match(last[-1]) and _UNSPACED.match(line.text)):
            pieces.append(" ")
        pieces.append(line.text)
    return "".join(pieces)
