"""Writing records as an Excel workbook, within Excel's limits."""

import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import accumulate
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from webjig.errors import WebjigError
from webjig.sinks.columns import as_text, kind_of_value
from webjig.sinks.contract import FieldTypes, RecordJson
from webjig.sinks.files.spool import spooled

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767  # in UTF-16 units
EXACT_IN_EXCEL = 10**15
FIRST_DAY = "1900-03-01"  # before it, Excel's calendar is wrong or ends


def write_xlsx(records: Iterable[RecordJson], types: FieldTypes, stream: IO[bytes]) -> None:
    widths: dict[str, int] = {}
    with spooled(_measured(records, widths)) as spool, tempfile.TemporaryDirectory() as folder:
        headings = [
            f"{name} ({part + 1})" if part else name
            for name in spool.columns
            for part in range(widths.get(name, 1))
        ]
        if len(headings) > SHEET_COLUMNS:
            raise WebjigError(
                f"the records need {len(headings):,} columns, and Excel has {SHEET_COLUMNS:,}:"
                " choose a --model or a --template, or another format"
            )
        starts = accumulate((widths.get(name, 1) for name in spool.columns), initial=0)
        column_of = dict(zip(spool.columns, starts, strict=False))
        book = Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheets = _Sheets(book, headings)
        for record in spool:
            sheets.next_row()
            declared = types.get(record["_model"], {})
            for name, value in record.items():
                if value is not None:
                    sheets.put(column_of[name], value, declared.get(name, "datetime") == "datetime")
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, which callers know how to report


def _measured(records: Iterable[RecordJson], widths: dict[str, int]) -> Iterator[RecordJson]:
    """Notes in `widths` the fields that need more than one cell."""
    for record in records:
        for name, value in record.items():
            if isinstance(value, str | list | dict) and (cells := len(_pieces(as_text(value)))) > 1:
                widths[name] = max(cells, widths.get(name, 1))
        yield record


def _pieces(text: str) -> list[str]:
    if len(text) <= CELL_LENGTH // 2:
        return [text]
    pieces, start = [], 0
    while start < len(text):
        units = text[start : start + CELL_LENGTH].encode("utf-16-le")[: 2 * CELL_LENGTH]
        pieces.append(units.decode("utf-16-le", "ignore"))  # half of a pair goes to the next piece
        start += len(pieces[-1])
    return pieces


class _Sheets:
    """Rows that go on in a new sheet when one is full."""

    def __init__(self, book: Any, headings: list[str]) -> None:
        self._book, self._headings = book, headings
        self._bold = book.add_format({"bold": True})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._add_sheet()

    def _add_sheet(self) -> None:
        number = len(self._book.worksheets()) + 1
        self._sheet = self._book.add_worksheet("records" if number == 1 else f"records {number}")
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(self._headings) - 1, 20)  # in a narrower one, a time shows as ####
        self._row = 0
        for column, heading in enumerate(self._headings):
            self._sheet.write_string(0, column, heading, self._bold)

    def next_row(self) -> None:
        if self._row + 1 == SHEET_ROWS:
            self._add_sheet()
        self._row += 1

    def put(self, column: int, value: Any, may_be_time: bool) -> None:
        sheet, row, kind = self._sheet, self._row, kind_of_value(value)
        if kind == "boolean":
            sheet.write_boolean(row, column, value)
        elif kind == "number" or (kind == "integer" and abs(value) < EXACT_IN_EXCEL):
            sheet.write_number(row, column, value)
        elif kind == "datetime" and may_be_time and value >= FIRST_DAY:
            sheet.write_datetime(row, column, datetime.fromisoformat(value[:-1]), self._time)
        else:
            # Unlike `write`, `write_string` never makes a formula or a link.
            for part, piece in enumerate(_pieces(as_text(value))):
                sheet.write_string(row, column + part, piece)
