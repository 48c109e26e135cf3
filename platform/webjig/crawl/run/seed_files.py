"""Seeds from a file: a list of URLs, or a table with a column of them."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from webjig.errors import UsageError
from webjig.language.parsing.spreadsheets import read_rows
from webjig.language.template.seeds import Seed, read_priority

log = logging.getLogger("webjig")
_URL = re.compile(r"(?i)https?://|\{\w+\}/")
_LIKE_A_HOST = re.compile(r"(?i)[a-z0-9-]+(?:\.[a-z0-9-]+)+(?:[:/]\S*)?$")
_URL_HEADINGS = ("url", "urls", "seed", "seeds", "link", "links", "address", "website")
_JSON = re.compile(r'\[\s*(?:["{]|$)|\{\s*(?:"|$)')
_NOTE = re.compile(r"\s+#(?:\s.*)?$")
_COLUMNS = re.compile(r"^[^?]*(?:[,;|]https?://[^?]*|[,;])$")
_LAST_COLUMN = re.compile(r"^[^?]*[,;][\w ]+$")
_ADD_HEADINGS = "put a row of headings first, with one named url"


def read_seeds(path: Path) -> Iterator[tuple[str, Seed]]:
    """Each seed with its place. Rows above the first URL are titles or headings; other columns are ignored."""
    headings: list[str] = []
    column: int | None = None
    has_seed, each_may_be_a_row = False, True
    for line, cells in read_rows(path):
        place = f"{path}, line {line}"
        if column is None:
            if _JSON.match(cells[0]):
                raise UsageError(f"{place}: it looks like JSON; write one URL on each line, or a CSV")
            urls = [at for at, cell in enumerate(cells) if _URL.match(cell)]
            named = [at for at, heading in enumerate(headings) if heading in _URL_HEADINGS]
            if not (urls or named or _LIKE_A_HOST.match(cells[0])):
                headings = [cell.casefold() for cell in cells]
                continue
            if not (urls or any(at < len(cells) and _LIKE_A_HOST.match(cells[at]) for at in named or [0])):
                continue
            if len(urls) > 1 and not named:
                raise UsageError(f"{place}: several columns have URLs; {_ADD_HEADINGS}")
            column = (named or urls or [0])[0]
        row = dict(zip(headings, cells, strict=False))
        url = _NOTE.sub("", cells[column]) if column < len(cells) else ""
        if not url or url.casefold() in _URL_HEADINGS:
            log.warning("%s: no URL, so the row is skipped", place)
            continue
        if re.search(r"\shttps?://", url):
            raise UsageError(f"{place}: it has several URLs; give each a line of its own")
        is_bare = len(cells) == 1 and not set(headings) & set(_URL_HEADINGS)
        if "\t" in url or (is_bare and _COLUMNS.match(url)):
            raise UsageError(f"{place}: it looks like several columns; {_ADD_HEADINGS}")
        has_seed = True
        each_may_be_a_row &= is_bare and bool(_LAST_COLUMN.match(url))
        try:
            yield place, Seed(url, read_priority(row.get("priority") or 0))
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None
    if column is None:
        raise UsageError(f"{path} has no line or cell that starts with http:// or https://")
    if not has_seed:
        raise UsageError(f"{path}: its url column is empty")
    if each_may_be_a_row:
        log.warning("%s: each line is read as one URL, commas and all; if not, %s", path, _ADD_HEADINGS)
