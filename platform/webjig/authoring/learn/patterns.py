"""A URL pattern that takes in some pages and their like."""

import re
from collections.abc import Iterator, Sequence

from webjig.authoring.learn.fields.substrings import any_digits, escaped
from webjig.page.urls import SEMICOLON, parameters_of, path_of, site_of

# Path segments that name a kind of page, and are no category or slug.
_KIND = re.compile(
    r"(?i)[a-z]{1,2}|[a-z]{2}[-_][a-z]{2}|.*\.(?:php|aspx?|jsp|cgi)|index\.html?|.*#!?|(?:product|item|article|post|page"
    r"|recipe|topic|thread|discussion|issue|ticket|question|job|book|movie|event|doc|listing|detail|collection|forum"
    r"|blog|review|comment|commit|release|package|project|video|photo)s?|shop|store|catalog(?:ue)?|wiki|news|stor(?:y|ies)"
    r"|title|view|show|itm|produkte?|produits?|productos?|artikel|rezepte?|recettes?|recetas?|html|entry|archives?"
)
_INDEX = re.compile(
    r"(?i)(?:index\d*|tags?|categor(?:y|ies)|authors?|archives?|page\d*|search|feeds?|rss|atom|login|logout|register"
    r"|sign-?(?:in|up)|account|cart|basket|checkout|contact|about|privacy|terms|sitemap|new|edit|users?|admin|genindex"
    r"|_[a-z]+)"
    r"(?:\.\w+)?"
)
_NAMESPACE = r"[A-Z]\w*(?::|%3A)[^_]"  # a wiki's Special:RecentChanges, and not its Star_Wars:_A_New_Hope
_EXTENSION = re.compile(r"\.[A-Za-z]{2,5}$")
_ROUTING_PARAMETER = re.compile(
    r"(?i)route|action|do|view|mode|option|controller|module|task|main_page|type|page|a"
)
HASH = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{16,64}")
_TRACKING_PARAMETER = re.compile(r"(?i)utm_.*|ref|ref_|source|fbclid|gclid|sid|phpsessid|from")
# Links that do something or show a page's history. A crawl gains nothing from them, and they have no end.
ACTION_LINKS = (
    r"[?&](?:action|do)=(?:edit|history|diff|revisions|info|raw|delete|watch|backlink|media|export\w*|log(?:in|out))\b",
    r"[?&](?:oldid|diff|rev|replytocom|add-to-cart|printable|returnto)=",
    r"Special(?::|%3A)(?!AllPages|SpecialPages|Categories)",
    r"/(?:edit|delete|log_?out|sign_?out|reply|vote|_(?:edit|create|history|source))/?(?:\?|$)",
    # Each page has its own, to come back to. The address in it may be a signed token.
    r"(?i:(?:log|sign)[-_]?(?:in|up)|register|feedback)[^?]*\?(?:.*=(?:/|%2F|http)|next=[\w.-]{40})",
)


