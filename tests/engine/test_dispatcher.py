"""Scheduling and permits, on seeded schedules."""

import random
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import pytest

from webjig.crawl.engine.permits import ConcurrencyLimit
from webjig.crawl.engine.worker_choice import WorkerChoice

HOSTS = [f"h{number}.example" for number in range(4)]


def pages(host, count):
    return [f"http://{host}/{number}" for number in range(count)]


@pytest.mark.parametrize("seed", range(12))
def test_limits_hold_and_every_page_ends_once_whatever_the_timing(simulate, clock, seed):
    chance, urls = random.Random(seed), [url for host in HOSTS for url in pages(host, 15)]
    delay, per_host, concurrency = chance.choice([0, 0.5]), chance.randint(1, 3), chance.randint(2, 8)

    def answer(url, earlier):
        status = 503 if not earlier and chance.random() < 0.2 else 200
        opens = (
            f"http://{chance.choice(HOSTS)}/stock" if chance.random() < 0.3 and "stock" not in url else None
        )
        following = urls[urls.index(url) + 1 :][:1] if url in urls else []
        return simulate.response(
            following + chance.sample(urls, 2), status, chance.choice([0.01, 0.2, 3]), opens=opens
        )

    web = simulate.web(answer)
    settings = {"delay": delay, "per_host": per_host, "concurrency": concurrency, "retries": 9}
    run = simulate.run(web, urls[:1], seed, **settings)
    for _ in range(3):
        clock.call_later(chance.uniform(0, 8), lambda: run.ended_at or run.kill_worker())
    clock.run()
    assert run.states() == dict.fromkeys(urls, "done")
    assert max(Counter(each.entry.url for each in run.outcomes if each.state == "done").values()) == 1
    assert web.most_open["all"] <= concurrency
    assert all(web.most_open[host] <= per_host and web.shortest_gap(host) >= delay - 1e-9 for host in HOSTS)
    assert not run.limit.open


def test_hosts_with_a_delay_take_turns_when_there_is_no_room_for_all(simulate, clock):
    web, hosts = simulate.web(lambda url, earlier: simulate.response(seconds=0.3)), [*HOSTS, "last.example"]
    simulate.run(web, [url for host in hosts for url in pages(host, 10)], delay=0.5, concurrency=1)
    clock.run()
    assert [url.split("/")[2] for _, url in web.log] == hosts * 10


def test_the_limits_are_used_to_the_full(simulate, clock):
    web = simulate.web(lambda url, earlier: simulate.response(seconds=5))
    simulate.run(web, [url for host in HOSTS for url in pages(host, 6)], per_host=2, concurrency=7)
    clock.run()
    assert (web.most_open["all"], max(web.most_open[host] for host in HOSTS)) == (7, 2)


def test_retries_back_off_and_retry_after_pauses_the_whole_host(simulate, clock):
    def answer(url, earlier):
        if url == "http://a.example/0" and not earlier:
            return simulate.response(status=429, retry_after=40)
        return simulate.response(status=503 if "b.example" in url else 200)

    web = simulate.web(answer)
    run = simulate.run(web, [*pages("a.example", 3), "http://b.example/0"], per_host=1)
    clock.run()
    first, *later = web.times("a.example")
    assert (len(later), min(later) - first >= 40) == (3, True)
    times = web.times("b.example")
    assert [int(b - a) for a, b in pairwise(times)] == [1, 2, 4]
    assert run.states()["http://b.example/0"] == "failed"


def test_robots_txt_comes_first_and_sets_the_pace(simulate, clock):
    rules = b"User-agent: *\nCrawl-delay: 7\nDisallow: /1"
    web = simulate.web(lambda url, earlier: simulate.response(body=rules))
    run = simulate.run(web, pages("a.example", 3), robots=True)
    clock.run()
    assert [url.rpartition("/")[2] for _, url in web.log] == ["robots.txt", "0", "2"]
    assert web.shortest_gap("a.example") >= 7
    assert run.states()["http://a.example/1"] == "skipped"


def test_a_site_that_stops_answering_is_given_up_early_and_holds_up_no_other(simulate, clock):
    web = simulate.web(
        lambda url, earlier: (
            simulate.response(status=None, seconds=60) if "dead" in url else simulate.response()
        )
    )
    began, run = clock.now, simulate.run(web, pages("dead.example", 200) + pages("a.example", 20))
    clock.run()
    assert Counter(run.states().values()) == {"failed": 200, "done": 20}
    assert len(web.times("dead.example")) <= 8
    assert (run.ended_at - began < 200, max(web.times("a.example")) - began < 10) == (True, True)


def test_a_few_slow_pages_and_a_short_outage_cost_no_other_page(simulate, clock):
    began = clock.now

    def answer(url, earlier):
        is_down = clock.now < began + 5
        return (
            simulate.response(status=None, seconds=0.01 if is_down else 60)
            if is_down or url.endswith(("/3", "/4"))
            else simulate.response()
        )

    run = simulate.run(simulate.web(answer), pages("a.example", 20))
    clock.run()
    assert Counter(run.states().values()) == {"failed": 2, "done": 18}


def test_runs_of_one_process_share_its_concurrency(simulate, clock):
    web, limit = simulate.web(lambda url, earlier: simulate.response(seconds=1)), ConcurrencyLimit(3)
    runs = [simulate.run(web, pages(host, 10), limit=limit) for host in HOSTS]
    clock.run()
    assert [Counter(run.states().values()) for run in runs] == [{"done": 10}] * 4
    assert web.most_open["all"] == 3


def test_links_that_outrank_a_hosts_pages_hold_back_only_that_host(simulate, clock):
    def answer(url, earlier):
        is_list = url.startswith("http://a.example/") and "sale" not in url
        return simulate.response([f"{url}/sale"] * is_list, seconds=0.001)

    def crawl(priorities):
        web, began = simulate.web(answer), clock.now
        run = simulate.run(
            web, pages("a.example", 15) + pages("b.example", 15), per_host=1, priorities=priorities
        )
        run.chance.choice = lambda delays: 0
        clock.run()
        return [url for _, url in web.log if "a.example" in url], web.times("b.example")[-1] - began

    (_, usual), (order, with_rule) = crawl({}), crawl({"/sale": "HIGH"})
    assert all(order.index(f"{url}/sale") - order.index(url) <= 2 for url in pages("a.example", 15))
    assert with_rule == pytest.approx(usual)


def test_each_host_keeps_its_worker_but_one_busy_host_uses_them_all():
    workers, choice = [SimpleNamespace(name=name, tasks=set()) for name in "abcd"], WorkerChoice()

    def start(host):
        (worker := choice.choose(workers, host)).tasks.add(object())
        return worker.name

    assert [start(host) for host in HOSTS + HOSTS[::-1]] == [*"abcd", *"dcba"]
    assert {start(HOSTS[0]) for _ in range(32)} == set("abcd")
