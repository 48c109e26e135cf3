"""What the nodes of a routed run send each other, and what each keeps about the others."""

import zlib

import msgspec

from webjig.crawl.cluster.permit_messages import RemoteGrant, RemoteRelease, RemoteRequest
from webjig.crawl.ipc.messages import NewSite
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import Entry


def owner_of(host: str, count: int) -> int:
    """Nodes count from 1."""
    return zlib.crc32(host.encode()) % count + 1


class LinkBatch(msgspec.Struct, array_like=True, tag="Parcel"):
    """It goes through the outbox. Those from one node to another are numbered from 1."""

    number: int
    entries: list[Entry] = []
    cookies: list[Cookie] = []
    sites: list[NewSite] = []


class NodeStatus(msgspec.Struct, array_like=True, tag="Status"):
    """How a node stood after a commit."""

    commit: int
    is_idle: bool
    sent: dict[int, int]  # how many link batches, by node
    received: dict[int, int]
    pages: int
    has_fetched: bool
    pages_of: dict[str, int]  # by template


Content = LinkBatch | NodeStatus | RemoteRequest | RemoteGrant | RemoteRelease


class Envelope(msgspec.Struct):
    """The tokens name runs, since a queue may still hold messages of earlier ones."""

    sender: int
    token: str
    to_token: str | None
    terms: str  # a digest of what all nodes must have in common
    content: Content


class Peer(msgspec.Struct):
    token: str | None = None  # of its run, once it has shown that it knows this one's
    heard: str | None = None  # the token of its latest message, which may be an old one
    sent: int = 0
    received: int = 0  # all batches up to this one
    ahead: list[int] = []  # and these
    status: NodeStatus | None = None

    def receive(self, link_batch: LinkBatch) -> bool:
        """Tells whether it is new."""
        if link_batch.number <= self.received or link_batch.number in self.ahead:
            return False
        self.ahead.append(link_batch.number)
        while self.received + 1 in self.ahead:
            self.received += 1
            self.ahead.remove(self.received)
        return True


def is_over(statuses: dict[int, NodeStatus | None]) -> bool:
    """Only a link batch wakes an idle node. So if all were idle with every batch received, they still are."""
    known = {node: status for node, status in statuses.items() if status and status.is_idle}
    return len(known) == len(statuses) and all(
        count == known[receiver].received[sender]
        for sender, status in known.items()
        for receiver, count in status.sent.items()
    )
