"""A large run's commits move to a process. Here they move after a few pages, while the site holds the others."""

import logging
import os
import resource
import signal
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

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
)
from support.loopback import Reply
from support.services import wait_until
from webjig.crawl.commit import offloading, process
from webjig.crawl.commit.batch import Batch
from webjig.crawl.commit.process import CommitProcess
from webjig.plugin import url_taken

WAIT = 100
PATIENT = {"workers": 4, "timeout": 2 * WAIT}


class Move(logging.Handler):
    """Learns from the log when the commits have moved, and to which process."""

    def __init__(self):
        super().__init__()
        self.made = threading.Event()

    def emit(self, record):
        if record.msg == "process %d commits for run %d":
            self.pid = record.args[0]
            self.made.set()

    def hold(self, page):
        """Gives a page that is answered only after the move."""
        return lambda request: self.made.wait(WAIT) and (page(request) if callable(page) else page)


@pytest.fixture
def move(monkeypatch, caplog, stack):
    monkeypatch.setattr(offloading, "PAGES_BEFORE_PROCESS", 1)
    caplog.set_level(logging.DEBUG, "webjig")
    logging.getLogger("webjig").addHandler(handler := Move())
    stack.callback(logging.getLogger("webjig").removeHandler, handler)
    return handler


def test_retries_new_sites_archives_and_later_passes_work_as_before_the_move(jig, serve, move):
    def item(request):
        if request.path == "/item/3" and not request.earlier:
            return Reply("", 503)
        if request.headers["If-None-Match"] and request.path != "/item/4":
            return Reply("", 304)
        return Reply(
            f"<h1>{request.path[6:]}{'!' * (request.path == '/item/4') * request.earlier}</h1>",
            headers={"ETag": '"1"'},
        )

    pages = dict.fromkeys(item_pages(40), move.hold(item)) | {"/": item_pages(40)["/"]}
    other = serve({"/": links("/item/40"), "/item/40": item}, "127.0.0.2")
    site = serve(pages | {"/moved": move.hold(Reply("", 301, headers={"Location": other.origin}))})
    jig.templates.add(template(site.origin, f"{site.origin}/moved"))
    settings = PATIENT | {"archive": True, "allow_addresses": ["127.0.0.2"]}
    summary = jig.crawl(**settings)
    assert (summary.records["new"], summary.failures) == (41, {})
    assert {path for path, count in Counter(paths(site)).items() if count > 1} == {"/item/3"}
    assert titles(jig) == sorted(map(str, range(41)))
    assert jig.replay("items").counts["unchanged"] == 41
    assert not is_alive(move.pid)

    move.made.clear()
    pages.update({"/item/5": move.hold(Reply("", 410))})
    site.pages.update(pages)
    summary = jig.crawl(**settings)
    assert move.made.is_set()
    assert [summary.records[count] for count in ("changed", "unchanged", "total")] == [1, 39, 40]
    assert summary.pages["unchanged"] == 39


def test_a_link_raises_the_priority_of_a_page_that_the_coordinator_holds(jig, serve, move):
    site = serve({"/": links("/list", "/a", "/b", "/c"), "/list": move.hold(links("/c")), "*": ""})
    follow = [{"do": "follow", "css": "a", "priority": "HIGH"}]
    jig.templates.add(template(site.origin, script=follow, pattern="/list", links="site"))
    jig.crawl(concurrency=1, **PATIENT)
    assert paths(site) == ["/", "/list", "/c", "/a", "/b"]


def test_a_priority_that_rises_in_flight_passes_to_the_target_of_a_redirect(jig, serve, move):
    def redirect(request):
        wait_until(lambda: titles(jig), seconds=WAIT)  # the list has been committed
        return Reply("", 302, headers={"Location": "/target"})

    rest = [f"/{number}" for number in range(8)]
    pages = {"/": links("/list", "/old", *rest, "/target"), "/old": redirect, "*": ""}
    site = serve(pages | {"/list": move.hold("<h1>list</h1>" + links("/old"))})
    # So that the pages behind the two stay queued, they wait until the redirect has been answered.
    site.pages.update(dict.fromkeys(rest, lambda _: wait_until(lambda: has_redirect(), seconds=WAIT) and ""))
    script = [extract(title="//h1"), EMIT, {"do": "follow", "css": "a", "priority": "HIGH"}]
    jig.templates.add(template(site.origin, script=script, pattern="/list", links="site"))
    jig.crawl(per_host=2, **PATIENT)
    assert paths(site).index("/target") < paths(site).index("/7")


def has_redirect():
    with closing(sqlite3.connect("webjig.db")) as connection:
        return connection.execute("SELECT 1 FROM pages WHERE state = 'redirected'").fetchone()


def test_a_shorter_path_to_a_page_in_flight_is_not_lost_in_the_move(jig, serve, move, monkeypatch):
    monkeypatch.setattr(offloading, "PAGES_BEFORE_PROCESS", 4)
    pages = {"/": links("/short", "/a"), "/a": links("/b"), "/b": links("/list"), "/item": "<h1>found</h1>"}
    site = serve(pages | {"/list": move.hold(links("/item"))})
    site.pages["/short"] = lambda _: wait_until(lambda: "/list" in site.hits, seconds=WAIT) and links("/list")
    jig.templates.add(template(site.origin, max_depth=3))
    jig.crawl(**PATIENT)
    assert (titles(jig), site.hits["/list"]) == (["found"], 1)


