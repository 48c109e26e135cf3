"""Page numbers and offsets in URLs."""

import re

from webjig.page.urls import SEMICOLON, parameters_of, path_of

PAGE_PARAMETER = re.compile(
    r"(?i)p|pg|pn|pag|pgn|pno|sayfa|strana|sida|sivu|oldal|trang|halaman|(?:.*[^a-z]|cur|current)?(?:page[dn]?|pagina|seite|strona)(?:[-_]?(?:no|nr|num|number|index|\d))?\]?|page\[number\]"
)
OFFSET_PARAMETER = re.compile(
    r"(?i)(?:.*[^a-z])?(?:offset|start|skip|from|ofs|first|limitstart|b_start:int|start_?index)\]?"
)
PAGE_SIZE_PARAMETER = re.compile(r"(?i).*(?:per[-_]?page|size|limit|count|rows|take)\]?")
_PERIOD_PARAMETER = re.compile(r"(?i)(?:.*[^a-z])?(?:day|week|month|year)")
_CURSOR = re.compile(r"(?i)[?&;](?:updated-max|cursor|after|max_id|page_?token)=")
_IN_PATH = re.compile(
    r"(?i)[/_,-](?:page|pagina|seite|strona|strana|sayfa|trang|index|pag|pg|p)[/_:=-]?(\d{1,5})(?=/|\.\w+$|$)"
)


def _split(url: str) -> tuple[str, int | None, int | None]:
    """The path without its page number, the page number, and the offset."""
    address = path_of(url).replace("#", "")
    path = address.partition("?")[0]
    number = offset = None
    for name, value in parameters_of(address):
        if value.isdecimal() and len(value) < 8 and not PAGE_SIZE_PARAMETER.fullmatch(name):
            if PAGE_PARAMETER.fullmatch(name):
                number = int(value)
            elif OFFSET_PARAMETER.fullmatch(name):
                offset = int(value)
    if number is None and (match := _IN_PATH.search(path)):
        path, number = path[: match.start()] + path[match.end() :], int(match[1])
    return re.sub(r"(?:/index)?(?:\.\w+)?/*$", "", path), number, offset


def page_number(url: str) -> int | None:
    return _split(url)[1]


def page_offset(url: str) -> int | None:
    return _split(url)[2]


def is_position(parameter: str) -> bool:
    is_named = PAGE_PARAMETER.fullmatch(parameter) or OFFSET_PARAMETER.fullmatch(parameter)
    return bool(is_named) and not PAGE_SIZE_PARAMETER.fullmatch(parameter)


def moves_within_list(url: str, other: str) -> bool:
    """Whether `other` only sets one parameter of `url` to a value that may be a position, such as a time."""
    path, other_path = url.partition("?")[0], other.partition("?")[0]
    own, theirs = dict(parameters_of(url)), dict(parameters_of(other))
    changed = [name for name in own | theirs if own.get(name) != theirs.get(name)]
    is_one_value = len(changed) == 1 and not PAGE_SIZE_PARAMETER.fullmatch(changed[0])
    return path == other_path and is_one_value and len(re.findall(r"\d", theirs.get(changed[0], ""))) > 3


def has_cursor(url: str) -> bool:
    return bool(_CURSOR.search(url))


def is_same_page(url: str, other: str) -> bool:
    """Whether they are equal but for the order of their parameters."""
    (path, _, query), (other_path, _, other_query) = url.partition("?"), other.partition("?")
    own, theirs = (sorted(SEMICOLON.sub("&", each).split("&")) for each in (query, other_query))
    return path == other_path and own == theirs


def differs_only_in_position(url: str, other: str) -> bool:
    own, theirs = (set(parameters_of(each)) for each in (url, other))
    return all(is_position(name) or PAGE_SIZE_PARAMETER.fullmatch(name) for name, _ in own ^ theirs)


def page_step(url: str, other: str) -> int | None:
    """How many pages `other` is after `url`: 1 for any later offset. None if the URLs don't say."""
    (path, number, offset), (other_path, other_number, other_offset) = _split(url), _split(other)
    if path != other_path:
        return None
    if other_number is not None:
        if number is None:  # the first page is numbered 0 or 1
            return other_number - 1 if other_number else -1
        return other_number - number
    if other_offset is not None:
        return 1 if other_offset > (offset or 0) else -1
    is_back_to_start = (number or 0) > 1 or offset
    return -1 if is_back_to_start and "?" not in other else None


def is_same_list(url: str, other: str) -> bool:
    """Whether `other` looks like another page of the same thing, and not like another thing's page."""
    own, theirs = (re.sub(r"[\W\d_]+", "/", _split(each)[0]).rstrip("/") for each in (url, other))
    return (
        "?" in other
        or theirs.startswith(own)
        or (own.rpartition("/")[0] == theirs.rpartition("/")[0] and len(theirs.rpartition("/")[2]) < 3)
    )


def counts_on(url: str, other: str) -> bool:
    """Whether `other` adds a small number to `url`, or raises one, as /news/3 does to /news and /news/2."""
    own, theirs = (
        re.findall(r"\d+|[^\W\d_]+", re.sub(r"\.html?\b", "", path_of(each))) for each in (url, other)
    )
    if len(own) == len(theirs):
        changed = [pair for pair in zip(own, theirs, strict=True) if pair[0] != pair[1]]
        is_small = len(changed) == 1 and all(text.isdecimal() and len(text) < 4 for text in changed[0])
        return is_small and int(changed[0][0]) < int(changed[0][1])
    added = theirs[len(own) :]
    return theirs[: len(own)] == own and len(added) < 3 and added[-1].isdecimal() and len(added[-1]) < 4


def only_adds_to(url: str, other: str) -> bool:
    """Whether `other` keeps the path of `url` and the ids in its query, whatever page it is of."""
    own, theirs = (set(parameters_of(each)) for each in (url, other))
    lost = (name for name, value in own - theirs if value.isdecimal())
    return all(map(is_position, lost)) and (_split(url)[0] == _split(other)[0] or counts_on(url, other))


def changes_period(url: str, other: str) -> bool:
    """Whether `other` is of another day, week, month or year, as a calendar's arrows are."""
    own, theirs = (set(parameters_of(each)) for each in (url, other))
    return any(_PERIOD_PARAMETER.fullmatch(name) for name, _ in theirs - own)
