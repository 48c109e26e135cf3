"""Storing records: their versions, and which of two pages with one key wins."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, delete, literal, select, update
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from webjig.language.records.values import is_empty, storable
from webjig.language.runtime.output import Problem, Record
from webjig.store import tables
from webjig.store.authoring_tables import held
from webjig.store.bulk import chunks, execute_many
from webjig.store.database import insert
from webjig.store.outbox import enqueue

_DEADLOCK = "40P01"
_records, _sightings = tables.records, tables.sightings
_VERSION_COLUMNS = ("version", "model", "template", "revision", "url", "fetched_at", "fields")
_INSERT = (
    f"INSERT INTO records ({', '.join(Record.__struct_fields__)}, version)"
    f" VALUES ({'?, ' * len(Record.__struct_fields__)}1)"
)
_PRESENT = select(*(_records.c[name] for name in Record.__struct_fields__), _records.c.version)


@dataclass
class Saved:
    """How many of the records that a run sees for the first time are "new", "changed", "unchanged" and
    "held", and how many "clashes" there were."""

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
    seen: bool  # by this run
    is_held: bool  # a change of it waits for a verdict


def _rank(record: Record) -> tuple[Any, ...]:
    """The least wins."""
    return -record.fullness, record.url, record.page


def save_records(connection: Connection, run: int, records: Sequence[Record], holds: bool = True) -> Saved:
    """A change that empties a filled field is held; without `holds`, only in the place of a held one."""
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
    for chunk in chunks(
        best.values() if connection.dialect.name == "sqlite" else map(best.get, sorted(best))
    ):
        losers += _save(connection, run, [record for record in chunk if record], saved, False, holds)
    if losers:
        rows = [{"run": run, "record": msgspec.msgpack.encode(loser)} for loser in losers]
        connection.execute(tables.contenders.insert(), rows)
    return saved


def save_or_split(connection: Connection, run: int, records: list[Record], attempts: int = 5) -> Saved:
    """As `save_records`, but a record that the database refuses costs only itself."""
    try:
        with connection.begin_nested():
            return save_records(connection, run, records)
    except DBAPIError as error:
        is_race = isinstance(error, IntegrityError) or getattr(error.orig, "sqlstate", "") == _DEADLOCK
        if attempts and is_race:  # another run is writing the same records
            return save_or_split(connection, run, records, attempts - 1)
        if not isinstance(error, DataError | IntegrityError):
            raise
        if len(records) > 1:
            saved = save_or_split(connection, run, records[: len(records) // 2], 1)
            saved.add(save_or_split(connection, run, records[len(records) // 2 :], 1))
            return saved
        reason, record = storable(f"the database refuses it: {error.orig}".partition("\n")[0]), records[0]
        return Saved(refused=[Problem("reject", record.url, record.template, reason, None, record.fields)])


def _stored(connection: Connection, run: int, ids: list[str]) -> dict[str, _Stored]:
    seen = select(_sightings.c.run).where(_sightings.c.run == run, _sightings.c.record == _records.c.number)
    is_held = select(held.c.id).where(held.c.id == _records.c.id)
    query = (
        _PRESENT.add_columns(seen.exists(), is_held.exists())
        .where(_records.c.id.in_(ids))
        .order_by(_records.c.id)
    )
    rows = connection.execute(query.with_for_update(of=_records))
    return {row[0]: _Stored(Record(*row[:-3]), *row[-3:]) for row in rows}


def _save(
    connection: Connection, run: int, records: list[Record], saved: Saved, settling: bool, holds: bool = True
) -> list[Record]:
    """Stores records with distinct ids. Gives those that lost, be they new or stored."""
    stored = _stored(connection, run, [record.id for record in records])
    new, changed, moved, losers = (list[Record]() for _ in range(4))
    sighted = []
    waiting: list[dict[str, Any]] = []
    for record in records:
        old = stored.get(record.id)
        is_rival = old is not None and old.record.page != record.page
        # A stored record may yet be seen again by this pass, so until its end only a better one replaces it.
        if old and is_rival and _rank(old.record) < _rank(record) and (old.seen or not settling):
            losers.append(record)
            saved.counts["clashes"] += settling
            continue
        if old and is_rival and old.seen:
            losers.append(old.record)
            saved.counts["clashes"] += settling
        fate = "new" if old is None else "changed" if old.record.digest != record.digest else "unchanged"
        may_wait = old and fate == "changed" and (holds or old.is_held) and (settling or not is_rival)
        if old and may_wait and (emptied := _emptied(old.record, record)):
            fate, packed = "held", msgspec.msgpack.encode(record)
            waiting.append(
                {
                    "id": record.id,
                    "run": run,
                    "template": record.template,
                    "emptied": emptied,
                    "record": packed,
                }
            )
        elif fate != "unchanged":
            (changed if old else new).append(record)
        elif is_rival:
            moved.append(record)
        if old is None or not old.seen:
            saved.counts[fate] += 1
            saved.by_template[record.template] += 1
        sighted.append(record.id)
    execute_many(connection, _INSERT, [msgspec.structs.astuple(record) for record in new])
    if changed:
        _replace(connection, changed)
    if moved:  # the same values from another page are no new version, but that page now answers for them
        statement = update(_records).where(_records.c.id == bindparam("_id"))
        connection.execute(statement, [{"_id": record.id, "page": record.page} for record in moved])
    if outdated := [key for key in sighted if key in stored and stored[key].is_held]:
        connection.execute(delete(held).where(held.c.id.in_(outdated)))
    if waiting:
        connection.execute(held.insert(), waiting)
    enqueue(connection, [record.id for record in new + changed])
    _sight(connection, run, _records.c.id.in_(sighted))
    return losers


def _emptied(old: Record, new: Record) -> str | None:
    """The fields that were filled and are empty, as JSON."""
    before, after = msgspec.json.decode(old.fields), msgspec.json.decode(new.fields)
    names = [name for name, value in before.items() if not is_empty(value) and is_empty(after.get(name))]
    return msgspec.json.encode(names).decode() if names else None


def release_held(connection: Connection, run: int, template: str, but_for: Collection[str] = ()) -> int:
    """Stores the held changes of what the run saw, unless they empty those fields. Counts the run's own."""
    seen = select(_sightings.c.run).join(_records, _records.c.number == _sightings.c.record)
    seen = seen.where(_sightings.c.run == run, _records.c.id == held.c.id)
    query = select(held).where(held.c.template == template, seen.exists()).order_by(held.c.id).limit(2000)
    count, after = 0, ""
    while rows := connection.execute(query.where(held.c.id > after)).all():
        after = rows[-1].id
        if free := [
            row for row in rows if not any(name in but_for for name in msgspec.json.decode(row.emptied))
        ]:
            ids = [row.id for row in free]
            _replace(connection, [msgspec.msgpack.decode(row.record, type=Record) for row in free])
            connection.execute(delete(held).where(held.c.id.in_(ids)))
            enqueue(connection, ids)
            _sight(connection, run, _records.c.id.in_(ids))
            count += sum(row.run == run for row in free)
    return count


