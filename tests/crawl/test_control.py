import json
import signal
import threading
import time
from pathlib import Path
from urllib.request import urlopen

import pytest

from support.crawling import item_pages, json_lines, paths, start_webjig, template, titles, webjig
from support.services import free_port, wait_until
from webjig import BusyError, ScraperManager


def test_pause_resume_and_stop_from_another_terminal(jig, serve):
    site, port = serve(item_pages(2000)), free_port()
    jig.templates.add(template(site.origin))
    crawl = jig.start(delay=0.02, metrics_port=port)
    wait_until(lambda: len(site.log) > 5)
    assert "already running" in webjig("crawl", status=1).stderr
    with pytest.raises(BusyError):
        jig.runs.reset()
    webjig("pause")

    def metrics():
        with urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
            return reply.read().decode()

    wait_until(lambda: 'webjig_is_paused{crawl="all templates"} 1.0' in metrics())
    wait_until(lambda: 'webjig_in_flight{crawl="all templates"} 0.0' in metrics())
    wait_until(lambda: f'webjig_pages_total{{crawl="all templates"}} {len(paths(site))}.0' in metrics())
    paused_at = len(site.log)
    assert json_lines(webjig("status", "--json"))[0]["runs"][0]["state"] == "paused"
    assert len(site.log) == paused_at
    webjig("resume")
    wait_until(lambda: len(site.log) > paused_at + 5)
    webjig("stop", "items")
    assert (crawl.wait().stopped_by, jig.runs.list()[0].state) == ("stopped", "unfinished")
    assert "no such crawl is running" in webjig("stop", status=1).stderr
    assert jig.crawl(max_time=0.5, delay=0.02).stopped_by == "max_time"
    assert jig.crawl().records["new"] == 2000
    assert len(paths(site)) == 2001


@pytest.mark.parametrize(("presses", "kept"), [(1, 2), (2, 0)])
def test_ctrl_c_once_finishes_the_pages_in_flight_and_twice_stops_now(jig, serve, presses, kept):
    release = threading.Event()
    site = serve(
        {"/robots.txt": "", "/": item_pages(6)["/"], "*": lambda r: release.wait(60) and f"<h1>{r.path}</h1>"}
    )
    jig.templates.add(template(site.origin))
    crawl = start_webjig("crawl", "--delay", 0)
    wait_until(lambda: len(paths(site)) == 3)
    for words in ("finishing the pages in flight", "stopping now")[:presses]:
        crawl.send_signal(signal.SIGINT)
        wait_until(lambda words=words: words in crawl.stderr.readline())
    if presses == 1:
        time.sleep(0.5)
        release.set()
    assert "Run the same command again to resume" in crawl.stderr.read()
    assert (crawl.wait(), len(titles(jig))) == (130, kept)
    release.set()
    assert jig.crawl().records["new"] == 6


def test_several_runs_share_a_database_and_even_their_records(database_url, serve):
    site = serve(item_pages(300))
    with ScraperManager(database_url, delay=0, workers=1, per_host=8) as jig:
        model = {"name": "Item", "key": ["title"], "fields": {"title": "string"}}
        jig.models.add(model)
        jig.templates.add([template(site.origin, name=name, model="Item") for name in ("a", "b", "c")])
        summaries = [crawl.wait() for crawl in [jig.start(name) for name in ("a", "b", "c")]]
        assert [(each.pages["fetched"], each.records["total"]) for each in summaries] == [(301, 300)] * 3
        assert sum(each.records["new"] for each in summaries) == len(titles(jig, history=True)) == 300


def test_the_crawl_log_and_the_report(jig, serve):
    site = serve(item_pages(2))
    del site.pages["/item/1"]
    jig.templates.add(template(site.origin))
    jig.crawl(log="crawl.jsonl")
    logged = {line["url"]: line for line in map(json.loads, Path("crawl.jsonl").read_text().splitlines())}
    assert [(line["state"], line["status"], line["records"]) for _, line in sorted(logged.items())] == [
        ("done", 200, 0),
        ("done", 200, 1),
        ("failed", 404, 0),
    ]
    (report,) = json_lines(webjig("report", "--json"))
    assert report["hosts"]["127.0.0.1"]["pages"] == {"done": 2, "failed": 1}
    assert report["statuses"] == {"200": 2, "404": 1}
    assert report["templates"] == {"items": {"pages": 1, "records": 1, "rejected": 0, "errors": 0}}
    assert "127.0.0.1" in webjig("report", "items").stdout
