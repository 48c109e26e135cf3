"""A frontier that several nodes write at once, each only the queues that it holds.

A link for another node's queue goes into a mailbox, in the transaction that finishes the link's page.
The mailbox has an address for each slot of each host, so links wait there for whoever holds that slot next.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence

from webjig.frontier.contract import QUEUED, WAITING, Frontier
from webjig.frontier.sql import SqlFrontier
from webjig.store.bulk import execute, execute_many, rows_among

MAILED = "mailed"  # in a tally: the link batches in the mailbox
MOST_COLLECTED_BYTES = 4_000_000  # in one commit
_DUE = f"run = ? AND state = '{WAITING}' AND due_at <= ?"  # a partial index is used only for a literal


class SharedFrontier(Frontier):
    is_shared = True
    holds: Callable[[str], bool] = bool  # whether this node may write a queue

    @property
    def is_exhausted(self) -> bool:
        """Final, if the tally is that of one moment: only a queued page or a link batch can add work."""
        return not self.left and not self.tally[MAILED]

    def post(self, batches: Sequence[tuple[str, bytes]]) -> None:
        """Puts link batches in the mailbox, each under its address."""
        self._post(batches)
        self.tally[MAILED] += len(batches)

    def collect(self, addresses: Collection[str]) -> list[bytes]:
        """Takes the first link batches of those addresses out of the mailbox."""
        bodies = self._collect(addresses) if addresses else []
        self.tally[MAILED] -= len(bodies)
        return bodies

    @abstractmethod
    def addresses(self) -> list[str]:
        """Those that have link batches."""

    @abstractmethod
    def due_queues(self, now: float) -> set[str]:
        """Those with a waiting entry that is due."""

    @abstractmethod
    def _post(self, batches: Sequence[tuple[str, bytes]]) -> None: ...

    @abstractmethod
    def _collect(self, addresses: Collection[str]) -> list[bytes]: ...


class SharedSqlFrontier(SharedFrontier, SqlFrontier):
    def addresses(self) -> list[str]:
        query = "SELECT DISTINCT address FROM link_batches WHERE run = ?"
        return list(execute(self._connection(), query, self._run).scalars())

    def due_queues(self, now: float) -> set[str]:
        query = f"SELECT DISTINCT queue FROM pages WHERE {_DUE}"
        return set(execute(self._connection(), query, self._run, now).scalars())

    def _post(self, batches: Sequence[tuple[str, bytes]]) -> None:
        statement = "INSERT INTO link_batches (run, address, body) VALUES (?, ?, ?)"
        execute_many(self._connection(), statement, [(self._run, *batch) for batch in batches])

    def _collect(self, addresses: Collection[str]) -> list[bytes]:
        sizes = "SELECT id, length(body) FROM link_batches WHERE run = ? AND address IN {}"
        ids, room = [], MOST_COLLECTED_BYTES
        for number, size in sorted(rows_among(self._connection(), sizes, addresses, self._run)):
            ids.append(number)
            if (room := room - size) <= 0:
                break
        taking = "DELETE FROM link_batches WHERE id IN {} RETURNING id, body"
        return [body for _, body in sorted(rows_among(self._connection(), taking, ids))]

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        """Gives no next time, since a node commits several times a second anyway."""
        waking = (
            f"UPDATE pages SET state = '{QUEUED}' WHERE {_DUE} AND queue IN {{}} RETURNING queue, priority"
        )
        own = filter(self.holds, self.due_queues(now))
        return [(row[0], row[1]) for row in rows_among(self._connection(), waking, own, self._run, now)], None
