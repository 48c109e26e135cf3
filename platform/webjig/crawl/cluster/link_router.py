"""Dividing links between this node and the mailbox, so that each entry of a shared frontier has one writer.

That writer is the node that holds the entry's slot. A new entry's slot follows from its key. One that has
been queued keeps the slot in its queue's name, which differs if the run was resumed with other limits.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import msgspec

from webjig.crawl.cluster.leases import Leases
from webjig.frontier.contract import DONE, Entry, Known, Outcome
from webjig.frontier.queues import lease_of, leased_name
from webjig.frontier.shared import SharedFrontier
from webjig.page.urls import host_of
from webjig.store.bulk import chunks

MOST_REMEMBERED = 100_000
_LINKS_IN_BATCH = 1000


class _MailedLinks(msgspec.Struct, array_like=True):
    entries: list[Entry]
    landed: list[tuple[Entry, int | None]] = []  # pages that a redirect led the sender to, with their status


_decode = msgspec.msgpack.Decoder(_MailedLinks).decode


class LinkRouter:
    def __init__(self, frontier: SharedFrontier, leases: Leases) -> None:
        self._frontier, self._leases = frontier, leases
        self._collected: list[Entry] = []
        self._routed: dict[object, int] = {}  # recent links, with the most depth left that each had

    def collect(self, addresses: Collection[str]) -> list[Outcome]:
        """Empties those mailboxes. Gives the landed pages, and keeps the links for the next `own_links`."""
        landed: list[Outcome] = []
        for batch in map(_decode, self._frontier.collect(addresses)):
            self._collected += [*batch.entries, *(entry for entry, _ in batch.landed)]
            landed += [Outcome(entry, DONE, status) for entry, status in batch.landed]
        return landed

    def own_links(self, entries: Iterable[Entry]) -> list[Entry]:
        """Those that this node is to admit. It mails the others."""
        whole = self._leases.whole
        links = [entry for entry in entries if host_of(entry.url) in whole or self._is_news(entry)]
        # What was collected is never dropped as a repeat: this node may itself have sent it.
        links, self._collected = self._collected + links, []
        own, by_address, known = list[Entry](), defaultdict[str, list[Entry]](list), self._look_up(links)
        for entry in links:
            old = known.get(entry.key)
            if old is None or entry.depth_left > old.depth_left or entry.priority > 0:
                (by_address[address] if (address := self._address(entry, old)) else own).append(entry)
        self._frontier.post(
            [
                (address, msgspec.msgpack.encode(_MailedLinks(chunk)))
                for address, mailed in by_address.items()
                for chunk in chunks(mailed, _LINKS_IN_BATCH)
            ]
        )
        return own

    def own_landings(self, landed: Sequence[Outcome]) -> list[Outcome]:
        """Likewise, for pages that redirects led to. Their holder then need not fetch them."""
        known = self._look_up([outcome.entry for outcome in landed])
        addressed = [(each, self._address(each.entry, known.get(each.entry.key))) for each in landed]
        self._frontier.post(
            [
                (address, msgspec.msgpack.encode(_MailedLinks([], [(outcome.entry, outcome.status)])))
                for outcome, address in addressed
                if address
            ]
        )
        return [outcome for outcome, address in addressed if not address]

    def _is_news(self, entry: Entry) -> bool:
        link = entry.key, entry.chain, entry.priority, entry.refusal, entry.packed_request is None
        if self._routed.get(link, entry.depth_left - 1) >= entry.depth_left:
            return False
        if len(self._routed) >= MOST_REMEMBERED:
            self._routed.clear()
        self._routed[link] = entry.depth_left
        return True

    def _look_up(self, entries: Sequence[Entry]) -> dict[bytes, Known]:
        """Only those of the hosts that this node shares with others."""
        divided = self._leases.divided
        return self._frontier.look_up(
            [e.key for e in entries if host_of(e.url) in divided] if divided else []
        )

    def _address(self, entry: Entry, old: Known | None) -> str | None:
        """None if it is this node's."""
        leases, host = self._leases, host_of(entry.url)
        if host in leases.whole:
            return None
        slot = lease_of(old.queue)[1] if old and old.queue.startswith(f"{host}\n") else entry.key[0]
        address = leased_name("", host, slot % leases.slot_count(host))
        return None if leases.holds(address) else address