def kill(pid, monkeypatch):
    os.kill(pid, signal.SIGKILL)


def kill_after_its_next_commit(pid, monkeypatch):
    commit = CommitProcess.commit

    def commit_and_lose_the_answer(process, batch):
        committed = commit(process, batch)
        if not batch.finished:
            return committed
        kill(pid, monkeypatch)
        return commit(process, Batch())

    monkeypatch.setattr(CommitProcess, "commit", commit_and_lose_the_answer)


def fill_its_disk(pid, monkeypatch):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (kill, "it has died"),
        (kill_after_its_next_commit, "it has died"),
        (fill_its_disk, "can't use the database"),
    ],
)
def test_losing_the_process_repeats_no_request(jig, serve, move, caplog, monkeypatch, mishap, cause):
    def item(request):
        number = int(request.path[6:])
        if number == 20:
            mishap(move.pid, monkeypatch)
        return f"<h1>{number}</h1>" + links(*[f"/item/{number + 40}"] * (number < 40))

    site = serve({"/": item_pages(40)["/"], "*": move.hold(item), "/robots.txt": ""})
    jig.templates.add(template(site.origin))
    summary = jig.crawl(**PATIENT)
    assert (summary.records["new"], summary.pages["fetched"], len(paths(site))) == (80, 81, 81)
    assert titles(jig, history=True) == sorted(map(str, range(80)))
    assert f"run 1 goes on without its commit process: {cause}" in caplog.text


def test_commits_stay_in_the_coordinator_if_the_process_dies_as_it_starts(
    jig, serve, move, caplog, monkeypatch
):
    def item(request):
        wait_until(lambda: "goes on without its commit process: it has died" in caplog.text, seconds=WAIT)
        return "<h1>found</h1>"

    monkeypatch.setattr(process, "start_child", lambda *arguments: subprocess.Popen(["false"]))
    jig.templates.add(template(serve({"/": links("/item"), "/item": item}).origin))
    assert jig.crawl(**PATIENT).records["new"] == 1


def commit_processes(parent):
    found = []
    for pid in children_of(parent):
        with suppress(OSError):  # it has ended
            found += [pid] * (b"commit.process" in Path(f"/proc/{pid}/cmdline").read_bytes())
    return found


@pytest.mark.parametrize(
    ("settings", "has_hook", "expected"),
    [
        ({}, False, 1),
        ({}, True, 0),
        ({"workers": 3}, False, 0),
        ({"frontier": "memory"}, False, 0),
        ({"dedupe": "set"}, False, 0),
    ],
)
def test_commits_stay_in_the_coordinator_when_they_need_it(
    jig, serve, move, stack, settings, has_hook, expected
):
    site = serve({"/": links("/item"), "/item": lambda _: f"<h1>{len(commit_processes(os.getpid()))}</h1>"})
    if has_hook:
        stack.callback(url_taken.remove, url_taken(lambda candidate: None))
    jig.templates.add(template(site.origin))
    jig.crawl(**PATIENT | settings)
    assert titles(jig) == [str(expected)]


EARLY_MOVE = """
import logging
from webjig.crawl.commit import offloading

offloading.PAGES_BEFORE_PROCESS = 1
handler = logging.FileHandler("debug.log")
logging.getLogger("webjig").addHandler(handler)
logging.getLogger("webjig").setLevel(logging.DEBUG)
"""


def test_a_killed_crawl_takes_its_commit_process_with_it_and_loses_nothing(jig, serve):
    Path("early.py").write_text(EARLY_MOVE)
    has_moved, is_killed = threading.Event(), threading.Event()

    def item(request):
        (has_moved if int(request.path[6:]) < 100 else is_killed).wait(WAIT)
        return f"<h1>{request.path[6:]}</h1>"

    site = serve({"/": item_pages(200)["/"], "*": item, "/robots.txt": ""})
    jig.templates.add(template(site.origin))
    with start_webjig(
        "crawl", "--delay", 0, "--workers", 4, "--timeout", 2 * WAIT, "--plugin", "early.py"
    ) as crawl:
        try:
            log = Path("debug.log")
            wait_until(lambda: log.exists() and "commits for run 1" in log.read_text(), "the move", WAIT)
            has_moved.set()
            wait_until(lambda: len(titles(jig)) == 100, "the commits", WAIT)
            [committing] = commit_processes(crawl.pid)
            os.kill(committing, signal.SIGSTOP)  # so that it can't notice the closed pipe
        finally:
            crawl.kill()
            crawl.wait()
            is_killed.set()
    wait_until(lambda: not is_alive(committing), "its end", WAIT)
    assert jig.crawl().records["new"] == 200
    assert all(site.hits[f"/item/{number}"] == 1 for number in range(100))
