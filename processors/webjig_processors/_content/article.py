"""A page's main article: its text, and who wrote it when."""

import re
from functools import cached_property
from typing import Any

from turbohtml import Element

from webjig.plugin import Context
from webjig.plugin.helpers import image_source, lines_of, markdown_of, text_of, without
from webjig_processors._content import boilerplate
from webjig_processors._content.blocks import Totals, letters, parents_of, size_of
from webjig_processors._content.declared import Declared, text_in
from webjig_processors._content.discussion import Discussion, OpeningPost
from webjig_processors._content.main_text import MainText, without_captions
from webjig_processors.functions.reading import pub_date

_TYPES = frozenset(
    "article newsarticle blogposting techarticle scholarlyarticle report liveblogposting analysisnewsarticle "  # noqa: SIM905
    "opinionnewsarticle reportagenewsarticle reviewnewsarticle backgroundnewsarticle".split()
)
_DATE_TAGS = (
    "article:published_time article:published og:published_time og:article:published_time datepublished "  # noqa: SIM905
    "parsely-pub-date sailthru.date pubdate publishdate publish-date publish_date publication_date "
    "citation_publication_date citation_date dc.date.issued dcterms.issued dcterms.created dc.date "
    "dcterms.date date".split()
)
_AUTHOR_TAGS = (
    "author",
    "article:author",
    "parsely-author",
    "sailthru.author",
    "citation_author",
    "dc.creator",
    "byl",
)
_BYLINES = ('[rel~="author"], [itemprop~="author"]', '[class*="author" i]', '[class*="byline" i]')
_DATELINES = (
    '[itemprop~="datePublished"], time[pubdate], .published',
    "time",
    ':is([class*="date" i], [class*="publish" i], [class*="posted" i], [class*="time" i], [id*="time" i])',
    ':is([class*="byline" i], [class*="meta" i])',
)
_BY = re.compile(
    r"^(?:(?:written|posted|story) )?(?:by|von|par|por|door|di|av|author|autor|автор|текст)[: ]+|^作者[：:︱ ]*",
    re.I,
)
_AFTER_NAME = re.compile(r"\s*(?:[|·•@]|\s[-–—/]\s|\b(?:on|updated|published|posted)\s|,?\s\S*\s?\d).*", re.I)
_MODIFIED = re.compile("updat|modif", re.I)
_DATE_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)(?!\d)")
_SHORTEST = 200  # of an article's text, unless the page says that it has one
_CERTAIN = 600