def stored_records(connection: Connection, ids: Sequence[str]) -> dict[str, tuple[Record, int]]:
    """Each with its version."""
    found = (
        row for chunk in chunks(ids) for row in connection.execute(_PRESENT.where(_records.c.id.in_(chunk)))
    )
    return {row[0]: (Record(*row[:-1]), row[-1]) for row in found}


def _replace(connection: Connection, records: list[Record]) -> None:
    present = select(_records.c.number, *(_records.c[name] for name in _VERSION_COLUMNS))
    present = present.where(_records.c.id.in_([record.id for record in records]))
    connection.execute(tables.earlier_versions.insert().from_select(["record", *_VERSION_COLUMNS], present))
    statement = (
        update(_records).where(_records.c.id == bindparam("_id")).values(version=_records.c.version + 1)
    )
    rows = [msgspec.structs.asdict(record) for record in records]
    connection.execute(statement, [{"_id": row.pop("id")} | row for row in rows])


def _sight(connection: Connection, run: int, which: ColumnElement[bool]) -> None:
    found = select(literal(run), _records.c.number, _records.c.version).where(which)
    statement = insert(connection, _sightings).from_select(["run", "record", "version"], found)
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["run", "record"], set_={"version": statement.excluded.version}
        )
    )


def save_unchanged(connection: Connection, run: int, ids: Iterable[str]) -> Saved:
    """Counts the records of pages that were skipped as seen."""
    saved = Saved()
    for chunk in chunks(ids):
        templates = connection.scalars(select(_records.c.template).where(_records.c.id.in_(chunk))).all()
        saved.counts["unchanged"] += len(templates)
        saved.by_template.update(templates)
        _sight(connection, run, _records.c.id.in_(chunk))
    return saved


def pages_of(connection: Connection, ids: Iterable[str]) -> dict[str, bytes]:
    """The key of the page that each record came from."""
    query = select(_records.c.id, _records.c.page)
    return {
        row[0]: row[1]
        for chunk in chunks(ids)
        for row in connection.execute(query.where(_records.c.id.in_(chunk)))
    }


def keep_sightings(connection: Connection, run: int, earlier_run: int, which: ColumnElement[bool]) -> None:
    """Counts as seen what the earlier run saw, of the records that this one had no chance to see."""
    earlier = select(_sightings.c.record).where(_sightings.c.run == earlier_run)
    _sight(connection, run, _records.c.number.in_(earlier) & which)


def settle_clashes(connection: Connection, run: int) -> Saved:
    """At the end of a whole pass, gives each key to the best record that the pass saw."""
    saved, contenders = Saved(), tables.contenders
    query = (
        select(contenders.c.id, contenders.c.record).where(contenders.c.run == run).order_by(contenders.c.id)
    )
    while rows := connection.execute(query.limit(2000)).all():
        waiting = sorted((msgspec.msgpack.decode(row[1], type=Record) for row in rows), key=_rank)
        best = {record.id: record for record in reversed(waiting)}
        saved.counts["clashes"] += len(waiting) - len(best)
        _save(connection, run, list(best.values()), saved, settling=True)
        connection.execute(delete(contenders).where(contenders.c.run == run, contenders.c.id <= rows[-1][0]))
    return saved
