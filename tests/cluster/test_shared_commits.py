"""The commits of several nodes, made in turn by one thread, with no worker and no clock."""

import json
import math
import random
import threading
from contextlib import closing, contextmanager

import psycopg
import pytest
from redis import Redis

from support.crawling import template
from support.services import wait_until
from webjig import ScraperManager
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.changes.visits import FollowedLink, Links, Visit
from webjig.crawl.cluster import membership, shared
from webjig.crawl.cluster.backend import ClusterBackend
from webjig.crawl.commit.batch import Batch, FinishedPage
from webjig.crawl.ipc.messages import NewSite, Result
from webjig.crawl.run.finalize import finalize_run
from webjig.crawl.run.prepare import Pass, begin_run, prepare
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.settings import Settings
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import DONE, FAILED, QUEUED, REDIRECTED, WAITING, Outcome
from webjig.frontier.politeness import SlotReport
from webjig.language.runtime.output import Record
from webjig.language.runtime.request import url_key
from webjig.page.urls import host_of
from webjig.store.crawls import nodes, visits
from webjig.store.database import Database, DatabaseError
from webjig.store.schema.tables import metadata

pytestmark = pytest.mark.parametrize("kind", ["postgres", "redis"])


def url(host, number):
    return f"http://host{host}.example/item/{number}"


def fetched(entry, links=(), redirected_to=None):
    """With one record, whose id is the URL."""
    name, found = redirected_to or entry.url, Links(list(links))
    fields, key = json.dumps({"title": name}), url_key(name)
    record = Record(name, fields, b"", 1, None, "items", 1, name, "2024-03-05T06:30:00Z", key)
    result = Result(0, 200, visit=Visit(name, found.pack(), [name]), fresh=found, records=[record])
    result.templates = ["items"]
    if redirected_to:
        result.redirected_to = FollowedLink(key, name, None, same_depth=True)
    return FinishedPage(Outcome(entry, REDIRECTED if redirected_to else DONE, 200), result)


class Node:
    """A committer, and the little that a dispatcher does for it."""

    def __init__(self, database_url, **settings):
        self.database, backend = Database(database_url), ClusterBackend()
        self.prepared = prepare(self.database, CrawlSpec((), Settings.load(settings), {}), 1, backend)
        run, scope = begin_run(self.database, self.prepared, Pass(), backend)[0], self.prepared.new_scope()
        settings = self.prepared.spec.settings
        signatures = Signatures(self.prepared.config, scope, settings)
        self.committer = shared.SharedCommitter(self.database, run, scope, signatures, settings)
        self.committer.seed(lambda: self.prepared.seeds.entries(scope, run.plan))
        self.number = self.committer._member.node
        self.taken, self.cookies, self.sites, self._put_back = [], [], [], []

    def commit(self, pages=(), is_idle=False, **session):
        ended = {page.outcome.entry.key for page in pages}
        self.taken = [entry for entry in self.taken if entry.key not in ended]
        slots = dict.fromkeys(self.committer.hosts_to_report(), SlotReport(0, 0.0, 0.0, True, is_idle))
        result = self.committer.commit(Batch([*pages, *self._put_back], slots=slots, **session))
        self._put_back = [FinishedPage(Outcome(e, QUEUED)) for e in self.taken if e.queue in result.withdrawn]
        self.taken = [entry for entry in self.taken if entry.queue not in result.withdrawn]
        self.taken += [entry for refill in result.refills for entry in refill.entries]
        self.cookies += result.cookies
        self.sites += result.sites

    @contextmanager
    def pausing_before_commit(self, meanwhile):
        """Calls that in each of its transactions, when it has made all its writes and holds all its locks."""
        write = self.database.write

        @contextmanager
        def pausing():
            with write() as connection:
                yield connection
                meanwhile()

        self.database.write = pausing
        try:
            yield
        finally:
            del self.database.write

    def close(self):
        self.committer.close()
        self.database.close()


class Run:
    def __init__(self, stack, database_url, frontier):
        self._stack, self.database_url, self.frontier = stack, database_url, frontier
        self.jig = stack.enter_context(ScraperManager(database_url))
        self.sql = stack.enter_context(psycopg.connect(database_url.replace("+psycopg", ""), autocommit=True))

    def join(self, **settings):
        return self._stack.enter_context(closing(Node(self.database_url, frontier=self.frontier, **settings)))

    def two_nodes_with_pages(self, seeds, **settings):
        self.jig.templates.add(template(*seeds, max_depth=1000))
        first, second = self.join(**settings), self.join(**settings)
        for _ in range(6):
            first.commit()
            second.commit()
        assert first.taken
        assert second.taken
        return first, second

    def give_up(self, lost, by):
        """As the heartbeat of `by` does once the other has been silent."""

        def has_given_up():
            with by.database.write() as connection:
                return nodes.give_up(
                    connection, *(n for n in nodes.of_run(connection, 1) if n.id == lost.number)
                )

        wait_until(has_given_up)

    def finish(self, *live):
        """The pages that are left have no links."""
        for _ in range(20):
            for node in live:
                node.commit([fetched(entry) for entry in node.taken])
                if node.committer.is_done:
                    finalize_run(node.committer, node.prepared)
                    return self.jig.runs.get(1)
        raise AssertionError("the run does not end")

    def titles(self):
        return sorted(record["title"] for record in self.jig.records.iterate(history=True))


