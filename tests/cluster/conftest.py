import itertools
import random
import signal
import time
from contextlib import suppress
from os import kill

import pytest

from support.crawling import children_of, gaps, links, start_webjig, template
from support.loopback import Site
from support.services import wait_until
from webjig import ScraperManager

DELAY = 0.25


class Web:
    """Hosts whose pages form a chain on each, and link to random pages of the others."""

    def __init__(self, stack, hosts, pages):
        self.sites = [stack.enter_context(Site({}, f"127.0.0.{number + 1}")) for number in range(hosts)]
        self.urls = [f"{site.origin}/item/{number}" for site in self.sites for number in range(pages)]
        chance = random.Random(8)
        for site, number in itertools.product(self.sites, range(pages)):
            path, onward = f"/item/{number}", f"/item/{min(number + 1, pages - 1)}"
            site.pages[path] = f"<h1>{site.origin}{path}</h1>" + links(onward, *chance.sample(self.urls, 2))

    def template(self, script=None):
        seeds = (f"{site.origin}/item/0" for site in self.sites)
        return template(*seeds, script=script, max_depth=1000, key=["title"])

    @property
    def requests(self):
        return sum(len(site.log) for site in self.sites)

    def wait_for(self, share):
        wait_until(lambda: self.requests >= share * len(self.urls), "requests")

    def shortest_gap(self):
        return min(min(gaps(site)) for site in self.sites)


class Cluster:
    """Nodes as real processes. `databases` has one for all, or one for each."""

    def __init__(self, stack, databases, frontier=None):
        self._stack, self.databases, self._frontier = stack, databases, frontier
        self.managers = [stack.enter_context(ScraperManager(database)) for database in databases]

    def add(self, body):
        for manager in self.managers:
            manager.templates.add(body)

    def start(self, number, *flags, delay=DELAY):
        """Node 0 begins the crawl. Where the others can, they take its settings from the database."""
        is_routed = len(self.databases) > 1
        own = ["--workers", 1, "--db", self.databases[number * is_routed], *flags]
        if number == 0 or is_routed:
            own += ["--delay", delay, *(["--frontier", self._frontier] if self._frontier else [])]
        if is_routed:
            own += ["--node", f"{number + 1}/{len(self.databases)}"]
        node = start_webjig("worker" if number else "crawl", *own)
        self._stack.callback(node.kill)
        return node

    def start_all(self, count, *flags, delay=DELAY):
        """Workers wait for their crawl, so that a slow start can't make one miss it."""
        workers = [self.start(number, delay=delay) for number in range(1, count)]
        for worker in workers if len(self.databases) == 1 else ():
            assert "waiting for a crawl" in worker.stderr.readline()
        return [self.start(0, *flags, delay=delay), *workers]

    def finish(self, *nodes):
        def have_ended():
            statuses = [node.poll() for node in nodes]
            return any(statuses) or None not in statuses

        with suppress(AssertionError):
            wait_until(have_ended)
        for node in nodes:
            node.kill()
        said = [node.communicate()[1] for node in nodes]
        assert [node.returncode for node in nodes] == [0] * len(nodes), "\n".join(said)
        assert "Traceback" not in "".join(said)
        return said

    def records(self):
        return [record for manager in self.managers for record in manager.records.iterate(history=True)]

    def titles(self):
        return sorted(record["title"] for record in self.records())

    def nodes(self):
        return [node for run in self.managers[0].runs.list() for node in run.nodes]

    def wait_until_at_work(self, count):
        wait_until(lambda: sum(node.pages > 0 for node in self.nodes()) >= count, "all nodes to have pages")

    @staticmethod
    def signal(node, number):
        """To its workers too, as when a whole machine freezes."""
        for pid in (node.pid, *children_of(node.pid)):
            with suppress(ProcessLookupError):
                kill(pid, number)
        if number == signal.SIGSTOP:
            time.sleep(0.1)


@pytest.fixture
def web(stack):
    return lambda hosts, pages: Web(stack, hosts, pages)


@pytest.fixture
def cluster(stack, request, tmp_path):
    def of_kind(kind, count=3, redis=None):
        if kind == "activemq":
            queue = request.getfixturevalue("activemq").url(tmp_path.name)
            return Cluster(stack, [f"node{number}.db" for number in range(count)], queue)
        if kind == "redis and a file":
            return Cluster(stack, ["shared.db"], request.getfixturevalue("redis").url)
        database = request.getfixturevalue("postgres").new_database()
        if kind == "redis":
            return Cluster(stack, [database], (redis or request.getfixturevalue("redis")).url)
        return Cluster(stack, [database])

    return of_kind
