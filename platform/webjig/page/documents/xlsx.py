"""The sheets of an Excel workbook, as rows of values or as HTML tables."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from html import escape
from typing import Any

import openpyxl

from webjig import limits
from webjig.errors import LimitError, StepError, suggestion
from webjig.page.documents.markup import document_html, given_title
from webjig.page.documents.rows import Value, cell_text, without_margins

_COVER_ROWS = 5  # a sheet of one column and so few rows is a title or notes, if a later one has more


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Value]]


@contextmanager
def _opened(content: bytes) -> Iterator[Any]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it skips
        workbook = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
        with closing(workbook):
            yield workbook


def _read(worksheets: list[Any]) -> Iterator[Sheet]:
    cells = 0
    for worksheet in worksheets:
        worksheet.reset_dimensions()  # some programs write wrong ones
        rows = []
        for row in worksheet.iter_rows():
            cells += len(row)
            if cells > limits.DOCUMENT_CELLS:
                raise LimitError(f"the workbook has more than {limits.DOCUMENT_CELLS:,} cells")
            if row:
                rows.append([_value(cell) for cell in row])
        yield Sheet(worksheet.title, without_margins(rows))


def _value(cell: Any) -> Value:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(timespec="seconds")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):  # a postal code or an ID
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float):  # Excel shows 15 digits, so the sum of 0.1 and 0.2 is 0.3 there
        return float(f"{value:.15g}")
    return value if type(value) is int else bool(value)


def _visible(workbook: Any) -> list[Any]:
    return [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def sheet_rows(content: bytes, name: str | int | None) -> list[list[Value]]:
    """The sheet with that name, or that number from 1; by default the first with content, or after a cover."""
    with _opened(content) as workbook:
        chosen = _visible(workbook)
        if isinstance(name, int):
            if not 1 <= name <= len(chosen):
                raise StepError(f"there is no sheet {name}; the workbook has {len(chosen)}")
            chosen = [chosen[name - 1]]
        elif name is not None:
            if name not in workbook.sheetnames:
                hint = (
                    suggestion(name, workbook.sheetnames)
                    or f"; there are {', '.join(workbook.sheetnames):.200}"
                )
                raise StepError(f"there is no sheet {name!r}{hint}")
            chosen = [workbook[name]]
        cover: list[list[Value]] = []
        for sheet in _read(chosen):
            if len(sheet.rows) > _COVER_ROWS or any(len(row) > 1 for row in sheet.rows):
                return sheet.rows
            cover = cover or sheet.rows
        return cover


def xlsx_html(content: bytes) -> str:
    with _opened(content) as workbook:
        pages = [f"<h2>{escape(sheet.name)}</h2>{_table(sheet)}" for sheet in _read(_visible(workbook))]
        return document_html(pages, given_title(workbook.properties.title))


def _table(sheet: Sheet) -> str:
    rows = ("".join(f"<td>{escape(cell_text(value))}</td>" for value in row) for row in sheet.rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