@pytest.fixture(scope="module")
def module_database(postgres):
    Database(database_url := postgres.new_database()).close()
    return database_url


@pytest.fixture
def emptied_database(module_database):
    """Quicker than making a database for each test."""
    with psycopg.connect(module_database.replace("+psycopg", "")) as connection:
        connection.execute("SET session_replication_role = replica")  # no triggers
        for table in metadata.tables.keys() - {"sinks"}:
            connection.execute(f"DELETE FROM {table}")
        connection.execute("SELECT setval('runs_id_seq', 1, false), setval('nodes_id_seq', 1, false)")
    return module_database


@pytest.fixture
def run(kind, stack, emptied_database, request, monkeypatch):
    monkeypatch.setattr(membership, "BEAT_SECONDS", 1e6)
    monkeypatch.setattr(shared, "SURVEY_SECONDS", 0)
    monkeypatch.setattr(shared, "SURVEY_SHARE", math.inf)
    # One thread plays all nodes, so a node that waited for another would wait for ever.
    monkeypatch.setenv("PGOPTIONS", "-c lock_timeout=30s -c deadlock_timeout=10ms")
    return Run(
        stack,
        emptied_database,
        request.getfixturevalue("redis").url if kind == "redis" else "sql",
    )


@pytest.mark.parametrize("hosts", [2, 1], ids=["two hosts", "one shared host"])
def test_a_node_commits_while_another_is_frozen_inside_its_transaction(run, hosts):
    seeds = [url(number % hosts, number) for number in range(40)]
    frozen, other = run.two_nodes_with_pages(seeds, delay=0, per_host=2)
    # Both find the same links, for both nodes' hosts, set the same cookie, and add a site.
    links, stored = [url(number % hosts, number) for number in range(100, 110)], []

    def commit_a_page(node):
        page = fetched(node.taken[0], links)
        cookie = Cookie("session", f"of {node.number}", "host0.example", set_at=node.number)
        node.commit([page], cookies=[cookie], sites=[NewSite(f"of{node.number}.example", "host0.example")])
        return page.outcome.entry.url

    def meanwhile():
        stored.append(commit_a_page(other))
        assert set(stored) <= set(run.titles())
        assert other.committer.run.counts["pages"][DONE] >= len(stored)

    with frozen.pausing_before_commit(meanwhile):
        commit_a_page(frozen)
    assert len(stored) >= 2
    summary = run.finish(frozen, other)
    assert run.titles() == sorted(seeds + links)
    assert (summary.state, summary.pages["fetched"], summary.records["new"]) == ("finished", 50, 50)
    assert sorted(summary.added_sites) == ["of1.example", "of2.example"]
    for node, sender in ((frozen, other), (other, frozen)):
        assert {cookie.value for cookie in node.cookies} == {f"of {sender.number}"}
        assert [new.site for new in node.sites] == [f"of{sender.number}.example"]


def test_a_run_is_not_done_while_a_link_is_in_the_mailbox(run):
    first, second = run.two_nodes_with_pages([url(0, 0), url(1, 0)])
    link = url(second.taken[0].url[11], 1)
    second.commit([fetched(second.taken[0])])
    first.commit([fetched(first.taken[0], [link])])
    assert (first.committer.frontier.left, first.committer.is_done) == (0, False)
    second.close()
    assert run.finish(first).pages["fetched"] == 3
    assert link in run.titles()
    assert (2, 0) in run.sql.execute("SELECT pages, queued FROM run_progress").fetchall()


def test_a_node_that_is_given_up_in_the_middle_of_a_commit_writes_nothing(run, monkeypatch):
    lost, other = run.two_nodes_with_pages([url(0, 0), url(1, 0)])
    (entry,), advance = lost.taken, lost.committer._advance_own_hosts

    def advance_and_freeze(*arguments):
        advanced = advance(*arguments)
        run.give_up(lost, by=other)
        other.commit()
        assert entry.url in [each.url for each in other.taken]
        return advanced

    monkeypatch.setattr(lost.committer, "_advance_own_hosts", advance_and_freeze)
    with pytest.raises(DatabaseError):
        lost.commit([fetched(entry, [entry.url + "1"])])
    with pytest.raises(DatabaseError, match="silent for too long"):
        lost.commit()
    summary = run.finish(other)
    assert (summary.pages["fetched"], summary.pages["left"], summary.records["total"]) == (2, 0, 2)
    assert run.titles() == [url(0, 0), url(1, 0)]


