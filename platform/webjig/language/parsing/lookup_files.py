"""Reading a lookup table from a CSV or JSON file."""

import re
from itertools import dropwhile
from os import PathLike

from webjig.errors import UsageError
from webjig.language.parsing.files import read_objects, read_text
from webjig.language.parsing.spreadsheets import read_rows
from webjig.language.records.values import as_text

_VALUE_HEADINGS = ("id", "value")
_VALUE_HEADING = re.compile(r"(?i:(?:.*[\W_])?(?:id|code|value))|.*[a-z]I[dD]")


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
