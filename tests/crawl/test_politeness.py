import threading
import time

import pytest

from support.crawling import EMIT, extract, gaps, item_pages, links, paths, template, titles
from support.loopback import Reply
from support.services import free_port, wait_until
from webjig import ScraperManager


def robots(text):
    return {"/robots.txt": Reply(text, type="text/plain")}


def test_eight_hosts_side_by_side_with_no_gap_under_the_default_delay(serve):

    sites = [serve(item_pages(5), f"127.0.0.{number}") for number in range(1, 9)]
    with ScraperManager(workers=2) as jig:
        jig.templates.add(template(*(site.origin for site in sites)))
        assert jig.crawl().records["new"] == 40
    assert all(min(gaps(site)) >= 0.5 for site in sites)
    assert max(site.log[0].at for site in sites) < min(site.log[-1].at for site in sites)
    assert sites[0].log[0].path == "/robots.txt"
    assert sites[0].log[1].headers["User-Agent"].startswith("webjig/")


@pytest.mark.parametrize("policy", ["host", "url-hash", "surt", "bucket", "ip", "domain"])
def test_no_policy_port_redirect_or_open_gets_round_a_hosts_delay(jig, serve, policy):
    pages = {
        "/": links("/go", "/item/1"),
        "/go": Reply("", 302, headers={"Location": "/item/2"}),
        "*": "<h1>x</h1>",
    }
    sites = [serve(pages), serve(pages)]
    script = [{"do": "open", "url": "'/more'"}, extract(title="//h1"), EMIT]
    jig.templates.add(template(*(site.origin for site in sites), script=script))
    assert jig.crawl(delay=0.08, per_host=8, queue=policy, workers=2).records["new"] == 4
    assert min(gaps(*sites)) >= 0.08


class Counting:
    """It answers nothing until the expected number of requests are open, and then leaves time for more to come."""

    def __init__(self, expected):
        self.expected, self.open, self.most = expected, 0, 0
        self.lock, self.is_full = threading.Lock(), threading.Event()

    def __call__(self, request):
        with self.lock:
            self.open += 1
            self.most = max(self.most, self.open)
            if self.open >= self.expected:
                self.is_full.set()
        self.is_full.wait(45)
        self.is_full.set()  # if it never is, only the first requests wait
        time.sleep(0.1)
        with self.lock:
            self.open -= 1
        return "<h1>x</h1>"


@pytest.mark.parametrize(
    ("settings", "most"), [({}, 4), ({"per_host": 3}, 6), ({"per_host": 9, "concurrency": 5}, 5)]
)
def test_open_requests_are_limited_for_each_host_and_in_all(jig, serve, settings, most):
    counting = Counting(most)
    pages = {**robots(""), "/": item_pages(15)["/"], "*": counting}
    jig.templates.add(template(serve(pages).origin, serve(pages, "127.0.0.2").origin))
    jig.crawl(workers=2, **settings)
    assert counting.most == most


def test_robots_rules_and_crawl_delay_hold_with_no_delay_of_our_own(jig, serve):
    pages = item_pages(3) | robots("User-agent: *\nDisallow: /item/1\nDisallow: /private\nCrawl-delay: 0.3")
    site = serve(pages | {"/item/2": Reply("", 302, headers={"Location": "/private"})})
    jig.templates.add(template(site.origin))
    assert jig.crawl().skipped == {"robots.txt": 2}
    assert sorted(paths(site)) == ["/", "/item/0", "/item/2"]
    assert min(gaps(site)) >= 0.3


def test_the_host_waits_while_robots_txt_gives_5xx(jig, serve):
    site = serve(
        item_pages(2)
        | {"/robots.txt": lambda r: Reply("User-agent: *\nDisallow: /item/1", 200 if r.earlier > 1 else 503)}
    )
    jig.templates.add(template(site.origin))
    jig.crawl()
    assert [request.path for request in site.log] == ["/robots.txt"] * 3 + ["/", "/item/0"]


def test_pages_fail_without_a_request_when_robots_txt_never_answers(jig, serve):
    site = serve(item_pages(2) | {"/robots.txt": Reply("", 500)})
    jig.templates.add(template(site.origin))
    summary = jig.crawl(retries=0)
    assert (summary.ok, summary.failures, paths(site)) == (False, {"robots.txt: HTTP 500": 1}, [])


def test_retry_after_holds_back_the_whole_host_and_429_slows_it(jig, serve):
    busy = Reply("", 429, headers={"Retry-After": "2"})
    site = serve(item_pages(3) | {"/item/0": lambda request: "<h1>0</h1>" if request.earlier else busy})
    jig.templates.add(template(site.origin))
    assert jig.crawl(per_host=1).records["new"] == 3
    assert paths(site)[:2] == ["/", "/item/0"]
    assert gaps(site)[2] >= 2
    assert min(gaps(site)[3:]) >= 0.3


def test_a_hanging_or_dead_site_holds_up_no_other(jig, serve):
    release = threading.Event()
    slow = serve(
        {**robots(""), "/": item_pages(20)["/"], "*": lambda request: release.wait(60) and "<h1>s</h1>"},
        "127.0.0.2",
    )
    quick = serve(item_pages(30))
    jig.templates.add(template(f"http://127.0.0.3:{free_port()}/", slow.origin, quick.origin))
    crawl = jig.start(concurrency=4, retries=1)
    wait_until(lambda: len(titles(jig)) == 30, seconds=30)
    release.set()
    summary = crawl.wait()
    assert (summary.records["new"], summary.failures) == (50, {"connection refused": 1})


def test_passing_failures_are_retried_with_back_off_and_lasting_ones_are_not(jig, serve):
    pages = {f"/item/{status}": Reply("", status) for status in (403, 404, 408, 500, 501)}
    site = serve({"/": links(*pages), **pages})
    jig.templates.add(template(site.origin))
    jig.crawl()
    assert [site.hits[path] for path in pages] == [1, 1, 4, 4, 1]
    times = [request.at for request in site.log if request.path == "/item/500"]
    assert [times[n + 1] - times[n] >= 2**n for n in range(3)] == [True] * 3


def test_settings_differ_by_site(jig, serve):
    slow, quick = serve(item_pages(3), "127.0.0.2"), serve(item_pages(3))
    jig.templates.add(template(slow.origin, quick.origin))
    jig.crawl(sites={"127.0.0.2": {"delay": 0.3, "user_agent": "other/1"}}, user_agent="usual/1")
    assert min(gaps(slow)) >= 0.3
    assert quick.log[-1].at < slow.log[-1].at
    assert [{request.headers["User-Agent"] for request in site.log} for site in (slow, quick)] == [
        {"other/1"},
        {"usual/1"},
    ]
