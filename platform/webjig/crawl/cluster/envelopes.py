"""What the nodes of a routed run send each other, and what each keeps about the others."""

import zlib

import msgspec

from webjig.crawl.cluster.permit_messages import Borrow, GiveBack, Lend
from webjig.crawl.ipc.messages import NewSite
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import Entry


def owner_of(host: str, count: int) -> int:
    """Nodes count from 1."""
    return zlib.crc32(host.encode()) % count + 1


class Parcel(msgspec.Struct, array_like=True, tag=True):
    """It goes through the outbox. Those from one node to another are numbered from 1."""

    number: int
    entries: list[Entry] = []
    cookies: list[Cookie] = []
    sites: list[NewSite] = []


class Status(msgspec.Struct, array_like=True, tag=True):
    """How a node stood after a commit."""

    commit: int
    is_idle: bool
    sent: dict[int, int]  # how many parcels, by node
    received: dict[int, int]
    pages: int
    has_fetched: bool
    pages_of: dict[str, int]  # by template


Content = Parcel | Status | Borrow | Lend | GiveBack


class Letter(msgspec.Struct):
    """The tokens name runs, since a queue may still hold letters of earlier ones."""

    sender: int
    token: str
    to_token: str | None
    terms: str  # a digest of what all nodes must have in common
    content: Content


class Peer(msgspec.Struct):
    token: str | None = None  # of its run, once it has shown that it knows this one's
    heard: str | None = None  # the token of its latest letter, which may be an old one
    sent: int = 0
    received: int = 0  # all parcels up to this one
    ahead: list[int] = []  # and these
    status: Status | None = None

    def receive(self, parcel: Parcel) -> bool:
        """Tells whether it is new."""
        if parcel.number <= self.received or parcel.number in self.ahead:
            return False
        self.ahead.append(parcel.number)
        while self.received + 1 in self.ahead:
            self.received += 1
            self.ahead.remove(self.received)
        return True


def is_over(statuses: dict[int, Status | None]) -> bool:
    """Only a parcel wakes an idle node. So if all were idle with every parcel received, they still are."""
    known = {node: status for node, status in statuses.items() if status and status.is_idle}
    return len(known) == len(statuses) and all(
        count == known[receiver].received[sender]
        for sender, status in known.items()
        for receiver, count in status.sent.items()
    )
