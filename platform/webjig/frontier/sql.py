"""The frontier in the database, where it commits together with the records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from sqlalchemy import Connection, select, text, update

from webjig.frontier.contract import FAILED, QUEUED, WAITING, Entry, Frontier, Known, Outcome
from webjig.frontier.key_value import StoredEntry
from webjig.store.bulk import chunks, execute, execute_among, execute_many, insert_many, rows_among
from webjig.store.schema.tables import pages

_FEW = 32
_COLUMNS = (
    "key",
    "url",
    "request",
    "depth",
    "depth_left",
    "chain",
    "found_on",
    "lastmod",
    "priority",
    "queue",
)
_ENTRIES = select(*(pages.c[name] for name in _COLUMNS), pages.c.attempts, pages.c.id)
_WRITTEN = (*_COLUMNS, "state", "reason")
_INSERT = f"INSERT INTO pages ({', '.join(_WRITTEN)}, run) VALUES {{}}"
_ONE = " WHERE run = ? AND key = ?"
_REOPEN = "UPDATE pages SET " + ", ".join(f"{name} = ?" for name in _WRITTEN) + _ONE
_FINISH = (
    "UPDATE pages SET state = ?, status = ?, reason = ?, detail = ?, due_at = ?, attempts = ?"
    " WHERE run = ? AND key IN {}"
)
_KNOWN = f"SELECT key, {', '.join(Known._fields)} FROM pages WHERE run = ? AND key IN {{}}"
_ENTRY = f"SELECT {', '.join(_COLUMNS)}, attempts, id FROM pages"
# The state is written out, since a partial index is used only for a literal.
_FIRST = f"WHERE run = ? AND queue = ? AND state = '{QUEUED}' ORDER BY priority DESC, id LIMIT ?"
# It hops from queue to queue in the index, where GROUP BY would read every entry.
_OWN = f"FROM pages WHERE run = :run AND state = '{QUEUED}'"
_QUEUES = text(
    f"WITH RECURSIVE found (name) AS (SELECT min(queue) {_OWN}"
    f" UNION ALL SELECT (SELECT min(queue) {_OWN} AND queue > name) FROM found WHERE name IS NOT NULL)"
    f" SELECT name, (SELECT priority {_OWN} AND queue = name ORDER BY priority DESC LIMIT 1)"
    " FROM found WHERE name IS NOT NULL"
)


def _row(entry: Entry) -> tuple[object, ...]:
    return (
        *(entry.key, entry.url, entry.packed_request, entry.depth, entry.depth_left, entry.chain),
        *(entry.found_on, entry.lastmod, entry.priority, entry.queue, entry.first_state, entry.refusal),
    )


class SqlFrontier(Frontier):
    """`connection` gives the caller's open transaction. The caller stores `tally` in it too."""

    def __init__(
        self, run: int, connection: Callable[[], Connection], tally: Counter[str] | None = None
    ) -> None:
        super().__init__(tally)
        self._run, self._connection = run, connection

    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Known]:
        return {row[0]: Known(*row[1:]) for row in rows_among(self._connection(), _KNOWN, keys, self._run)}

    def queues(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self._connection().execute(_QUEUES, {"run": self._run})}

    def entries(self, state: str | None = None) -> Iterator[Entry]:
        query = _ENTRIES.where(pages.c.run + 0 == self._run)  # + 0: walk the table in order, not the index
        query = query.where(pages.c.state == state) if state else query
        last = 0
        while (
            rows := self._connection()
            .execute(query.where(pages.c.id > last).order_by(pages.c.id).limit(5000))
            .all()
        ):
            yield from (Entry(*row) for row in rows)
            last = rows[-1].id

    def retry_failed(self) -> int:
        """Queues the failed entries again, and tells how many."""
        failed = update(pages).where(pages.c.run == self._run, pages.c.state == FAILED)
        count = self._connection().execute(failed.values(state=QUEUED, attempts=0)).rowcount
        self.tally = Counter({name: n for name, n in self.tally.items() if not name.startswith(FAILED)})
        self.tally[QUEUED] += count
        return count

    def adopt(self, all_kept: Iterable[StoredEntry]) -> None:
        """Takes over the entries of another frontier, as they stand."""
        names = (*_WRITTEN, "status", "detail", "attempts", "run")
        statement = f"INSERT INTO pages ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        for chunk in chunks(all_kept):
            rows = [
                (*_row(k.entry)[:-2], k.state, k.reason, k.status, k.detail, k.entry.attempts, self._run)
                for k in chunk
            ]
            execute_many(self._connection(), f"{statement} ON CONFLICT DO NOTHING", rows)

    def _add(self, entries: list[Entry]) -> None:
        insert_many(self._connection(), _INSERT, [(*_row(entry), self._run) for entry in entries])

    def _reopen(self, entries: list[Entry]) -> None:
        execute_many(self._connection(), _REOPEN, [(*_row(entry), self._run, entry.key) for entry in entries])

    def _improve(self, nearer: list[Entry], raised: list[Entry]) -> None:
        depths = [(e.depth, e.depth_left, e.found_on, self._run, e.key) for e in nearer]
        execute_many(
            self._connection(), f"UPDATE pages SET depth = ?, depth_left = ?, found_on = ?{_ONE}", depths
        )
        priorities = [(entry.priority, self._run, entry.key) for entry in raised]
        execute_many(self._connection(), f"UPDATE pages SET priority = ?{_ONE}", priorities)

    def _queued(self, queue: str, limit: int, taken: dict[bytes, Entry]) -> list[Entry]:
        connection, which = self._connection(), (self._run, queue, limit + len(taken))
        if len(taken) < _FEW:  # reading them again costs less than a second query
            rows = execute(connection, f"{_ENTRY} {_FIRST}", *which).all()
            return [Entry(*row) for row in rows if row[0] not in taken][:limit]
        taken_ids = {entry.id for entry in taken.values()}
        first_ids = execute(connection, f"SELECT id FROM pages {_FIRST}", *which).scalars().all()
        ids = [number for number in first_ids if number not in taken_ids][:limit]
        entries = [Entry(*row) for row in rows_among(connection, f"{_ENTRY} WHERE id IN {{}}", ids)]
        return sorted(
            (e for e in entries if e.key not in taken), key=lambda entry: (-entry.priority, entry.id)
        )

    def _finish(self, outcomes: Sequence[Outcome]) -> None:
        alike = defaultdict[tuple[object, ...], list[bytes]](list)
        for outcome in outcomes:
            alike[*outcome[1:], outcome.entry.attempts].append(outcome.entry.key)
        for values, keys in alike.items():
            execute_among(self._connection(), _FINISH, keys, *values, self._run)

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        connection, waiting = self._connection(), f"WHERE run = ? AND state = '{WAITING}'"
        earliest = f"SELECT min(due_at) FROM pages {waiting}"
        due_at = execute(connection, earliest, self._run).scalar()
        if due_at is None or due_at > now:
            return [], due_at
        wake = f"UPDATE pages SET state = '{QUEUED}' {waiting} AND due_at <= ? RETURNING queue, priority"
        woken = [(row[0], row[1]) for row in execute(connection, wake, self._run, now)]
        return woken, execute(connection, earliest, self._run).scalar()
