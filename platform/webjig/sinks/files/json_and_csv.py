"""Writing records as JSON Lines, JSON or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from webjig.sinks.contract import RecordJson
from webjig.sinks.files.spool import spooled

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def json_lines(records: Iterable[RecordJson]) -> Iterator[bytes]:
    for record in records:
        yield msgspec.json.encode(record) + b"\n"


def json_array(records: Iterable[RecordJson]) -> Iterator[bytes]:
    yield b"["
    for position, record in enumerate(records):
        yield (b",\n" if position else b"\n") + msgspec.json.encode(record)
    yield b"\n]\n"


def spreadsheet_csv(records: Iterable[RecordJson]) -> Iterator[bytes]:
    with spooled(records) as spool:
        line = io.StringIO()
        writer = csv.writer(line)

        def row(values: Iterable[Any]) -> bytes:
            line.seek(0)
            line.truncate()
            writer.writerow(map(cell, values))
            return line.getvalue().encode()

        yield "\ufeff".encode() + row(spool.columns)  # without the mark, Excel reads a legacy encoding
        for record in spool:
            yield row(map(record.get, spool.columns))


def cell(value: Any) -> str:
    """A value as the text of a cell, which no spreadsheet takes for a formula."""
    if not isinstance(value, str):
        return "" if value is None else msgspec.json.encode(value).decode()
    text = value.replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
