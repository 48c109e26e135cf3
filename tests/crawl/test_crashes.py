import itertools
import os
import random
import resource
import signal
import threading
import time
from collections import Counter, deque

import pytest

from support.crawling import (
    EMIT,
    children_of,
    extract,
    is_alive,
    item_pages,
    links,
    paths,
    start_webjig,
    template,
    titles,
    webjig,
)
from support.loopback import Reply
from support.services import wait_until
from webjig import ScraperManager, limits
from webjig.crawl.settings import Settings


def kill_after(site, requests, *arguments):
    """Kills a crawl once the site has had that many more requests, or lets it end."""
    goal = len(site.log) + requests
    crawl = start_webjig("crawl", "--delay", 0, *arguments)
    while crawl.poll() is None and len(site.log) < goal:
        time.sleep(0.002)
    crawl.send_signal(signal.SIGSTOP)  # or it might reach its end while its workers are listed
    workers = children_of(crawl.pid)
    crawl.kill()
    crawl.communicate()
    wait_until(lambda: not any(map(is_alive, workers)), "the workers' end")


def test_five_kills_lose_nothing_and_no_committed_page_is_fetched_again(database_url, serve):
    lists = {f"/list/{n}": links(*(f"/item/{n * 50 + k}" for k in range(50))) for n in range(100)}
    site = serve({"/": links(*lists), **lists, "*": lambda r: f"<h1>{r.path}</h1>" + links("/", "/item/7")})
    with ScraperManager(database_url, delay=0, per_host=16) as jig:
        jig.templates.add(template(site.origin))
        committed = []
        for _ in range(5):
            # More than the lists, the 600 pages that may be uncommitted, and those in flight.
            kill_after(site, 800, "--per-host", 16, "--db", database_url)
            committed.append((len(site.log), set(titles(jig))))
        summary = jig.crawl()
        assert (summary.run, summary.records["new"], summary.pages["fetched"]) == (1, 5000, 5101)
        assert titles(jig, history=True) == sorted(f"/item/{n}" for n in range(5000))
        assert jig.records.search("*:*").total == 5000
    for logged, stored in committed:
        assert stored and not stored & {request.path for request in site.log[logged:]}
        requested = {request.path for request in site.log[:logged] if request.path.startswith("/item/")}
        assert len(requested - stored) <= 600 + Settings().concurrency


