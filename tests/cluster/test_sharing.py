"""What holds across the nodes of a crawl."""

import threading
import time
from urllib.parse import unquote

import pytest

from support.crawling import EMIT, extract, gaps, links, template, webjig
from support.loopback import Reply
from support.services import free_port, wait_until
from webjig import UsageError, WebjigError
from webjig.crawl.cluster.balance import balance


def test_nodes_share_one_host_within_its_limit(cluster, web):
    sites, three = web(1, 40), cluster("postgres")
    lock, counts = threading.Lock(), {"open": 0, "most": 0}

    def slow(request):
        with lock:
            counts["open"] += 1
            counts["most"] = max(counts["open"], counts["most"])
        time.sleep(0.05)
        with lock:
            counts["open"] -= 1
        return sites.page(request)

    sites.sites[0].pages["*"] = slow
    three.add(sites.template())
    nodes = three.start_all(3, "--per-host", 4, delay=0)
    three.wait_until_at_work(3)
    counts["most_while_joining"], counts["most"] = counts["most"], 0
    wait_until(lambda: counts["most"] >= 4, "the nodes to use the host's whole limit")
    sites.end()
    three.finish(*nodes)
    assert three.titles() == sites.urls
    assert max(counts.values()) == 4


@pytest.mark.parametrize("kind", ["postgres", "redis and a file", "activemq"])
def test_requests_to_another_nodes_host_keep_its_delay_rules_and_cookies(kind, cluster, web):
    sites, two = web(4, 1), cluster(kind, 2)
    common, cookies = sites.sites[0], []
    common.pages["/stock"] = lambda request: Reply("<b>", headers={"set-cookie": cookies and cookies.pop()})
    for site in sites.sites:
        site.pages["/robots.txt"] = Reply(
            "User-agent: *\nCrawl-delay: 0.15\nDisallow: /closed", type="text/plain"
        )
        site.pages["/moved"] = Reply(status=302, headers={"location": f"{common.origin}/item/0"})
        site.pages["/moved/closed"] = Reply(status=302, headers={"location": f"{common.origin}/closed"})

    def have_all_sent_the_cookie():
        pages = " ".join(unquote(each.path) for each in common.log if each.headers["cookie"] == "a=1")
        return all(f"/stock?for={site.origin}/" in pages for site in sites.sites)

    opening = {"do": "open", "url": f"'{common.origin}/stock?for=' + url"}
    two.add(sites.template([extract(title="//h1"), opening, EMIT]))
    nodes = two.start_all(2, delay=0.1)
    two.wait_until_at_work(2)
    sites.footer = links("/moved", "/moved/closed")
    cookies.append("a=1")
    wait_until(have_all_sent_the_cookie, "the cookie")
    wait_until(lambda: all("/moved/closed" in site.hits for site in sites.sites), "the redirects")
    sites.end()
    two.finish(*nodes)
    assert two.titles() == sites.urls
    assert min(gaps(common)) >= 0.15
    assert "/closed" not in common.hits


def test_a_second_routed_pass_is_not_confused_by_the_first(cluster, web):
    sites, two = web(4, 2), cluster("activemq", 2)
    two.add(sites.template())
    nodes = two.start_all(2, delay=0)
    sites.wait_for_new_pages(20)
    sites.end()
    two.finish(*nodes)
    two.finish(*two.start_all(2, delay=0))
    assert [
        sum(run.pages["fetched"] for run in manager.runs.list(earlier=True)) for manager in two.managers
    ] == [2 * len(list(manager.records.iterate())) for manager in two.managers]
    assert two.titles() == sites.urls


def test_wrong_calls_are_named(jig, serve):
    jig.templates.add(template(serve({"*": links("/item/1", "/item/2")}).origin))
    with pytest.raises(UsageError, match="go together"):
        jig.crawl(node="1/2")
    with pytest.raises(UsageError, match="from 1/3 to 3/3"):
        jig.crawl(node="3/2")
    with pytest.raises(WebjigError, match="can't use Redis") as refusal:
        jig.crawl(frontier=f"redis://:hunter2@127.0.0.1:{free_port()}")
    assert "hunter2" not in str(refusal.value)
    jig.crawl(max_pages=1)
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
