"""Which pages need not be read again, by what earlier passes know of them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.changes.visits import Visit, decode_visit
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.store.crawls.runs import Run
from webjig.store.crawls.visits import VisitRow, visits_of_keys
from webjig.store.database import Connection
from webjig.store.results import record_pages

_DAY = 86_400
_LATEST_ZONE = 12 * 3600  # behind UTC


class Revisit(NamedTuple):
    row: VisitRow
    visit: Visit
    skip: str | None = None  # why the page need not even be requested
    conditions: dict[str, str] | None = None  # headers that let the server answer 304
    earlier_revisions: dict[str, int] | None = None  # of its templates that have been edited since


def find_revisits(
    connection: Connection, run: Run, entries: Sequence[Entry], scope: Scope, signatures: Signatures
) -> dict[bytes, Revisit]:
    """By key. It is the latest read that counts, whichever crawl made it, since the records are from that one."""
    stored, found = visits_of_keys(connection, (entry.key for entry in entries)), {}
    given = record_pages.on_pages(connection, stored)
    for entry in entries:
        if entry.key not in stored:
            continue
        row = max(stored[entry.key], key=lambda row: (row.read_at, row.series == run.series))
        visit = decode_visit(row.visit)
        matching = scope.matching(visit.url)
        variants = {template.name: signatures.variant(template) for template in matching}
        own = [each for each in given.get(entry.key, ()) if variants.get(each.template) == each.variant]
        is_once = bool(visit.once_signature) and visit.once_signature in (
            signatures.of_once(matching),
            signatures.of_once_in_0_1(matching),
        )
        # A page whose record lost to another page's must be read again, in case that other page has gone.
        is_settled = {each.id for each in own} == set(visit.records) and all(
            each.missing_in is None and (is_once or each.own_page == entry.key) for each in own
        )
        if row.is_reusable and is_settled and is_once:
            found[entry.key] = Revisit(row, visit, "fetched once only")
        elif row.is_reusable and is_settled and visit.signature == signatures.of_page(visit.url, matching):
            is_listed_the_same = entry.lastmod and entry.lastmod == visit.lastmod and not run.plan.is_fresh
            if is_listed_the_same and row.read_at >= end_of(str(entry.lastmod)):
                found[entry.key] = Revisit(row, visit, "same lastmod")
            elif visit.etag:
                found[entry.key] = Revisit(row, visit, None, {"if-none-match": visit.etag})
            elif visit.last_modified:
                found[entry.key] = Revisit(row, visit, None, {"if-modified-since": visit.last_modified})
        elif edited := {
            t.name: n for t in matching if (n := visit.revisions.get(t.name, t.revision)) != t.revision
        }:
            found[entry.key] = Revisit(row, visit, earlier_revisions=edited)
    return found


def end_of(lastmod: str) -> float:
    """The last moment that a sitemap's time may stand for. A page read before it may have changed again."""
    if period := re.fullmatch(r"(\d{4})(?:-(\d\d))?", lastmod.strip()):
        lastmod, length = f"{period[1]}-{period[2] or '01'}-01", (31 if period[2] else 366) * _DAY
    else:
        length = 1 if re.search(r"\d:\d\d:\d\d", lastmod.replace("00:00:00", "")) else _DAY
        length = 60 if re.search(r"[T ](?!00:00)\d\d:\d\d(?!:)", lastmod) else length
    try:
        moment = datetime.fromisoformat(lastmod.strip())
    except ValueError:
        return 0.0  # a feed's date, which has seconds
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC).timestamp() + length + _LATEST_ZONE
    return moment.timestamp() + length
