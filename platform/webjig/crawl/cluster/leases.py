"""A node's leases of hosts.

They are written under a lock that a node takes only when it has a change to make. It never waits for that lock:
if another node has it, the change is made at the next survey.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from webjig.crawl.cluster.balance import LeaseKey, balance
from webjig.crawl.commit.batch import HostShare
from webjig.frontier.politeness import PolitenessPolicy, SlotReport
from webjig.frontier.queues import lease_of
from webjig.store.crawls import nodes
from webjig.store.crawls.leases import Lease, read_leases, write_leases
from webjig.store.database import Connection

_REST_SLACK = 0.25  # seconds; a rest that has grown by less is the same one


@dataclass
class LeaseChange:
    shares: dict[str, HostShare] = field(default_factory=dict)  # that have changed
    withdrawn: list[str] = field(default_factory=list)  # queues whose buffered entries are to be put back
    replaced: set[int] = field(default_factory=set)  # nodes, no longer live, whose slots were claimed


class Leases:
    """A slot is given up in three rounds: its entries are put back, its connections are closed, it is freed."""

    def __init__(self, run: int, node: int, politeness: Callable[[str], PolitenessPolicy]) -> None:
        self._run, self._me, self._politeness = run, node, politeness
        self._by_host: dict[str, list[Lease]] = {}
        self._live: list[int] = []
        self._emptying: set[LeaseKey] = set()
        self._closing: set[LeaseKey] = set()
        self._changed: set[str] = set()
        self._is_locked = False
        # By host: connections and rest_until, as the coordinator has them.
        self.shares: dict[str, tuple[int, float]] = {}
        self.whole: set[str] = set()  # hosts of which it holds every slot
        self.divided: set[str] = set()  # and those of which it holds some
        self.wanted: set[str] = set()  # hosts with no holder, for which a permit was requested

    @property
    def is_oldest_node(self) -> bool:
        return self._live[0] == self._me

    def holder(self, host: str) -> int | None:
        return next((lease.node for lease in self._by_host.get(host, ()) if lease.node in self._live), None)

    def holds(self, queue: str) -> bool:
        """Whether this node is the one that writes the queue's entries."""
        slot = self._slot_of(queue)
        return slot is not None and self._by_host[slot[0]][slot[1]].node == self._me

    def slot_count(self, host: str) -> int:
        return len(self._by_host.get(host, ())) or 1

    def supplies(self, queue: str) -> bool:
        """Whether it also fetches them, which it does not while it gives the slot up."""
        slot = self._slot_of(queue)
        return self.holds(queue) and slot not in self._emptying and slot not in self._closing

    def _slot_of(self, queue: str) -> LeaseKey | None:
        host, slot = lease_of(queue)
        return (host, slot % len(self._by_host[host])) if host in self._by_host else None

    def update(
        self,
        connection: Connection,
        queues: Iterable[str],
        taken: Collection[str],
        slot_reports: Mapping[str, SlotReport],
    ) -> LeaseChange:
        """`queues` have work, and of `taken` this node has entries."""
        self._is_locked = False
        self._read(connection)
        now, busy = nodes.clock(connection), {lease_of(queue)[0] for queue in (*queues, *taken)}
        for host, report in slot_reports.items():
            if (self._outdated(host, report, now) or self._closed(host, report)) and self._lock(connection):
                self._publish(host, report, now, is_needed=host in busy)
            if report.is_idle and host not in busy and host not in self.wanted:
                self._closing.update((host, lease.slot) for lease in self._own(host))
        emptied = self._emptying - {self._slot_of(queue) for queue in taken}
        self._emptying -= emptied
        self._closing |= emptied
        claims, releases = self._plan(busy, slot_reports)
        if claims and not self._is_locked:
            claims, releases = self._plan(busy, slot_reports) if self._lock(connection) else ([], releases)
        self.wanted = set()
        self._emptying.update(releases)
        withdrawn = [queue for queue in taken if self._slot_of(queue) in releases] if releases else []
        earlier = {lease.node for host, _ in claims for lease in self._by_host.get(host, ()) if lease.node}
        shares = self._changed_shares(now, self._claim(claims))
        self.whole = {host for host in self.shares if len(self._own(host)) == len(self._by_host[host])}
        self.divided = self.shares.keys() - self.whole
        self._write(connection)
        return LeaseChange(shares, withdrawn, earlier.difference(self._live))

    def _read(self, connection: Connection) -> None:
        """The nodes last, or the leases of one that has just joined would seem free."""
        self._by_host = read_leases(connection, self._run)
        self._live = sorted(
            {self._me, *(node.id for node in nodes.of_run(connection, self._run, nodes.LIVE))}
        )

    def _lock(self, connection: Connection) -> bool:
        if not self._is_locked and nodes.try_lock(connection, f"the leases of run {self._run}"):
            self._is_locked = True
            self._read(connection)
        return self._is_locked

    def _plan(
        self, busy: set[str], slot_reports: Mapping[str, SlotReport]
    ) -> tuple[list[LeaseKey], list[LeaseKey]]:
        holders = {host: self._holders(host) for host in busy}
        divisible = {host for host, report in slot_reports.items() if report.is_unpaced}
        claims, releases = balance(holders, self._live, self._me, divisible)
        return claims + [(host, 0) for host in self.wanted - busy], releases

    def _own(self, host: str) -> list[Lease]:
        return [lease for lease in self._by_host.get(host, ()) if lease.node == self._me]

    def _holders(self, host: str) -> list[int | None]:
        return [
            None
            if (host, lease.slot) in self._emptying or (host, lease.slot) in self._closing
            else lease.node
            for lease in self._by_host.get(host, ())
        ] or [None]

    def _outdated(self, host: str, report: SlotReport, now: float) -> list[Lease]:
        return [
            lease
            for lease in self._own(host)
            if report.crawl_delay > lease.crawl_delay
            or (report.rest and now + report.rest > lease.rest_until + _REST_SLACK)
        ]

    def _closed(self, host: str, report: SlotReport) -> list[Lease]:
        closing = [lease for lease in self._own(host) if (host, lease.slot) in self._closing]
        return closing if closing and report.open <= self.shares[host][0] else []

    def _publish(self, host: str, report: SlotReport, now: float, is_needed: bool) -> None:
        """Writes what the next holder must know, and frees the slots that have been closed."""
        self._changed.add(host)
        for lease in self._outdated(host, report, now):
            lease.crawl_delay, lease.rest_until = report.crawl_delay, now + report.rest
        for lease in self._closed(host, report):
            lease.node = None
            self._closing.remove((host, lease.slot))
        if report.is_idle and not is_needed and all(lease.node is None for lease in self._by_host[host]):
            del self._by_host[host]

    def _claim(self, claims: list[LeaseKey]) -> dict[str, float]:
        """By host, how long to wait because of a request that its last holder may just have made."""
        rests = {}
        for host, slot in claims:
            known, politeness = self._by_host.get(host, []), self._politeness(host)
            if self.holder(host) is None:
                delay = max((lease.crawl_delay for lease in known), default=0.0)
                until = max((lease.rest_until for lease in known), default=0.0)
                self._by_host[host] = [
                    Lease(
                        host,
                        number,
                        self._me,
                        len(range(number, politeness.per_host, politeness.slots)),
                        delay,
                        until,
                    )
                    for number in range(politeness.slots)
                ]
                rests[host] = max(delay, politeness.delay) if known else 0.0
            elif slot < len(known) and known[slot].node not in self._live:
                known[slot].node = self._me
                rests.setdefault(host, 0.0)
        self._changed.update(rests)
        return rests

    def _changed_shares(self, now: float, rests: dict[str, float]) -> dict[str, HostShare]:
        changed = {}
        for host in {*self.shares, *rests}:
            known, own = self._by_host.get(host, []), self._own(host)
            connections = sum(lease.connections for lease in own if (host, lease.slot) not in self._closing)
            rest_until = max((lease.rest_until for lease in known), default=0.0)
            if host in rests or self.shares[host] != (connections, rest_until):
                self.shares[host] = connections, rest_until
                changed[host] = HostShare(
                    connections,
                    sum(lease.connections for lease in known),
                    max((lease.crawl_delay for lease in known), default=0.0),
                    max(rests.get(host, 0.0), rest_until - now),
                )
            if not own:
                del self.shares[host]
        return changed

    def _write(self, connection: Connection) -> None:
        write_leases(connection, self._run, self._changed, self._by_host)
        self._changed = set()
