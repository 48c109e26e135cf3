"""The query language of `search`, parsed once for both Solr and the embedded index.

It reads like Lucene's, but nothing is a syntax error: punctuation that means nothing is left out.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from webjig.errors import UsageError
from webjig.sinks.words import words

MAX_TOKENS = 200
MAX_DEPTH = 8


@dataclass(frozen=True)
class Term:
    """A word or a phrase, in one field or in any."""

    field: str | None
    text: str
    is_prefix: bool = False

    def without_unknown_field(self) -> "Term":
        """For a field that no record has: `id` is `_id`, as in Solr; any other colon was only punctuation."""
        if self.field == "id":
            return Term("_id", self.text, self.is_prefix)
        return Term(None, f"{self.field} {self.text}", self.is_prefix)


@dataclass(frozen=True)
class Exact:
    """A field has this very value, as a facet shows it."""

    field: str
    text: str
    is_quoted: bool = False


@dataclass(frozen=True)
class Range:
    """With neither bound: the field has a value."""

    field: str
    low: str | None = None
    high: str | None = None
    includes_low: bool = True
    includes_high: bool = True


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


Query = Term | Exact | Range | Not | And | Or
EVERYTHING = And(())
NOTHING = Or(())


@dataclass(frozen=True)
class Search:
    query: Query
    filter: Query  # narrows the hits, with no say in their order
    sort: Sequence[tuple[str, bool]]  # a field, and whether it descends
    facets: Sequence[str] = ()
    limit: int | None = None
    offset: int = 0
    stem: str | None = None  # a language


_BOUND = r'"[^"]*"|[^\s\]}]+'
_TOKEN = re.compile(
    rf"""(?P<close>\)) | (?P<operator>AND|OR|NOT|&&|\|\|)(?=[\s("]|$) |
    (?P<sign>[-+])?
    (?:(?P<field>(?:\\.|[^\s\\:"()\[\]{{}}])+):(?=[^\s)]))?
    (?: (?P<open>\()
      | (?P<left>[\[{{])\s*(?P<low>{_BOUND})\s+(?i:TO)\s+(?P<high>{_BOUND})\s*(?P<right>[\]}}])
      | (?P<exact>=)?"(?P<phrase>(?:\\.|[^"\\])*)"
      | (?P<word>(?:\\.|[^\s"()])+) )""",
    re.VERBOSE,
)


def parse_query(text: str) -> Query:
    if not text.strip():
        return EVERYTHING
    text = text.encode(errors="replace").decode().replace("\0", " ")
    if len(text) > 4000 or len(tokens := list(_TOKEN.finditer(text))) > MAX_TOKENS:
        raise UsageError(f"the query is too long: it may have {MAX_TOKENS} terms and 4,000 characters")
    return _group(iter(tokens), None, 0) or NOTHING


def _group(tokens: Iterator[re.Match[str]], field: str | None, depth: int) -> Query | None:
    if depth > MAX_DEPTH:
        raise UsageError(f"the query has more than {MAX_DEPTH} levels of parentheses")
    alternatives: list[list[Query]] = [[]]
    negated = False
    for token in tokens:
        if token["close"]:
            if depth:
                break
        elif token["operator"] in ("OR", "||"):
            alternatives.append([])
        elif token["operator"]:
            negated ^= token["operator"] == "NOT"
        else:
            named = _unescaped(token["field"]) if token["field"] else field
            named = None if named == "*" else named
            if part := _group(tokens, named, depth + 1) if token["open"] else _leaf(token, named):
                alternatives[-1].append(Not(part) if negated != (token["sign"] == "-") else part)
            negated = False
    options = [parts[0] if len(parts) == 1 else And(tuple(parts)) for parts in alternatives if parts]
    return Or(tuple(options)) if len(options) > 1 else next(iter(options), None)


def _leaf(token: re.Match[str], field: str | None) -> Query | None:
    word = token["word"] or ""
    if word == "*":
        return Range(field) if field else EVERYTHING
    if field and token["exact"]:
        return Exact(field, _unescaped(token["phrase"]), is_quoted=True)
    if field and re.fullmatch("=.+", word):
        return Exact(field, _unescaped(word[1:]))
    if field and token["left"]:
        low, high = (
            None if token[end] == "*" else _unescaped(token[end].strip('"')) for end in ("low", "high")
        )
        return Range(field, low, high, token["left"] == "[", token["right"] == "]")
    if field and (comparison := re.fullmatch(r"([<>])(=?)(.+)", word)):
        bound, included = _unescaped(comparison[3]), bool(comparison[2])
        if comparison[1] == ">":
            return Range(field, low=bound, includes_low=included)
        return Range(field, high=bound, includes_high=included)
    is_prefix = word.endswith("*") and not word.endswith("\\*")
    text = _unescaped(word.rstrip("*") if is_prefix else word or token["phrase"] or "")
    if token["left"]:
        text = f"{token['low']} to {token['high']}"
    return Term(field, text, is_prefix) if field or words(text) else None


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def exact_filter(field: str, value: str | float | bool) -> str:
    """The query for the records in which the field has just that value."""
    name = re.sub(r"\W", r"\\\g<0>", field)
    if isinstance(value, str):
        return name + ':="' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
    return f"{name}:={str(value).lower()}"


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def wanted_terms(query: Query) -> list[Term]:
    """The terms that a hit may hold."""
    if isinstance(query, And | Or):
        return [term for part in query.parts for term in wanted_terms(part)]
    if isinstance(query, Exact):
        return [Term(query.field, query.text)]
    return [query] if isinstance(query, Term) else []


def parse_sort(keys: Sequence[str]) -> list[tuple[str, bool]]:
    """From "price", "-price", "price desc" or "price:desc"; commas separate several."""
    order = []
    for key in (key.strip() for listed in keys for key in listed.split(",")):
        parts = re.fullmatch(r"(-)?(.+?)(?:[\s:]+(asc|desc))?", key, re.IGNORECASE)
        if not parts:
            raise UsageError("a sort key is a field's name, with 'desc' after it for the greatest first")
        order.append((parts[2], bool(parts[1]) or (parts[3] or "").lower() == "desc"))
    return order
