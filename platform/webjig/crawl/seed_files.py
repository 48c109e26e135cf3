"""Seeds from a file: a list of URLs, or a table with a column of them."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from webjig.errors import UsageError
from webjig.language.seeds import Seed, read_priority
from webjig.language.spreadsheets import read_rows

log = logging.getLogger("webjig")
_URL = re.compile(r"(?i)https?://|\{\w+\}/")
_LIKE_A_HOST = re.compile(r"(?i)[a-z0-9-]+(?:\.[a-z0-9-]+)+(?:[:/]\S*)?$")
_URL_HEADINGS = ("url", "urls", "seed", "seeds", "link", "links", "address")


def read_seeds(path: Path) -> Iterator[tuple[str, Seed]]:
    """Each seed with its place. Rows above the first URL are titles or headings; other columns are ignored."""
    headings: list[str] = []
    column: int | None = None
    for line, cells in read_rows(path):
        place = f"{path}, line {line}"
        if column is None:
            urls = [at for at, cell in enumerate(cells) if _URL.match(cell)]
            named = [at for at, heading in enumerate(headings) if heading in _URL_HEADINGS]
            if not (urls or named or _LIKE_A_HOST.match(cells[0])):
                headings = [cell.casefold() for cell in cells]
                continue
            if not (urls or any(at < len(cells) and _LIKE_A_HOST.match(cells[at]) for at in named or [0])):
                continue
            column = (named or urls or [0])[0]
        row = dict(zip(headings, cells, strict=False))
        url = cells[column] if column < len(cells) else ""
        if not url or url.casefold() in _URL_HEADINGS:
            log.warning("%s: no URL, so the row is passed over", place)
            continue
        if len(cells) == 1 and re.search(r"[,;|]https?://|[,;][^/=&]*[,;]$", url) and "?" not in url:
            raise UsageError(
                f"{place}: it looks like several columns; put a row of headings first, with one named url"
            )
        try:
            yield place, Seed(url, read_priority(row.get("priority") or 0))
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None
    if column is None:
        raise UsageError(f"{path} has no http or https URL")
