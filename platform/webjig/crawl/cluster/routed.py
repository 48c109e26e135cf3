"""The ledger of a node with a database of its own. Each link goes to the node that owns its host."""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgspec

from webjig.crawl.cluster.envelopes import Letter, Parcel, Peer, Status, is_over, owner_of
from webjig.crawl.cluster.permit_messages import Borrow
from webjig.crawl.cluster.transport import Postman
from webjig.crawl.commit.batch import Batch, Receipt
from webjig.crawl.commit.committer import Ledger, Onward
from webjig.crawl.engine.host_ownership import Territory
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import Signatures, signature
from webjig.errors import WebjigError
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.page.urls import host_of
from webjig.store import nodes, runs
from webjig.store.database import Database

log = logging.getLogger("webjig")
PARCEL_BYTES = 200_000
REMINDER_SECONDS = 30


class RoutedLedger(Ledger):
    poll_seconds = 0.05

    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self._me, self._count = settings.place
        self._outgoing: dict[int, list[Entry]] = defaultdict(list)
        self._sends_on = self._put_aside
        super().__init__(database, run, scope, signatures, settings)
        self.territory = Territory(settings.manners, lambda host: self._owner(host) == self._me)
        bodies = sorted(signature(template.body).hex() for template in scope.templates)
        self._terms = signature(bodies, run.plan["sites"], run.plan["params"], self._count).hex()
        self._read_peers()
        self._letters: list[Letter] = []
        self._strangers: set[int] = set()
        self._remind_at = time.monotonic() + REMINDER_SECONDS / 6
        self._postman = Postman(database, run.id, settings.frontier, self._me, run.plan["token"], self._terms)
        self._postman.start()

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

    def _put_aside(self, entry: Entry) -> bool:
        if (node := self._owner(host_of(entry.url))) != self._me:
            self._outgoing[node].append(entry)
        return node != self._me

    def close(self) -> None:
        super().close()
        self._postman.stop()

    def settle(self) -> None:
        nodes.clear(self._connection, self.run.id)
        statuses = [peer.status for peer in self._peers.values() if peer.status]
        self.run.plan["matched_elsewhere"] = sorted({name for status in statuses for name in status.pages_of})

    @property
    def is_done(self) -> bool:
        """Not before the others have been told that this node is idle."""
        own = self._postman.status
        statuses = {node: peer.status for node, peer in self._peers.items()}
        return own == self._postman.told and is_over({self._me: own, **statuses})

    @property
    def has_fetched(self) -> bool:
        return super().has_fetched or any(p.status and p.status.has_fetched for p in self._peers.values())

    def seed(self, entries: Callable[[], Iterable[Entry]]) -> None:
        """Every node has the same seeds, and takes its own."""
        super().seed(lambda: (entry for entry in entries() if self.territory.holds(host_of(entry.url))))

    def _has_work(self, batch: Batch) -> bool:
        return bool(self._letters) or super()._has_work(batch)

    def commit(self, batch: Batch) -> Receipt:
        postman = self._postman
        for node, note in batch.notes:
            postman.notes.append(
                (self._owner(host_of(note.url)) if isinstance(note, Borrow) else node or 0, note)
            )
        self._letters = postman.inbox
        has_work = self._has_work(batch)
        receipt = super().commit(batch)
        if has_work:
            postman.addresses = {node: (p.token or p.heard, bool(p.token)) for node, p in self._peers.items()}
            postman.has_mail.set()
            if postman.status is None or self._status(postman.status.commit) != postman.status:
                postman.status = self._status(self.run.counts["commits"]["all"])
        if self._letters:
            postman.handled()
        self._remind()
        return receipt

    def _status(self, commit: int) -> Status:
        frontier = self.frontier
        sent = {node: peer.sent for node, peer in self._peers.items()}
        received = {node: peer.received for node, peer in self._peers.items()}
        pages, pages_of = frontier.total - frontier.left, dict(self.run.counts["pages_of"])
        return Status(commit, not frontier.left, sent, received, pages, super().has_fetched, pages_of)

    def _advance(self, onward: Onward, batch: Batch, receipt: Receipt) -> None:
        heard = {letter.sender for letter in self._letters if self._open(letter, onward, receipt)}
        self._save_session(receipt.cookies, receipt.sites)
        super()._advance(onward, batch, receipt)
        for node, peer in self._peers.items():
            parcels = [Parcel(0, [], batch.cookies, batch.sites)] if batch.cookies or batch.sites else []
            parcels += _parcels_of(self._outgoing.pop(node, []))
            for parcel in parcels:
                peer.sent = parcel.number = peer.sent + 1
            nodes.post(
                self._connection, self.run.id, [(node, msgspec.msgpack.encode(each)) for each in parcels]
            )
            if parcels or node in heard:
                self._save_node(
                    node, peer.status if node in heard else None, msgspec.json.encode(peer).decode()
                )
        self._save_node(self._me, self._status(0), "{}")

    def _save_node(self, node: int, news: Status | None, detail: str) -> None:
        values: dict[str, object] = {"detail": detail}
        if news:
            state = "idle" if news.is_idle else "busy"
            values |= {"state": state, "pages": news.pages, "seen_at": nodes.clock(self._connection)}
        nodes.change(self._connection, self._rows[node], if_live=False, **values)

    def _open(self, letter: Letter, onward: Onward, receipt: Receipt) -> bool:
        """Tells whether it is of this run."""
        peer, content = self._peers.get(letter.sender), letter.content
        if peer is None or not self._is_of_this_run(letter, peer):
            return False
        if isinstance(content, Status):
            if peer.status is None or content.commit > peer.status.commit:
                peer.status = content
        elif not isinstance(content, Parcel):
            receipt.notes.append((letter.sender, content))
        elif peer.receive(content):
            onward.entries += content.entries
            receipt.cookies += content.cookies
            receipt.sites += content.sites
        return True

    def _is_of_this_run(self, letter: Letter, peer: Peer) -> bool:
        if peer.token is None and letter.terms != self._terms:
            self._strangers.add(letter.sender)
        elif peer.token is None:
            self._strangers.discard(letter.sender)
            peer.heard = letter.token
            peer.token = letter.token if letter.to_token == self.run.plan["token"] else None
        elif letter.token != peer.token and isinstance(letter.content, Status) and letter.to_token is None:
            last = peer.status
            if not (
                last and last.is_idle and last.received[self._me] == peer.sent and not self.frontier.left
            ):
                raise WebjigError(
                    f"node {letter.sender} has begun a new run in the middle of this one;"
                    " start this node, and any other that is still on the old run, with --fresh"
                )
        return letter.token == peer.token

    def _remind(self) -> None:
        if time.monotonic() < self._remind_at:
            return
        self._remind_at = time.monotonic() + REMINDER_SECONDS
        for node, peer in self._peers.items():
            if node in self._strangers:
                log.warning(
                    "node %d has other templates, seeds, parameters or --node count than this one", node
                )
            elif peer.token is None:
                log.warning("waiting for node %d of %d to start", node, self._count)


def _parcels_of(entries: list[Entry]) -> Iterator[Parcel]:
    parcel, size = Parcel(0), 0
    for entry in entries:
        parcel.entries.append(entry)
        size += 100 + len(entry.url) + len(entry.found_on or "") + len(entry.packed_request or b"")
        if size > PARCEL_BYTES:
            yield parcel
            parcel, size = Parcel(0), 0
    if parcel.entries:
        yield parcel
