"""A page's opening post, apart from its heading and from the replies."""

import copy
from dataclasses import dataclass
from functools import cached_property

from turbohtml import Element

from webjig_processors._content import boilerplate
from webjig_processors._content.blocks import Block, Totals, blocks_in, letters, parents_of
from webjig_processors._content.class_words import ClassWords
from webjig_processors._content.posts import (
    Post,
    is_card,
    is_extra,
    is_post,
    is_profile_link,
    people_in,
    posts_by,
    style_of,
)

_REPLIES = ClassWords("comments? commentlist replies answers? responses reviews?")
_NOTICES = ClassWords("rules notices? announcements? alert warning description")
_SHORTEST_OPENING, _SHORTEST_ARTICLE, _LONGEST_PREAMBLE = 60, 120, 300


@dataclass
class OpeningPost:
    body: Element | None  # a copy; None if it can't be told from the rest
    people: list[Element]  # the first says who wrote it

    def is_all_of(self, text: Element) -> bool:
        """Whether that text has no sentence but the post's own, its heading and its signature."""
        own = letters(self.body.text) if self.body is not None else ""
        names = [letters(person.text) for person in self.people[:3]]
        return own in letters(text.text) and all(
            letters(block.text) in own
            or any(name in letters(block.text) for name in names)
            or any(map(is_extra, (block.element, *parents_of(block.element))))
            for block in blocks_in(text)
            if block.prose_size
        )


class Discussion:
    def __init__(self, root: Element, headline: Element | None) -> None:
        self._root, self._headline, self._people = root, headline, people_in(root)
        self._run = posts_by(self._people, headline)
        self.posts = [part for post in self._run.posts for part in post.parts] if self._run else []

    @cached_property
    def _in_posts(self) -> set[Element]:
        return {each for part in self.posts for each in part.iter_elements(include_self=True)}

    @cached_property
    def _order(self) -> dict[Element, int]:
        return {each: number for number, each in enumerate(self._root.iter_elements(include_self=True))}

    @cached_property
    def _blocks(self) -> list[Block]:
        return blocks_in(self._root)

    @property
    def replies(self) -> list[Element]:
        """The posts, if their names say that they are such. Cards and credits may look like them too."""
        lineage = [self.posts[0], *parents_of(self.posts[0])[:3]] if self.posts else []
        return self.posts if any(map(is_post, lineage[:2])) or any(map(_REPLIES.describe, lineage)) else []

    def first_of_run(self) -> OpeningPost | None:
        """The first of like posts, unless they answer another text on the page."""
        if not self._run or self._has_other_text():
            return None
        first = self._run.posts[0]
        lineage = [first.parts[0], *parents_of(first.parts[0])[:3]]
        if self._headline not in first.elements and any(
            _REPLIES.describe(each) and not self._holds_headline(each) for each in lineage
        ):
            return None
        return None if self.lone_post else _opening(first, first.text_in(self._run.text_style))

    def leaves_out(self, text: Element) -> bool:
        """Whether that text has sentences that are in no post, as that of an article with comments does."""
        posted = letters("".join(part.text for part in self.posts))
        outside = (block.prose_size for block in blocks_in(text) if letters(block.text) not in posted)
        return sum(outside) >= _SHORTEST_ARTICLE

    def is_in_post(self, element: Element) -> bool:
        return element in self._in_posts

    def _holds_headline(self, element: Element) -> bool:
        return self._headline is not None and element in parents_of(self._headline)

    def _has_other_text(self) -> bool:
        assert self._run
        start = self._order.get(self._headline, 0) if self._headline is not None else 0
        before = after = 0
        for block in self._blocks:
            element = block.element
            if not block.prose_size or element in self._in_posts or self._order[element] < start:
                continue
            if not any(
                _NOTICES.describe(each)
                or boilerplate.is_page_part(each)
                or boilerplate.holds_other_texts(each)
                or each.matches(boilerplate.NEVER_TEXT)
                for each in (element, *parents_of(element))
                if each != self._root and not self._holds_headline(each)
            ):
                is_before = self._order[element] < self._order[self.posts[0]]
                before, after = before + block.prose_size * is_before, after + block.prose_size
        return before >= _SHORTEST_OPENING or after > self._run.size

    @cached_property
    def lone_post(self) -> OpeningPost | None:
        """A post that is unlike its replies, or has none."""
        end = self._order[self.posts[0]] if self.posts else len(self._order)
        others = {self._headline, *self._in_posts, *(parents_of(self.posts[0]) if self.posts else ())}
        people = [each for each in self._people if each not in self._in_posts]
        for person in (each for each in people if self._order[each] < end):
            for outer in parents_of(person)[:8]:
                is_aside = boilerplate.holds_other_texts(outer) or outer.tag == "nav"
                if outer == self._root or (is_aside and not self._holds_headline(outer)):
                    break
                if is_post(outer) or (is_profile_link(person) and outer.select_one("time")):
                    post = Post([outer], people)
                    texts = [each for each in post.texts if each not in others]
                    is_one_text = len(texts) == 1 or (
                        texts and all(style_of(each) == ("p",) for each in texts)
                    )
                    if is_one_text and post.is_signed:
                        if self._stands_alone(outer) and (found := _opening(post, texts)).body is not None:
                            return found
                        break
        return None

    def _stands_alone(self, post: Element) -> bool:
        """Whether it comes right after the headline, and is neither a reply nor one of a list's cards."""
        lineage = [each for each in (post, *parents_of(post)) if not self._holds_headline(each)]
        start = self._order.get(self._headline, 0) if self._headline is not None else 0
        between = sum(
            block.size for block in self._blocks if start < self._order[block.element] < self._order[post]
        )
        return (
            between < _LONGEST_PREAMBLE
            and not any(map(_REPLIES.describe, lineage[1:]))
            and not any(is_card(each, self._people) for each in (post, *filter(is_post, lineage)))
        )


def _opening(post: Post, texts: list[Element]) -> OpeningPost:
    body = Element("div")
    for element in texts:
        body.append(copy.deepcopy(element))
    body.remove(boilerplate.NEVER_TEXT)
    for element in list(body.iter_elements()):
        if is_extra(element) and not element.closest("pre, code, blockquote"):
            element.extract()
    totals = Totals(body)
    is_text = totals.size[body] > 1.5 * totals.links[body]  # in a list of threads, it is a thread's title
    return OpeningPost(body if is_text else None, post.people)
