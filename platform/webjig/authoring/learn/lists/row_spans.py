"""Tables in which a cell spans several rows, so that a cell's position does not give its column."""

from functools import lru_cache

from turbohtml import Element

from webjig.authoring.learn.markup import children_of


def _span(cell: Element, name: str) -> int:
    written = cell.attr(name) or ""
    return max(1, min(1000, int(written))) if written.isdecimal() else 1


@lru_cache(maxsize=8)
def _rows_of(body: Element) -> dict[Element, list[Element]]:
    if body.select_one(":scope > tr > [rowspan]:not([rowspan='1'])") is None:
        return {}
    rows: dict[Element, list[Element]] = {}
    open_cells: dict[int, tuple[Element, int]] = {}  # by column: the cell, and the first row that is past it
    for number, row in enumerate(children_of(body)):
        open_cells = {column: pair for column, pair in open_cells.items() if pair[1] > number}
        column = 0
        for cell in children_of(row):
            while column in open_cells:
                column += 1
            for _ in range(min(50, _span(cell, "colspan"))):
                open_cells[column] = cell, number + _span(cell, "rowspan")
                column += 1
        rows[row] = list(dict.fromkeys(open_cells[column][0] for column in sorted(open_cells)))
    # Where every row has the same spans, as in records of two rows, positions hold.
    sizes = {len(children_of(row)) for row in rows}
    is_alternating = len(sizes) == 2 and all(
        (len(children_of(row)) == max(sizes)) == (number % 2 == 0) for number, row in enumerate(rows)
    )
    return {} if is_alternating else rows


def spanned_cells(row: Element | None) -> list[Element] | None:
    """The row's cells with those that reach into it from above. None in a table that has no such cells."""
    if row is None or row.tag != "tr" or not isinstance(row.parent, Element):
        return None
    return _rows_of(row.parent).get(row)


def column_of(element: Element) -> int | None:
    """Of the cell that it is in, if the table has spans."""
    cell = element.closest("td, th")
    cells = spanned_cells(cell.closest("tr")) if cell else None
    return cells.index(cell) if cell and cells and cell in cells else None
