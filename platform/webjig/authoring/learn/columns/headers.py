"""The header of a cell's column."""

import re

from turbohtml import Element

from webjig.authoring.learn.lists.row_spans import spanned_cells
from webjig.authoring.learn.markup import children_of, elements_above, is_header_row, names_of
from webjig.page.text import text_of


def header_of(cell: Element) -> str | None:
    if label := cell.attr("data-label") or cell.attr("data-title"):
        return label
    table, row = cell.closest("table"), cell.parent
    if not isinstance(row, Element):
        return None
    if table is None or cell.tag not in ("td", "th"):
        return _grid_header_of(cell, row)
    cells, found = _by_column(row), None
    for candidate in table.select("tr")[:4]:
        if candidate is row or cell not in cells:
            break
        headers = _by_column(candidate)
        if is_header_row(candidate) and len(headers) == len(cells) and len(set(headers)) > 1:
            header = headers[cells.index(cell)]
            found = text_of(header) or header.attr("title") or found
    return found


def _by_column(row: Element) -> list[Element]:
    """Each cell, once for each column that it spans."""
    spans = ((cell, cell.attr("colspan") or "1") for cell in spanned_cells(row) or children_of(row))
    return [cell for cell, span in spans for _ in range(min(50, int(span)) if span.isdecimal() else 1)]


def _grid_header_of(cell: Element, row: Element) -> str | None:
    """In a table made of <div>s, from a like row of plain words in a block before the rows."""
    cells, holders = children_of(row), [*elements_above(row)[:1], row]
    before = [node for each in holders for node in each.previous_siblings if isinstance(node, Element)]
    for candidate in (each for own in before[:2] + before[-1:] for each in [own, *children_of(own)[:2]]):
        headers = children_of(candidate)
        is_plain = not re.search(r"\d", candidate.text) and all(len(text_of(each)) < 30 for each in headers)
        is_marked = any("head" in names_of(each) for each in [candidate, *elements_above(candidate)[:1]])
        is_first_row = candidate.parent is row.parent and all(map(text_of, headers))
        is_unlike_rows = (
            not candidate.select_one("a[href]") and row.select_one("a[href]") and re.search(r"\d", row.text)
        )
        if len(headers) == len(cells) > 2 and is_plain and (is_marked or (is_first_row and is_unlike_rows)):
            return text_of(headers[cells.index(cell)]) or None
    return None
