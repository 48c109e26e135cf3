"""Runs, and their cookies."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select, update

from webjig.errors import UsageError
from webjig.store.bulk import execute_many
from webjig.store.crawls import contributions, nodes
from webjig.store.crawls.run_plan import RunPlan
from webjig.store.crawls.series import series_number
from webjig.store.database import lock_until_commit
from webjig.store.schema import cluster_tables, tables
from webjig.store.schema.monitor_tables import host_locks
from webjig.store.schema.tables import runs

UNFINISHED, FINISHED, FAILED, ABANDONED = "unfinished", "finished", "failed", "abandoned"
_CONTROL = (
    select(runs.c.control).where(runs.c.crawl == bindparam("crawl")).order_by(runs.c.id.desc()).limit(1)
)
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


def all_runs(connection: Connection, *conditions: Any) -> list[Run]:
    """The latest first."""
    found = []
    query = select(*(runs.c[field.name] for field in fields(Run)), contributions.OF_RUN).where(*conditions)
    for row in connection.execute(query.order_by(runs.c.id.desc())).mappings():
        values: dict[str, Any] = dict(row) | {
            "templates": json.loads(row["templates"]),
            "plan": RunPlan.from_json(row["plan"]),
            "counts": _counters(row["counts"]),
        }
        of_nodes = contributions.decode(values.pop("contributions"))
        found.append(run := Run(**values))
        contributions.add_up(of_nodes, run.counts, run.plan.redirected)
    return found


def _counters(written: str) -> dict[str, Counter[str]]:
    return {name: Counter(values) for name, values in json.loads(written).items()}


def run_of(connection: Connection, number: int) -> Run:
    if not (found := all_runs(connection, runs.c.id == number)):
        raise UsageError(f"there is no run {number}")
    return found[0]


def latest_of_series(connection: Connection, series: int) -> Run | None:
    latest = select(func.max(runs.c.id)).where(runs.c.series == series).correlate(None).scalar_subquery()
    return next(iter(all_runs(connection, runs.c.id == latest)), None)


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
    contributions.add_up(of_nodes, counts, run.plan.redirected)
    run.state, run.counts = row.state, counts
    return of_nodes


def absorb_contributions(connection: Connection, run: Run) -> None:
    """Must follow when counts that were read under `lock_run` are written back, as they include the nodes'."""
    own = cluster_tables.nodes.c
    clearing = update(cluster_tables.nodes).where(own.run == run.id, own.contribution.is_not(None))
    if connection.execute(clearing.values(contribution=None)).rowcount:
        change_run(connection, run.id, plan=run.plan)


def new_run(connection: Connection, crawl: int, name: str, templates: dict[str, int], plan: RunPlan) -> Run:
    series = series_number(crawl, plan.site)
    close_runs(connection, crawl, None if plan.site is None else series)
    counts = json.dumps({"pages": {}, "records": {}, "pages_of": {}, "records_of": {}, "commits": {}})
    row = {
        "templates": json.dumps(templates),
        "plan": plan.to_json(),
        "counts": counts,
        "started_at": time.time(),
        "control": control_of(connection, crawl),
    }
    statement = (
        runs.insert()
        .values(crawl=crawl, series=series, name=name, state=UNFINISHED, **row)
        .returning(runs.c.id)
    )
    return run_of(connection, connection.execute(statement).scalar_one())


def close_runs(connection: Connection, crawl: int, series: int | None = None) -> None:
    """Abandons the unfinished runs of the crawl, or of that series of it."""
    unfinished = update(runs).where(
        runs.c.crawl == crawl if series is None else runs.c.series == series, runs.c.state == UNFINISHED
    )
    connection.execute(unfinished.values(state=ABANDONED, ended_at=time.time()))


def change_run(connection: Connection, run: int, **values: Any) -> None:
    if "plan" in values:
        values["plan"] = values["plan"].to_json()
    if "counts" in values:
        values["counts"] = json.dumps(values["counts"])
    connection.execute(update(runs).where(runs.c.id == run), values)


def ask(connection: Connection, crawl: int, control: str | None) -> None:
    """Asked of the crawl and not of one run, or it would be lost between two passes."""
    connection.execute(update(runs).where(runs.c.crawl == crawl).values(control=control))


def control_of(connection: Connection, crawl: int) -> str | None:
    control: str | None = connection.scalar(_CONTROL, {"crawl": crawl})
    return control


def runs_to_prune(connection: Connection, series: int, keep: int) -> list[int]:
    return list(
        connection.scalars(select(runs.c.id).where(runs.c.series == series).order_by(runs.c.id.desc()))
    )[keep:]


def delete_run(connection: Connection, run: int) -> None:
    """Its records stay."""
    nodes.clear(connection, run)
    own = (tables.pages, tables.problems, tables.contenders, tables.cookies, tables.run_progress)
    for table in (*own, cluster_tables.nodes, host_locks):
        connection.execute(delete(table).where(table.c.run == run))
    connection.execute(delete(runs).where(runs.c.id == run))


def save_cookies(
    connection: Connection, run: int, cookies: Sequence[tuple[bytes, bytes]], stamp: int = 0
) -> None:
    statement = (
        "INSERT INTO cookies (run, stamp, key, cookie) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (run, key) DO UPDATE SET cookie = excluded.cookie, stamp = excluded.stamp"
    )
    execute_many(connection, statement, [(run, stamp, *cookie) for cookie in cookies])


def read_cookies(connection: Connection, run: int, stamps: range | None = None) -> list[bytes]:
    cookies = tables.cookies.c
    query = select(cookies.cookie).where(cookies.run == run)
    return list(
        connection.scalars(query.where(cookies.stamp.between(stamps[0], stamps[-1])) if stamps else query)
    )


def forget_cookies(connection: Connection, run: int) -> None:
    connection.execute(delete(tables.cookies).where(tables.cookies.c.run == run))
