"""Choosing an export's format, and writing one to a database."""

import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from webjig.errors import UsageError, WebjigError, suggestion, without_passwords
from webjig.sinks.contract import FieldTypes, RefusedError
from webjig.sinks.files.formats import FILE_FORMATS
from webjig.sinks.sql.target import SqlTarget
from webjig.store.bulk import chunks
from webjig.store.results.reading import CHUNK

_FORMATS = (*FILE_FORMATS, "sql")
_FORMAT_OF_SUFFIX = {name: name for name in _FORMATS} | dict.fromkeys(("db", "sqlite", "sqlite3"), "sql")
# JSON Lines in a file with such a name would pass for a damaged file of that kind.
_OTHER_SUFFIXES = re.compile(
    "duckdb|ddb|mdb|accdb|db3|xls|ods|tsv|xml|html?|pdf|ya?ml|avro|orc|arrow|feather|gz|bz2|xz|zst|zip"
)


def export_format(place: str | None, given: str | None) -> str:
    """`place` is None for a stream."""
    is_url, suffix = "://" in (place or ""), Path(place or "").suffix[1:].lower()
    if not (given or is_url) and _OTHER_SUFFIXES.fullmatch(suffix):
        raise UsageError(
            f"webjig does not write .{suffix} files: end the name with one of .{', .'.join(FILE_FORMATS)} or .db, "
            "or give --format"
        )
    format = given or ("sql" if is_url else _FORMAT_OF_SUFFIX.get(suffix, "jsonl"))
    if format not in _FORMATS:
        hint = suggestion(format, _FORMATS) or f"; there are {', '.join(_FORMATS)}"
        raise UsageError(f"there is no format {format!r}{hint}")
    if format == "sql" and (place is None or (suffix == "sql" and not is_url)):
        raise UsageError(
            "sql fills a database, and writes no script: give -o records.db, or a database's URL"
        )
    if format != "sql" and is_url:
        raise UsageError(f"{format} goes to a file, not to {without_passwords(place or '')}")
    return format


def save_in_tables(chosen: Iterable[dict[str, Any]], types: FieldTypes, target: SqlTarget) -> None:
    with closing(target):
        for batch in chunks(chosen, CHUNK):
            try:
                target.save(batch, types)
            except RefusedError as refusal:
                raise WebjigError(f"{target.name} refuses a record: {refusal}") from None
