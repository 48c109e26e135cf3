"""The nodes of a run, and the messages between them."""

import json
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from webjig.store.bulk import execute, execute_many
from webjig.store.crawls import contributions
from webjig.store.crawls.contributions import Contribution
from webjig.store.database import DEADLOCK, DatabaseError, lock_until_commit, stable_number

LIVE, LEFT, LOST = "live", "left", "lost"
LEASE_SECONDS = 20.0  # of silence, after which a node's hosts are free
_ENDED_SECONDS = 1.5  # the same, for a process of this machine that is seen to be gone
_CUT_OFF = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user"
_CUT_OFF_SESSION = (
    f"{_CUT_OFF} AND application_name = ? AND application_name <> current_setting('application_name')"
)
_CUT_OFF_OWN_HOLDER = (
    f"{_CUT_OFF} AND application_name = current_setting('application_name') AND pid IN (SELECT pid FROM pg_locks"
    " WHERE locktype = 'advisory' AND objsubid = 1 AND granted AND (classid::bigint << 32 | objid::bigint) = ?)"
)


@dataclass(frozen=True)
class Node:
    id: int
    name: str
    state: str
    seen_at: float
    pages: int
    detail: dict[str, Any]

    def is_alive(self, now: float) -> bool:
        silence = now - self.seen_at
        return (
            self.state == LIVE
            and silence < LEASE_SECONDS
            and (silence < _ENDED_SECONDS or not self.has_ended)
        )

    @property
    def has_ended(self) -> bool:
        if not _machine() or self.detail.get("machine") != _machine():
            return False
        try:
            return Path(f"/proc/{self.detail['pid']}/stat").read_text().rpartition(") ")[2][0] == "Z"
        except OSError:
            return bool(self.detail["user"] == os.getuid())  # another user's processes may be hidden


@cache
def _machine() -> str:
    """The same for processes that see each other's ids."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip() + os.readlink("/proc/self/ns/pid")
    return ""


def clock(connection: Connection) -> float:
    """The database's time, so that the nodes' clocks need not agree."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(execute(connection, "SELECT extract(epoch FROM clock_timestamp())").scalar_one())


def of_run(connection: Connection, run: int, state: str | None = None) -> list[Node]:
    query = "SELECT id, name, state, seen_at, pages, detail FROM nodes WHERE run = ? ORDER BY id"
    return [
        Node(row[0], row[1], row[2], row[3], row[4], json.loads(row[5]))
        for row in execute(connection, query, run)
        if state in (None, row[2])
    ]


def any_at_work(connection: Connection, run: int) -> bool:
    now = clock(connection)
    return any(node.is_alive(now) and not node.has_ended for node in of_run(connection, run, LIVE))


def add(connection: Connection, run: int, name: str, state: str, detail: str) -> int:
    statement = (
        "INSERT INTO nodes (run, name, state, seen_at, pages, detail) VALUES (?, ?, ?, ?, 0, ?) RETURNING id"
    )
    return int(execute(connection, statement, run, name, state, clock(connection), detail).scalar_one())


def join(connection: Connection, run: int, session: str) -> int:
    """Adds this process. `session` names its connections to the database."""
    detail = {"machine": _machine(), "pid": os.getpid(), "user": os.getuid(), "session": session}
    return add(connection, run, f"{socket.gethostname()}:{os.getpid()}", LIVE, json.dumps(detail))


def change(connection: Connection, node: int, *, if_live: bool = False, **values: Any) -> bool:
    assignments, condition = ", ".join(f"{name} = ?" for name in values), f" AND state = '{LIVE}'" * if_live
    statement = f"UPDATE nodes SET {assignments} WHERE id = ?{condition}"
    return bool(execute(connection, statement, *values.values(), node).rowcount)


def _lock_name(node: int) -> str:
    return f"node {node}"


def lock(connection: Connection, node: int) -> None:
    """A node commits under its own lock, and stops being live only under it. So a lost node can't commit."""
    lock_until_commit(connection, _lock_name(node))


def try_lock(connection: Connection, name: str) -> bool:
    """As `lock_until_commit`, but it gives up at once if another transaction has the lock."""
    return connection.dialect.name == "sqlite" or bool(
        execute(connection, "SELECT pg_try_advisory_xact_lock(?)", stable_number(name)).scalar()
    )


def is_deadlock(error: DatabaseError) -> bool:
    return getattr(getattr(error.__cause__, "orig", None), "sqlstate", None) == DEADLOCK


def standing(connection: Connection, node: int) -> tuple[str | None, str | None, Contribution]:
    """The state of the node's run, its own state, and its contribution. The states are None once deleted."""
    query = "SELECT runs.state, nodes.state, contribution FROM nodes JOIN runs ON runs.id = run WHERE nodes.id = ?"
    run_state, state, written = execute(connection, query, node).first() or (None, None, None)
    return run_state, state, next(iter(contributions.decode(written)), Contribution())


def leave(connection: Connection, node: int, **values: Any) -> None:
    """For a node of this process. After a cut in the network, the server may still have its transaction open."""
    if connection.dialect.name != "sqlite":
        execute(connection, _CUT_OFF_OWN_HOLDER, stable_number(_lock_name(node)))
    lock(connection, node)
    change(connection, node, if_live=True, state=LEFT, **values)


def give_up(connection: Connection, node: Node) -> bool:
    """Marks a silent node as lost, unless it has spoken since, or its transaction has yet to end."""
    if connection.dialect.name != "sqlite":  # if it is frozen, it may hold locks
        execute(connection, _CUT_OFF_SESSION, node.detail["session"])
    statement = "UPDATE nodes SET state = ? WHERE id = ? AND state = ? AND seen_at = ?"
    return try_lock(connection, _lock_name(node.id)) and bool(
        execute(connection, statement, LOST, node.id, LIVE, node.seen_at).rowcount
    )


def hosts_held(connection: Connection, run: int) -> dict[int, int]:
    query = "SELECT node, count(DISTINCT host) FROM leases WHERE run = ? GROUP BY node"
    return {row[0]: row[1] for row in execute(connection, query, run)}


def post(connection: Connection, run: int, messages: Sequence[tuple[int, bytes]]) -> None:
    execute_many(
        connection, "INSERT INTO mail (run, node, body) VALUES (?, ?, ?)", [(run, *each) for each in messages]
    )


def mail_for(connection: Connection, run: int, node: int, limit: int) -> dict[int, bytes]:
    """The oldest, by id."""
    query = "SELECT id, body FROM mail WHERE run = ? AND node = ? ORDER BY id LIMIT ?"
    return {row[0]: row[1] for row in execute(connection, query, run, node, limit)}


def delete_mail(connection: Connection, ids: Sequence[int]) -> None:
    execute_many(connection, "DELETE FROM mail WHERE id = ?", [(number,) for number in ids])


def clear(connection: Connection, run: int) -> None:
    """What only an unfinished run needs."""
    for table in ("leases", "link_batches", "mail"):
        execute(connection, f"DELETE FROM {table} WHERE run = ?", run)
