"""The commit process: it takes over a large run's commits, so that they don't share an interpreter with dispatch.

It answers each request before it reads the next.
"""

import gc
import logging
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection, Pipe

import msgspec

from webjig.child_processes import end_with_parent, python_command
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.worker.config import load_config
from webjig.errors import WebjigError
from webjig.frontier.contract import TakenEntries
from webjig.frontier.scope import Scope
from webjig.frontier.slow_regexes import with_limited_regexes
from webjig.store.crawls import runs
from webjig.store.database import Database, DatabaseError

log = logging.getLogger("webjig")
_encode = msgspec.msgpack.Encoder().encode


class _Load(msgspec.Struct):
    location: str
    session: str
    config: bytes  # a WorkerConfig as JSON


class _TakeOver(msgspec.Struct):
    run: int
    taken: TakenEntries
    has_history: bool


class Committed(msgspec.Struct):
    """A commit's result, and the committer's state after it."""

    result: CommitResult
    counts: dict[str, dict[str, int]]
    next_due: float | None
    warnings: list[str]


# Not strict, since SQLite gives its booleans as numbers.
_decode_answer = msgspec.msgpack.Decoder(Committed | str, strict=False).decode
_decode_batch = msgspec.msgpack.Decoder(Batch, strict=False).decode


class CommitProcessLost(DatabaseError):
    """It has died, or failed. Its last commit may have been made or not; either way, the run can be resumed."""

    def __init__(self, reason: str = "it has died") -> None:
        super().__init__(f"the commit process has ended: {reason}")


class CommitProcess:
    """Start it in a thread that outlives it: Linux ends it with that thread."""

    def __init__(self, database: Database, config: bytes) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                python_command(__name__, theirs.fileno()),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # a plug-in's print must not get into the data
                start_new_session=True,  # Ctrl-C is for the coordinator
            )
        self.pid = self._process.pid
        self._load: _Load | None = _Load(database.location, database.session, config)

    def is_ready(self) -> bool:
        """Never waits: the process says when it can read its configuration, and again when it has compiled it."""
        if not self._pipe.poll():
            return False
        self._receive()
        load, self._load = self._load, None
        if load:
            self._send(load)
        return load is None

    def take_over(self, committer: Committer) -> None:
        self._send(_TakeOver(committer.run.id, committer.frontier.hand_over(), committer.context.has_history))

    def commit(self, batch: Batch) -> Committed:
        self._send(batch)
        answer: Committed | str = _decode_answer(self._receive())
        if isinstance(answer, str):
            raise CommitProcessLost(answer)
        return answer

    def close(self) -> None:
        """Between commits it has nothing unwritten."""
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _send(self, request: object) -> None:
        try:
            self._pipe.send_bytes(_encode(request))
        except OSError:
            raise CommitProcessLost from None

    def _receive(self) -> bytes:
        try:
            return self._pipe.recv_bytes()
        except (OSError, EOFError):
            raise CommitProcessLost from None


def _take_over(pipe: Connection) -> Committer:
    pipe.send_bytes(b"")
    load = msgspec.msgpack.decode(pipe.recv_bytes(), type=_Load)
    config, settings, templates = load_config(load.config)
    scope = Scope(list(map(with_limited_regexes, templates)), config.sites, settings.dropped_parameters)
    database = Database(load.location, load.session)
    gc.freeze()
    pipe.send_bytes(b"")
    request = msgspec.msgpack.decode(pipe.recv_bytes(), type=_TakeOver)
    with database.read() as connection:
        run = runs.run_of(connection, request.run)
    committer = Committer(database, run, scope, Signatures(config, scope, settings), settings)
    committer.frontier.take_over(request.taken)
    committer.context = replace(committer.context, has_history=request.has_history)
    for site, of_seed in run.plan.redirected.items():
        scope.add_site(site, of_seed)
    return committer


def _serve(pipe: Connection) -> None:
    log.addHandler(logged := BufferingHandler(sys.maxsize))
    committer = _take_over(pipe)
    while True:
        batch = _decode_batch(pipe.recv_bytes())
        for new in batch.sites:
            committer.context.scope.add_site(new.site, new.of_seed)
        try:
            result = committer.commit(batch)
        except WebjigError as error:
            pipe.send_bytes(_encode(str(error)))
            return
        warnings = [record.getMessage() for record in logged.buffer]
        logged.flush()
        counts: dict[str, dict[str, int]] = dict(committer.run.counts)
        pipe.send_bytes(_encode(Committed(result, counts, committer.next_due, warnings)))


def main() -> None:
    end_with_parent()
    with suppress(EOFError, ConnectionError):  # the coordinator has gone
        _serve(Connection(int(sys.argv[2])))
