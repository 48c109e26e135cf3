"""The posts of a discussion: who wrote each, and which part of it is the text."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from turbohtml import Element

from webjig_processors._content import boilerplate
from webjig_processors._content.blocks import BLOCK_TAGS, letters, parents_of, size_of
from webjig_processors._content.cards import leads_away
from webjig_processors._content.class_words import ClassWords

_MAYBE_PERSON = ", ".join(
    [
        '[itemprop~="author"], [rel~="author"], a[href*="/u/"]',
        *(f'[class*="{word}" i]' for word in ("author", "user", "poster", "profile", "byline", "nick")),
        *(f'a[href*="{word}"]' for word in ("user", "member", "profile")),
    ]
)
_PERSON = ClassWords(r"\w*author(?:name)? \w*user(?:name)? poster postprofile byline nick(?:name)?")
_PROFILE_LINK = re.compile(r"\b(?:u|users?|members?|profiles?)(?:/\w|\.php|\?)|=(?:view)?profile\b")
_POST = ClassWords(r"\w*post message msg topic question comment reply answer")
_BODY = ClassWords(r"(?:post|msg|message)?(?:content|body|text|message|msg) cooked")
_NOT_BODY = ClassWords(r"head(?:er)? meta info title subject date time")
_EXTRA = ClassWords(
    r"\w*signature sig postsignature (?:last-?)?edit(?:ed)? postedit buttons actions? controls reactions? likes"
)
_COMMENTS = ClassWords("comments?")
_QUOTE = ClassWords(r"\w*quote\w* mention")
_TITLE_LINKS = ':is(h1, h2, h3, h4, [class*="title" i]) a[href]'
_TEXT_TAGS = ("p", "ul", "ol", "pre", "blockquote")
_ALTERNATING = re.compile(r"odd|even|first|last|alt|bg|row")
_MOMENT = re.compile(r"\b(?:19|20)\d\d\b|\d:\d\d|\d[./-]\d\d?[./-]\d|\bago\b")
_MOST_PEOPLE, _LONGEST_PANEL, _LONGEST_DATE, _DEEPEST = 300, 400, 50, 10

Style = tuple[str, ...]


def style_of(element: Element) -> Style:
    names = re.sub(r"\d+", "", element.attr("class") or "").split()
    return (element.tag, *[name for name in names if not _ALTERNATING.fullmatch(name)][:1])


def _is_quoted(element: Element) -> bool:
    return any(
        each.tag == "blockquote" or _QUOTE.describe(each) for each in (element, *parents_of(element)[:4])
    )


def _is_body(element: Element) -> bool:
    is_named = element.attr("itemprop") == "text" or _BODY.describe(element)
    return is_named and not _NOT_BODY.describe(element) and not is_extra(element)


def is_extra(element: Element) -> bool:
    """Whether it is a post's signature, buttons or the like."""
    return element.tag in ("footer", "nav") or _EXTRA.describe(element)


def _is_credit(element: Element) -> bool:
    """Whether it is outside quotations and sentences, as the name and the date above a post are."""
    block = next((each for each in (element, *parents_of(element)) if each.tag in BLOCK_TAGS), element)
    is_in_text = block != element and block.tag == "p" and not block.attr("class") and len(block.text) > 60
    return not is_in_text and not _is_quoted(element)


def is_profile_link(element: Element) -> bool:
    return bool(_PROFILE_LINK.search(element.attr("href") or ""))


def people_in(root: Element) -> list[Element]:
    """The elements that say who wrote something: a name, or a panel with one."""

    def names_person(element: Element) -> bool:
        if _PERSON.describe(element) or "author" in (element.attr("itemprop"), element.attr("rel")):
            return not _is_body(element) and not any(
                each.select_one("p") for each in _named_bodies([element])
            )
        return is_profile_link(element)

    return [
        element
        for element in root.select(_MAYBE_PERSON)[:_MOST_PEOPLE]
        if 0 < size_of(element.text) < _LONGEST_PANEL
        and not element.text.strip().startswith("@")
        and names_person(element)
        and _is_credit(element)
    ]


def _named_bodies(parts: list[Element]) -> list[Element]:
    return [each for part in parts for each in part.iter_elements(include_self=True) if _is_body(each)]