def test_a_commit_that_loses_a_deadlock_is_made_again(run, monkeypatch):
    node, other = run.two_nodes_with_pages([url(0, 0), url(1, 0)])
    save_visits, attempts = visits.save_visits, []
    run.sql.execute("BEGIN; SET LOCAL deadlock_timeout = '1h'; LOCK TABLE visits IN SHARE MODE")
    rival = threading.Thread(target=run.sql.execute, args=["LOCK TABLE records IN SHARE MODE; COMMIT"])

    def close_the_cycle(connection, *arguments):
        attempts.append(1)
        if len(attempts) == 1:
            rival.start()
            waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'records'::regclass AND NOT granted"
            wait_until(lambda: connection.exec_driver_sql(waiting).scalar())
        save_visits(connection, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(visits, "save_visits", close_the_cycle)
        node.commit([fetched(node.taken[0], [url(0, 1)])])
    rival.join()
    assert len(attempts) >= 2
    summary = run.finish(node, other)
    assert (summary.pages["fetched"], summary.records["new"], summary.templates["items"]["pages"]) == (
        3,
        3,
        3,
    )


def test_a_stopped_run_is_counted_once_when_its_failed_pages_are_retried(run, kind):
    first, second = run.two_nodes_with_pages([url(0, 0), url(1, 0)])
    first.commit([fetched(first.taken[0])])
    second.commit([FinishedPage(Outcome(second.taken[0], FAILED, 500, "HTTP 500"))])
    if kind == "redis":  # it can't be retried before it has moved to the database
        run.finish(first)
    first.close()
    second.close()
    assert run.jig.runs.retry() == {1: 1}
    summary = run.finish(run.join())
    assert (summary.pages["fetched"], summary.pages["failed"], summary.records["new"]) == (2, 0, 2)


@pytest.mark.parametrize("seed", range(2))
def test_any_order_takeover_and_crash_give_exactly_the_pages_within_the_depth_limit(run, seed):
    chance, urls = random.Random(seed), [url(number % 3, number) for number in range(90)]
    graph = {
        each: [urls[(n + 1) % 90], *chance.sample(urls, chance.randint(0, 2))] for n, each in enumerate(urls)
    }
    moved = {each: each + "/moved" for each in chance.sample(urls, 15)}
    graph |= {target: graph[source] for source, target in moved.items()}
    within = edge = set(urls[:3])
    for _ in range(4):
        within = within | (edge := {link for each in edge for link in graph[each]})
    run.jig.templates.add(template(*urls[:3], max_depth=4))

    def join():  # nodes may differ in how they would divide a host
        dedupe = chance.choice(["database", "hash"])
        return run.join(delay=chance.choice([0, 0, 1]), per_host=chance.randint(2, 5), dedupe=dedupe)

    def outcome(entry):
        if chance.random() < 0.1:
            return FinishedPage(Outcome(entry, WAITING, due_at=0.0))
        return fetched(entry, graph[entry.url], moved.get(entry.url))

    live, hosts_of_nodes = [join() for _ in range(3)], set()
    for _ in range(2000):
        node = chance.choice(live)
        batch = [outcome(e) for e in chance.sample(node.taken, min(len(node.taken), chance.randint(0, 3)))]
        if batch and chance.random() < 0.08:  # it dies at the end of one of its transactions
            lives = iter(range(chance.randint(0, 2), -1, -1))
            try:
                with node.pausing_before_commit(lambda lives=lives: 1 / next(lives)):
                    node.commit(batch)
            except ZeroDivisionError:
                live[live.index(node)] = successor = join()
                run.give_up(node, by=successor)
                continue
        else:
            node.commit(batch, is_idle=chance.random() < 0.3)
        hosts_of_nodes |= {(node.number, host_of(entry.url)) for entry in node.taken}
        if node.committer.is_done:
            break
    summary = run.finish(node)
    assert len(hosts_of_nodes) > 3
    assert run.titles() == sorted(moved.get(each, each) for each in within)
    assert (summary.pages["fetched"], summary.records["new"]) == (len(within), len(within))
    assert summary.pages["redirected"] == len(within & moved.keys())


def test_a_run_that_0_1_left_unfinished_goes_on(run, kind):
    """It kept all counts in one place, and one row for each cookie."""
    run.jig.templates.add(template(url(0, 0), url(1, 0)))
    earlier = run.join()
    earlier.close()
    run.sql.execute("UPDATE nodes SET contribution = NULL")
    if kind == "redis":
        with Redis.from_url(run.frontier) as client:
            state = f"webjig:{{{earlier.committer.run.plan.token}}}:state"
            client.delete(state)
            tally = json.dumps({"queued": 2, "seeded": 1})
            client.hset(state, mapping={"version": 2, "writer 5f0c9a": 2, "id": 2, "tally": tally})
    node = run.join()
    node.commit()
    node.commit([fetched(node.taken[0], [url(1, 1)])])
    assert run.jig.runs.get(1).pages["left"] == 2
    assert run.finish(node).pages["fetched"] == 3
