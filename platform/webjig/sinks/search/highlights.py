"""Showing where a hit holds the words that were searched for."""

import html
from collections.abc import Sequence
from typing import Any

from webjig.sinks.contract import OWN_FIELDS
from webjig.sinks.search.query import Query, Term, wanted_terms
from webjig.sinks.words import WORD, leaves, words

BEFORE, LENGTH = 30, 160


def highlights(record: dict[str, Any], query: Query) -> dict[str, str]:
    """By field, a piece of its text as HTML, with the matches in <em>."""
    terms = wanted_terms(query)
    found = {}
    for name, value in record.items():
        if name not in OWN_FIELDS and (wanted := [term for term in terms if term.field in (None, name)]):
            for text in leaves(value):
                if isinstance(text, str) and (spans := _spans(text, wanted)):
                    found[name] = _snippet(text, spans)
                    break
    return found


def _spans(text: str, terms: Sequence[Term]) -> list[tuple[int, int]]:
    places = list(WORD.finditer(text))
    have = ["".join(words(place[0])) for place in places]
    spans = []
    for term in terms:
        *head, last = words(term.text) or [" "]
        for end in range(len(head), len(have)):
            start = end - len(head)
            is_last = have[end].startswith(last) if term.is_prefix else have[end] == last
            if is_last and have[start:end] == head:
                spans.append((places[start].start(), places[end].end()))
    return sorted(spans)


def _snippet(text: str, spans: Sequence[tuple[int, int]]) -> str:
    position = max(0, min(spans[0][0] - BEFORE, len(text) - LENGTH))
    stop = position + LENGTH
    pieces = ["…" if position else ""]
    for start, end in spans:
        if position <= start < stop:
            pieces += [html.escape(text[position:start]), "<em>", html.escape(text[start:end]), "</em>"]
            position = end
    pieces += [html.escape(text[position:stop]), "…" if max(position, stop) < len(text) else ""]
    return "".join(pieces)
