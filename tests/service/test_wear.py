import errno
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

from support.crawling import item_pages, template, titles, webjig
from webjig import ScraperManager
from webjig.fetch.http.connections import fetch_error
from webjig.monitor.health.outages import DOWN, kind_of_failure
from webjig.sinks import Sink, sink
from webjig.sinks.files import replacing
from webjig.store.results import outbox, reading

BATCHES = []


@sink("batches")
class Batches(Sink):
    def send(self, records, types):
        BATCHES.append([record["title"] for record in records])


def test_batches_are_bounded_by_size_and_lose_nothing(database_url, stack, serve, monkeypatch):
    for module in (outbox, reading):
        monkeypatch.setattr(module, "BATCH_CHARACTERS", 3000)
    sizes = [1] * 40 + [1000] * 8 + [9000, 1, 1]
    expected = sorted(f"{number} {'x' * size}" for number, size in enumerate(sizes))
    pages = item_pages(len(sizes)) | {f"/item/{title.split()[0]}": f"<h1>{title}</h1>" for title in expected}
    jig = stack.enter_context(ScraperManager(database_url, delay=0, workers=1))
    jig.templates.add(template(serve(pages).origin))
    jig.crawl()
    BATCHES.clear()
    jig.sinks.add("batches://")
    assert [report.backlog for report in jig.sinks.deliver()] == [0, 0]
    assert sorted(title for batch in BATCHES for title in batch) == expected
    assert all(sum(map(len, batch[:-1])) < 3000 for batch in BATCHES)
    assert len(BATCHES) <= 5
    assert titles(jig) == titles(jig, history=True) == expected
    assert sorted(record["title"] for record in jig.records.search("*:*", limit=100)) == expected


def test_many_hosts_fit_in_few_descriptors(jig, serve):
    sites = [serve(item_pages(1), f"127.0.2.{number}") for number in range(1, 81)]
    jig.templates.add(template(*(site.origin for site in sites)))
    crawl = ("crawl", "--delay", "0", "--workers", "1", "--retries", "0")
    webjig(*crawl, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert (len(titles(jig)), jig.runs.list()[0].failures) == (80, {})


def test_a_browser_s_network_error_means_that_the_site_is_down():
    assert kind_of_failure("network error") == DOWN


def test_a_lack_of_descriptors_is_not_blamed_on_the_host():
    failure = fetch_error(OSError(errno.EMFILE, "Too many open files"), "http://127.0.0.1/", 60)
    assert failure.retry and "this machine" in failure.reason
    assert kind_of_failure(failure.reason) != DOWN


KILLED = """
import os, signal, sys
from pathlib import Path
from webjig.sinks.files import replacing
if sys.argv[1] == "named":
    del os.O_TMPFILE
with replacing.replacing(Path("out.csv")) as file:
    file.write(b"half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_export_leaves_nothing_behind():
    Path("out.csv").write_text("old")
    for way, files in (("unnamed", 1), ("named", 2)):
        assert subprocess.run([sys.executable, "-c", KILLED, way]).returncode == -signal.SIGKILL
        assert (len(os.listdir()), Path("out.csv").read_text()) == (files, "old")
    with replacing.part_file(Path("out.csv")) as (_, slower):
        slower.write(b"last")
        with replacing.replacing(Path("out.csv")) as file:
            file.write(b"new")
        assert Path("out.csv").read_text() == "new"
    assert (os.listdir(), Path("out.csv").read_text()) == (["out.csv"], "last")