def split_url(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    """Its path's segments, with those of a #/ route, and its query."""
    address = re.sub(r"#(?![!/]).*", "", path_of(url))
    return address.partition("?")[0].split("/")[1:], parameters_of(address, keep_blank=True)


def _any_of(options: Sequence[str]) -> str:
    options = list(dict.fromkeys(options))
    return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"


def url_pattern(
    urls: Sequence[str],
    is_list: bool = False,
    with_site: bool = True,
    links: Sequence[str] = (),
    unlike: Sequence[str] = (),
) -> str:
    """One list stands for its own pages, and one item's page for the site's other items.

    `links` are the site's own, and `unlike` are pages that proved to be of another kind.
    """
    by_depth: dict[int, list[list[str]]] = {}
    for url in urls:
        segments = split_url(url)[0]
        by_depth.setdefault(len(segments), []).append(segments)
    sites = _any_of([escaped(site_of(url)) for url in urls])
    start = rf"^https?://(?:www\.)?{sites}" if with_site else ""
    if is_list:
        return start + _any_of([_list_path(group) for group in by_depth.values()]) + r"(?:\?|$)"
    linked, others = ([split_url(url)[0] for url in own] for own in (links, unlike))
    by_query = any(_identifying_parameters(url) for url in urls)
    paths = [_ItemPath(group, linked, others, by_query).pattern() for group in by_depth.values()]
    return start + _any_of(paths) + _query(urls, by_query)


def _list_path(group: list[list[str]]) -> str:
    columns = [list(dict.fromkeys(map(any_digits, column))) for column in zip(*group, strict=True)]
    return "".join(
        f"/{_any_of(own) if len(own) < 3 and _differ_by_number(own) else '[^/?]*'}" for own in columns
    )


def _differ_by_number(shapes: list[str]) -> bool:
    return len(shapes) == 1 or (
        any(shape.count(r"\d+") == 1 and len(shape) < 24 for shape in shapes[1:])
        and not re.search(r"\\d\+.*\\d\+", shapes[0])
    )


class _ItemPath:
    """The pattern of some paths that have the same number of segments."""

    def __init__(
        self, group: list[list[str]], links: list[list[str]], unlike: list[list[str]], by_query: bool
    ) -> None:
        self._columns = [list(dict.fromkeys(column)) for column in zip(*group, strict=True)]
        self._links, self._unlike = (
            [own for own in each if len(own) == len(group[0])] for each in (links, unlike)
        )
        self._by_query = by_query
        named = [
            at
            for at, own in enumerate(self._columns)
            if own[0] and not (len(own) == 1 and _KIND.fullmatch(own[0]))
        ]
        filled = [
            at for at, own in enumerate(self._columns) if own[0] and not re.search(r"^index\.|\.php$", own[0])
        ]
        self._last = max(named or filled, default=-1)

    def pattern(self) -> str:
        return "".join(f"/{self._segment(at)}" for at in range(len(self._columns)))

    def _beside(self, at: int, paths: list[list[str]]) -> Iterator[str]:
        """That segment of the paths that agree with ours in the segments that name a kind of page."""
        fixed = [
            (place, own[0])
            for place, own in enumerate(self._columns)
            if place != at
            and len(own) == 1
            and (not own[0] or _KIND.fullmatch(own[0]) or (place < at == self._last and not place))
        ]
        return (path[at] for path in paths if path[at] and all(path[place] == text for place, text in fixed))

    def _segment(self, at: int) -> str:
        texts = self._columns[at]
        if len(texts) == 1 and self._is_fixed(at, texts[0]):
            return escaped(texts[0])
        linked = [text for text in self._beside(at, self._links) if text not in texts]
        shape = _shape(texts, [text for text in linked if not _INDEX.fullmatch(text)])
        excluded = {escaped(text) for text in linked if _INDEX.fullmatch(text) and re.fullmatch(shape, text)}
        if at == self._last:
            excluded |= {
                escaped(text)
                for text in self._beside(at, self._unlike)
                if re.fullmatch(shape, text) and text not in texts
            }
        lookahead = rf"(?!{_any_of(sorted(excluded))}(?:[/?]|$))" if excluded else ""
        return lookahead + _without_namespaces(texts, linked) + shape

    def _is_fixed(self, at: int, text: str) -> bool:
        if at == self._last:
            return self._by_query
        if not text or _KIND.fullmatch(text):
            return True
        if any(own != text and not _INDEX.fullmatch(own) for own in self._beside(at, self._unlike)):
            return not re.search(r"\d", text)
        words = re.split("[-_]", text)
        is_slug = len(words) > 2 or (len(words) == 2 and not any(map(_KIND.fullmatch, words)))
        if at or is_slug or re.search(r"\d", text):
            return False
        # The first segment may be a category, or this site's word for the kind of page.
        slugs = (path for path in self._links if re.search(r"\w[-_]\w|\d", path[self._last]))
        return not any(
            path[0] != text and not _INDEX.fullmatch(path[0]) and not _KIND.fullmatch(path[0])
            for path in slugs
        )


def _without_namespaces(texts: list[str], linked: list[str]) -> str:
    is_needed = any(re.match(_NAMESPACE, text) for text in linked)
    return f"(?!{_NAMESPACE})" if is_needed and not any(re.match(_NAMESPACE, text) for text in texts) else ""


def _shape(texts: list[str], linked: list[str]) -> str:
    """A regex for one segment that varies."""
    extensions = {match[0] if (match := _EXTENSION.search(text)) else "" for text in texts}
    extension = extensions.pop() if len(extensions) == 1 else ""
    stems, ending = [text.removesuffix(extension) for text in texts], escaped(extension)
    shapes = set(map(any_digits, stems))
    if any(stem.isdecimal() for stem in stems) and any(
        re.fullmatch(r"\d+-\D.*", text) for text in (*stems, *linked)
    ):  # /topic/3 is short for /topic/3-its-title
        return r"\d+(?:-[^/?]+)?" + ending
    if len(shapes) == 1 and re.fullmatch(r"[A-Za-z]{0,8}[-_]?\d+", stems[0]):
        fitting = [bool(re.fullmatch(any_digits(texts[0]), text)) for text in linked]
        is_code = len(texts) > 1 or re.fullmatch(r"[A-Za-z]?\d+", stems[0])
        if stems[0].isdecimal() or (
            2 * sum(fitting) > len(fitting) if any(map(re.compile(r"\d").search, linked)) else is_code
        ):
            return shapes.pop() + ending
    for numbered, shape in ((r"\d{2,}[-_].*", r"\d+[-_][^/?]+"), (r".*[-_]\d{5,}", r"[^/?]+[-_]\d+")):
        is_usual = (
            len(texts) > 2
            or sum(bool(re.fullmatch(shape + ending, text)) for text in linked) > len(linked) / 2
        )
        if is_usual and all(re.fullmatch(numbered, stem) for stem in stems):
            return shape + ending
    prefix = re.match(r"[^\W\d_]+[-_.]", stems[0])
    is_shared = prefix and len(texts) > 1 and all(stem.startswith(prefix[0]) for stem in stems)
    return f"{escaped(prefix[0]) if prefix and is_shared else ''}[^/?]{'+' if all(texts) else '*'}{ending}"


def _identifying_parameters(url: str) -> list[str]:
    """Those that say which item it is, where the path does not."""
    segments, query = split_url(url)
    last = next((text for text in reversed(segments) if text), "")
    if not _KIND.fullmatch(last or "x") and re.search(r"\d|[-_].*[-_]", last):
        return []
    names = [name for name, _ in query if not _TRACKING_PARAMETER.fullmatch(name)]
    return [name for name in names if not _ROUTING_PARAMETER.fullmatch(name)] or names


def _query(urls: Sequence[str], by_query: bool) -> str:
    """Only parameters that the pages have, since another one, such as action=edit, makes another kind of page."""
    queries = [dict(split_url(url)[1]) for url in urls]
    names = list(dict.fromkeys(name for query in queries for name in query))
    if not names:
        return "$"
    common = [name for name in names if all(name in query for query in queries)] if by_query else []
    identifying = [name for name in _identifying_parameters(urls[0]) if name in common]
    routing = [name for name in common if name not in identifying and _ROUTING_PARAMETER.fullmatch(name)]
    marks = "&;" if any(SEMICOLON.search(url.partition("?")[2]) for url in urls) else "&"
    values = dict.fromkeys(names, f"[^{marks}]*") | {
        name: _any_of([escaped(own) for url in urls for own in _written(name, url)] or [""])
        for name in routing
    }
    if len(identifying) == 1:
        values[identifying[0]] = f"(?!{_NAMESPACE})" * (identifying[0] == "title") + f"[^{marks}]+"
    for name in identifying:
        if all(HASH.fullmatch(query[name]) for query in queries):  # HEAD is a second name for one of them
            values[name] = "[0-9a-f]+"
    pairs = {name: f"{escaped(name)}={value}" for name, value in values.items()}
    if len(identifying) == 1 and {*identifying, *routing} == set(names):
        return r"\?" + marks[-1].join(pairs.values()) + "$"
    needed = "".join(f"(?=.*[?{marks}]{escaped(name)}=)" for name in (*routing, *identifying[-1:]))
    return f"{needed}(?:[?{marks}]{_any_of(list(pairs.values()))})*$"


def _written(name: str, url: str) -> list[str]:
    """The parameter's values, not decoded."""
    return re.findall(rf"[?&]{re.escape(name)}=([^&]*)", SEMICOLON.sub("&", url))


def list_pattern_without(pattern: str, list_urls: Sequence[str], item_urls: Sequence[str]) -> str:
    """Where one script shows both the list and its items, only the query tells them apart."""

    def takes_items(own: str) -> bool:
        return any(re.search(own, url) for url in item_urls if url not in list_urls)

    if not takes_items(pattern):
        return pattern
    for name, _ in split_url(list_urls[0])[1]:
        values = {value for url in list_urls for value in _written(name, url) or [""]}
        if len(values) == 1:
            narrower = f"^(?=.*[?&;]{escaped(name)}={escaped(values.pop())}(?:[&;]|$)){pattern[1:]}"
            if not takes_items(narrower):
                return narrower
    # As /?p=12 is a post, and /?paged=2 a page of the list.
    of_list = {name for url in list_urls for name, _ in split_url(url)[1]}
    names = [name for url in item_urls for name, _ in split_url(url)[1] if name not in of_list]
    return f"^(?!.*[?&;]{_any_of(list(map(escaped, names)))}=){pattern[1:]}" if names else pattern


def at_other_depths(url: str, pattern: str, links: Sequence[str]) -> list[str]:
    """Links that the pattern leaves out, though they are in the page's section and are named as it is."""

    def outline(address: str) -> tuple[list[str], str] | None:
        *folders, name = list(filter(None, split_url(address)[0])) or [""]
        extension = _EXTENSION.search(name)
        is_title = len(re.findall(r"[^\W\d_]+", _EXTENSION.sub("", name))) > 2
        return (folders[:1], extension[0] if extension else "") if folders and is_title else None

    own, depth = outline(url), len(split_url(url.rstrip("/"))[0])
    return [
        link
        for link in links
        if own
        and outline(link) == own
        and len(split_url(link.rstrip("/"))[0]) != depth
        and not link.startswith(url)
        and not re.search(pattern, link)
    ]


def other_views(url: str, pattern: str, links: Sequence[str]) -> str | None:
    """A regex for the many pages that a forge has for each commit, such as its files, besides its own."""
    if (own := HASH.search(url)) is None:
        return None
    if sum(own[0] in link and not re.search(pattern, link) for link in links) < 3:
        return None
    later_page = r".*[?&;](?:pg|page|ofs|offset|skip|start|after)="
    return rf"^(?!{pattern[1:]}|{later_page}).*\b[0-9a-f]{{{len(own[0])}}}\b"
