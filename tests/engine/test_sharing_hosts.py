"""Host locks between runs, and leases between the nodes of one run, over a real database."""

import random

import pytest

from webjig.crawl.cluster.leases import Leases
from webjig.crawl.commit.host_locks import HostLockClient
from webjig.crawl.engine.permits import ConcurrencyLimit
from webjig.frontier.politeness import PolitenessPolicy, SlotReport
from webjig.frontier.queues import leased_name
from webjig.store.crawls import host_locks, nodes, runs
from webjig.store.crawls.run_plan import RunPlan
from webjig.store.database import Database


@pytest.fixture
def database(stack, clock, monkeypatch):
    monkeypatch.setattr(nodes, "clock", lambda connection: clock.now)
    monkeypatch.setattr(host_locks, "clock", lambda connection: clock.now)
    stack.callback((opened := Database("webjig.db")).close)
    return opened


def new_run(database, crawl):
    with database.write() as connection:
        return runs.new_run(connection, crawl, "run", {}, RunPlan())


@pytest.mark.parametrize(("seed", "delay"), [(1, 0.5), (2, 0), (3, 3)])
def test_runs_use_a_host_one_at_a_time_and_keep_its_limits_together(
    simulate, clock, database, stack, seed, delay
):
    web, simulated = simulate.web(lambda url, earlier: simulate.response(seconds=0.6)), []
    for crawl in range(3):
        stack.enter_context(database.lock(runs.crawl_lock(crawl)))
        urls = [f"http://a.example/{crawl}/{number}" for number in range(12 if delay < 1 else 3)]
        locks = HostLockClient(database, new_run(database, crawl))
        simulated.append(simulate.run(web, urls, seed, locks=locks, delay=delay))
    clock.run()
    assert all(set(run.states().values()) == {"done"} and run.ended_at for run in simulated)
    assert (web.most_open["a.example"] <= 2, web.shortest_gap("a.example") >= delay - 1e-9) == (True, True)
    order = [url.split("/")[3] for _, url in web.log]
    assert order != sorted(order), "no run waits for another's end"


def test_hung_sites_that_fill_the_concurrency_limit_do_not_hold_up_another(simulate, clock):
    web = simulate.web(lambda url, earlier: simulate.response(seconds=0.02 if "well" in url else 600))
    limit, began = ConcurrencyLimit(4), clock.now
    for host in ("a", "b"):
        simulate.run(web, [f"http://{host}.example/{number}" for number in range(9)], limit=limit)
    well = simulate.run(web, [f"http://well.example/{number}" for number in range(5)], limit=limit)
    clock.run(30)
    assert (well.ended_at - began < 5, web.most_open["well.example"], web.most_open["all"]) == (True, 1, 5)


def test_a_killed_run_holds_no_host(simulate, clock, database):
    with database.write() as connection:
        host_locks.request(
            connection, "killed", runs.new_run(connection, 1, "run", {}, RunPlan()).id, 1, ["a.example"]
        )
        host_locks.take(connection, "killed", ["a.example"])
    web, began = simulate.web(lambda url, earlier: simulate.response()), clock.now
    run = simulate.run(web, ["http://a.example/"], locks=HostLockClient(database, new_run(database, 2)))
    clock.run()
    assert run.ended_at - began < 1


@pytest.mark.parametrize("seed", range(4))
def test_leases_never_exceed_a_hosts_limit_and_end_in_balance(database, clock, seed):
    chance, run, policy = random.Random(seed), new_run(database, 1).id, PolitenessPolicy(delay=0, per_host=4)
    hosts, members = [f"h{number}" for number in range(3)], {}
    queues = [leased_name(host, host, slot) for host in hosts for slot in range(4)]
    for step in range(120):
        clock.now += 0.1
        with database.write() as connection:
            if step in (0, 10, 20, 60):
                node = nodes.join(connection, run, "session")
                members[node] = Leases(run, node, lambda host: policy)
            if step == 40:
                del members[lost := chance.choice(list(members))]
                nodes.change(connection, lost, state=nodes.LOST)
            leases = members[chance.choice(list(members))]
            reports = {
                host: SlotReport(0, 0.0, 0.0, is_unpaced=True, is_idle=False) for host in leases.shares
            }
            leases.update(connection, queues, [], reports)
        for host in hosts:
            assert sum(each.shares.get(host, (0,))[0] for each in members.values()) <= 4
    assert [sum(share[0] for share in each.shares.values()) for each in members.values()] == [4, 4, 4]
