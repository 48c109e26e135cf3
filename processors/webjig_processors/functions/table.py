"""A table of an HTML page, a CSV file or a workbook, as a list of objects."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

from turbohtml import Element

from webjig.plugin import Context, CssQuery, Page, function
from webjig.plugin.helpers import (
    MOST_ITEMS,
    cell_text,
    csv_rows,
    hidden_descendants,
    text_of,
    title_rows,
    without,
    workbook_rows,
)
from webjig_processors.functions.selecting import THE_PAGE, matches

_WIDEST_SPAN = 1000  # as in browsers
_CSV_NAME = re.compile(r"\.[ct]sv\b", re.IGNORECASE)
_SPAN = re.compile(r"\s*\+?(\d{1,9})", re.ASCII)


class _Cell(NamedTuple):
    text: str
    is_heading: bool
    value: Any = None  # a sheet's number or boolean


class _Row(NamedTuple):
    cells: list[_Cell | None]  # by column; a spanning cell is in each of its columns
    in_head: bool

    @property
    def is_heading(self) -> bool:
        """Whether it has only <th>, but for an empty corner."""
        cells = [cell for cell in self.cells if cell]
        corner = cells[0] if not cells[0].text else None
        return cells[-1].is_heading and all(cell.is_heading or cell is corner for cell in cells)

    @property
    def is_banner(self) -> bool:
        return len(self.cells) > 1 and all(cell is self.cells[0] for cell in self.cells)

    @property
    def values(self) -> list[Any]:
        return [cell and (cell.text if cell.value is None else cell.value) for cell in self.cells]


def _children(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent.children if type(child) is Element and child.tag in tags]


def _span(cell: Element, name: str) -> int:
    written = cell.attr(name)
    return int(digits[1]) if written and (digits := _SPAN.match(written)) else 1


def _check_size(cells: int) -> None:
    if cells > MOST_ITEMS:
        raise ValueError(f"with its spans filled in, the table has more than {MOST_ITEMS:,} cells")


def _rows(table: Element) -> Iterator[_Row]:
    """The table's own rows, in the order shown. A row span ends with its <thead>, <tbody> or <tfoot>."""
    groups = [*_children(table, "thead"), table, *_children(table, "tbody"), *_children(table, "tfoot")]
    size = 0
    for group in groups:
        rows = _children(group, "tr")
        # By column: a cell from above, and the row that it stops at.
        hanging: dict[int, tuple[_Cell, int]] = {}
        for number, row in enumerate(rows):
            hanging = {column: held for column, held in hanging.items() if held[1] > number}
            cells: list[_Cell | None] = []
            for element in _children(row, "td", "th"):
                while len(cells) in hanging:
                    cells.append(hanging[len(cells)][0])
                cell = _Cell(text_of(element), element.tag == "th")
                height = _span(element, "rowspan") or len(rows)
                for _ in range(min(_span(element, "colspan") or 1, _WIDEST_SPAN)):
                    if height > 1:
                        hanging[len(cells)] = (cell, number + height)
                    cells.append(cell)
                _check_size(size + len(cells))
            for column in range(len(cells), max(hanging, default=-1) + 1):
                cells.append(hanging[column][0] if column in hanging else None)
            size += len(cells)
            _check_size(size)
            if cells:
                yield _Row(cells, group.tag == "thead")


def _heading_count(rows: list[_Row]) -> int:
    if rows[0].in_head:
        return next((number for number, row in enumerate(rows) if not row.in_head), len(rows))
    count = 0
    for number, row in enumerate(rows):
        if row.is_banner and not count:  # a title above the headings
            continue
        if not row.is_heading or row.is_banner:
            break
        count = number + 1
    return min(count, 1) if count == len(rows) else count


def _names(headings: list[_Row], width: int) -> list[str]:
    """A different name for each column: its headings from the top down, else its number from 1."""
    headings = [row for row in headings if not row.is_banner] or headings[-1:]
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for column in range(width):
        above = [row.cells[column] for row in headings if column < len(row.cells)]
        name = first = " ".join(dict.fromkeys(cell.text for cell in above if cell and cell.text)) or str(
            column + 1
        )
        while name in names:
            repeats[first] = repeats.get(first, 1) + 1
            name = f"{first} {repeats[first]}"
        names[name] = None
    return list(names)


