"""Samples of a run's progress."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from webjig.store.bulk import execute
from webjig.store.schema.tables import run_progress


@dataclass(frozen=True)
class ProgressSample:
    at: float
    pages: int  # that have ended, well or not
    queued: int


def save_sample(connection: Connection, run: int, sample: ProgressSample) -> None:
    statement = "INSERT INTO run_progress (run, at, pages, queued) VALUES (?, ?, ?, ?)"
    execute(connection, statement, run, sample.at, sample.pages, sample.queued)


def samples_of(connection: Connection, run: int) -> list[ProgressSample]:
    """The oldest first."""
    columns = run_progress.c
    query = select(columns.at, columns.pages, columns.queued).where(columns.run == run).order_by(columns.at)
    return [ProgressSample(*row) for row in connection.execute(query)]
