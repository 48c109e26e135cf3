"""Runs, and their cookies."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import Connection, bindparam, func, select, update

from webjig.errors import UsageError
from webjig.store.bulk import execute, execute_many
from webjig.store.crawls import contributions, nodes
from webjig.store.crawls.run_plan import RunPlan
from webjig.store.crawls.series import series_number
from webjig.store.database import lock_until_commit
from webjig.store.schema.tables import runs

UNFINISHED, FINISHED, FAILED, ABANDONED = "unfinished", "finished", "failed", "abandoned"
_PROGRESS = select(runs.c.state, runs.c.counts, contributions.OF_RUN).where(runs.c.id == bindparam("run"))


@dataclass
class Run:
    id: int
    crawl: int
    series: int
    name: str
    state: str
    templates: dict[str, int]
    plan: RunPlan
    counts: dict[str, Counter[str]]  # "pages" is the frontier's tally; the "..._of" ones are by template
    started_at: float
    ended_at: float | None

    @property
    def lock(self) -> str:
        return crawl_lock(self.crawl)


def crawl_lock(crawl: int) -> str:
    return f"crawl {crawl}"


_COLUMNS = [field.name for field in fields(Run)]


def _run(row: Sequence[Any]) -> Run:
    """From its columns, and then its nodes' contributions and sites."""
    values = dict(zip(_COLUMNS, row, strict=False))
    parsed = {
        "templates": json.loads(values["templates"]),
        "plan": RunPlan.from_json(values["plan"]),
        "counts": _counters(values["counts"]),
    }
    run = Run(**(values | parsed))
    contributions.add_up(contributions.decode(row[-2]), run.counts)
    run.plan.redirected |= contributions.decode_sites(row[-1])
    return run


_RUNS = select(
    *(runs.c[name] for name in _COLUMNS), contributions.OF_RUN, contributions.SITES_OF_RUN
).order_by(runs.c.id.desc())
_BY_NUMBER = _RUNS.where(runs.c.id == bindparam("number"))
_LATEST_OF_SERIES = _RUNS.where(runs.c.series == bindparam("series")).limit(1)


def all_runs(connection: Connection, *conditions: Any) -> list[Run]:
    """The latest first."""
    return [_run(row) for row in connection.execute(_RUNS.where(*conditions))]


def _counters(written: str) -> dict[str, Counter[str]]:
    return {name: Counter(values) for name, values in json.loads(written).items()}


def run_of(connection: Connection, number: int) -> Run:
    if not (row := connection.execute(_BY_NUMBER, {"number": number}).first()):
        raise UsageError(f"there is no run {number}")
    return _run(row)


def latest_of_series(connection: Connection, series: int) -> Run | None:
    row = connection.execute(_LATEST_OF_SERIES, {"series": series}).first()
    return _run(row) if row else None


def latest_runs(connection: Connection) -> list[Run]:
    """The latest run of each series, the latest first."""
    return all_runs(
        connection, runs.c.id.in_(select(func.max(runs.c.id)).group_by(runs.c.series).correlate(None))
    )


def lock_run(connection: Connection, run: int) -> None:
    """Keeps other nodes from committing to the run until this transaction ends."""
    lock_until_commit(connection, f"run {run}")
    for node in nodes.of_run(connection, run, nodes.LIVE):
        nodes.lock(connection, node.id)


def refresh(connection: Connection, run: Run) -> list[contributions.Contribution]:
    """Reads again what other nodes change with their commits, and gives each node's part of that."""
    row = connection.execute(_PROGRESS, {"run": run.id}).one()
    counts, of_nodes = _counters(row.counts), contributions.decode(row.contributions)
    contributions.add_up(of_nodes, counts)
    run.state, run.counts = row.state, counts
    return of_nodes


def clear_contributions(connection: Connection, run: int) -> None:
    """Must follow when counts that were read under `lock_run` are written back, as they include the nodes'."""
    execute(
        connection, "UPDATE nodes SET contribution = NULL WHERE run = ? AND contribution IS NOT NULL", run
    )


def new_run(connection: Connection, crawl: int, name: str, templates: dict[str, int], plan: RunPlan) -> Run:
    series = series_number(crawl, plan.site)
    close_runs(connection, crawl, None if plan.site is None else series)
    counts = json.dumps({"pages": {}, "records": {}, "pages_of": {}, "records_of": {}, "commits": {}})
    statement = (
        "INSERT INTO runs (crawl, series, name, state, templates, plan, counts, started_at, control)"
        f" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING {', '.join(_COLUMNS)}, NULL, NULL"
    )
    values = (
        UNFINISHED,
        json.dumps(templates),
        plan.to_json(),
        counts,
        time.time(),
        control_of(connection, crawl),
    )
    return _run(execute(connection, statement, crawl, series, name, *values).one())


def close_runs(connection: Connection, crawl: int, series: int | None = None) -> None:
    """Abandons the unfinished runs of the crawl, or of that series of it."""
    column, number = ("crawl", crawl) if series is None else ("series", series)
    statement = f"UPDATE runs SET state = ?, ended_at = ? WHERE {column} = ? AND state = ?"
    execute(connection, statement, ABANDONED, time.time(), number, UNFINISHED)


def change_run(connection: Connection, run: int, **values: Any) -> None:
    if "plan" in values:
        values["plan"] = values["plan"].to_json()
    if "counts" in values:
        values["counts"] = json.dumps(values["counts"])
    assignments = ", ".join(f"{name} = ?" for name in values)
    execute(connection, f"UPDATE runs SET {assignments} WHERE id = ?", *values.values(), run)


def ask(connection: Connection, crawl: int, control: str | None) -> None:
    """Asked of the crawl and not of one run, or it would be lost between two passes."""
    connection.execute(update(runs).where(runs.c.crawl == crawl).values(control=control))


def control_of(connection: Connection, crawl: int) -> str | None:
    query = "SELECT control FROM runs WHERE crawl = ? ORDER BY id DESC LIMIT 1"
    control: str | None = execute(connection, query, crawl).scalar()
    return control


def runs_to_prune(connection: Connection, series: int, keep: int) -> list[int]:
    numbers = execute(connection, "SELECT id FROM runs WHERE series = ? ORDER BY id DESC", series).scalars()
    return list(numbers)[keep:]


def delete_run(connection: Connection, run: int) -> None:
    """Its records stay."""
    nodes.clear(connection, run)
    for table in ("pages", "problems", "contenders", "cookies", "run_progress", "nodes", "host_locks"):
        execute(connection, f"DELETE FROM {table} WHERE run = ?", run)
    execute(connection, "DELETE FROM runs WHERE id = ?", run)


def save_cookies(
    connection: Connection, run: int, cookies: Sequence[tuple[bytes, bytes]], stamp: int = 0
) -> None:
    statement = (
        "INSERT INTO cookies (run, stamp, key, cookie) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (run, key) DO UPDATE SET cookie = excluded.cookie, stamp = excluded.stamp"
    )
    execute_many(connection, statement, [(run, stamp, *cookie) for cookie in cookies])


def read_cookies(connection: Connection, run: int, stamps: range | None = None) -> list[bytes]:
    query = "SELECT cookie FROM cookies WHERE run = ?" + " AND stamp BETWEEN ? AND ?" * bool(stamps)
    return list(execute(connection, query, run, *((stamps[0], stamps[-1]) if stamps else ())).scalars())


def forget_cookies(connection: Connection, run: int) -> None:
    execute(connection, "DELETE FROM cookies WHERE run = ?", run)