@function(
    page='<table><tr><th>Size<th>Colour<tr><td rowspan="2">S<td>red<tr><td>blue</table>',
    examples={
        "table('table')": [{"Size": "S", "Colour": "red"}, {"Size": "S", "Colour": "blue"}],
        "table('table', headings=['size', 'colour'])[0]": {"size": "S", "colour": "red"},
    },
)
def table(
    context: Context,
    css: CssQuery = "table",
    html: str | None = THE_PAGE,
    headings: int | list[Any] | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
) -> list[dict[str, Any]]:
    """Reads the first table that `css` selects or contains, as a list of objects keyed by its headings.

    The headings come from `<thead>`, or else from the first rows of `<th>` cells. Set `headings` to a
    number of rows, or to a list of names, to choose them. Stacked headings are joined by a space, a
    repeated one is numbered ("Price 2"), and a column with no heading is named by its number, from 1.

    A cell that spans rows or columns is repeated, and a missing cell is null. Content hidden by an
    attribute or an inline style is left out. If there is no table, the list is empty.

    It also reads a CSV or XLSX response. `sheet` is a name, or a number from 1. A CSV file's
    `separator` is detected automatically. See [documents](documents.md).
    """
    if separator is not None and len(separator) != 1:
        raise ValueError("the separator must be one character")
    values = _file_values(context.page, sheet, separator) if html is THE_PAGE else None
    if values is not None:
        rows = _file_rows(values, headings)
    else:
        elements = (match for match in matches(context, "css", css, html) if isinstance(match, Element))
        found = next((inner for element in elements if (inner := _table_at(element)) is not None), None)
        rows = [] if found is None else list(_rows(_shown(found)))
    if not rows:
        return []
    count = max(headings, 0) if isinstance(headings, int) else _heading_count(rows)
    head, body = rows[:count], rows[count:]
    # Long tables repeat their headings.
    repeated = {tuple(row.values) for row in head}
    body = [row for row in body if not (row.is_heading and tuple(row.values) in repeated)]
    # A note may span more columns than there are.
    width = max((len(row.cells) for row in rows if not row.is_banner), default=1)
    if isinstance(headings, list):
        if not all(isinstance(name, str) for name in headings):
            raise ValueError("headings must be a number, or a list of names")
        head, width = [_Row([_Cell(name, True) for name in headings], True)], len(headings)
    _check_size(width * len(rows))
    names = _names(head, width)
    return [dict(zip(names, row.values + [None] * (width - len(row.cells)), strict=False)) for row in body]


def _file_values(page: Page, sheet: str | int | None, separator: str | None) -> list[list[Any]] | None:
    """None if the page is neither a workbook nor a CSV file."""
    if page.document_format == "XLSX":
        return workbook_rows(page.content, sheet)
    if page.document_format == "PDF":
        raise ValueError("tables in a PDF file are not recognised; select its paragraphs instead")
    # Servers label CSV as HTML, and a first cell may look like the start of JSON.
    is_named = _CSV_NAME.search(f"{urlsplit(page.url).path} {page.headers.get('content-disposition', '')}")
    is_mislabelled = is_named and page.kind in ("html", "json") and not page.text.lstrip().startswith("<")
    return csv_rows(page.text, separator) if page.kind == "text" or is_mislabelled else None


def _file_rows(values: list[list[Any]], headings: int | list[Any] | None) -> list[_Row]:
    """The first row that is no title has the headings, unless the caller counts them."""
    values = values if isinstance(headings, int) else values[title_rows(values) :]
    return [
        _Row([_Cell(cell_text(value), row == values[0], value) for value in row], in_head=number == 0)
        for number, row in enumerate(values)
    ]


def _shown(table: Element) -> Element:
    return cast(Element, without(table, hidden_descendants(table)))


def _table_at(element: Element) -> Element | None:
    if element.tag in ("thead", "tbody") and isinstance(element.parent, Element):
        return element.parent
    return element if element.tag == "table" else element.select_one("table")
