"""The rows of a CSV file or a sheet, and where its headings are."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from webjig import limits
from webjig.errors import LimitError, StepError

Value = str | int | float | bool
_SEPARATORS = "\t;,|"  # where two fit equally well, the earlier is less likely to be part of a value
_NAMED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])"?\r?\n')  # as Excel understands it
_SAMPLE_ROWS = 200


def cell_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def without_margins(rows: list[list[Value]]) -> list[list[Value]]:
    """Without empty rows, and without empty columns at either side."""
    filled = [
        (row, places) for row in rows if (places := [at for at, value in enumerate(row) if value != ""])
    ]
    first = min((places[0] for _, places in filled), default=0)
    last = max((places[-1] for _, places in filled), default=0)
    return [row[first : last + 1] for row, _ in filled]


def title_rows(rows: list[list[Value]]) -> int:
    """How many rows above the headings are titles or notes. They have fewer values than the table's rows."""
    counts = [sum(value != "" for value in row) for row in rows[:_SAMPLE_ROWS]]
    if not counts:
        return 0
    usual = max(Counter(counts).items(), key=lambda pair: (pair[1] * pair[0], pair[0]))[0]
    return next(at for at, count in enumerate(counts) if count > usual / 2)


def csv_rows(text: str, separator: str | None = None) -> list[list[Value]]:
    """Cells are trimmed. Unless it is given, the separator is the one that gives the most rows one width."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.SITEMAP_BYTES))
    text = text.rstrip("\x1a")
    skipped = 0
    if named := _NAMED_SEPARATOR.match(text):
        text, separator, skipped = text[named.end() :], separator or named[1], 1
    separator = separator or max(_SEPARATORS, key=lambda each: _fit(text[:200_000], each))
    rows: list[list[Value]] = []
    cells, line = 0, 1
    # A last row of our own shows whether a quote was left open, which would swallow the rows after it.
    reader = _reader(f"{text}\n\ufdd0", separator)
    for row in reader:
        if row and row[-1].endswith("\ufdd0"):
            if row != ["\ufdd0"]:
                raise StepError(f"the CSV file has a quote on line {line + skipped} that is never closed")
            break
        cells += len(row)
        if cells > limits.DOCUMENT_CELLS:
            raise LimitError(f"the CSV file has more than {limits.DOCUMENT_CELLS:,} cells")
        rows.append([cell.strip() for cell in row])
        line = reader.line_num + 1
    return without_margins(rows)


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=separator != " ")


def _fit(text: str, separator: str) -> tuple[float, int]:
    """The share of rows that have the commonest width, and how few stray quotes are left."""
    rows = [
        row
        for row in islice(_reader(text, separator), _SAMPLE_ROWS)
        if any(row) and not row[0].startswith("#")
    ]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return (0.5, 0) if separator == "\t" else (0, 0)  # one column, whose values may hold a comma
    width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    if (
        len(rows[0]) == 1
        and width == 2
        and all(re.fullmatch(r"-?[\d.]+,\d+", ",".join(row)) for row in rows[1:])
    ):
        return 0, 0  # one column of amounts with a decimal comma
    return count / len(rows), -sum(cell.count('"') % 2 for row in rows for cell in row)
