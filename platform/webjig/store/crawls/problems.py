"""A run's failed steps ("error") and rejected records ("reject")."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from webjig.language.runtime.output import NOT_REACHED, Problem
from webjig.store.bulk import execute, execute_many
from webjig.store.database import Database
from webjig.store.schema.tables import pages, problems

_COLUMNS = ("kind", "url", "template", "reason", "field", "record")
_PROBLEMS = select(problems.c.id, *(problems.c[name] for name in _COLUMNS)).order_by(problems.c.id)


@dataclass(frozen=True)
class ProblemGroup:
    """Failed steps ("error") or rejected records ("reject") of one kind, with one example."""

    kind: str
    template: str
    field: str | None
    count: int
    reason: str
    url: str


def save_problems(connection: Connection, run: int, found: Sequence[Problem]) -> None:
    statement = f"INSERT INTO problems (run, {', '.join(_COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?, ?)"
    execute_many(connection, statement, [(run, *(getattr(p, name) for name in _COLUMNS)) for p in found])


def problem_groups(connection: Connection, run: int) -> list[ProblemGroup]:
    """The largest first."""
    # A field's rejects differ in their values; an error's text starts with the place of its step.
    query = (
        "SELECT kind, template, field, size, reason, url FROM problems JOIN (SELECT min(id) AS first, count(*) AS size"
        " FROM problems WHERE run = ? GROUP BY kind, template, coalesce(field, substr(reason, 1, 60))) AS kinds"
        " ON first = id ORDER BY size DESC, id"
    )
    return [ProblemGroup(*row) for row in execute(connection, query, run)]


def problems_on(connection: Connection, run: int, url: str, limit: int = 20) -> list[Problem]:
    query = _PROBLEMS.where(problems.c.run == run, problems.c.url == url).limit(limit)
    return [Problem(*row[1:]) for row in connection.execute(query)]


def problems_after(connection: Connection, run: int, kind: str, after: int) -> dict[int, Problem]:
    """The next thousand, by id."""
    query = (
        f"SELECT id, {', '.join(_COLUMNS)} FROM problems"
        " WHERE run = ? AND kind = ? AND id > ? ORDER BY id LIMIT 1000"
    )
    return {row[0]: Problem(*row[1:]) for row in execute(connection, query, run, kind, after)}


def stream_problems(database: Database, run: int, kind: str) -> Iterator[Problem]:
    after = 0
    while True:
        with database.read() as connection:
            found = problems_after(connection, run, kind, after)
        if not found:
            return
        yield from found.values()
        after = max(found)


def forget_unreached(connection: Connection, run: int) -> None:
    """Deletes the rejects of records that were carried to failed pages, which are about to be retried."""
    failed = select(pages.c.url).where(pages.c.run == run, pages.c.state == "failed")
    p = problems.c
    connection.execute(
        delete(problems).where(p.run == run, p.reason.startswith(NOT_REACHED), p.url.in_(failed))
    )
