"""Finding the link to the next page of a list. Each kind of evidence adds to the score of a URL."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from turbohtml import Element, Text

from webjig.page.page import Page
from webjig.page.page_numbers import is_same_list, page_number, page_step
from webjig.page.text import text_of
from webjig.page.urls import crawlable, path_of, site_of

_NEXT_WORDS = (
    r"next|older|weiter|vor|vorwärts|nächste[rs]?|ältere|suivante?s?|siguientes?|pr[oó]xim[oa]s?|seguinte|següent"
    r"|successiv[oaei]|prossim[oa]|avanti|volgende|następn[aey]|dalej|další|ďalšia|nästa|næste|neste|seuraava"
    r"|következő|următoare?a?|înainte|sonraki|ileri|berikutnya|selanjutnya|tiếp|sau|sljedeća|naslednja|επόμεν\w+"
    r"|далее|дальше|далі|след(?:ующ\w+|ваща)?|наступна|впер[её]д|напред|التالية?|بعدی?|הבא|ถัดไป|अगला"
)
_PAGE_WORDS = (
    r"go|to|the|pages?|results?|posts|entries|articles|items|products|topics|stories|threads|records|set|of|\d+"
    r"|zur|seite|beiträge|einträge|p[aá]gina|strona|strana|stránka|sida|side|sivu|oldal|sayfa|halaman|trang|theo"
    r"|страница|сторінка|σελίδα|الصفحة|صفحه"
)
_NEXT = re.compile(
    rf"(?i)(?:(?:{_PAGE_WORDS}) )*(?:{_NEXT_WORDS})(?: (?:{_PAGE_WORDS}|{_NEXT_WORDS}))*"
    r"|(?:next page|nächste seite|page suivante) .*|[下后後]一?[页頁]|次へ?|次の?(?:ページ|\d+件)へ?|다음(?: ?페이지)?"
)
_PREVIOUS = re.compile(
    r"(?i)\b(?:prev(?:ious)?|newer|back|first|last|zurück|vorherige|letzte|précédente?|dernière|anterior|últim[oa]"
    r"|precedente|vorige|poprzednia|назад|предыдущая|последняя)\b|[上前]一?[页頁]|前へ|[尾末首][页頁]|이전"
)
_MORE = re.compile(
    r"(?i)(?:(?:load|show|view|see) )?(?:\d+ )?more(?: (?:results|posts|items|products|stories|articles|topics))?"
    r"|mehr (?:laden|anzeigen)|(?:voir|afficher|charger) plus|(?:ver|cargar|mostrar) m[aá]i?s|carica altr[io]"
    r"|(?:показать|загрузить) ещ[её]|(?:加载|查看)更多|もっと見る|더 ?보기"
)
_ARROW = re.compile(r"[›»>→⟩❯▶►▸⇒〉＞]{1,2}")
_NEXT_CLASS = re.compile(r"(?i:(?<![a-z])(?:next|older))|[a-z]Next|(?:page|pager|btn|nav)next")
_PREVIOUS_CLASS = re.compile(r"(?i)prev|newer")
_RIGHT_ICON = re.compile(r"(?i)(?:chevron|angle|arrow|caret)[-_]?(?:right|forward)|next")
_PAGER = re.compile(
    r"(?i)pag(?:er|ina|ing|enav|elink|e[-_]?(?:num|nav|link|list))|\bpages\b|seiten|load-?more"
)
_WIDGET = re.compile(r"(?i)calendar|datepicker|carousel|slider|slideshow|slick|swiper|lightbox")
_CURRENT = re.compile(r"(?i)(?<![a-z])(?<!not.)(?:current|active|selected|cur|this-?page)")
_URL_ATTRIBUTES = ("href", "data-next-url", "data-next", "data-url", "data-href", "hx-get", "data-hx-get")
_LINKS = ", ".join(
    ["a[href]", "area[href]", "link[rel][href]", *(f"[{name}]" for name in _URL_ATTRIBUTES[1:])]
)
_NEXT_KEY = re.compile(
    r"(?i)(?:@odata\.|hydra:)?next(?:[-_]?page)?(?:[-_]?(?:url|uri|link|href))?|more_\w+_url"
)
_ENOUGH = 4


class NextPage(NamedTuple):
    url: str
    link: Element | None = None  # None if a header or JSON names the page


def find_next_page(page: Page) -> NextPage | None:
    named = re.search(r"""<([^>]*)>[^,<]*\brel=["']?next\b""", page.headers.get("link", ""))
    hrefs = [*([named[1]] if named else []), *(_in_json(page.data) if page.kind == "json" else ())]
    for href in hrefs:
        if url := _other_page(page, href):
            return NextPage(url)
    return _best_link(page) if page.kind in ("html", "xml") else None


