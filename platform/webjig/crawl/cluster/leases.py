"""A node's leases of hosts. They change only while it holds the run's lock."""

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
    has_claimed: bool = False
    shares: dict[str, HostShare] = field(default_factory=dict)  # that have changed
    withdrawn: list[str] = field(default_factory=list)  # queues whose buffered entries are to be put back


class Leases:
    """A slot is given up in three rounds: its entries are put back, its connections are closed, it is freed."""

    def __init__(self, run: int, node: int, politeness: Callable[[str], PolitenessPolicy]) -> None:
        self._run, self._me, self._politeness = run, node, politeness
        self._by_host: dict[str, list[Lease]] = {}
        self._live: list[int] = []
        self._emptying: set[LeaseKey] = set()
        self._closing: set[LeaseKey] = set()
        self._changed: set[str] = set()
        self.shares: dict[
            str, tuple[int, float]
        ] = {}  # connections and rest_until, as the coordinator has them
        self.wanted: set[str] = set()  # hosts with no holder, for which a permit was requested

    def holder(self, host: str) -> int | None:
        return next((lease.node for lease in self._by_host.get(host, ()) if lease.node in self._live), None)

    def supplies(self, queue: str) -> bool:
        slot = self._slot_of(queue)
        is_leaving = slot in self._emptying or slot in self._closing
        return slot is not None and self._by_host[slot[0]][slot[1]].node == self._me and not is_leaving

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
        self._read(connection)
        now, busy = nodes.clock(connection), {lease_of(queue)[0] for queue in (*queues, *taken)}
        for host, report in slot_reports.items():
            self._publish(host, report, now, is_needed=host in busy)
        emptied = self._emptying - {self._slot_of(queue) for queue in taken}
        self._emptying -= emptied
        self._closing |= emptied
        holders = {host: self._holders(host) for host in busy}
        divisible = {host for host, report in slot_reports.items() if report.is_unpaced}
        claims, releases = balance(holders, self._live, self._me, divisible)
        claims += [(host, 0) for host in self.wanted - busy]
        self.wanted = set()
        self._emptying.update(releases)
        withdrawn = [queue for queue in taken if self._slot_of(queue) in releases] if releases else []
        rests = self._claim(claims)
        shares = self._changed_shares(now, rests)
        self._write(connection)
        return LeaseChange(bool(rests), shares, withdrawn)

    def _read(self, connection: Connection) -> None:
        self._live = sorted(
            {self._me, *(node.id for node in nodes.of_run(connection, self._run, nodes.LIVE))}
        )
        self._by_host = read_leases(connection, self._run)

    def _own(self, host: str) -> list[Lease]:
        return [lease for lease in self._by_host.get(host, ()) if lease.node == self._me]

    def _holders(self, host: str) -> list[int | None]:
        return [
            None
            if (host, lease.slot) in self._emptying or (host, lease.slot) in self._closing
            else lease.node
            for lease in self._by_host.get(host, ())
        ] or [None]

    def _publish(self, host: str, report: SlotReport, now: float, is_needed: bool) -> None:
        """Writes what the next holder must know, and frees the slots that have been closed."""
        own = self._own(host)
        for lease in own:
            if report.crawl_delay > lease.crawl_delay or (
                report.rest and now + report.rest > lease.rest_until + _REST_SLACK
            ):
                lease.crawl_delay, lease.rest_until = report.crawl_delay, now + report.rest
                self._changed.add(host)
        closed = [lease for lease in own if (host, lease.slot) in self._closing]
        if closed and report.open <= self.shares[host][0]:
            for lease in closed:
                lease.node = None
                self._closing.remove((host, lease.slot))
            self._changed.add(host)
            if report.is_idle and not is_needed and all(lease.node is None for lease in self._by_host[host]):
                del self._by_host[host]
        elif report.is_idle and not is_needed and host not in self.wanted:
            self._closing.update((host, lease.slot) for lease in own)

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
