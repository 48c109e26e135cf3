"""Storing the records that pages give: which are new or changed, and which of two pages with one key wins."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from webjig.language.records.values import storable
from webjig.language.runtime.output import Problem, Record
from webjig.store.bulk import chunks, execute, insert_many, rows_among
from webjig.store.database import DEADLOCK
from webjig.store.results.change_log import BACK, CHANGED, NEW, SITE, Origin
from webjig.store.results.held_changes import held_row
from webjig.store.results.versions import publish, save_new_versions
from webjig.store.schema import tables
from webjig.store.schema.monitor_tables import held

HELD, UNCHANGED = "held", "unchanged"
_records = tables.records
_INSERT = f"INSERT INTO records ({', '.join(Record.__struct_fields__)}, version) VALUES {{}}"
_PRESENT = ", ".join(f"records.{name}" for name in (*Record.__struct_fields__, "version"))


@dataclass(frozen=True)
class Saving:
    """How to store some records."""

    origin: Origin
    cause_of: Callable[[Record | None, Record], str] = lambda old, new: SITE
    suspects: Mapping[str, int] = field(default_factory=dict)  # by id: since which run its page is suspect
    holds: bool = True  # if false, a change that empties a field is held only in place of a held one


@dataclass
class Saved:
    """The counts are of "new", "changed", "unchanged", "held", "back", "gone" and "clashes"."""

    counts: Counter[str] = field(default_factory=Counter)
    by_template: Counter[str] = field(default_factory=Counter)
    refused: list[Problem] = field(default_factory=list)

    def add(self, other: "Saved") -> None:
        self.counts.update(other.counts)
        self.by_template.update(other.by_template)
        self.refused += other.refused


@dataclass(slots=True)
class _Stored:
    record: Record
    version: int
    is_seen: bool  # on its own page, by this run
    is_gone: bool
    is_held: bool  # a change of it waits for a verdict


def _rank(record: Record) -> tuple[Any, ...]:
    """The least wins."""
    return -record.fullness, record.url, record.page


def save_records(connection: Connection, records: Sequence[Record], saving: Saving) -> Saved:
    """Stores, logs and queues the records. The caller then notes their pages in `record_pages`."""
    saved = Saved()
    best: dict[str, Record] = {}
    losers = []
    for record in records:
        rival = best.setdefault(record.id, record)
        if rival is not record:
            best[record.id], loser = sorted((rival, record), key=_rank)
            if rival.page != record.page:
                losers.append(loser)
            elif rival.digest != record.digest:
                saved.counts["clashes"] += 1
    # In key order, so that two writers lock rows in the same order.
    ordered = best.values() if connection.dialect.name == "sqlite" else (best[key] for key in sorted(best))
    for chunk in chunks(ordered):
        losers += _save(connection, chunk, saving, saved)
    if losers:
        rows = [{"run": saving.origin.run, "record": msgspec.msgpack.encode(loser)} for loser in losers]
        connection.execute(tables.contenders.insert(), rows)
    return saved


def save_or_split(connection: Connection, records: list[Record], saving: Saving, attempts: int = 5) -> Saved:
    """As `save_records`, but a record that the database refuses costs only itself."""
    try:
        with connection.begin_nested():
            return save_records(connection, records, saving)
    except DBAPIError as error:
        is_race = isinstance(error, IntegrityError) or getattr(error.orig, "sqlstate", "") == DEADLOCK
        if attempts and is_race:  # another run is writing the same records
            return save_or_split(connection, records, saving, attempts - 1)
        if not isinstance(error, DataError | IntegrityError):
            raise
        if len(records) > 1:
            saved = save_or_split(connection, records[: len(records) // 2], saving, 1)
            saved.add(save_or_split(connection, records[len(records) // 2 :], saving, 1))
            return saved
        reason, record = storable(f"the database refuses it: {error.orig}".partition("\n")[0]), records[0]
        return Saved(refused=[Problem("reject", record.url, record.template, reason, None, record.fields)])


def _stored(connection: Connection, run: int, ids: list[str]) -> dict[str, _Stored]:
    query = (
        f"SELECT {_PRESENT}, EXISTS (SELECT 1 FROM record_pages AS given WHERE given.page = records.page"
        " AND given.record = number AND given.run = ?), gone_at IS NOT NULL, held.id IS NOT NULL"
        " FROM records LEFT JOIN held ON held.id = records.id WHERE records.id IN {}"
    )
    if connection.dialect.name != "sqlite":
        # Apart, since a query that has waited for a row still sees the other tables as they were before.
        locking = "SELECT id FROM records WHERE id IN {} ORDER BY id FOR UPDATE"
        ids = [row[0] for row in rows_among(connection, locking, ids)]
    rows = rows_among(connection, query, ids, run)
    return {row[0]: _Stored(Record(*row[:-4]), *row[-4:]) for row in rows}


def _save(
    connection: Connection,
    records: list[Record],
    saving: Saving,
    saved: Saved,
    kept_pages: Collection[bytes] | None = None,
) -> list[Record]:
    """Stores records with distinct ids, and returns those that lost, be they new or stored.

    `kept_pages` is given at the end of a pass, and has the pages that it left alone but still reaches.
    """
    run, is_settling = saving.origin.run, kept_pages is not None
    stored = _stored(connection, run, [record.id for record in records])
    new, changed, moved, losers = (list[Record]() for _ in range(4))
    logged, waiting, decided = defaultdict[tuple[str, str, bool], list[str]](list), [], []
    for record in records:
        old = stored.get(record.id)
        if old is None:
            outcome = NEW
            new.append(record)
            logged[NEW, saving.cause_of(None, record), False].append(record.id)
        else:
            is_rival = old.record.page != record.page and not old.is_gone
            is_seen = old.is_seen or old.record.page in (kept_pages or ())
            # A stored record may yet be seen again by this pass, so until its end only a better one replaces it.
            if is_rival and _rank(old.record) < _rank(record) and (is_seen or not is_settling):
                losers.append(record)
                saved.counts["clashes"] += is_settling
                continue
            if is_rival and old.is_seen:
                losers.append(old.record)
                saved.counts["clashes"] += is_settling
            outcome = CHANGED if old.record.digest != record.digest else UNCHANGED
            may_wait = (saving.holds or old.is_held) and (is_settling or not is_rival) and not old.is_gone
            if (
                outcome == CHANGED
                and may_wait
                and (
                    row := held_row(old.record, record, run, saving.suspects.get(record.id), saving.cause_of)
                )
            ):
                outcome = HELD
                waiting.append(row)
            elif outcome == CHANGED:
                changed.append(record)
            elif old.record.page != record.page:
                moved.append(record)
            if old.is_gone:
                saved.counts[BACK] += 1
                logged[BACK, saving.cause_of(None, record), outcome == CHANGED].append(record.id)
            elif outcome == CHANGED:
                logged[CHANGED, saving.cause_of(old.record, record), True].append(record.id)
            decided += [record.id] * old.is_held
        if old is None or not old.is_seen:
            saved.counts[outcome] += 1
            saved.by_template[record.template] += 1
    insert_many(connection, _INSERT, [(*msgspec.structs.astuple(record), 1) for record in new])
    save_new_versions(connection, changed)
    if moved:  # the same values from another page are no new version, but that page now answers for them
        statement = update(_records).where(_records.c.id == bindparam("_id"))
        connection.execute(statement, [{"_id": record.id, "page": record.page} for record in moved])
    if decided:
        connection.execute(delete(held).where(held.c.id.in_(decided)))
    if waiting:
        connection.execute(held.insert(), waiting)
    publish(connection, saving.origin, logged)
    return losers


def current_ids(connection: Connection, ids: Iterable[str]) -> set[str]:
    query = select(_records.c.id).where(_records.c.gone_at.is_(None))
    return {
        each for chunk in chunks(ids) for each in connection.scalars(query.where(_records.c.id.in_(chunk)))
    }


def stored_records(connection: Connection, ids: Iterable[str]) -> dict[str, tuple[Record, int]]:
    """Each with its version."""
    found = rows_among(connection, f"SELECT {_PRESENT} FROM records WHERE id IN {{}}", ids)
    return {row[0]: (Record(*row[:-1]), row[-1]) for row in found}


def settle_clashes(connection: Connection, saving: Saving, kept_pages: Collection[bytes] = ()) -> Saved:
    """At the end of a pass, gives each key to the best record that the pass saw."""
    saved, run = Saved(), saving.origin.run
    query = "SELECT id, record FROM contenders WHERE run = ? ORDER BY id LIMIT 500"
    while rows := execute(connection, query, run).all():
        waiting = sorted((msgspec.msgpack.decode(row[1], type=Record) for row in rows), key=_rank)
        best = {record.id: record for record in reversed(waiting)}
        saved.counts["clashes"] += len(waiting) - len(best)
        _save(connection, list(best.values()), saving, saved, kept_pages)
        execute(connection, "DELETE FROM contenders WHERE run = ? AND id <= ?", run, rows[-1][0])
    return saved
