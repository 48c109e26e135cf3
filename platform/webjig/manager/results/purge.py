"""Deleting records from the database, its index and the sinks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from webjig.sinks.delivery import Delivery, SinkReport
from webjig.sinks.index.writer import remove_from_index
from webjig.store.bulk import chunks
from webjig.store.database import Database
from webjig.store.results.purge import delete_records


@dataclass(frozen=True)
class Purged:
    count: int
    current: int  # of them, how many were not gone
    templates: dict[str, int]
    sinks: list[SinkReport] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """False if a sink has yet to delete them."""
        return not any(sink.backlog for sink in self.sinks)


def purge(database: Database, records: Iterable[dict[str, Any]], dry_run: bool) -> Purged:
    chosen = [(record["_id"], record["_template"], "_gone_at" not in record) for record in records]
    for chunk in () if dry_run else chunks(chosen):
        with database.write() as connection:
            remove_from_index(
                connection, delete_records(connection, [record_id for record_id, _, _ in chunk])
            )
    sinks = Delivery(database).finish() if chosen and not dry_run else []
    templates = Counter(template for _, template, _ in chosen)
    return Purged(len(chosen), sum(is_current for _, _, is_current in chosen), dict(templates), sinks)
