"""Nodes that fall silent without dying. Each node is in a network namespace of its own."""

import os
import signal

from support.services import wait_until

DELAY = 2  # so that a silent node has pages at hand for longer than its lease lasts


def test_a_partitioned_and_a_frozen_node_lose_their_hosts_and_do_no_harm(cluster, web, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    three = cluster("own network")
    sites = web(3, 30, three.network.site_prefix)

    def hosts_of_live_nodes():
        return [node.hosts for node in three.nodes() if node.state == "live"]

    three.add(sites.template())
    frozen, partitioned, other = three.start_all(3, delay=DELAY)
    three.wait_until_at_work(3)
    three.signal(frozen, signal.SIGSTOP)
    with three.network.partition(1):
        wait_until(lambda: hosts_of_live_nodes() == [3], "the takeover")
        assert [node.name.endswith(f":{other.pid}") for node in three.nodes() if node.state == "live"] == [
            True
        ]
        sites.wait_for_requests_to_each_host()
    three.signal(frozen, signal.SIGCONT)
    wait_until(lambda: hosts_of_live_nodes() == [1, 1, 1], "both to join again", 150)
    three.managers[0].runs.stop()
    assert all("joining run 1 again" in said for said in three.finish(frozen, partitioned, other)[:2])
    assert sites.shortest_gap() >= DELAY
    sites.end()
    three.finish(three.start(0, delay=0))
    assert three.titles() == sites.urls
    assert three.managers[0].runs.list()[0].pages["fetched"] == len(sites.urls)
