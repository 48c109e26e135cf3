"""A frontier that several nodes write at once, each only the queues that it holds.

A link for another node's queue goes into a mailbox, in the transaction that finishes the link's page.
The mailbox has an address for each slot of each host, so links wait there for whoever holds that slot next.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import delete, func, select, text, update

from webjig.frontier.contract import QUEUED, WAITING, Frontier
from webjig.frontier.sql import SqlFrontier
from webjig.store.bulk import chunks, execute_many
from webjig.store.schema.cluster_tables import link_batches
from webjig.store.schema.tables import pages

MAILED = "mailed"  # in a tally: the link batches in the mailbox
MOST_COLLECTED_BYTES = 4_000_000  # in one commit
_IS_WAITING = text(f"state = '{WAITING}'")  # written out, since a partial index is used only for a literal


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
        query = select(link_batches.c.address).where(link_batches.c.run == self._run).distinct()
        return list(self._connection().scalars(query))

    def due_queues(self, now: float) -> set[str]:
        query = select(pages.c.queue).where(pages.c.run == self._run, _IS_WAITING, pages.c.due_at <= now)
        return set(self._connection().scalars(query.distinct()))

    def _post(self, batches: Sequence[tuple[str, bytes]]) -> None:
        statement = "INSERT INTO link_batches (run, address, body) VALUES (?, ?, ?)"
        execute_many(self._connection(), statement, [(self._run, *batch) for batch in batches])

    def _collect(self, addresses: Collection[str]) -> list[bytes]:
        connection, batches = self._connection(), link_batches.c
        sizes = select(batches.id, func.length(batches.body)).where(batches.run == self._run)
        waiting = sorted(
            (row[0], row[1])
            for chunk in chunks(addresses)
            for row in connection.execute(sizes.where(batches.address.in_(chunk)))
        )
        ids, room = [], MOST_COLLECTED_BYTES
        for number, size in waiting:
            ids.append(number)
            if (room := room - size) <= 0:
                break
        taking = delete(link_batches).returning(batches.id, batches.body)
        bodies = {
            row[0]: row[1]
            for chunk in chunks(ids)
            for row in connection.execute(taking.where(batches.id.in_(chunk)))
        }
        return [bodies[number] for number in sorted(bodies)]

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        """Gives no next time, since a node commits several times a second anyway."""
        due = update(pages).where(pages.c.run == self._run, _IS_WAITING, pages.c.due_at <= now)
        waking = due.values(state=QUEUED).returning(pages.c.queue, pages.c.priority)
        return [
            (row[0], row[1])
            for chunk in chunks(filter(self.holds, self.due_queues(now)))
            for row in self._connection().execute(waking.where(pages.c.queue.in_(chunk)))
        ], None
