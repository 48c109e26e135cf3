"""Starting, watching and resuming runs in Chromium."""

import os
import signal
import threading

import pytest
from playwright.sync_api import expect

from support.crawling import EMIT, children_of, extract, is_alive, links, template
from support.loopback import Reply
from support.screens import answer, go, has_heading, press, sees
from webjig import UsageError
from webjig.manager.studio_backend.core import StudioBackend


def agents(site):
    return {request.headers["user-agent"] for request in site.log}


def test_a_bad_run_says_so_and_lists_all_that_went_wrong(tab, jig, serve):
    items = {f"/item/{n}": f"<p>Nameless {n}</p>" for n in range(52)} | {"/item/good": "<h1>Good</h1>"}
    front = links(*items, *(f"/missing/{n}" for n in range(60)), "/private/1")
    robots = Reply("User-agent: *\nDisallow: /private", type="text/plain")
    site = serve({"/": front, "/robots.txt": robots, **items})
    jig.templates.add(
        template(site.origin, script=[extract(note="//p", title={"css": "h1", "required": True}), EMIT])
    )
    jig.crawl()

    go(tab, "runs/1")
    has_heading(tab, "#1 mostly failed")
    expect(tab.get_by_role("img", name="Pages queued: from 1 to 0")).to_be_visible()
    sees(tab, "60 of 114 pages failed")
    press(tab, "See which")
    press(tab, "Next")
    sees(tab, "51–60 of 60")
    sees(tab, "/missing/59")
    press(tab, "See them")
    sees(tab, "/private/1")
    press(tab, "See why")
    sees(tab, "1–50 of 52")
    press(tab, "Next")
    expect(tab.get_by_role("cell", name="note Nameless")).to_have_count(2)

    assert [(site.outcome, site.last_success) for site in StudioBackend(jig).sites()] == [
        ("mostly failed", None)
    ]

    jig.crawl(max_pages=1)
    go(tab, "runs/1")
    expect(tab.get_by_role("button", name="Retry the failed pages")).to_have_count(0)
    with pytest.raises(UsageError, match="run 2 has followed it"):
        jig.runs.retry(1)
    assert jig.runs.get(1).pages["failed"] == 60
    assert [jig.records.search(run=run).total for run in (1, 2)] == [1, 0]


def test_a_run_keeps_its_settings_and_an_old_revision_resumes_only_when_asked(tab, jig, serve):
    is_up, may_answer = threading.Event(), threading.Event()
    pages = {
        "/": links("/item/slow", "/item/flaky"),
        "/item/slow": lambda _: may_answer.wait(120) and "<h1>Slow</h1>",
        "/item/flaky": lambda _: "<h1>Flaky</h1>" if is_up.is_set() else Reply("", 404),
    }
    site = serve(pages)
    body = template(site.origin + "/?shelf={shelf}")
    jig.templates.add(body)
    kept = {"delay": 0.05, "user_agent": "careful/1", "sites": {"shop.example": {"delay": 9}}}
    jig.crawl("items", params={"shelf": "top"}, max_pages=1, **kept)
    jig.templates.add(body | {"description": "mended"})

    go(tab, "runs/1")
    has_heading(tab, "#1 stopped")
    sees(tab, "It runs revision 1 of items, which is now at revision 2")
    go(tab, "home")
    tab.get_by_role("button", name="Crawl 127.0.0.1").click()
    sees(tab.get_by_role("dialog"), "items: revision 1 in the run, revision 2 now")
    others = set(children_of(os.getpid()))
    answer(tab, "Begin anew")
    has_heading(tab, "#2 running")
    sees(tab, "items revision 2 · delay 0.05 s · user agent careful/1 · shelf=top")

    (crawl,) = filter(is_alive, set(children_of(os.getpid())) - others)
    os.killpg(crawl, signal.SIGKILL)
    has_heading(tab, "#2 killed")
    press(tab, "See its log")
    sees(tab, "The process was killed")

    press(tab, "Resume")
    has_heading(tab, "#2 running")
    tab.get_by_role("tab", name="Templates").click()
    tab.get_by_role("cell", name="2").first.click()  # a table with the focus in it goes on changing
    may_answer.set()
    expect(tab.locator("tbody td").nth(3)).to_have_text("1")
    has_heading(tab, "#2 partly failed")
    expect(tab.locator(".scrolling")).to_be_focused()

    is_up.set()
    press(tab, "Retry the failed pages")
    has_heading(tab, "#2 finished")
    assert agents(site) == {"careful/1"}
    first, second = map(StudioBackend(jig).run, (1, 2))
    assert (second.names, second.params, second.settings) == (first.names, first.params, first.settings)


def test_a_crawl_is_never_faster_than_the_last_of_any_of_its_templates(jig, serve):
    site = serve({"/": ""})
    jig.templates.add(template(site.origin, name="slow"), template(site.origin, name="quick"))
    jig.crawl("slow", delay=0.2, per_host=1)
    jig.crawl("quick", per_host=8)
    settings = {names: StudioBackend(jig).next_crawl(*names).settings for names in ((), ("quick",))}
    assert [(own["delay"], own["per_host"]) for own in settings.values()] == [(0.2, 1), (0, 8)]
