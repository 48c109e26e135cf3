"""Samples of a run's progress."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from webjig.store.schema.tables import run_progress


@dataclass(frozen=True)
class ProgressSample:
    at: float
    pages: int  # that have ended, well or not
    queued: int


def save_sample(connection: Connection, run: int, sample: ProgressSample) -> None:
    connection.execute(run_progress.insert(), {"run": run, **asdict(sample)})


def samples_of(connection: Connection, run: int) -> list[ProgressSample]:
    """The oldest first."""
    columns = run_progress.c
    query = select(columns.at, columns.pages, columns.queued).where(columns.run == run).order_by(columns.at)
    return [ProgressSample(*row) for row in connection.execute(query)]
