"""Storing verdicts on templates. `monitor.health` says what is in them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from webjig.store.bulk import execute, execute_many, rows_among
from webjig.store.schema.monitor_tables import health, site_health

HISTORY = 100  # passes for each template
SiteKey = tuple[str, str, str]  # template, inputs and site


class HistoryRow(NamedTuple):
    run: int
    template: str
    crawl: int
    ended_at: float
    state: str
    profile: str
    alarms: str
    warnings: str


_HISTORY = f"SELECT {', '.join(HistoryRow._fields)} FROM health"


def read_site_health(connection: Connection, templates: Iterable[str]) -> dict[SiteKey, str]:
    query = "SELECT template, inputs, site, state FROM site_health WHERE template IN {}"
    return {(row[0], row[1], row[2]): row[3] for row in rows_among(connection, query, templates)}


def judged_templates(connection: Connection) -> list[str]:
    return list(connection.scalars(select(site_health.c.template).distinct()))


def write_site_health(
    connection: Connection, states: dict[SiteKey, str], deleted: Iterable[SiteKey] = ()
) -> None:
    execute_many(
        connection, "DELETE FROM site_health WHERE template = ? AND inputs = ? AND site = ?", sorted(deleted)
    )
    statement = (
        "INSERT INTO site_health (template, inputs, site, state) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (template, inputs, site) DO UPDATE SET state = excluded.state"
    )
    execute_many(connection, statement, sorted((*key, state) for key, state in states.items()))


def add_history(connection: Connection, rows: Sequence[HistoryRow]) -> None:
    """Also drops each template's oldest passes."""
    names = HistoryRow._fields
    statement = (
        f"INSERT INTO health ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        f" ON CONFLICT (run, template) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in names[2:])}"
    )
    execute_many(connection, statement, sorted(rows))
    first_dropped = f"SELECT run FROM health WHERE template = ? ORDER BY run DESC LIMIT 1 OFFSET {HISTORY}"
    statement = f"DELETE FROM health WHERE template = ? AND run <= ({first_dropped})"
    execute_many(connection, statement, sorted((row.template, row.template) for row in rows))


def history_of(connection: Connection, template: str, limit: int) -> list[HistoryRow]:
    """The latest first."""
    query = f"{_HISTORY} WHERE template = ? ORDER BY run DESC LIMIT ?"
    return [HistoryRow(*row) for row in execute(connection, query, template, limit)]


def history_in_run(connection: Connection, run: int) -> list[HistoryRow]:
    return [
        HistoryRow(*row) for row in execute(connection, f"{_HISTORY} WHERE run = ? ORDER BY template", run)
    ]


def set_state(connection: Connection, template: str, run: int, state: str) -> None:
    connection.execute(
        update(health).where(health.c.template == template, health.c.run == run).values(state=state)
    )
