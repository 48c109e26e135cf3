"""What a run's records of one template are like."""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

import msgspec
from sqlalchemy import func, select

from webjig.language.records.values import is_empty
from webjig.language.runtime.output import NOT_REACHED, Record
from webjig.language.template.compiled import Template
from webjig.store import reading, runs
from webjig.store.authoring_tables import held
from webjig.store.bulk import chunks
from webjig.store.database import Connection
from webjig.store.tables import problems, records, sightings

MOST_SAMPLED = 2000
EXAMPLES = 3
_TEXT_KINDS = {
    "date": re.compile(r"\d{4}-\d\d-\d\d(?:[T ].{0,25})?"),
    "url": re.compile(r"(?:https?:|\.\.)?/\S*"),
    "amount": re.compile(r"[^\w]{0,3}\d[\d\s.,]*\D{0,4}"),
    "code": re.compile(r"(?=.*\d)\S{1,40}"),
}
_WORD = re.compile(r"\w+")


class FieldProfile(msgspec.Struct):
    """Counts over the sample. Kinds, lengths and sameness are those of the records that were not rejected."""

    filled: int = 0
    kinds: dict[str, int] = {}
    length: float = 0  # the median, of texts
    distinct: int = 0
    compared: int = 0  # texts that the record had in the last healthy pass too
    replaced: int = 0  # those of them that have few words in common with that one


class Profile(msgspec.Struct):
    revision: int
    declared: list[str]  # the fields that the template sets
    pages: int
    records: int
    rejects: int
    sampled: int = 0  # of the records and the rejects
    fields: dict[str, FieldProfile] = {}


Examples = dict[tuple[str, str], list[str]]  # URLs, by field and by what is the case there


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        short = len(value) < 300
        return next((kind for kind, shape in _TEXT_KINDS.items() if short and shape.fullmatch(value)), "text")
    return {bool: "boolean", list: "list", dict: "object"}.get(type(value), "number")


def profile_of(
    connection: Connection, run: runs.Run, template: Template, healthy_run: int | None
) -> tuple[Profile, Examples]:
    name = template.name
    is_reject = (
        problems.c.run == run.id,
        problems.c.template == name,
        problems.c.kind == "reject",
        ~problems.c.reason.startswith(NOT_REACHED),
    )
    seen = select(sightings.c.record).join(records, records.c.number == sightings.c.record)
    seen = seen.where(sightings.c.run == run.id, records.c.template == name)
    rejected = select(problems.c.id).where(*is_reject)
    counts = [
        connection.scalar(select(func.count()).select_from(each.subquery())) or 0 for each in (seen, rejected)
    ]
    profile = Profile(
        template.revision, sorted(template.info.fields), run.counts["pages_of"][name], counts[0], counts[1]
    )
    share = min(1.0, MOST_SAMPLED / max(1, sum(counts)))
    tally = _Tally(profile, template.record_pipeline.volatile)
    for numbers in chunks(connection.scalars(seen.where(_sampled(sightings.c.record, share))).all(), 500):
        before = reading.seen_by(connection, healthy_run, numbers) if healthy_run else {}
        for number, url, fields in _as_found(connection, numbers):
            tally.add(url, fields, before.get(number, {}))
    query = select(problems.c.url, problems.c.record).where(*is_reject, _sampled(problems.c.id, share))
    for url, record in connection.execute(query):
        tally.add(url, msgspec.json.decode(record or "{}"), None)
    tally.finish()
    return profile, tally.examples


def _sampled(number: Any, share: float) -> Any:
    """Scattered, since every nth record of a list may be of one sort."""
    return number % 10_007 * 6_180 % 10_007 < int(share * 10_007)


def _as_found(connection: Connection, numbers: list[int]) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """What the pages gave, be it stored or held."""
    query = select(records.c.number, records.c.url, records.c.fields, held.c.record)
    query = query.outerjoin(held, held.c.id == records.c.id).where(records.c.number.in_(numbers))
    for number, url, fields, waiting in connection.execute(query):
        yield (
            number,
            url,
            msgspec.json.decode(msgspec.msgpack.decode(waiting, type=Record).fields if waiting else fields),
        )


def _have_little_in_common(one: str, other: str) -> bool:
    own, theirs = set(_WORD.findall(one)), set(_WORD.findall(other))
    return len(own & theirs) < 0.45 * len(own | theirs)


class _Tally:
    def __init__(self, profile: Profile, volatile: frozenset[str]) -> None:
        self._profile, self._volatile = profile, volatile
        self.examples: Examples = defaultdict(list)
        self._values: dict[str, list[Any]] = defaultdict(list)
        self._filled_on: list[tuple[str, set[str]]] = []

    def add(self, url: str, fields: dict[str, Any], before: dict[str, Any] | None) -> None:
        """`before` is None for a reject, whose text has not been converted."""
        self._profile.sampled += 1
        self._filled_on.append((url, filled := set()))
        for name, value in fields.items():
            field = self._profile.fields.get(name) or self._profile.fields.setdefault(name, FieldProfile())
            if is_empty(value):
                continue
            field.filled += 1
            filled.add(name)
            if before is None:
                continue
            self._values[name].append(value)
            kind = kind_of(value)
            field.kinds[kind] = field.kinds.get(kind, 0) + 1
            self._note(name, kind, url)
            if (
                kind in ("text", "code")
                and isinstance(old := before.get(name), str)
                and old
                and name not in self._volatile
            ):
                field.compared += 1
                if old != value and _have_little_in_common(old, value):
                    field.replaced += 1
                    self._note(name, "replaced", url)

    def _note(self, field: str, case: str, url: str) -> None:
        if len(urls := self.examples[field, case]) < EXAMPLES and url not in urls:
            urls.append(url)

    def finish(self) -> None:
        for name, values in self._values.items():
            field = self._profile.fields[name]
            field.distinct = len(set(map(str, values)))
            field.length = median([len(value) for value in values if isinstance(value, str)] or [0])
        for url, filled in self._filled_on:
            self._note("", "any", url)
            for name in self._profile.fields.keys() - filled:
                self._note(name, "empty", url)
