"""Nodes and servers die in the middle of a crawl."""

import signal
import time

import pytest

from support.services import Redis, wait_until

DELAY = 0.25


@pytest.mark.parametrize("kind", ["postgres", "redis", "activemq"])
def test_a_killed_node_and_a_restarted_server_lose_nothing(kind, cluster, web, request):
    sites, three, server = web(12, 40), cluster(kind), request.getfixturevalue(kind)
    three.add(sites.template())
    first, *others = three.start_all(3)
    three.wait_until_at_work(3)
    sites.wait_for(0.25)
    first.kill()
    if kind == "activemq":
        others.append(three.start(0))
    sites.wait_for(0.5)
    server.restart()
    said = three.finish(*others)
    assert three.titles() == sorted(sites.urls)
    assert sites.shortest_gap() >= DELAY
    assert all("finished after" in text and "  node     " in text for text in said)
    assert len(three.nodes()) == 3
    if kind == "redis":
        assert server.keys() == []
        assert three.managers[0].runs.why(sites.urls[-1])[0].state == "done"


def test_a_frozen_node_loses_its_hosts_and_does_no_harm_when_it_wakes(cluster, web):
    sites, two = web(4, 300), cluster("postgres")
    two.add(sites.template())
    frozen, other = two.start_all(2)
    two.wait_until_at_work(2)
    two.signal(frozen, signal.SIGSTOP)
    wait_until(lambda: [node.hosts for node in two.nodes() if node.state == "live"] == [4], "the takeover")
    assert [node.state for node in two.nodes() if str(frozen.pid) in node.name] == ["lost"]
    time.sleep(1)
    two.signal(frozen, signal.SIGCONT)
    wait_until(lambda: [node.hosts for node in two.nodes()] == [2, 2], "it to join again")
    two.managers[0].runs.stop()
    assert "joining run 1 again" in two.finish(frozen, other)[0]
    assert sites.shortest_gap() >= DELAY
    two.finish(two.start(0, delay=0))
    assert two.titles() == sorted(sites.urls)
    assert two.managers[0].runs.list()[0].pages["fetched"] == len(sites.urls)


def test_a_redis_that_restarts_empty_costs_only_requests(cluster, web):
    with Redis(durable=False) as forgetful:
        sites, two = web(4, 30), cluster("redis", redis=forgetful)
        two.add(sites.template())
        nodes = two.start_all(2, delay=0.1)
        sites.wait_for(0.5)
        forgetful.restart()
        two.finish(*nodes)
    assert two.titles() == sorted(sites.urls)