def test_a_kill_costs_only_the_pages_in_flight_when_the_site_sets_the_pace(jig, serve, stack):
    answered, hanging, released = itertools.count(1), [], threading.Event()

    def page(request):
        if next(answered) > 100 and not released.is_set():
            hanging.append(request.path)
            released.wait(100)
        return f"<h1>{request.path}</h1>"

    site = serve(dict.fromkeys(item_pages(200), page) | {"/": item_pages(200)["/"]})
    jig.templates.add(template(site.origin))
    with start_webjig("crawl", "--delay", 0, "--per-host", 8) as crawl:
        try:
            wait_until(
                lambda: len(hanging) == 8 and len(titles(jig)) == 100, "the commit of every answered page"
            )
        finally:
            crawl.kill()
            crawl.wait()
            released.set()
    assert jig.crawl().records["new"] == 200
    assert {path for path, count in Counter(paths(site)).items() if count > 1} == set(hanging)


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_give_exactly_the_pages_within_the_depth_limit(jig, serve, seed):
    rng = random.Random(seed)
    graph = {
        n: [min(149, n + rng.randrange(1, 6)) for _ in range(2)] + rng.sample(range(150), rng.random() < 0.3)
        for n in range(150)
    }
    moved = {n: rng.randrange(150) for n in rng.sample(range(2, 150), 15)}
    moved = {n: to for n, to in moved.items() if to not in moved}
    dead, flaky = set(rng.sample(range(2, 150), 8)) - moved.keys(), set(rng.sample(range(150), 15))
    delays, limits_by_seed = {n: rng.choice([0, 0, 0.01, 0.15]) for n in graph}, {0: 6, 1: 4}

    def page(request):
        if request.path == "/robots.txt" or (n := int(request.path[6:])) in dead:
            return Reply("", 404)
        time.sleep(delays[n])
        if n in flaky and not request.earlier:
            return Reply("", 503)
        if n in moved:
            return Reply("", 302, headers={"Location": f"/item/{moved[n]}"})
        return f"<h1>{n}</h1>" + links(*(f"/item/{to}" for to in graph[n]))

    left, frontier = {}, deque(limits_by_seed.items())
    while frontier:
        n, more = frontier.popleft()
        if more > left.get(n, -1):
            left[n] = more
            frontier += (
                [(moved[n], more)] if n in moved else [(to, more - 1) for to in graph[n] if n not in dead]
            )

    site = serve({"*": page})
    jig.templates.add(template(f"{site.origin}/item/0", max_depth=6))
    jig.templates.add(template(f"{site.origin}/item/1", max_depth=4, name="shallow", pattern="nothing"))
    for _ in range(2):
        kill_after(site, rng.randrange(5, len(left) // 2), "--per-host", 8)
    jig.crawl(per_host=8, workers=2, dedupe=["database", "set", "hash", "bloom"][seed])
    assert titles(jig) == sorted(str(n) for n in left.keys() - dead - moved.keys())
    assert {int(path[6:]) for path in paths(site)} == left.keys()


def test_a_full_disk_gives_one_clear_line_and_a_run_that_resumes(jig, serve):
    site = serve(
        {"/": item_pages(400)["/"], "*": lambda request: f"<h1>{request.path} {'word ' * 2000}</h1>"}
    )
    jig.templates.add(template(site.origin))
    jig.close()

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    last_line = webjig("crawl", "--delay", 0, status=1, preexec_fn=fill_up).stderr.splitlines()[-1]
    assert "webjig.db" in last_line
    assert "disk" in last_line
    assert "resumes run 1" in last_line
    summary = jig.crawl()
    assert (summary.run, summary.records["new"], len(titles(jig))) == (1, 400, 400)


def test_a_stuck_worker_costs_only_its_page(jig, serve, monkeypatch):
    monkeypatch.setattr(limits, "STUCK_SECONDS", 4)  # even an idle worker is silent for a second
    site = serve(item_pages(20) | {"/item/5": f"<h1>{'a' * 60}!</h1>"})
    jig.templates.add(
        template(site.origin, script=[extract(title={"css": "h1", "regex": r"^((?:a+)+|\d+)$"}), EMIT])
    )
    summary = jig.crawl(per_host=8)
    assert (summary.failures, summary.records["new"], site.hits["/item/5"]) == ({"stuck": 1}, 19, 1)


def test_a_killed_worker_is_replaced(jig, serve):
    answered, is_held, is_killed = itertools.count(1), threading.Event(), threading.Event()

    def page(request):
        if next(answered) > 10:
            is_held.set()
            is_killed.wait(100)
        return f"<h1>{request.path}</h1>"

    site = serve({"/": item_pages(60)["/"], "*": page})
    jig.templates.add(template(site.origin))
    crawl = start_webjig("crawl", "--delay", 0, "--workers", 1)
    wait_until(is_held.is_set)
    os.kill(children_of(crawl.pid)[0], signal.SIGKILL)
    is_killed.set()
    assert "a worker died" in crawl.communicate()[1]
    assert (crawl.returncode, len(titles(jig))) == (0, 60)
    assert max(Counter(paths(site)).values()) <= 2


def test_a_resumed_run_keeps_its_revisions_and_says_so(jig, serve):
    site = serve(item_pages(4))
    jig.templates.add(template(site.origin))
    assert jig.crawl(max_pages=3).stopped_by == "max_pages"
    assert len(paths(site)) == 3
    jig.templates.add(template(site.origin, script=[extract(title={"expr": "'new'"}), EMIT]))
    assert (
        "older templates that it began with (items revision 1)"
        in webjig("crawl", "items", "--delay", 0).stderr
    )
    assert (titles(jig), len(paths(site))) == (["0", "1", "2", "3"], 5)
    jig.crawl(max_pages=1)
    assert jig.crawl(fresh=True).run == 3
    assert titles(jig) == ["new"] * 4
