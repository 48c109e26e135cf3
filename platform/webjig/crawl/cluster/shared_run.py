"""What a node reads and writes of its run besides the frontier: counts, cookies and added sites."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec

from webjig.crawl.commit.committer import RunEnded, packed_cookies
from webjig.crawl.ipc.messages import NewSite
from webjig.fetch.cookies import Cookie
from webjig.store.crawls import nodes, runs
from webjig.store.crawls.contributions import Contribution, read_sites
from webjig.store.database import Connection, Database, DatabaseError

_STAMPS_OF_NODE = 2**32  # each node numbers its writes of cookies from this times its own number


class SharedRun:
    def __init__(self, database: Database, run: runs.Run, node: int) -> None:
        self._database, self._run, self._node = database, run, node
        self.contribution = Contribution()  # this node's, in its open transaction
        self._stamps = {node: node * _STAMPS_OF_NODE}  # by node: of the last cookies that were read or saved
        self._own_sites: dict[str, str] = {}
        self._site_count = -1  # of all nodes, when their sites were last read
        self._cookies: list[Cookie] = []  # and the next: news from other nodes
        self._sites: list[NewSite] = []

    @contextmanager
    def own_transaction(self) -> Iterator[Connection]:
        """Other nodes commit meanwhile. But none can give this one up, or finalize the run."""
        with self._database.write() as connection:
            nodes.lock(connection, self._node)
            before = self._check(connection)
            yield connection
            if (after := msgspec.json.encode(self.contribution)) != before:
                nodes.change(connection, self._node, contribution=after.decode())

    @contextmanager
    def exclusive_transaction(self) -> Iterator[Connection]:
        """No other node commits meanwhile. The caller must write the run's whole counts."""
        with self._database.write() as connection:
            runs.lock_run(connection, self._run.id)
            self._check(connection)
            yield connection
            runs.clear_contributions(connection, self._run.id)

    def _check(self, connection: Connection) -> bytes:
        run_state, state, self.contribution = nodes.standing(connection, self._node)
        self._run.state = run_state or runs.ABANDONED
        if self._run.state != runs.UNFINISHED:
            raise RunEnded
        if state != nodes.LIVE:
            raise DatabaseError("this node was silent for too long, so others have taken its hosts")
        return msgspec.json.encode(self.contribution)

    def count(self, counts: Mapping[str, Counter[str]]) -> None:
        for name, added in counts.items():
            self.contribution.add(name, added)

    def save_session(
        self, connection: Connection, cookies: Sequence[Cookie], sites: Sequence[NewSite]
    ) -> None:
        """Each node has its own row for a cookie. A jar that reads several keeps the one that was set last."""
        if sites:
            self._own_sites |= {new.site: new.of_seed for new in sites}
            self._run.plan.redirected |= self._own_sites
            self.contribution.site_count = len(self._own_sites)
            nodes.change(connection, self._node, sites=json.dumps(self._own_sites))
        if cookies:
            self.contribution.cookie_stamp = self._stamps[self._node] = self._stamps[self._node] + 1
            rows = [(key + self._node.to_bytes(4), cookie) for key, cookie in packed_cookies(cookies)]
            runs.save_cookies(connection, self._run.id, rows, self.contribution.cookie_stamp)

    def catch_up(self, connection: Connection) -> None:
        """Reads the run's counts, and what other nodes have learned."""
        run = self._run
        of_nodes = runs.refresh(connection, run)
        if run.state != runs.UNFINISHED:
            raise RunEnded
        if (site_count := sum(each.site_count for each in of_nodes)) != self._site_count:
            self._site_count, sites = site_count, read_sites(connection, run.id)
            self._sites += [NewSite(*pair) for pair in sites.items() if pair[0] not in run.plan.redirected]
            run.plan.redirected |= sites
        for stamp in filter(None, (each.cookie_stamp for each in of_nodes)):
            node = stamp // _STAMPS_OF_NODE
            if stamp > (last := self._stamps.get(node, node * _STAMPS_OF_NODE)):
                packed = runs.read_cookies(connection, run.id, range(last + 1, stamp + 1))
                self._cookies += [msgspec.msgpack.decode(cookie, type=Cookie) for cookie in packed]
                self._stamps[node] = stamp

    def take_news(self) -> tuple[list[Cookie], list[NewSite]]:
        news, self._cookies, self._sites = (self._cookies, self._sites), [], []
        return news
