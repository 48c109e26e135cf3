"""Regular expressions, in Python's syntax."""

import re
from itertools import islice

from webjig.plugin import Regex, function
from webjig.plugin.helpers import MOST_ITEMS, check_count, check_length, compiled_regex


def _captured(match: re.Match[str]) -> str | None:
    return match[1] if match.re.groups else match[0]


@function(examples={r"regex(r'(\d+) left', 'only 4 left')": "4", "regex('x', 'abc')": None})
def regex(pattern: Regex, text: str | None) -> str | None:
    """The first match's first group, or the whole match if the pattern has none; else null."""
    match = None if text is None else compiled_regex(pattern).search(text)
    return _captured(match) if match else None


@function(
    examples={r"regex_all(r'\d+', '3 by 40')": ["3", "40"], r"regex_all(r'(\w)=(\d)', 'a=1')": [["a", "1"]]}
)
def regex_all(pattern: Regex, text: str | None) -> list[object]:
    """What `regex` gives, for every match. With several groups, each match is a list of them."""
    compiled, length, items = compiled_regex(pattern), 0, 0
    found: list[object] = []
    for match in () if text is None else compiled.finditer(text):
        # Groups may overlap, and so be longer than the text.
        length += sum(match.end(group) - match.start(group) for group in range(1, compiled.groups + 1))
        items += compiled.groups or 1
        check_length(length)
        check_count(items)
        found.append(list(match.groups()) if compiled.groups > 1 else _captured(match))
    return found


@function(examples={r"regex_replace(r'(\d+)x(\d+)', r'\2x\1', '3x40')": "40x3"})
def regex_replace(pattern: Regex, replacement: str, text: str | None) -> str | None:
    r"""The text with every match replaced. In the replacement, `\1` is the first group."""
    if text is None:
        return None
    if re.search("[\x01-\x07]", replacement):
        raise ValueError(r"for a group in the replacement, put r before the quote: r'\1'")
    references, length = replacement.count("\\"), len(text)

    def replace(match: re.Match[str]) -> str:
        nonlocal length
        if references:
            longest = max(end - start for start, end in match.regs)
            check_length(references * longest)
        piece = match.expand(replacement) if references else replacement
        length += len(piece) - (match.end() - match.start())
        check_length(length)
        return piece

    try:
        return compiled_regex(pattern).sub(replace, text)
    except re.error as error:
        raise ValueError(f"the replacement is wrong: {error}") from None


@function(examples={r"regex_split(r'\s*[,;]\s*', 'a, b;c')": ["a", "b", "c"]})
def regex_split(pattern: Regex, text: str | None) -> list[str]:
    """The pieces of the text between the matches."""
    if text is None:
        return []
    pieces, start = [], 0
    for match in islice(compiled_regex(pattern).finditer(text), MOST_ITEMS):
        pieces.append(text[start : match.start()])
        start = match.end()
    return [*pieces, text[start:]]
