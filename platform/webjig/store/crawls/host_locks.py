"""Host locks: runs use a host one at a time, in order of arrival. The nodes of one run hold a lock together."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from webjig.store.bulk import chunks, execute_many
from webjig.store.crawls.nodes import clock
from webjig.store.database import lock_until_commit
from webjig.store.schema.monitor_tables import host_locks

_own, _other = host_locks.c, host_locks.alias().c
_RIVALS = select(_own.host, _own.id, _own.is_held, _other.id, _other.is_held, _other.run, _other.crawl).where(
    _own.owner == bindparam("owner"), _other.host == _own.host, _other.run != _own.run
)


class Blocker(NamedTuple):
    id: int
    run: int
    crawl: int


def rivals(connection: Connection, owner: str) -> tuple[dict[str, list[Blocker]], set[str]]:
    """What keeps the owner from each host that it waits for; and the hosts that it holds and others want."""
    blockers, contended = dict[str, list[Blocker]](), set[str]()
    for host, own_id, is_mine, other_id, is_theirs, run, crawl in connection.execute(
        _RIVALS, {"owner": owner}
    ):
        if is_mine:
            contended.add(host)
        elif is_theirs or other_id < own_id:
            blockers.setdefault(host, []).append(Blocker(other_id, run, crawl))
    return blockers, contended


def begin(connection: Connection) -> None:
    lock_until_commit(connection, "host locks")


def request(connection: Connection, owner: str, run: int, crawl: int, hosts: Collection[str]) -> None:
    statement = (
        "INSERT INTO host_locks (host, owner, run, crawl, is_held, rest_until) VALUES (?, ?, ?, ?, false, 0)"
    )
    execute_many(connection, statement, [(host, owner, run, crawl) for host in hosts])


def take(connection: Connection, owner: str, hosts: Collection[str]) -> dict[str, float]:
    """Returns, for each, the seconds to wait before its first request."""
    rests, now = dict[str, float](), clock(connection)
    for chunk in chunks(hosts):
        statement = update(host_locks).where(_own.owner == owner, _own.host.in_(chunk)).values(is_held=True)
        rests |= {
            row[0]: max(0.0, row[1] - now)
            for row in connection.execute(statement.returning(_own.host, _own.rest_until))
        }
    return rests


def release(connection: Connection, owner: str, rests: Mapping[str, float]) -> None:
    """`rests` has the seconds for which whoever comes next must leave each host alone."""
    execute_many(
        connection, "DELETE FROM host_locks WHERE owner = ? AND host = ?", [(owner, host) for host in rests]
    )
    now = clock(connection)
    statement = "UPDATE host_locks SET rest_until = ? WHERE host = ? AND rest_until < ?"
    execute_many(
        connection, statement, [(now + rest, host, now + rest) for host, rest in rests.items() if rest > 0]
    )


def break_locks(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(delete(host_locks).where(_own.id.in_(ids)))


def forget(connection: Connection, *, owner: str | None = None, run: int | None = None) -> None:
    connection.execute(delete(host_locks).where(_own.owner == owner if owner else _own.run == run))
