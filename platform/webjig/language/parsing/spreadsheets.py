"""Reading a list or a table as an editor or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile
from os import PathLike

from webjig.errors import UsageError
from webjig.language.parsing.files import read_objects, read_text
from webjig.language.records.values import as_text

_VALUE_HEADINGS = ("id", "value")
_COMMENT = re.compile(r"#(?:\s|#|https?:|$)|```")
# These come along with copied text, or where files were joined.
_UNSEEN = re.compile("[\u200b\u200e\u200f\u2060\ufeff\x1a]")
_VALUE_HEADING = re.compile(r"(?i:(?:.*[\W_])?(?:id|code|value))|.*[a-z]I[dD]")
_QUOTED = re.compile(r'"[^"]*"')


def read_rows(path: str | PathLike[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither empty nor a comment, with its line number. Cells are trimmed."""
    text = _UNSEEN.sub("", read_text(path))
    named = re.match(r'"?sep=(.)"?\n', text)
    delimiter = named[1] if named else _delimiter(text)
    if delimiter is None:
        rows: Iterator[list[str]] = ([line.strip().strip('"')] for line in io.StringIO(text))
        numbered: Iterator[tuple[int, list[str]]] = enumerate(rows, 1)
    else:
        numbered = _split(path, text, delimiter)
    for number, row in numbered:
        cells = [cell.strip() for cell in row]
        if any(cells) and not _COMMENT.match(cells[0]) and not (named and number == 1):
            yield number, cells


def _split(path: object, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}") from None


def _delimiter(text: str) -> str | None:
    """The one that stands on the most lines. None for a plain list of URLs, whose commas are their own."""
    lines = [line.strip() for line in _QUOTED.sub("q", text[:100_000]).split("\n")]
    lines = [line for line in lines if line and not line.startswith(("#", "```"))]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|"}
    delimiter = max(counts, key=lambda mark: counts[mark])
    under_heading = lines[1:] if lines and delimiter not in lines[0] else lines
    if delimiter != "\t" and all(re.fullmatch(r"https?://\S+(?:\s+#\s.*)?", line) for line in under_heading):
        return None
    return delimiter if counts[delimiter] * 2 > len(lines) else None


def _whole(value: str) -> str:
    """An ID without the .0 that data frames give whole numbers."""
    return re.sub(r"^([0-9]+)\.0$", r"\1", value)


def _json_pairs(path: str | PathLike[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for place, data in read_objects(read_text(path), str(path)):
        for key, value in data.items():
            if isinstance(value, dict | list | None):
                raise UsageError(f"{place}: the value of {key!r} must be text or a number")
        pairs = data
        if place != str(path) and len(data) > 1:  # a list of rows
            names = [key for key in data if key.casefold() not in _VALUE_HEADINGS]
            if len(data) != 2 or len(names) != 1:
                raise UsageError(f'{place}: a row must be like {{"name": "Kitchen", "id": 1}}')
            name = as_text(data.pop(names[0]))
            pairs = dict.fromkeys([name], *data.values())
        for name, given in pairs.items():
            value = _whole(as_text(given)) if isinstance(given, float) else as_text(given)
            if found.setdefault(name, value) != value:
                raise UsageError(f"{place}: {name!r} has another value above")
    return found


def read_pairs(path: str | PathLike[str]) -> dict[str, str]:
    """A lookup table: a JSON object, or two columns, the names and their values, under a row of headings."""
    if str(path).lower().endswith(".json"):
        return _json_pairs(path)
    rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < 2, read_rows(path)))  # titles
    if len(rows) < 2:
        raise UsageError(
            f"{path} must have a row of headings, and under it two columns: names and their values"
        )
    (line, headings), found = rows[0], dict[str, str]()
    columns = [at for at, heading in enumerate(headings) if heading]
    folded = [heading.casefold() for heading in headings]
    if len(columns) > 2 and "name" in folded and len(ids := set(folded) & set(_VALUE_HEADINGS)) == 1:
        columns = [folded.index("name"), folded.index(ids.pop())]
    if len(columns) != 2 or any(heading.isdigit() for heading in headings):
        raise UsageError(f"{path}, line {line}: it must be the headings of two columns, such as name,id")
    first, second = (bool(_VALUE_HEADING.fullmatch(headings[at])) for at in columns)
    if folded[columns[0]] in _VALUE_HEADINGS or (first and not second):
        columns.reverse()
    for line, cells in rows[1:]:
        name, value = (cells[at] if at < len(cells) else "" for at in columns)
        if not name or not value or sum(map(bool, cells)) > sum(map(bool, headings)):
            raise UsageError(f"{path}, line {line}: a row must have one name and one value")
        value = _whole(value)
        if cells != headings and found.setdefault(name, value) != value:
            raise UsageError(f"{path}, line {line}: {name!r} has another value above")
    return found
