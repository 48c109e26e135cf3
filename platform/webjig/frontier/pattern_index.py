"""Finding which of many regexes match a URL, without running them all."""

import re
from collections import Counter
from collections.abc import Iterable
from re import _constants, _parser  # type: ignore[attr-defined]
from typing import Generic, TypeVar

T = TypeVar("T")
PIECE = 4  # characters
FEW = 16  # regexes, which are quicker to run than to choose from


def required_texts(pattern: str) -> list[str]:
    """Texts that every match contains."""
    parsed, texts = _parser.parse(pattern), [""]
    if parsed.state.flags & re.IGNORECASE:
        return []
    for operation, argument in parsed:
        if operation is _constants.LITERAL:
            texts[-1] += chr(argument)
        else:
            texts.append("")
    return list(filter(None, texts))


def _pieces(text: str) -> set[str]:
    return {text[start : start + PIECE] for start in range(len(text) - PIECE + 1)}


class PatternIndex(Generic[T]):
    """Each regex is filed under the rarest piece of the text that it requires."""

    def __init__(self, pairs: Iterable[tuple[re.Pattern[str], T]]) -> None:
        self._pairs = list(pairs)
        self._by_piece: dict[str, list[int]] = {}
        self._unfiled: list[int] = []
        if len(self._pairs) > FEW:
            pieces = [set().union(*map(_pieces, required_texts(each.pattern))) for each, _ in self._pairs]
            counts = Counter(piece for own in pieces for piece in own)
            for number, own in enumerate(pieces):
                rarest = min(sorted(own), key=counts.__getitem__, default=None)
                (self._by_piece.setdefault(rarest, []) if rarest else self._unfiled).append(number)
        self._last: tuple[str, list[T]] | None = None

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def search(self, url: str) -> list[T]:
        """The values of the regexes that match, in their order."""
        if (last := self._last) and last[0] == url:  # a page is asked about several times in a row
            return last[1].copy()
        pairs = self._pairs
        if self._by_piece:
            filed = (
                number for piece in _pieces(url) & self._by_piece.keys() for number in self._by_piece[piece]
            )
            pairs = [pairs[number] for number in sorted((*self._unfiled, *filed))]
        found = [value for pattern, value in pairs if pattern.search(url)]
        self._last = url, found
        return found.copy()