def label_of(element: Element) -> str:
    """Its words, without arrows and punctuation."""
    return " ".join(re.findall(r"[^\s!-/:-@\[-`{-¿\u2000-\u2bff]+", text_of(element)))


def says_more(element: Element) -> bool:
    return bool(_MORE.fullmatch(label_of(element)))


def says_next(element: Element) -> bool:
    return any(map(_NEXT.fullmatch, [label_of(element), *_descriptions(element)]))


def _other_page(page: Page, href: str) -> str | None:
    url = crawlable(page.resolve(href), page.snapshot is not None)
    return url if url and url != crawlable(page.url, page.snapshot is not None) else None


def _in_json(data: Any, depth: int = 0) -> Iterator[str]:
    if not isinstance(data, dict) or depth > 3:
        return
    for key, value in data.items():
        if key in ("links", "link") and isinstance(value, list):
            value = {str(each.get("rel")): each for each in value if isinstance(each, dict)}
        if _NEXT_KEY.fullmatch(key):
            href = value.get("href") or value.get("url") if isinstance(value, dict) else value
            if isinstance(href, str) and re.match(r"https?://|[/?]|[\w./-]+\?\w+=", href):
                yield href
        yield from _in_json(value, depth + 1)


def _best_link(page: Page) -> NextPage | None:
    evidence: dict[str, dict[str, float]] = defaultdict(dict)
    links: dict[str, Element] = {}
    more: set[str] = set()
    for link in page.tree.select(_LINKS):
        if len(link.text.strip()) > 150 or not (signs := _signs(link, page)):
            continue
        hrefs = (href for name in _URL_ATTRIBUTES if (href := link.attr(name)) and not href.isdecimal())
        url = next(filter(None, (_other_page(page, href) for href in hrefs)), None)
        if url is None:
            continue
        step = page_step(page.url, url)
        if (step or 0) < 0 or (step is None and _names_something_else(link, signs)):
            continue
        signs["address"] = 3 if step == 1 else 1 if step else 0 if is_same_list(page.url, url) else -2.5
        signs["site"] = -3 * (site_of(url) != site_of(page.url) and step is None)
        for name, weight in signs.items():
            evidence[url][name] = max(weight, evidence[url].get(name, weight))
        if url not in links or (link.tag != "link" and "number" not in signs) or links[url].tag == "link":
            links[url] = link
        if "more" in signs:
            more.add(url)
    for url in more if len(more) > 1 else ():  # each item has a "more" of its own
        evidence[url]["more"] = max(0, evidence[url]["address"] / 3)
    best = max(evidence, key=lambda url: sum(evidence[url].values()), default=None)
    if best is None or sum(evidence[best].values()) < _ENOUGH or _has_no_visible_pager(page, links[best]):
        return None
    return NextPage(best, links[best])


def _names_something_else(link: Element, signs: dict[str, float]) -> bool:
    """Blogs mark the following post with rel=next too, and shops give "Show all" a next link's class."""
    label = link.attr("title") if link.tag == "link" else label_of(link)
    return bool(label) and not says_next(link) and not {"words", "more", "number"} & signs.keys()


def _has_no_visible_pager(page: Page, link: Element) -> bool:
    """SEO plug-ins give a front page a <link rel=next> whether or not it is a list."""
    is_front_page = path_of(page.url) == "/"
    return link.tag == "link" and is_front_page and not re.search(r"(?i)infinite|load[-_ ]?more", page.text)


