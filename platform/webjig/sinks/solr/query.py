"""A search's conditions in Solr's syntax. Everything that the user typed is escaped."""

import math
import re
from collections.abc import Callable

from webjig.sinks.search.plan import AllOf, AnyOf, Condition, KeyRange, NoneOf, OwnPrefix, OwnRange, Phrase
from webjig.sinks.solr.search_fields import KEYS, WORDS, prefix_of

ALL, NONE = "*:*", "(*:* -*:*)"
MOST_ENDINGS = 300  # Solr takes 1,024 clauses in a query
_LARGEST_INTEGER = 2**63 - 1


def escaped(text: str) -> str:
    return re.sub(r"(\W)", r"\\\1", text)


def quoted(text: str) -> str:
    return f'"{escaped(text)}"'


def all_of(clauses: list[str]) -> str:
    return f"({' '.join('+' + clause for clause in clauses)})" if clauses else ALL


def any_of(clauses: list[str]) -> str:
    return f"({' OR '.join(clauses)})" if clauses else NONE


def none_of(clause: str) -> str:
    return f"(+{ALL} -{clause})"


def key_range(span: KeyRange) -> str:
    prefix = prefix_of(span.field)
    return f"{KEYS}:[{quoted(prefix + span.low)} TO {quoted(prefix + span.high)}}}"


class SolrQueryWriter:
    def __init__(self, words_starting: Callable[[str, int], list[str]], warnings: list[str]) -> None:
        self._words_starting, self._warnings = words_starting, warnings

    def write(self, condition: Condition) -> str:
        match condition:
            case AllOf(parts):
                return all_of([*map(self.write, parts)])
            case AnyOf(parts):
                return any_of([*map(self.write, parts)])
            case NoneOf(part):
                return none_of(self.write(part))
            case Phrase():
                return self._phrase(condition)
            case KeyRange():
                return key_range(condition)
            case OwnPrefix(field, start):
                return f"{field}:{escaped(start)}*"
        return _own_range(condition)

    def _phrase(self, phrase: Phrase) -> str:
        prefix = "" if phrase.field is None else prefix_of(phrase.field)
        *head, last = [prefix + word for word in phrase.words or [""]]
        if not phrase.is_prefix:
            return f"{WORDS}:{quoted(' '.join([*head, last]))}"
        if not head:
            return f"{WORDS}:{escaped(last)}*"
        # Solr has no phrase that ends in a prefix, so each word that could end it gets a phrase.
        endings = self._words_starting(last, MOST_ENDINGS + 1)
        if len(endings) <= MOST_ENDINGS:
            return any_of([f"{WORDS}:{quoted(' '.join([*head, ending]))}" for ending in endings])
        self._warnings.append(
            f"over {MOST_ENDINGS} words start with {phrase.words[-1]!r}, so Solr looked for them anywhere in a "
            f"record, not only after {' '.join(phrase.words[:-1])!r}"
        )
        return all_of([f"{WORDS}:{quoted(' '.join(head))}", f"{WORDS}:{escaped(last)}*"])


def _own_range(span: OwnRange) -> str:
    ends = []
    for bound, included, rounded in (
        (span.low, span.includes_low, math.ceil),
        (span.high, span.includes_high, math.floor),
    ):
        if isinstance(bound, str):
            ends.append((quoted(bound), included))
        elif bound is None:
            ends.append(("*", True))
        else:
            whole = max(-_LARGEST_INTEGER, min(rounded(bound), _LARGEST_INTEGER))
            ends.append((str(whole), included or whole != bound))
    (low, includes_low), (high, includes_high) = ends
    return f"{span.field}:{'[' if includes_low else '{'}{low} TO {high}{']' if includes_high else '}'}"
