"""What holds across the nodes of a crawl."""

import json
import threading
import time
from pathlib import Path

import pytest

from support.crawling import EMIT, extract, gaps, links, template, webjig
from support.loopback import Reply, Site
from support.services import free_port
from webjig.crawl.cluster.balance import balance


def test_nodes_share_one_host_within_its_limit(cluster, stack):
    lock, counts = threading.Lock(), {"open": 0, "most": 0}

    def slow(request):
        with lock:
            counts["open"] += 1
            counts["most"] = max(counts.values())
        time.sleep(0.05)
        with lock:
            counts["open"] -= 1
        return f"<h1>{request.path}</h1>"

    site, three = stack.enter_context(Site({"*": slow})), cluster("postgres")
    three.add(template(f"{site.origin}/item/[1-500]"))
    three.finish(*three.start_all(3, "--per-host", 4, delay=0))
    assert len(three.titles()) == 500
    assert counts["most"] == 4
    assert sum(node.pages > 0 for node in three.nodes()) == 3


@pytest.mark.parametrize("kind", ["postgres", "redis and a file", "activemq"])
def test_requests_to_another_nodes_host_keep_its_delay_rules_and_cookies(kind, cluster, web):
    sites, two = web(6, 5), cluster(kind, 2)
    for site in sites.sites:
        site.pages["/robots.txt"] = Reply(
            "User-agent: *\nCrawl-delay: 0.15\nDisallow: /closed", type="text/plain"
        )
        site.pages["/stock"] = lambda request: Reply(
            "<b>", headers={"set-cookie": "a=1" * (not request.earlier)}
        )
        site.pages["/item/3"] += links("/moved", "/moved/closed")
    common = sites.sites[0]
    for site in sites.sites:
        site.pages["/moved"] = Reply(status=302, headers={"location": f"{common.origin}/item/4"})
        site.pages["/moved/closed"] = Reply(status=302, headers={"location": f"{common.origin}/closed"})
    opening = {"do": "open", "url": f"'{common.origin}/stock'"}
    two.add(sites.template([extract(title="//h1"), opening, EMIT]))
    two.finish(*two.start_all(2, delay=0.1))
    assert set(two.titles()) == set(sites.urls)
    assert all(node.pages for node in two.nodes())
    assert [request.headers["cookie"] for request in common.log if request.path == "/stock"][-10:] == [
        "a=1"
    ] * 10
    assert min(gaps(common)) >= 0.15
    assert "/closed" not in common.hits


def test_a_second_routed_pass_is_not_confused_by_the_first(cluster, web):
    sites, two = web(4, 5), cluster("activemq", 2)
    two.add(sites.template())
    for _ in range(2):
        two.finish(*two.start_all(2, delay=0))
    assert [
        sum(run.pages["fetched"] for run in manager.runs.list(earlier=True)) for manager in two.managers
    ] == [2 * len(list(manager.records.iterate())) for manager in two.managers]
    assert two.titles() == sorted(sites.urls)


def test_wrong_calls_are_named(stack):
    site = stack.enter_context(Site({"*": links("/item/1", "/item/2")}))
    Path("t.json").write_text(json.dumps(template(site.origin)))
    webjig("template", "add", "t.json")
    assert "go together" in webjig("crawl", "--node", "1/2", status=2).stderr
    assert "from 1/3 to 3/3" in webjig("crawl", "--node", "3/2", status=2).stderr
    said = webjig("crawl", "--frontier", f"redis://:hunter2@127.0.0.1:{free_port()}", status=1).stderr
    assert "can't use Redis" in said
    assert "hunter2" not in said
    webjig("crawl", "--max-pages", 1, "--delay", 0)
    assert "needs a database in PostgreSQL" in webjig("worker", status=2).stderr


@pytest.mark.parametrize(("hosts", "slots", "count"), [(12, 1, 5), (1, 16, 4), (3, 2, 4), (100, 1, 7)])
def test_the_nodes_plans_come_to_rest_in_balance(hosts, slots, count):
    holders, nodes = {f"h{host}": [1] * slots for host in range(hosts)}, list(range(1, count + 1))
    for _ in range(10):
        moves = 0
        for node in nodes:
            claims, releases = balance(holders, nodes, node, holders)
            moves += len(claims + releases)
            for (host, slot), holder in [
                *((each, node) for each in claims),
                *((each, None) for each in releases),
            ]:
                holders[host][slot] = holder
    held = [sum(own.count(node) for own in holders.values()) for node in nodes]
    assert (moves, sum(held)) == (0, hosts * slots)
    assert max(held) - min(held) <= 1
