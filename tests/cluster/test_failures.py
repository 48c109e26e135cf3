"""Nodes and servers die in the middle of a crawl."""

import pytest

from support.services import Redis

DELAY = 0.15


@pytest.mark.parametrize("kind", ["postgres", "redis", "activemq"])
def test_a_killed_node_and_a_restarted_server_lose_nothing(kind, cluster, web, request):
    sites, three, server = web(6, 4), cluster(kind), request.getfixturevalue(kind)
    keys_before = set(server.keys() if kind == "redis" else ())
    three.add(sites.template())
    first, *others = three.start_all(3, delay=DELAY)
    three.wait_until_at_work(3)
    first.kill()
    if kind == "activemq":
        others.append(three.start(0, delay=DELAY))
    sites.wait_for_new_pages(70)  # more than the chains have before each reaches a host of the killed node
    server.restart()
    sites.wait_for_new_pages(10)
    sites.end()
    said = three.finish(*others)
    assert three.titles() == sites.urls
    assert sites.shortest_gap() >= DELAY
    assert all("finished after" in text and "  node     " in text for text in said)
    assert len(three.nodes()) == 3
    if kind == "redis":
        assert set(server.keys()) == keys_before
        assert three.managers[0].runs.why(sites.urls[-1])[0].state == "done"


def test_a_redis_that_restarts_empty_costs_only_requests(cluster, web):
    with Redis(durable=False) as forgetful:
        sites, two = web(4, 3), cluster("redis", redis=forgetful)
        two.add(sites.template())
        worker = two.start(1, delay=0.1)
        assert "waiting for a crawl" in worker.stderr.readline()
        nodes = two.start(0, delay=0.1), worker
        two.wait_until_at_work(2)
        forgetful.restart()
        sites.end()
        two.finish(*nodes)
    assert two.titles() == sites.urls
