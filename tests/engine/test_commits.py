"""Admission and the commit, with no worker."""

import json
import random
import threading

import pytest

from support.crawling import template
from webjig import ScraperManager
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.changes.visits import Links, Visit
from webjig.crawl.commit import hooks
from webjig.crawl.commit.admission import Admission
from webjig.crawl.commit.batch import Batch, FinishedPage
from webjig.crawl.commit.committer import Committer
from webjig.crawl.ipc.messages import Result
from webjig.crawl.run.backend import Backend
from webjig.crawl.run.prepare import Pass, begin_run, prepare
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.settings import Settings
from webjig.frontier.contract import DONE, Entry, Outcome
from webjig.frontier.memory import MemoryFrontier
from webjig.frontier.scope import Scope
from webjig.frontier.slow_regexes import with_limited_regexes
from webjig.language.runtime.output import Record
from webjig.language.runtime.request import url_key
from webjig.language.template.compile import compile_template
from webjig.store.crawls import runs
from webjig.store.crawls.run_plan import RunPlan
from webjig.store.database import Database
from webjig.store.results import changes
from webjig.store.results.change_log import NEW, Origin, log_details

SITE = "http://shop.example"


def open_committer(database):
    prepared = prepare(database, CrawlSpec((), Settings.load({}), {}), 1, Backend())
    run, scope = begin_run(database, prepared, Pass(), Backend())[0], prepared.new_scope()
    committer = Committer(
        database,
        run,
        scope,
        Signatures(prepared.config, scope, prepared.spec.settings),
        prepared.spec.settings,
    )
    committer.seed(lambda: prepared.seeds.entries(scope, run.plan))
    return committer


def fetched(entry, graph):
    links, name = Links([f"{SITE}/item/{to}" for to in graph[int(entry.url.rpartition("/")[2])]]), entry.url
    record = Record(
        name, json.dumps({"title": name}), b"", 1, None, "items", 1, name, "2024-03-05T06:30:00Z", entry.key
    )
    result = Result(0, 200, visit=Visit(name, links.pack(), [name]), fresh=links, records=[record])
    return FinishedPage(Outcome(entry, DONE, 200), result)


@pytest.mark.parametrize("seed", range(5))
def test_any_order_and_any_crash_give_exactly_the_pages_within_the_depth_limit(stack, seed, monkeypatch):
    chance = random.Random(seed)
    graph = {n: [min(59, n + 1), *chance.sample(range(60), chance.randint(0, 2))] for n in range(60)}
    within, edge = {0}, {0}
    for _ in range(4):
        within |= (edge := {to for n in edge for to in graph[n]})
    jig = stack.enter_context(ScraperManager())
    jig.templates.add(template(f"{SITE}/item/0", max_depth=4))
    stack.callback((database := Database("webjig.db")).close)
    committer, taken = open_committer(database), []
    while committer.frontier.left:
        chance.shuffle(taken)
        count = chance.randint(0, 3)
        batch, taken = Batch([fetched(entry, graph) for entry in taken[:count]]), taken[count:]
        if batch and chance.random() < 0.2:  # the process dies late in the transaction
            with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
                patch.setattr(committer, "_save_counts", lambda: 1 / 0)
                committer.commit(batch)
            committer, taken = open_committer(database), []
        else:
            taken += [entry for refill in committer.commit(batch).refills for entry in refill.entries]
    expected = sorted(f"{SITE}/item/{n}" for n in within)
    assert sorted(record["title"] for record in jig.records.iterate(history=True)) == expected
    assert sorted(change.record["title"] for change in jig.records.changes(after=0)) == expected
    assert jig.sinks.list()[0].backlog == committer.run.counts["records"]["new"] == len(expected)


def admit(urls, **keys):
    prepared = with_limited_regexes(compile_template(template(**keys)))
    frontier, scope = MemoryFrontier(), Scope([prepared], {})
    entries = [Entry(url_key(url), url, depth_left=1, found_on=SITE) for url in urls]
    problems = Admission(frontier, scope, Settings.load({})).schedule(entries)[1]
    return {entry.url: entry.priority for entry in frontier.entries("queued")}, problems


def test_admission_removes_duplicates_ranks_and_reports_a_failing_hook(monkeypatch):
    def picky(candidate):
        return 1 / (not candidate.url.endswith("/odd")) and not candidate.url.endswith("/no")

    monkeypatch.setattr(hooks.filter_url, "functions", [picky])
    queued, problems = admit(
        [f"{SITE}/{path}" for path in ("a", "a", "sale", "no", "odd")], priorities={"sale": 7}
    )
    assert queued == {f"{SITE}/a": 0, f"{SITE}/sale": 7, f"{SITE}/odd": 0}
    assert [(each.url, each.reason.split(":")[1]) for each in problems] == [
        (f"{SITE}/odd", " ZeroDivisionError")
    ]


def test_a_regex_that_takes_for_ever_is_set_aside_with_a_warning(caplog):
    urls = [f"{SITE}/{'a' * 60}!{n}" for n in range(50)]
    assert admit(urls, priorities={r"/(a|aa)+$": 7})[0] == dict.fromkeys(urls, 0)
    assert "items: the regex /(a|aa)+$ is too slow" in caplog.text


def test_a_hook_that_hangs_is_set_aside_and_reported(monkeypatch, stack):
    stack.callback((released := threading.Event()).set)
    monkeypatch.setattr(hooks, "HOOK_SECONDS", 2)  # the call that does not hang must end within it
    monkeypatch.setattr(
        hooks.rank_url, "functions", [lambda each: released.wait() if "/1" in each.url else 5]
    )
    queued, problems = admit([f"{SITE}/{n}" for n in range(3)])
    assert list(queued.values()) == [5, 0, 0]
    assert [(each.url, "took over 2 s" in each.reason) for each in problems] == [(f"{SITE}/1", True)]


def test_a_cursor_never_passes_an_entry_that_is_not_committed(postgres, stack):
    stack.callback((database := Database(postgres.new_database())).close)

    def log(connection, name):
        log_details(connection, Origin(), NEW, "site", [(name, {})])

    def readable():
        with database.read() as connection:
            return [entry.template for entry in changes.entries_after(connection, 0)]

    with database.write() as connection:
        log(connection, "first")
    with database.write() as slow:
        log(slow, "slow")
        with database.write() as quick:
            log(quick, "quick")
        assert readable() == ["first"]
    assert readable() == ["first", "slow", "quick"]


def test_a_plan_from_a_newer_release_is_refused_by_name(stack):
    stack.callback((database := Database("webjig.db")).close)
    with (
        database.write() as connection,
        pytest.raises(Exception, match="plan of version 99, from a newer webjig"),
    ):
        runs.new_run(connection, 1, "run", {}, RunPlan(version=99))