def _names(element: Element) -> str:
    return " ".join(element.attr(name) or "" for name in ("class", "id", "aria-label", "data-testid"))


def _descriptions(link: Element) -> list[str]:
    holders = (link, *link.select("img")[:1])
    texts = (each.attr(name) for each in holders for name in ("title", "aria-label", "alt"))
    return [" ".join(re.findall(r"\w+", text)) for text in texts if text]


def _signs(link: Element, page: Page) -> dict[str, float]:
    """What the element itself says for being the link to the next page."""
    relations = (link.attr("rel") or "").lower().split()
    if link.tag == "link":
        return {"rel": 5} if "next" in relations else {}
    text, label = text_of(link), label_of(link)
    above = [node for node in islice(link.ancestors, 6) if isinstance(node, Element)]
    wrapper = [each for each in above[:1] if len(each.text.strip()) == len(link.text.strip())]
    names = " ".join(_names(each) for each in (link, *wrapper))
    signs: dict[str, float] = {}
    if "next" in relations:
        signs["rel"] = 5
    if says_next(link):
        signs["words"] = 4.5 if len(label.split()) < 2 else 6.5  # "Next" alone may mean the next product
    elif "prev" in relations or any(map(_PREVIOUS.search, [label, *_descriptions(link)])):
        if not re.fullmatch(r"(?i)previous (?:entries|posts)", label):  # blogs go back in time
            return {}
        signs["words"] = 2
    if _NEXT_CLASS.search(names) and not _PREVIOUS_CLASS.search(names):
        signs["class"] = 2.5
    if _ARROW.fullmatch(text) or (not text and _RIGHT_ICON.search(link.inner_html)):
        signs["arrow"] = 2.2 if len(text) == 1 and text != "»" else 2  # a double one may mean "last"
    if _MORE.fullmatch(label):
        signs["more"] = 4 if re.match(r"(?i)load|.*(?:results|laden)", label) else 2.5
    if label.isdecimal() and len(label) < 7 and _follows_current(link, int(label), above, page):
        signs["number"] = 3
    if not signs:
        return {"scroll": 2} if "revealed" in (link.attr("hx-trigger") or "") else {}
    around = " ".join(_names(each) for each in (link, *above[:4]) if each.tag not in ("body", "html"))
    if re.search(r"(?<![\w:-])disabled", names) or link.attr("aria-disabled") == "true":
        return {}
    is_in_pager = _PAGER.search(around) or any(len(_numbers_in(each)) > 2 for each in above[:2])
    signs["place"] = -4 if _WIDGET.search(around) else 2 if is_in_pager else 0
    if "number" in signs and not _PAGER.search(around):
        signs["place"] = min(signs["place"], 0.5)
    return signs


def _numbers_in(holder: Element) -> list[tuple[int, Element]]:
    """The numbers that a short element shows, each with the element around it."""
    if len(holder.text) > 20_000 or len("".join(holder.text.split())) > 600:
        return []
    return [
        (int(number), node.parent)
        for node in holder.descendants
        if isinstance(node, Text) and isinstance(node.parent, Element)
        for number in re.findall(r"^\W*(?:Page\s)?(\d{1,6})\W*$", node.data)
    ]


def _follows_current(link: Element, number: int, above: list[Element], page: Page) -> bool:
    """Whether the pager around the link shows the number before it as the current page."""
    for holder in above[:3]:
        if len(numbers := _numbers_in(holder)) < 2:
            continue
        marked, unlinked = [], []
        for own, element in numbers:
            inside = (element, *(node for node in islice(element.ancestors, 2) if isinstance(node, Element)))
            anchor = element.closest("a[href]")
            if any(
                each.attr("aria-current") not in (None, "false") or _CURRENT.search(each.attr("class") or "")
                for each in inside
                if each is not holder and holder in each.ancestors
            ):
                marked.append(own)
            elif anchor is None or _other_page(page, anchor.attr("href") or "") is None:
                unlinked.append(own)
        if current := marked or unlinked:
            return number - 1 in current[:2]
        break
    return number - 1 == (page_number(page.url) or 1)
