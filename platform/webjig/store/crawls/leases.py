"""The leases that say which node of a shared run may make requests to which host."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, fields

from sqlalchemy import Connection

from webjig.store.bulk import execute, execute_many


@dataclass(slots=True)
class Lease:
    host: str
    slot: int
    node: int | None
    connections: int
    crawl_delay: float = 0.0
    rest_until: float = 0.0


_COLUMNS = [field.name for field in fields(Lease)]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM leases WHERE run = ? ORDER BY host, slot"
_INSERT = f"INSERT INTO leases (run, {', '.join(_COLUMNS)}) VALUES (?{', ?' * len(_COLUMNS)})"


def read_leases(connection: Connection, run: int) -> dict[str, list[Lease]]:
    by_host: dict[str, list[Lease]] = {}
    for row in execute(connection, _SELECT, run):
        by_host.setdefault(row[0], []).append(Lease(*row))
    return by_host


def write_leases(
    connection: Connection, run: int, hosts: Iterable[str], by_host: Mapping[str, Sequence[Lease]]
) -> None:
    """Replaces the leases of those hosts."""
    hosts = list(hosts)
    execute_many(connection, "DELETE FROM leases WHERE run = ? AND host = ?", [(run, host) for host in hosts])
    rows = [(run, *astuple(lease)) for host in hosts for lease in by_host.get(host, ())]
    execute_many(connection, _INSERT, rows)
