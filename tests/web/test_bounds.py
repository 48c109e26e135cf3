"""What a crawl refuses, and that a refusal costs only its page."""

import gzip
import threading

import pytest

from support.loopback import Reply, Site
from web.case import EMIT, TITLES, extract, links, template, titles
from webjig import ScraperManager, limits
from webjig.errors import TemplateError


def moved(url: str) -> Reply:
    return Reply("", 302, headers={"Location": url})


def reasons_of(summary) -> str:
    return " | ".join([*summary.failures, *summary.skipped, *(group.reason for group in summary.problems)])


def test_each_limit_of_a_page_costs_only_that_page(crawl):
    pages = {
        "/item": "<h1>Good</h1>",
        "/item-bomb": Reply(
            gzip.compress(b"<p>" + b" " * limits.BODY_BYTES), headers={"Content-Encoding": "gzip"}
        ),
        "/item-circle": moved("/item-circle"),
        "/links": links(*map(str, range(limits.LINKS_PER_PAGE + 1))),
        "/records": "<p>",
        "/forever": "<p>",
        "/json": Reply("[" * 100_000, type="application/json"),
    }
    traps = ["/item?" + "x" * limits.URL_LENGTH, "/item" + "/a" * 5, "/item?" + "a=1&" * 5]
    many = {"do": "loop", "over": f"range({limits.RECORDS_PER_PAGE + 1})", "steps": [EMIT]}
    scripts = {
        "records": [many, EMIT],
        "forever": [
            {"do": "loop", "while": "true", "steps": [{"do": "set-var", "name": "a", "value": "1"}]},
            EMIT,
        ],
        "json": [extract(a={"jmespath": "a"}), EMIT],
    }
    others = [template(*script, name=name, pattern=f"/{name}$", seeds=[]) for name, script in scripts.items()]
    others[0]["key"] = ["absent"]
    others[0]["script"] = [extract(absent={"expr": "1"}), *scripts["records"]]
    with Site({"/": links(*pages, *traps), **pages}) as site:
        summary, records = crawl(site, TITLES, *others)
    assert [record for record in records if "title" in record] == titles("Good")
    for reason in (
        "body too large",
        "too many redirects",
        "250,000 links",
        "250,000 records",
        "10,000",
        "not JSON",
    ):
        assert reason in reasons_of(summary)
    assert not site.hits.keys() & set(traps)


def test_a_slow_page_is_reported_and_not_scraped(crawl, stack):
    stack.callback((ended := threading.Event()).set)
    pages = {"/item": "<h1>Good</h1>", "/item-slow": lambda request: f"<h1>{ended.wait(30)}</h1>"}
    with Site({"/": links(*pages), **pages}) as site:
        summary, records = crawl(site, TITLES, timeout=5, retries=0)
    assert (records, summary.failures) == (titles("Good"), {"timed out": 1})


def test_a_block_page_is_reported_and_not_scraped(crawl):
    pages = {
        "/item": "<h1>Good</h1>",
        "/item-wall": Reply("<h1 id=captcha>Human?</h1>", 403),
        "/item-once": lambda request: "<h1>Later</h1>" if request.earlier else "<h1 id=captcha>Human?</h1>",
    }
    with Site({"/": links(*pages), **pages}) as site:
        summary, records = crawl(site, {**TITLES, "blocked": "css('#captcha') != null"}, retries=1)
    assert sorted(record["title"] for record in records) == ["Good", "Later"]
    assert summary.failures == {"blocked": 1}


def test_a_sitemap_is_cut_at_its_limit(crawl):
    listing = lambda request: Reply(f"{request.origin}/item\n" * (limits.SITEMAP_URLS + 1), type="text/plain")  # noqa: E731
    with Site({"/": listing, "/item": "<h1>Listed</h1>"}) as site:
        summary, records = crawl(site, TITLES)
    assert records == titles("Listed")
    assert "only the first 50,000" in reasons_of(summary)


def nested(depth: int) -> dict:
    return {"do": "if", "test": "true", "steps": [nested(depth - 1)]} if depth else EMIT


@pytest.mark.parametrize(
    "keys",
    [
        {"description": "x" * limits.TEMPLATE_BYTES},
        {"script": [nested(limits.TEMPLATE_NESTING)]},
        {"seeds": [f"http://a.example/[0-{limits.SEEDS_PER_RANGE}]"]},
    ],
)
def test_a_template_beyond_a_limit_is_refused(keys, tmp_path):
    manager = ScraperManager(tmp_path / "webjig.db", connect=False)
    with pytest.raises(TemplateError, match="limit"):
        manager.check_templates({**TITLES, "seeds": [], **keys})


def test_no_way_leads_to_another_port_and_no_secret_is_kept(crawl, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_key", "hunter22")
    script = [extract(title="//h1", file={"css": "img::attr(src)", "download": True}), EMIT]
    keys = {"allow": ".", "headers": {"x-key": {"expr": "secret('key')"}}}
    with Site({"*": "<h1>Private</h1>"}) as other:
        named = f"http://localhost:{other.server_port}"
        pages = {
            "/item": "<h1>Good</h1>",
            "/item-moved": moved(f"{other.origin}/item"),
            "/item-refresh": f'<meta http-equiv=refresh content="0;url={named}/item">',
            "/item-file": f'<img src="{other.origin}/file">',
            "/item-echo": moved("/missing?key=hunter22"),
            "/item-bad": moved("odd:hunter22"),
        }
        with Site({"/": links(*pages, f"{named}/item-2"), "/robots.txt": moved(named), **pages}) as site:
            summary, records = crawl(site, template(*script, pattern="/item", **keys), log="pages.log")
    assert other.log == []
    assert [record["title"] for record in records if record["title"]] == ["Good"]
    assert "non-public address" in reasons_of(summary)
    assert site.log[-1].headers["x-key"] == "hunter22"
    assert "hunter22" not in repr(summary)
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter22" in path.read_bytes()] == []


def test_each_row_of_a_long_list_finds_its_neighbour(crawl):
    """Were the rows searched for every row, the page would be given up as stuck."""
    fields = {"a": "following-sibling::dd", "b": {"css": "~ dd"}, "c": {"expr": "css('~ dd')"}}
    script = [extract(rows={"css": "dt", "all": True, "fields": fields}), EMIT]
    with Site({"/": "<dl>" + "<dt>a<dd>b<dd>c<dd>d" * 10_000}) as site:
        _, records = crawl(site, template(*script, pattern="/$"))
    assert records == [{"rows": [dict.fromkeys("abc", "b")] * 10_000}]
