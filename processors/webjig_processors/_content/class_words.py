"""What an element's classes and ID say that it is for."""

import re
from functools import cached_property, lru_cache

from turbohtml import Element

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Content management systems put a page's own state and subjects into its classes.
_STATE = re.compile(r"(?:tag|category|categories|topic|format|type|status)-|(?:.*-)?(?:has|with|no|without)-")


class ClassWords:
    """Regular expressions, separated by spaces, for words in a name: "related" is in "relatedPosts"."""

    def __init__(self, words: str) -> None:
        self._words = words.split()
        self.occur_in = lru_cache(maxsize=8192)(self._occur_in)  # a site uses the same classes on every page

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?:^|-)(?:{'|'.join(self._words)})(?:$|[-0-9])")

    def _occur_in(self, written: str) -> bool:
        names = _CAMEL_CASE.sub("-", written).lower().replace("_", "-").split()
        return any(self._pattern.search(name) and not _STATE.match(name) for name in names)

    def describe(self, element: Element) -> bool:
        classes, identifier = element.attr("class"), element.attr("id")
        if classes and self.occur_in(classes[:500]):
            return True
        if not identifier or not self.occur_in(identifier[:100]):
            return False
        # An anchor is made from the words of a heading, such as "Sharing a folder".
        heading = element if element.tag in ("h1", "h2", "h3", "h4") else element.select_one("h1, h2, h3, h4")
        words = re.findall(r"[^\W_]+", identifier.lower())
        return not (heading and len(words) > 1 and words == re.findall(r"[^\W_]+", heading.text.lower()))
