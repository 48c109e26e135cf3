import pytest

from support.crawling import EMIT, template
from webjig.crawl.settings import TRACKING_PARAMETERS
from webjig.frontier.contract import Entry
from webjig.frontier.politeness import PolitenessPolicy, Slot
from webjig.frontier.queues import QUEUE_POLICIES
from webjig.frontier.robots import Robots
from webjig.frontier.scope import Scope
from webjig.frontier.seen import SEEN_FILTERS, BloomFilter, Verdict
from webjig.frontier.traps import trap_in
from webjig.language.runtime.request import url_key
from webjig.language.template.compile import compile_template


@pytest.mark.parametrize(
    ("policy", "url", "queue"),
    [
        ("host", "http://www.a.example:81/x", "www.a.example"),
        ("ip", "http://localhost/", "127.0.0.1"),
        ("surt", "https://shop.a.example:8443/", "example,a,shop,:8443"),
        ("domain", "http://shop.example.co.uk/", "example.co.uk"),
        ("domain", "http://127.0.0.2/", "127.0.0.2"),
    ],
)
def test_queue_policies(policy, url, queue):
    assert QUEUE_POLICIES.all()[policy](url) == queue


def test_buckets_keep_a_host_together_and_url_hashes_spread_it():
    urls = [f"http://a.example/{number}" for number in range(200)]
    assert len(set(map(QUEUE_POLICIES.all()["bucket"], urls))) == 1
    assert len(set(map(QUEUE_POLICIES.all()["url-hash"], urls))) == 16


def entry(number, depth_left=0):
    return Entry(url_key(str(number)), str(number), depth_left=depth_left)


@pytest.mark.parametrize("name", ["database", "set", "hash", "bloom"])
def test_an_exact_filter_never_drops_a_new_request_or_a_shorter_path(name):
    seen = SEEN_FILTERS.all()[name](0.3)
    for number in range(3000):
        assert seen.check(entry(number)) is not Verdict.SEEN
        seen.add(entry(number))
        assert seen.check(entry(number)) is not Verdict.NEW
        assert seen.check(entry(number, depth_left=1)) is Verdict.UNSURE
    seen.reset()
    assert seen.check(entry(0)) is not Verdict.SEEN


def test_a_lossy_filter_keeps_to_its_error_rate_as_it_grows(monkeypatch):
    monkeypatch.setattr(BloomFilter, "first_capacity", 1000)
    seen = SEEN_FILTERS.all()["bloom-lossy"](0.02)
    for number in range(20_000):
        seen.add(entry(number))
    assert all(seen.check(entry(number)) is Verdict.SEEN for number in range(0, 20_000, 7))
    assert 0 < sum(seen.check(entry(-number)) is Verdict.SEEN for number in range(1, 10_001)) < 230


@pytest.mark.parametrize(
    ("path", "trap"),
    [
        ("/a/b/a/b/a/b/a/b/", "trap: repeating path"),
        ("/" + "/".join(map(str, range(50))), "trap: repeating path"),
        ("/list?x=1&x=1&x=1&x=1", "trap: endless parameters"),
        ("/list?" + "&".join(f"p{n}=1" for n in range(101)), "trap: endless parameters"),
        ("/" + "x" * 9000, "URL too long"),
        ("/map/1/1/1/1", None),
        ("/en/docs/en/docs/", None),
        ("/list?tag=a&tag=b&tag=c&tag=d&tag=e", None),
    ],
)
def test_traps(path, trap):
    assert trap_in(f"http://a.example{path}") == trap


def scope_of(*bodies, dropped=()):
    compiled = [compile_template(body) for body in bodies]
    return Scope(compiled, {"a.example": [each.name for each in compiled if each.seeds]}, dropped)


@pytest.mark.parametrize(
    ("url", "links", "refusal"),
    [
        ("https://www.a.example/x", "site", None),
        ("http://a.example:8080/x", "site", "not on the crawl's sites"),
        ("http://cdn.a.example/x", "site", "not on the crawl's sites"),
        ("http://b.example/more/1", "site", None),
        ("http://b.example/more/private", "site", "deny private of items"),
        ("http://a.example/report.PDF?v=2", "site", "a .pdf file is no page"),
        ("http://a.example/wiki/File:Cat.jpg", "site", None),
        ("http://a.example/x", "matching", "links is matching, and no url_pattern matches"),
        ("http://a.example/item", "matching", None),
        ("http://a.example/nowhere", "site", "deny nowhere of seedless"),
    ],
)
def test_scope(url, links, refusal):
    own = template("http://a.example/", allow=r"b\.example/more", deny=["private"])
    assert scope_of(own, template(name="seedless", deny="nowhere")).refusal(url, links) == refusal


def test_the_widest_links_rule_of_a_site_wins_and_a_seedless_template_has_no_say():
    follower = template("http://a.example/", script=[{"do": "follow", "css": "a"}, EMIT], name="follower")
    assert scope_of(follower, template()).links_from("http://a.example/") == "none"
    assert (
        scope_of(follower, template("http://a.example/", links="matching")).links_from("http://a.example/")
        == "matching"
    )
    assert scope_of(template("http://a.example/")).links_from("http://b.example/") == "none"


def test_dropping_parameters():
    cleaned = scope_of(dropped=TRACKING_PARAMETERS).cleaned
    assert (
        cleaned("http://a.example/p;jsessionid=1?utm_source=x&id=2&side=a&SID=3")
        == "http://a.example/p?id=2&side=a"
    )
    assert cleaned("http://a.example/p?gclid=1") == "http://a.example/p"


def test_robots_are_read_for_the_crawlers_own_name():
    text = b"User-agent: *\nDisallow: /\n\nUser-agent: mybot\nDisallow: /a\nAllow: /a/b$\nCrawl-delay: 1.5"
    mine = Robots.parse(text, "Mozilla/5.0 (compatible; MyBot/2.1)", 0)
    assert [mine.allows(f"http://a.example{path}") for path in ("/", "/a/c", "/a/b")] == [True, False, True]
    assert mine.crawl_delay == 1.5
    assert not Robots.parse(text, "webjig/1", 0).allows("http://a.example/x")


def request(slot, now, status=200, latency=0.01):
    slot.begin()
    slot.started(now)
    slot.end(status, latency)


def test_the_delay_follows_a_slow_server_unless_it_is_lifted():
    polite, lifted = Slot(PolitenessPolicy(0.5)), Slot(PolitenessPolicy(0))
    for slot in (polite, lifted):
        request(slot, 10, latency=3)
    assert (polite.free_at(), lifted.free_at()) == (13, 0)


def test_refusals_slow_a_host_once_for_each_round_and_successes_speed_it_up_again():
    slot = Slot(PolitenessPolicy(0))
    for _ in range(30):
        slot.slow_down(begun_at=0, now=1)
    assert slot.delay == 1
    slot.slow_down(begun_at=2, now=3)
    assert slot.delay == 2
    for now in range(20):
        request(slot, now)
    assert slot.delay == 0
