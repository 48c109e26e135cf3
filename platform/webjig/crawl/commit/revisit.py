"""What earlier passes know of the pages that this one is about to fetch."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from webjig.crawl.commit.visits import Visit
from webjig.crawl.worker.config import Signatures
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.store.database import Connection
from webjig.store.records import pages_of
from webjig.store.runs import read_visits

_decode = msgspec.msgpack.Decoder(Visit).decode


class Revisit(NamedTuple):
    visit: Visit
    skip: str | None  # why the page need not even be asked for

    @property
    def conditions(self) -> dict[str, str]:
        visit = self.visit
        return (
            {"if-none-match": visit.etag} if visit.etag else {"if-modified-since": str(visit.last_modified)}
        )


def visits_of(connection: Connection, crawl: int, entries: Sequence[Entry]) -> dict[bytes, Visit]:
    return {
        key: _decode(packed)
        for key, packed in read_visits(connection, crawl, (e.key for e in entries)).items()
    }


def find_revisits(
    connection: Connection, crawl: int, entries: Sequence[Entry], scope: Scope, signatures: Signatures
) -> dict[bytes, Revisit]:
    """By key, the entries whose last visit stands for them if they have not changed."""
    visits, found = visits_of(connection, crawl, entries), {}
    for entry in entries:
        if (visit := visits.get(entry.key)) is None:
            continue
        if visit.once_signature and visit.once_signature == signatures.of_once(scope.matching(visit.url)):
            found[entry.key] = Revisit(visit, "fetched once only")
        elif visit.crawl_signature == signatures.of_crawl:
            if entry.lastmod and entry.lastmod == visit.lastmod:
                found[entry.key] = Revisit(visit, "same lastmod")
            elif visit.etag or visit.last_modified:
                found[entry.key] = Revisit(visit, None)
    # A page whose record lost to another page's must be read again, in case that other page has gone.
    sources = pages_of(connection, (record for known in found.values() for record in known.visit.records))
    return {
        key: known
        for key, known in found.items()
        if known.visit.once_signature or all(sources.get(record) == key for record in known.visit.records)
    }
