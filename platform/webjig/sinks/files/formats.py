"""The formats of files."""

import io
from collections.abc import Iterable
from typing import IO, Any

from webjig.errors import MissingPartError, UsageError
from webjig.sinks.contract import FieldTypes, RecordJson
from webjig.sinks.files.json_and_csv import json_array, json_lines, spreadsheet_csv

_TEXT_FORMATS = {"jsonl": json_lines, "json": json_array, "csv": spreadsheet_csv}
FILE_FORMATS = (*_TEXT_FORMATS, "xlsx", "parquet")


def write_records(records: Iterable[RecordJson], types: FieldTypes, format: str, stream: IO[Any]) -> None:
    is_text = isinstance(stream, io.TextIOBase)
    if format in _TEXT_FORMATS:
        for chunk in _TEXT_FORMATS[format](records):
            stream.write(chunk.decode() if is_text else chunk)
        return
    if is_text or stream.isatty():
        raise UsageError(f"{format} is not text: write it to a file, as with -o records.{format}")
    try:
        if format == "xlsx":
            from webjig.sinks.files.xlsx import write_xlsx as write
        else:
            from webjig.sinks.files.parquet import write_parquet as write
    except ImportError:
        raise MissingPartError.extra(f"a .{format} file", format) from None
    write(records, types, stream)
