"""What differs between the last two whole passes of each crawl."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import select

from webjig.language.records.values import RESERVED_FIELDS
from webjig.store import reading
from webjig.store.database import Database
from webjig.store.runs import FINISHED
from webjig.store.tables import runs, sightings

_NO_RUN = -1


@dataclass(frozen=True)
class Change:
    change: str  # "new", "changed" or "gone"
    crawl: str
    fields: dict[str, dict[str, Any]]  # those that changed: {"price": {"old": 10, "new": 12}}
    record: dict[str, Any]  # as it was last seen


def stream_changes(database: Database) -> Iterator[Change]:
    """After a crawl's first pass, all its records are new."""
    passes = defaultdict(list)
    whole = select(runs.c.crawl, runs.c.id, runs.c.name).where(runs.c.state == FINISHED).order_by(runs.c.id)
    with database.read() as connection:
        for run in connection.execute(whole):
            passes[run.crawl].append(run)
    for *earlier, last in passes.values():
        previous = earlier[-1].id if earlier else _NO_RUN
        for record, old in _differing(database, last.id, previous):
            if old is None:
                yield Change("new", last.name, {}, record)
            elif fields := changed_fields(old, record):
                yield Change("changed", last.name, fields, record)
        for record, later in _differing(database, previous, last.id):
            if later is None:
                yield Change("gone", last.name, {}, record)


def _differing(
    database: Database, run: int, other_run: int
) -> Iterator[tuple[dict[str, Any], dict[str, Any] | None]]:
    """What the run saw and the other did not, each with the version that the other saw, if any."""
    own, other = sightings.c, sightings.alias().c
    same = select(other.run).where(
        other.run == other_run, other.record == own.record, other.version == own.version
    )
    query = select(own.record).where(own.run == run, ~same.exists()).order_by(own.record).limit(reading.CHUNK)
    after = 0
    while True:
        with database.read() as connection:
            numbers = list(connection.scalars(query.where(own.record > after)))
            if not numbers:
                return
            seen, seen_by_other = (reading.seen_by(connection, each, numbers) for each in (run, other_run))
        yield from ((seen[number], seen_by_other.get(number)) for number in numbers if number in seen)
        after = numbers[-1]


def changed_fields(old: dict[str, Any], new: dict[str, Any]) -> dict[str, dict[str, Any]]:
    def exactly(value: Any) -> bytes:
        return msgspec.json.encode(value, order="sorted")  # to Python, 1 and true are equal

    return {
        name: {"old": old.get(name), "new": new.get(name)}
        for name in new | old
        if name not in RESERVED_FIELDS and exactly(old.get(name)) != exactly(new.get(name))
    }
