"""The formats of files, and putting a file in place."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from webjig.errors import MissingPartError, UsageError, WebjigError
from webjig.sinks.contract import FieldTypes, RecordJson
from webjig.sinks.files.text import json_array, json_lines, spreadsheet_csv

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


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of the old one only when it is whole. A pipe or a device is written to."""
    in_place = path.is_symlink() or (path.exists() and not path.is_file())
    partial = path if in_place else path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        file = partial.open("wb")
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        if not in_place:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            partial.replace(path)
    except OSError as error:
        raise WebjigError(f"can't write {path}: {error.strerror}") from None
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
