"""Host locks: runs use a host one at a time, in order of arrival. The nodes of one run hold a lock together."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from webjig.store.bulk import execute, execute_many, rows_among
from webjig.store.crawls.nodes import clock
from webjig.store.database import lock_until_commit

_RIVALS = (
    "SELECT own.host, own.id, own.is_held, other.id, other.is_held, other.run, other.crawl FROM host_locks AS own"
    " JOIN host_locks AS other ON other.host = own.host AND other.run <> own.run WHERE own.owner = ?"
)


class Blocker(NamedTuple):
    id: int
    run: int
    crawl: int


def rivals(connection: Connection, owner: str) -> tuple[dict[str, list[Blocker]], set[str]]:
    """What keeps the owner from each host that it waits for; and the hosts that it holds and others want."""
    blockers, contended = dict[str, list[Blocker]](), set[str]()
    for host, own_id, is_mine, other_id, is_theirs, run, crawl in execute(connection, _RIVALS, owner):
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
    statement = (
        "UPDATE host_locks SET is_held = true WHERE owner = ? AND host IN {} RETURNING host, rest_until"
    )
    rests = dict(rows_among(connection, statement, hosts, owner))
    now = clock(connection) if any(rests.values()) else 0.0
    return {host: max(0.0, until - now) for host, until in rests.items()}


def release(connection: Connection, owner: str, rests: Mapping[str, float]) -> None:
    """`rests` has the seconds for which whoever comes next must leave each host alone."""
    execute_many(
        connection, "DELETE FROM host_locks WHERE owner = ? AND host = ?", [(owner, host) for host in rests]
    )
    now = clock(connection) if any(rests.values()) else 0.0
    statement = "UPDATE host_locks SET rest_until = ? WHERE host = ? AND rest_until < ?"
    execute_many(
        connection, statement, [(now + rest, host, now + rest) for host, rest in rests.items() if rest > 0]
    )


def break_locks(connection: Connection, ids: Collection[int]) -> None:
    execute_many(connection, "DELETE FROM host_locks WHERE id = ?", [(each,) for each in ids])


def forget(connection: Connection, *, owner: str | None = None, run: int | None = None) -> None:
    execute(connection, f"DELETE FROM host_locks WHERE {'owner' if owner else 'run'} = ?", owner or run)
