"""The commit process: it makes a large run's commits, so that they don't share an interpreter with dispatch.

It is sent its configuration, then the hand-over, then one batch at a time. If it fails, it says why and ends.
"""

import gc
import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection, Pipe

import msgspec

from webjig.child_processes import end_with_parent, start_child
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.worker.config import load_config
from webjig.errors import WebjigError
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.frontier.slow_regexes import with_limited_regexes
from webjig.store.crawls import runs
from webjig.store.database import Database

log = logging.getLogger("webjig")


class _HandOver(msgspec.Struct):
    run: int
    taken: Sequence[Entry]
    has_history: bool  # as at the run's start


class Committed(msgspec.Struct):
    """A commit's result, and the committer's state after it."""

    result: CommitResult
    counts: dict[str, dict[str, int]]
    next_due: float | None
    priorities: dict[str, dict[bytes, int]]  # of the taken entries, in the queues where any may have risen
    warnings: list[str]


_encode = msgspec.msgpack.Encoder().encode
# Not strict, since SQLite gives its booleans as numbers.
_decode_answer = msgspec.msgpack.Decoder(Committed | str | None, strict=False).decode
_decode_batch = msgspec.msgpack.Decoder(Batch, strict=False).decode


class CommitProcessLost(Exception):
    """It has died or failed. Its last commit may have been made or not."""


class CommitProcess:
    """Start it in a thread that outlives it: Linux ends it with that thread."""

    def __init__(self, database: Database, config: bytes) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = start_child(__name__, [theirs.fileno()], database.name)
        self.pid = self._process.pid
        self._unsent_config: bytes | None = config

    def advance_start_up(self) -> bool:
        """Tells whether it is ready. It never waits: the process asks for the configuration once it can read it."""
        if not self._pipe.poll():
            return False
        self._receive()
        config, self._unsent_config = self._unsent_config, None
        if config:
            self._send(config)
        return config is None

    def hand_over(self, run: int, taken: Sequence[Entry], has_history: bool) -> None:
        self._send(_encode(_HandOver(run, taken, has_history)))

    def commit(self, batch: Batch) -> Committed:
        self._send(_encode(batch))
        committed = self._receive()
        assert committed is not None
        return committed

    def close(self) -> None:
        """Between commits it has nothing unwritten."""
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _send(self, message: bytes) -> None:
        with suppress(OSError):  # it has ended, and its last answer says why
            self._pipe.send_bytes(message)

    def _receive(self) -> Committed | None:
        try:
            answer: Committed | str | None = _decode_answer(self._pipe.recv_bytes())
        except (OSError, EOFError):
            answer = "it has died"
        if isinstance(answer, str):
            raise CommitProcessLost(answer)
        return answer


def _open_committer(pipe: Connection, database: Database) -> Committer:
    pipe.send_bytes(_encode(None))
    config, settings, templates = load_config(pipe.recv_bytes())
    scope = Scope(list(map(with_limited_regexes, templates)), config.sites, settings.dropped_parameters)
    gc.freeze()
    pipe.send_bytes(_encode(None))
    handed = msgspec.msgpack.decode(pipe.recv_bytes(), type=_HandOver)
    with database.read() as connection:
        run = runs.run_of(connection, handed.run)
    committer = Committer(database, run, scope, Signatures(config, scope, settings), settings)
    committer.context = replace(committer.context, has_history=handed.has_history)
    committer.take_over(handed.taken)
    for site, of_seed in run.plan.redirected.items():
        scope.add_site(site, of_seed)
    return committer


def _commit(committer: Committer, batch: Batch, logged: BufferingHandler) -> Committed:
    for new in batch.sites:
        committer.context.scope.add_site(new.site, new.of_seed)
    result, taken = committer.commit(batch), committer.frontier.taken
    priorities = {
        refill.queue: {key: entry.priority for key, entry in taken.get(refill.queue, {}).items()}
        for refill in result.refills
        if refill.reorder
    }
    warnings = [record.getMessage() for record in logged.buffer]
    logged.flush()
    return Committed(result, dict(committer.run.counts), committer.next_due, priorities, warnings)


def main() -> None:
    end_with_parent()
    pipe = Connection(int(sys.argv[2]))
    log.addHandler(logged := BufferingHandler(sys.maxsize))
    with suppress(EOFError, ConnectionError):  # the coordinator has gone
        try:
            committer = _open_committer(pipe, Database(sys.argv[3]))
            while True:
                pipe.send_bytes(_encode(_commit(committer, _decode_batch(pipe.recv_bytes()), logged)))
        except WebjigError as error:
            pipe.send_bytes(_encode(str(error)))
