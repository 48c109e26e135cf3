"""A URL pattern that takes in some pages and their like."""

import re
from collections.abc import Sequence

from webjig.page.urls import path_of, site_of

_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_EXTENSION = re.compile(r"\.[A-Za-z]{2,5}$")


def url_pattern(urls: Sequence[str], is_list: bool = False, with_site: bool = True) -> str:
    """One list stands for its own pages, and one item's page for those beside it."""
    by_shape: dict[int, list[list[str]]] = {}
    for url in urls:
        segments = path_of(url).partition("#")[0].partition("?")[0].split("/")[1:]
        by_shape.setdefault(len(segments), []).append(segments)
    paths = [_path(group, is_list) for group in by_shape.values()]
    sites = list(dict.fromkeys(_escaped(site_of(url)) for url in urls))
    start = rf"^https?://(?:www\.)?{_any_of(sites)}" if with_site else ""
    return start + _any_of(paths) + _query(urls, is_list)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def exactly(url: str) -> str:
    return f"{_escaped(path_of(url))}$"


def any_digits(text: str) -> str:
    """A regex for the text, with any number in the place of each of its own."""
    return re.sub(r"\d+", r"\\d+", _escaped(text))


def _any_of(options: list[str]) -> str:
    return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"


def _path(group: list[list[str]], is_list: bool) -> str:
    columns = [list(dict.fromkeys(column)) for column in zip(*group, strict=True)]
    named = max(
        (number for number, column in enumerate(columns) if column[0] not in ("", "index.html")), default=-1
    )
    is_alone = not is_list and all(len(column) == 1 for column in columns)
    return "".join(
        f"/{_segment(column, is_alone and number == named)}" for number, column in enumerate(columns)
    )


def _segment(texts: list[str], is_open: bool) -> str:
    shapes = list(dict.fromkeys(map(any_digits, texts)))
    if len(shapes) == 1 and (
        not is_open or re.fullmatch(r"[A-Za-z]{0,8}[-_]?\d+(?:\.\w+)?|.*\.(?:php|aspx?|jsp|cgi)", texts[0])
    ):
        return shapes[0]
    extensions = {match[0] if (match := _EXTENSION.search(text)) else "" for text in texts}
    ending = _escaped(extensions.pop()) if len(extensions) == 1 else ""
    prefix = re.match(r"[^\W\d_]+[-_.]", texts[0])
    if prefix and (len(texts) == 1 or not all(text.startswith(prefix[0]) for text in texts)):
        prefix = None
    return f"{_escaped(prefix[0]) if prefix else ''}[^/?]{'+' if all(texts) else '*'}{ending}"


def _query(urls: Sequence[str], is_list: bool) -> str:
    names = [set(re.findall(r"[?&]([^=&#]+)=", url)) for url in urls]
    if common := sorted(set.intersection(*names)) if not is_list else None:
        return rf"\?(?:.*&)?{_escaped(common[0])}="
    return r"(?:\?|$)" if is_list or any(names) else "$"
