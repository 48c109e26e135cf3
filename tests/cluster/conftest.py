import os
import subprocess
import threading
from contextlib import suppress
from functools import partial

import pytest

from support.crawling import WEBJIG, children_of, gaps, links, template
from support.loopback import NOT_FOUND, Site
from support.networks import own_network
from support.services import wait_until
from webjig import ScraperManager


class Web:
    """Chains of pages that go on until `end` is called, so that no crawl ends before its test is ready.

    A page's only link is to the next host, so a link that is lost between two nodes loses the rest of a chain.
    """

    def __init__(self, stack, hosts, chains, prefix="127.0.0."):
        self.sites = [stack.enter_context(Site({"*": self.page}, f"{prefix}{n + 1}")) for n in range(hosts)]
        origins = [site.origin for site in self.sites]
        self._next = dict(zip(origins, origins[1:] + origins[:1], strict=True))
        self._seeds = [f"{origin}/item/{number}" for origin in origins for number in range(chains)]
        self._chains, self._has_ended, self._lock = chains, False, threading.Lock()
        self._onward = {}  # of each page that has been served, so that it never changes
        self.footer = ""

    def page(self, request):
        if not request.path.startswith("/item/"):
            return NOT_FOUND
        url, number = request.origin + request.path, int(request.path.rpartition("/")[2])
        following = f"{self._next[request.origin]}/item/{number + self._chains}"
        with self._lock:
            onward = self._onward.setdefault(url, [] if self._has_ended else [following])
        return f"<h1>{url}</h1>{links(*onward)}{self.footer}"

    def end(self):
        self._has_ended = True

    @property
    def urls(self):
        return sorted([*self._seeds, *(url for onward in self._onward.values() for url in onward)])

    def template(self, script=None):
        return template(*self._seeds, script=script, max_depth=1_000_000, key=["title"])

    def wait_for_new_pages(self, count):
        wanted = len(self._onward) + count
        wait_until(lambda: len(self._onward) >= wanted, "new pages")

    def wait_for_requests_to_each_host(self):
        before = [(site, len(site.log)) for site in self.sites]
        wait_until(lambda: all(len(site.log) > count for site, count in before), "requests to each host")

    def shortest_gap(self):
        return min(min(gaps(site)) for site in self.sites)


class Cluster:
    """Nodes as real processes. `databases` has one for all, or one for each."""

    def __init__(self, stack, databases, frontier=None, network=None):
        self._stack, self.databases, self._frontier, self.network = stack, databases, frontier, network
        self.managers = [stack.enter_context(ScraperManager(database)) for database in databases]
        self._places = {}

    def add(self, body):
        for manager in self.managers:
            manager.templates.add(body)

    def start(self, number, *flags, delay):
        """Node 0 begins the crawl. Where the others can, they take its settings from the database."""
        is_routed = len(self.databases) > 1
        if self.network and number not in self._places:
            self._places[number] = self.network.add_node(number)
        prefix, database = self._places.get(number, ([], self.databases[number * is_routed]))
        own = ["--workers", 1, "--db", database, *flags]
        if number == 0 or is_routed:
            own += ["--delay", delay, *(["--frontier", self._frontier] if self._frontier else [])]
        if is_routed:
            own += ["--node", f"{number + 1}/{len(self.databases)}"]
        command = [*prefix, WEBJIG, "worker" if number else "crawl", *map(str, own)]
        node = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self._stack.callback(node.kill)
        return node

    def start_all(self, count, *flags, delay):
        return [self.start(number, *(() if number else flags), delay=delay) for number in range(count)]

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
                os.kill(pid, number)


@pytest.fixture
def web(stack):
    return partial(Web, stack)


@pytest.fixture
def cluster(stack, request, tmp_path):
    def of_kind(kind, count=3, redis=None):
        if kind == "activemq":
            queue = request.getfixturevalue("activemq").url(tmp_path.name)
            return Cluster(stack, [f"node{number}.db" for number in range(count)], queue)
        if kind == "own network":
            network = stack.enter_context(own_network())
            return Cluster(stack, [network.database], network=network)
        if kind == "redis and a file":
            return Cluster(stack, ["shared.db"], request.getfixturevalue("redis").url)
        database = request.getfixturevalue("postgres").new_database()
        if kind == "redis":
            return Cluster(stack, [database], (redis or request.getfixturevalue("redis")).url)
        return Cluster(stack, [database])

    return of_kind
