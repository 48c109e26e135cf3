"""Reading a list or a table as an editor or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from os import PathLike

from webjig.errors import UsageError
from webjig.language.parsing.files import read_text

_COMMENT = re.compile(r"#(?:\s|#|https?:|$)|```")
# These come along with copied text, or where files were joined.
_UNSEEN = re.compile("[\u200b\u200e\u200f\u2060\ufeff\x1a]")
_QUOTED = re.compile(r'"[^"]*"')


def read_rows(path: str | PathLike[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither empty nor a comment, with its line number. Cells are trimmed."""
    text = _UNSEEN.sub("", read_text(path))
    named = re.match(r'"?sep=([^"\r\n])"?\n', text)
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