@dataclass
class Post:
    parts: list[Element]  # several where its heading and its text are siblings
    all_people: list[Element]

    @cached_property
    def elements(self) -> list[Element]:
        return [each for part in self.parts for each in part.iter_elements(include_self=True)]

    @cached_property
    def people(self) -> list[Element]:
        own = set(self.elements)
        return [person for person in self.all_people if person in own]

    @property
    def is_dated(self) -> bool:
        """Whether it says when it was written, outside its sentences."""
        return any(each.tag == "time" for each in self.elements) or any(
            _MOMENT.search(node.text) and size_of(node.text) < _LONGEST_DATE
            for element in self.elements
            for node in element.children
            if not isinstance(node, Element)
        )

    @property
    def is_signed(self) -> bool:
        """A link to someone's page may as well be a credit, unless its class or a date says more."""
        return any(map(_PERSON.describe, self.people)) or self.is_dated

    @cached_property
    def texts(self) -> list[Element]:
        """The largest elements that may be its text, since they have no name or date of a writer."""
        # A member's page may be linked from the text too, but the writer comes first.
        linked = [each for each in self.people if _PERSON.describe(each) or each == self.people[0]]
        dates = [each for each in self.elements if each.tag == "time" and _is_credit(each)][:1]
        around = {outer for each in (*linked, *dates) for outer in parents_of(each)}
        extras = [
            each for each in self.elements if each.tag == "h1" or (each not in around and is_extra(each))
        ]
        if len(self.people) > 1:  # other people's comments on a post are within it
            extras += [
                each
                for each in self.elements
                if _COMMENTS.describe(each)
                and any(each in parents_of(person) for person in self.people[1:])
                and each not in parents_of(self.people[0])
            ]
        inside = {
            inner for each in (*linked, *dates, *extras) for inner in each.iter_elements(include_self=True)
        }
        free = [each for each in self.elements if each not in around and each not in inside]
        named = [each for each in free if _is_body(each) and each.text.strip() and not _is_quoted(each)]
        found = set(
            named or (each for each in free if each.tag in BLOCK_TAGS and not _NOT_BODY.describe(each))
        )
        return [each for each in free if each in found and found.isdisjoint(parents_of(each))]

    def text_in(self, style: Style | None) -> list[Element]:
        """Its first element of that style. A paragraph comes with those beside it."""
        first = next((each for each in self.texts if style_of(each) == style), None)
        if first is None or first.tag not in _TEXT_TAGS:
            return [first] if first is not None else []
        return [
            each
            for each in self.texts
            if each.parent == first.parent and style_of(each) in (style, *((tag,) for tag in _TEXT_TAGS))
        ]


@dataclass
class Posts:
    """Like siblings, each by someone."""

    posts: list[Post]

    @cached_property
    def _sizes(self) -> Counter[Style]:
        sizes = Counter[Style]()
        for post in self.posts:
            for element in post.texts if post.people else ():
                sizes[style_of(element)] += size_of(element.text)
        return sizes

    @property
    def text_style(self) -> Style | None:
        """That of the element with a post's text. None if the text is loose beside the writer's name."""
        style, size = max(self._sizes.items(), key=lambda pair: pair[1], default=(None, 0))
        loose = sum(
            size_of(node.text)
            for post in self.posts
            for holder in {outer for person in post.people[:1] for outer in parents_of(person)}
            if holder in post.elements
            for node in holder.children
            if not isinstance(node, Element) and size_of(node.text) > 40
        )
        return style if size > loose else None

    @cached_property
    def size(self) -> int:
        return sum(size_of(part.text) for post in self.posts for part in post.parts)


def is_post(element: Element) -> bool:
    return _POST.describe(element)


def posts_by(people: list[Element], headline: Element | None) -> Posts | None:
    """The largest run of posts."""
    groups: dict[tuple[Element, Style, Style], dict[Element, Element]] = defaultdict(dict)
    for person in people:
        lineage = [person, *parents_of(person)]
        if not any(each.tag == "nav" for each in lineage):
            for element, parent in pairwise(lineage[:_DEEPEST]):
                groups[parent, style_of(element), style_of(person)].setdefault(element, person)
    runs: dict[tuple[Element, Style], Posts] = {}
    for (parent, style, _), signed in groups.items():
        is_named = all(map(is_post, signed))
        if len(signed) < 2 or (not is_named and len({letters(each.text) for each in signed.values()}) < 2):
            continue
        # A guest has no page to link to, but the rows between posts are no posts.
        members = [
            each
            for each in parent.children
            if isinstance(each, Element) and style_of(each) == style and (each in signed or len(style) > 1)
        ]
        if 2 * len(signed) >= len(members) and _are_posts(members, people, headline):
            posts = [Post(parts, people) for parts in _extents(members)]
            # An article's sections may each name someone too, but have no date.
            if is_named or 2 * sum(post.is_dated for post in posts) > len(posts):
                runs[parent, style] = Posts(posts)
    return max(runs.values(), key=lambda run: run.size, default=None)


def _are_posts(members: list[Element], people: list[Element], headline: Element | None) -> bool:
    """Not the cards of other pages, or a part of the page's frame."""
    own = {headline, *parents_of(headline)} if headline is not None else set()
    if any(
        each not in own
        and (each.tag in ("aside", "footer") or boilerplate.is_page_part(each))
        and not is_post(each)
        for each in (members[0], *parents_of(members[0])[:2])
    ):
        return False
    cards = sum(is_card(member, people) for member in members)
    return 2 * cards <= len(members) and own.isdisjoint(members[1:])


def is_card(element: Element, people: list[Element]) -> bool:
    """Whether its title leads to another page. That of a post leads to its own place in the thread."""
    links = [link for link in element.select(_TITLE_LINKS) if link not in people and link.text.strip()]
    return any(leads_away(link) and "#" not in (link.attr("href") or "") for link in links[:1])


def _extents(members: list[Element]) -> list[list[Element]]:
    """Each with the siblings after it, if all have some: the members are then only the posts' headings."""
    starts = set(members)
    after = [
        [
            each
            for each in takewhile(lambda node: node not in starts, member.next_siblings)
            if isinstance(each, Element) and each.text.strip()
        ]
        for member in members
    ]
    if not all(after):
        return [[member] for member in members]
    after[-1] = after[-1][: max(map(len, after[:-1]))]
    return [[member, *own] for member, own in zip(members, after, strict=True)]