class ArticleReader:
    def __init__(self, context: Context) -> None:
        self.context, self.page = context, context.page
        self.declared = Declared(context)
        self.things = self.declared.about_page(_TYPES)
        declared_title = self.declared.first(self.things, "headline", "name")
        self.headline = self.declared.headline(declared_title)
        self.title = self.declared.title(declared_title, self.headline)
        if self.page.kind == "document" and (own := self.page.tree.select_one("title")) is not None:
            is_shown = self.headline is not None and letters(self.headline.text) in letters(own.text)
            self.title = self.title if is_shown else text_of(own)
        self.is_declared = bool(self.things) or self.declared.meta("og:type") == "article"

    @cached_property
    def _main(self) -> MainText:
        return MainText(self.page, self.headline, self._discussion.replies if self._discussion else ())

    @cached_property
    def _discussion(self) -> Discussion | None:
        """The entries of a declared article, such as a live blog's, are all its text."""
        root = self.page.tree.select_one("body") if self.page.kind == "html" else None
        return None if root is None or self.things else Discussion(root, self.headline)

    @cached_property
    def _first_of_thread(self) -> OpeningPost | None:
        """The first of like posts, unless the page read as an article has a text beside them."""
        if self._discussion is None or (first := self._discussion.first_of_run()) is None:
            return None
        text = MainText(self.page, self.headline, ()).container
        return None if text is not None and self._discussion.leaves_out(text) else first

    @cached_property
    def _post(self) -> OpeningPost | None:
        """If the page is a forum's. An article's own text is cleared better as such."""
        if self._discussion is None or self._first_of_thread:
            return self._first_of_thread
        lone, found = self._discussion.lone_post, self._main.container
        if lone is None or found is None:
            return lone
        return lone if size_of(found.text) < _SHORTEST or lone.is_all_of(found) else None

    @cached_property
    def body(self) -> Element | None:
        if self.page.kind == "document":
            return self._document_body()
        if self._post:
            return self._post.body
        found = self._main.container
        size = size_of(found.text) if found is not None else 0
        whole = self._declared_body()
        if whole is not None and size < min(_CERTAIN, size_of(whole.text) / 2):  # scripts were to show it
            return whole
        is_marked = self.is_declared or len(self.page.tree.select("article")) == 1
        return found if size >= _SHORTEST or is_marked else None

    def _document_body(self) -> Element | None:
        """A PDF or Word file is all article, but for its title and what is repeated on every page."""
        body = self.page.tree.select("body")[0]
        titles = [each for each in body.select("h1")[:1] if text_of(each) == self.title]
        rest = without(body, [*titles, *body.select("header, footer")])
        return rest if isinstance(rest, Element) and rest.text.strip() else None

    def _declared_body(self) -> Element | None:
        texts = (thing.get("articleBody") for thing in self.things)
        text = next((text for text in texts if isinstance(text, str) and text.strip()), None)
        if text is None:
            return None
        body = Element("div")
        if re.search(r"</p>|<br\b", text):
            body.set_inner_html(text)
        else:
            for line in filter(None, map(text_in, text.splitlines())):
                body.append(paragraph := Element("p"))
                paragraph.set_text(line)
        return body

    @property
    def is_whole_page(self) -> bool:
        """Whether the article is what the page is for, and not an introduction or a note beside a list."""
        if self.body is None:
            return False
        if self.page.kind == "document":
            return self.page.document_format != "XLSX"
        if self._post and self._discussion and self._discussion.posts:
            return False
        totals = Totals(self.body)
        prose, size = totals.prose[self.body], totals.size[self.body]
        if self.things:
            return size > 0.2 * self._main.content_size or (prose >= _CERTAIN and self._shows_title)
        is_enough = prose >= (_SHORTEST if self.is_declared else _CERTAIN)
        return (
            is_enough
            and (self._shows_title or (self.is_declared and self.headline is None))
            and prose > 0.5 * size
            and size > 0.35 * self._main.content_size
            and not self._main.is_repetitive
        )

    @property
    def _shows_title(self) -> bool:
        """Whether the headline is the page's own. In a list, it links to the article's page."""
        link = self.headline and (self.headline.select_one("a[href]") or self.headline.closest("a[href]"))
        url = link and self.page.resolve(link.attr("href") or "")
        return self.headline is not None and (
            not url or url.partition("#")[0] == self.page.url.partition("#")[0]
        )

    def values(self) -> dict[str, Any] | None:
        if self.body is None:
            return None
        return {
            "title": self.title,
            "text": lines_of(without_captions(self.body)),
            "markdown": markdown_of(self.body, self.page.resolve),
            "author": self._author(),
            "published": self._published(),
            "image": self.declared.image(self.things) or self._first_image(self.body),
        }

    def _first_image(self, body: Element) -> str | None:
        large = (
            image for image in body.select("img") if not re.fullmatch(r"\d\d?", image.attr("width") or "")
        )
        return next(filter(None, (self.declared.web_url(image_source(image)) for image in large)), None)

    def _near_headline(self, selector: str) -> list[Element]:
        """The matches in the smallest part of the page around the headline that has any."""
        around = (
            parents_of(self.headline)
            if self.headline is not None
            else self.page.tree.select("article, main")[:1]
        )
        for scope in around:
            if scope.tag == "html" or (scope.tag == "body" and len(around) > 3):
                break
            found = [element for element in scope.select(selector)[:30] if not _is_aside(element, scope)]
            if found or scope.tag in ("article", "main"):
                return found
        return []

    def _author(self) -> str | None:
        if self._first_of_thread:  # any other name is a reply's
            return _writer(self._first_of_thread)
        for thing in self.things:
            people = self.declared.resolved(thing.get("author") or thing.get("creator"))
            if names := [name for person in people if (name := _name(text_in(person, "name")))]:
                return ", ".join(dict.fromkeys(names))
        tagged = next(filter(None, (_name(self.declared.meta(tag)) for tag in _AUTHOR_TAGS)), None)
        if tagged and letters(tagged) != letters(self.declared.meta("og:site_name") or ""):
            return tagged
        for selector in _BYLINES:
            for element in self._near_headline(selector):
                if self._post and self._discussion and self._discussion.is_in_post(element):
                    continue  # a reply's
                inner = element.select_one('[class*="name" i]') or element
                labels = list(filter(boilerplate.FOR_SCREEN_READERS.describe, inner.iter_elements()))
                if name := _name(_AFTER_NAME.sub("", text_of(without(inner, labels)))):
                    return name
        return tagged or (_writer(self._post) if self._post else None)

    def _published(self) -> str | None:
        declared = [self.declared.first(self.things, "datePublished"), *map(self.declared.meta, _DATE_TAGS)]
        for text in filter(None, declared):
            if date := self._date(text):
                return date
        for selector in _DATELINES:
            for element in self._near_headline(selector):
                text = text_of(element)
                is_update = _MODIFIED.search(
                    f"{text[:12]} {element.attr('class')} {element.attr('itemprop')}"
                )
                if len(text) < 120 and (not is_update or element.has_class("published")):
                    written = element.attr("datetime") or element.attr("content")
                    if date := (written and self._date(written)) or self._date(text):
                        return date
        in_url = _DATE_IN_URL.search(self.page.url)
        return (
            self._date("-".join(in_url.groups()))
            if in_url
            else self._date(self.declared.first(self.things, "dateCreated"))
        )

    def _date(self, text: str | None) -> str | None:
        date = pub_date(self.context, text) if text and re.search(r"\d", text) else None
        is_unset = date is None or date.startswith(("0001", "1970-01-01"))
        return None if is_unset else date


def _is_aside(element: Element, scope: Element) -> bool:
    lineage = [element, *parents_of(element)]
    return any(
        outer.tag in ("nav", "aside") or (outer.tag != "footer" and boilerplate.holds_other_texts(outer))
        for outer in lineage[: lineage.index(scope)]
    )


def _writer(post: OpeningPost) -> str | None:
    """A panel about the writer also has a rank and counts, so the name within it goes first."""
    nested = post.people[:1]
    for person in post.people:
        if nested[-1] in parents_of(person):
            nested.append(person)
    texts = (_AFTER_NAME.sub("", text) for element in reversed(nested) for text in element.stripped_strings)
    return next(filter(None, map(_name, texts)), None)


def _name(text: str | None) -> str | None:
    name = _BY.sub("", text or "").strip(" ,:")
    is_name = (
        1 < len(name) <= 100 and not re.search(r"://|^www\.|^/|^\d+$", name) and not _BY.match(f"{name} ")
    )
    return name if is_name else None
