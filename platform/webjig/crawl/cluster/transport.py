"""The thread that carries a routed node's messages to and from the broker."""

import logging
import threading
import time
from collections import deque

import msgspec

from webjig.crawl.cluster.envelopes import Content, Envelope, LinkBatch, NodeStatus
from webjig.sinks.broker import Broker, BrokerLink, header
from webjig.sinks.contract import SinkError
from webjig.store.crawls import nodes
from webjig.store.database import Database, DatabaseError

log = logging.getLogger("webjig")
BATCH = 50
WAIT_SECONDS = 0.02
STATUS_SECONDS, BUSY_STATUS_SECONDS = 10.0, 1.0  # if nothing has changed, and while the node is busy
_read_envelope = msgspec.json.Decoder(Envelope).decode


class Transport(threading.Thread):
    """The committer sets `addresses` and `status` after a commit, and calls `handled` once `inbox` is committed."""

    def __init__(self, database: Database, run: int, url: str, me: int, token: str, terms: str) -> None:
        super().__init__(name="webjig transport", daemon=True)
        self._database, self._run, self._me, self._token, self._terms = database, run, me, token, terms
        self._broker = Broker(url)
        self.addresses: dict[int, tuple[str | None, bool]] = {}  # by node: a token, and whether it is sure
        self.status: NodeStatus | None = None
        self.told: NodeStatus | None = None  # the latest that the broker has taken
        self.permit_messages: deque[tuple[int, Content]] = deque()
        self.inbox: list[Envelope] = []
        self.has_mail = threading.Event()
        self._told_to: object = None
        self._told_at = 0.0
        self._handled, self._stopped = threading.Event(), threading.Event()

    def handled(self) -> None:
        self.inbox = []
        self._handled.set()

    def stop(self) -> None:
        self._stopped.set()
        self.join(5)

    def run(self) -> None:
        warned = None
        while not self._stopped.is_set():
            try:
                link = self._broker.connect()
                try:
                    link.subscribe(self._queue_of(self._me), 2 * BATCH)
                    self.has_mail.set()
                    warned = None
                    while not self._stopped.is_set():
                        self._send(link)
                        self._receive(link)
                finally:
                    link.close()
            except (SinkError, DatabaseError) as error:
                if warned is None:
                    log.warning("%s; links to other nodes wait in the outbox", warned := error)
                self._stopped.wait(1)

    def _queue_of(self, node: int) -> str:
        return f"{self._broker.destination}.{node}"

    def _send(self, link: BrokerLink) -> None:
        addresses, status = self.addresses, self.status
        envelopes = [self.permit_messages.popleft() for _ in range(len(self.permit_messages))]
        link_batches = self._link_batches([node for node, (_, is_sure) in addresses.items() if is_sure])
        envelopes += link_batches.values()
        if is_due := status is not None and self._is_due(status, addresses):
            envelopes += [(node, status) for node in addresses if status]
        if envelopes:
            link.send([self._message(node, addresses[node][0], content) for node, content in envelopes])
        if is_due:
            self.told, self._told_to, self._told_at = status, addresses, time.monotonic()
        if link_batches:
            with self._database.write() as connection:
                nodes.delete_mail(connection, list(link_batches))
            self.has_mail.set()

    def _link_batches(self, receivers: list[int]) -> dict[int, tuple[int, Content]]:
        if not self.has_mail.is_set():
            return {}
        self.has_mail.clear()
        with self._database.read() as connection:
            return {
                number: (node, msgspec.msgpack.decode(body, type=LinkBatch))
                for node in receivers
                for number, body in nodes.mail_for(connection, self._run, node, BATCH).items()
            }

    def _is_due(self, status: NodeStatus, addresses: object) -> bool:
        age = time.monotonic() - self._told_at
        if self.told is None or addresses != self._told_to or age > STATUS_SECONDS:
            return True
        return status != self.told and (status.is_idle or age > BUSY_STATUS_SECONDS)

    def _message(self, node: int, to_token: str | None, content: Content) -> tuple[str, bytes]:
        envelope = Envelope(self._me, self._token, to_token, self._terms, content)
        return header("destination", self._queue_of(node)), msgspec.json.encode(envelope)

    def _receive(self, link: BrokerLink) -> None:
        if not (frames := link.take(BATCH, WAIT_SECONDS, gather=False)):
            return
        envelopes = []
        for frame in frames:
            try:
                envelopes.append(_read_envelope(frame.body))
            except msgspec.DecodeError as error:
                log.warning(
                    "a message in %s is not from a node, and is dropped: %s", self._queue_of(self._me), error
                )
        if envelopes:
            self._handled.clear()
            self.inbox = envelopes
            while not self._handled.wait(WAIT_SECONDS):
                if self._stopped.is_set():
                    return
        link.acknowledge(frames)
