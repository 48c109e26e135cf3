"""Stored schedules."""

from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select, update

from webjig.store.database import lock_until_commit
from webjig.store.schema.service_tables import schedules


class ScheduleDefinition(msgspec.Struct, frozen=True, kw_only=True):
    """What is crawled, and when. Stored as JSON: a new field needs a default."""

    names: tuple[str, ...]
    added_at: float
    every: float | None = None  # seconds
    cron: str | None = None
    timezone: str = "UTC"
    params: dict[str, str] = {}
    seeds: str | list[str] | None = None  # a file, or URLs
    settings: dict[str, Any] = {}

    @property
    def title(self) -> str:
        return ", ".join(self.names) or "all templates"

    def is_same_crawl(self, other: "ScheduleDefinition") -> bool:
        return ({*self.names}, self.params, self.seeds) == ({*other.names}, other.params, other.seeds)


@dataclass(frozen=True)
class Schedule:
    number: int
    definition: ScheduleDefinition
    is_paused: bool
    is_unfinished: bool
    due_at: float
    revisions: str
    succeeded_at: float | None
    failed_at: float | None
    error: str | None

    @property
    def lock(self) -> str:
        """Held by the process that runs it."""
        return f"schedule {self.number}"


_decode = msgspec.json.Decoder(ScheduleDefinition).decode


def read_schedules(connection: Connection, number: int | None = None) -> list[Schedule]:
    query = select(schedules).where(*[schedules.c.number == number] * (number is not None))
    return [
        Schedule(row.number, _decode(row.definition), *row[2:])
        for row in connection.execute(query.order_by(schedules.c.number))
    ]


def save_schedule(
    connection: Connection, definition: ScheduleDefinition, due_at: float, revisions: str
) -> Schedule:
    """It takes the place of a schedule of the same crawl. If that differs only in its age, it is left as it is."""
    lock_until_commit(connection, "the list of schedules")
    values = {"definition": _encoded(definition), "due_at": due_at, "revisions": revisions}
    for old in read_schedules(connection):
        if old.definition.is_same_crawl(definition):
            if old.definition != msgspec.structs.replace(definition, added_at=old.definition.added_at):
                update_schedule(connection, old.number, **values)
            return read_schedules(connection, old.number)[0]
    connection.execute(schedules.insert().values(is_paused=False, is_unfinished=False, **values))
    return read_schedules(connection)[-1]


def update_schedule(connection: Connection, number: int, **values: Any) -> None:
    connection.execute(update(schedules).where(schedules.c.number == number).values(values))


def update_unless_replaced(connection: Connection, schedule: Schedule, **values: Any) -> None:
    lock_until_commit(connection, "the list of schedules")
    if any(each.definition == schedule.definition for each in read_schedules(connection, schedule.number)):
        update_schedule(connection, schedule.number, **values)


def remove_schedule(connection: Connection, number: int) -> None:
    connection.execute(delete(schedules).where(schedules.c.number == number))


def _encoded(definition: ScheduleDefinition) -> str:
    return msgspec.json.encode(definition).decode()
