"""The committer of a node with a database of its own. Each link goes to the node that owns its host."""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgspec

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.cluster.envelopes import Envelope, LinkBatch, NodeStatus, Peer, is_over, owner_of
from webjig.crawl.cluster.permit_messages import RemoteRequest
from webjig.crawl.cluster.remote_permits import PermitExchange
from webjig.crawl.cluster.transport import Transport
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.commit.page_writer import FrontierUpdate
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.engine.permit_queue import PermitQueue, RemotePermits
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import signature
from webjig.errors import WebjigError
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.language.runtime.output import Problem
from webjig.page.urls import host_of
from webjig.store.crawls import nodes, runs
from webjig.store.database import Database

log = logging.getLogger("webjig")
LINK_BATCH_BYTES = 200_000
REMINDER_SECONDS = 30


class RoutedCommitter(Committer):
    poll_seconds = 0.05

    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self._me, self._count = settings.place
        self._outgoing: dict[int, list[Entry]] = defaultdict(list)
        self._forward = self._forward_to_owner
        super().__init__(database, run, scope, signatures, settings)
        self.ownership = HostOwnership(settings.politeness, lambda host: self._owner(host) == self._me)
        bodies = sorted(signature(template.body).hex() for template in scope.templates)
        self._terms = signature(bodies, run.plan.sites, run.plan.params, self._count).hex()
        self._read_peers()
        self._envelopes: list[Envelope] = []
        self._mismatched: set[int] = set()
        self._news = CommitResult()  # what other nodes sent for this commit
        self._remind_at = time.monotonic() + REMINDER_SECONDS / 6
        self._transport = Transport(
            database, run.id, settings.frontier, self._me, run.plan.token, self._terms
        )
        self._transport.start()

    def _read_peers(self) -> None:
        with self.database.write() as connection:
            if not nodes.of_run(connection, self.run.id):
                for node in range(1, self._count + 1):
                    nodes.add(connection, self.run.id, f"{node}/{self._count}", "unheard", "{}")
            rows = dict(enumerate(nodes.of_run(connection, self.run.id), 1))
        self._rows = {node: row.id for node, row in rows.items()}
        self._peers = {
            node: msgspec.json.decode(json.dumps(row.detail), type=Peer)
            for node, row in rows.items()
            if node != self._me
        }

    def _owner(self, host: str) -> int:
        return owner_of(host, self._count)

    def _forward_to_owner(self, entry: Entry) -> bool:
        if (node := self._owner(host_of(entry.url))) != self._me:
            self._outgoing[node].append(entry)
        return node != self._me

    def close(self) -> None:
        super().close()
        self._transport.stop()

    def remote_permits(self, queue: PermitQueue) -> RemotePermits:
        return PermitExchange(queue, self._settings.timeout)

    def before_finalize(self) -> None:
        nodes.clear(self._connection, self.run.id)
        statuses = [peer.status for peer in self._peers.values() if peer.status]
        self.run.plan.matched_elsewhere = sorted({name for status in statuses for name in status.pages_of})

    @property
    def is_done(self) -> bool:
        """Not before the others have been told that this node is idle."""
        own = self._transport.status
        statuses = {node: peer.status for node, peer in self._peers.items()}
        return own == self._transport.told and is_over({self._me: own, **statuses})

    @property
    def has_fetched(self) -> bool:
        return super().has_fetched or any(p.status and p.status.has_fetched for p in self._peers.values())

    def seed(self, entries: Callable[[], Iterable[Entry]]) -> None:
        """Every node has the same seeds, and takes its own."""
        super().seed(lambda: (entry for entry in entries() if self.ownership.holds(host_of(entry.url))))

    def _has_work(self, batch: Batch) -> bool:
        return bool(self._envelopes) or super()._has_work(batch)

    def commit(self, batch: Batch) -> CommitResult:
        transport = self._transport
        for node, message in batch.permit_messages:
            transport.permit_messages.append(
                (
                    self._owner(host_of(message.url)) if isinstance(message, RemoteRequest) else node or 0,
                    message,
                )
            )
        self._envelopes = transport.inbox
        has_work = self._has_work(batch)
        self._news = CommitResult()
        committed = super().commit(batch)
        committed.cookies, committed.sites = self._news.cookies, self._news.sites
        committed.permit_messages = self._news.permit_messages
        if has_work:
            transport.addresses = {
                node: (p.token or p.heard, bool(p.token)) for node, p in self._peers.items()
            }
            transport.has_mail.set()
            if transport.status is None or self._status(transport.status.commit) != transport.status:
                transport.status = self._status(self.run.counts["commits"]["all"])
        if self._envelopes:
            transport.handled()
        self._remind()
        return committed

    def _status(self, commit: int) -> NodeStatus:
        frontier = self.frontier
        sent = {node: peer.sent for node, peer in self._peers.items()}
        received = {node: peer.received for node, peer in self._peers.items()}
        pages, pages_of = frontier.total - frontier.left, dict(self.run.counts["pages_of"])
        return NodeStatus(commit, not frontier.left, sent, received, pages, super().has_fetched, pages_of)

    def _advance(self, update: FrontierUpdate, batch: Batch) -> tuple[dict[str, int], list[Problem]]:
        heard = {envelope.sender for envelope in self._envelopes if self._receive(envelope, update)}
        self._save_session(self._news.cookies, self._news.sites)
        advanced = super()._advance(update, batch)
        for node, peer in self._peers.items():
            link_batches = (
                [LinkBatch(0, [], batch.cookies, batch.sites)] if batch.cookies or batch.sites else []
            )
            link_batches += _link_batches_of(self._outgoing.pop(node, []))
            for link_batch in link_batches:
                peer.sent = link_batch.number = peer.sent + 1
            nodes.post(
                self._connection, self.run.id, [(node, msgspec.msgpack.encode(each)) for each in link_batches]
            )
            if link_batches or node in heard:
                self._save_node(
                    node, peer.status if node in heard else None, msgspec.json.encode(peer).decode()
                )
        self._save_node(self._me, self._status(0), "{}")
        return advanced

    def _save_node(self, node: int, news: NodeStatus | None, detail: str) -> None:
        values: dict[str, object] = {"detail": detail}
        if news:
            state = "idle" if news.is_idle else "busy"
            values |= {"state": state, "pages": news.pages, "seen_at": nodes.clock(self._connection)}
        nodes.change(self._connection, self._rows[node], if_live=False, **values)

    def _receive(self, envelope: Envelope, update: FrontierUpdate) -> bool:
        """Tells whether it is of this run."""
        peer, content = self._peers.get(envelope.sender), envelope.content
        if peer is None or not self._is_of_this_run(envelope, peer):
            return False
        if isinstance(content, NodeStatus):
            if peer.status is None or content.commit > peer.status.commit:
                peer.status = content
        elif not isinstance(content, LinkBatch):
            self._news.permit_messages.append((envelope.sender, content))
        elif peer.receive(content):
            update.entries += content.entries
            self._news.cookies += content.cookies
            self._news.sites += content.sites
        return True

    def _is_of_this_run(self, envelope: Envelope, peer: Peer) -> bool:
        if peer.token is None and envelope.terms != self._terms:
            self._mismatched.add(envelope.sender)
        elif peer.token is None:
            self._mismatched.discard(envelope.sender)
            peer.heard = envelope.token
            peer.token = envelope.token if envelope.to_token == self.run.plan.token else None
        elif (
            envelope.token != peer.token
            and isinstance(envelope.content, NodeStatus)
            and envelope.to_token is None
        ):
            last = peer.status
            if not (
                last and last.is_idle and last.received[self._me] == peer.sent and not self.frontier.left
            ):
                raise WebjigError(
                    f"node {envelope.sender} has begun a new run in the middle of this one;"
                    " start this node, and any other that is still on the old run, with --fresh"
                )
        return envelope.token == peer.token

    def _remind(self) -> None:
        if time.monotonic() < self._remind_at:
            return
        self._remind_at = time.monotonic() + REMINDER_SECONDS
        for node, peer in self._peers.items():
            if node in self._mismatched:
                log.warning(
                    "node %d has other templates, seeds, parameters or --node count than this one", node
                )
            elif peer.token is None:
                log.warning("waiting for node %d of %d to start", node, self._count)


def _link_batches_of(entries: list[Entry]) -> Iterator[LinkBatch]:
    link_batch, size = LinkBatch(0), 0
    for entry in entries:
        link_batch.entries.append(entry)
        size += 100 + len(entry.url) + len(entry.found_on or "") + len(entry.packed_request or b"")
        if size > LINK_BATCH_BYTES:
            yield link_batch
            link_batch, size = LinkBatch(0), 0
    if link_batch.entries:
        yield link_batch
