"""Time and memory on large inputs, through the command line. Linux only.

limits.py [WORD...]   tables of 10,000 and 100,000 rows, for the scripts whose names have a WORD
limits.py --browser   the memory of a browser crawl as it goes through 2,000 pages
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
WEBJIG = [sys.executable, "-m", "webjig"]
EMIT = {"do": "emit"}


def extract(**fields: Any) -> Json:
    return {"do": "extract", "fields": fields}


def each(css: str, **fields: Any) -> list[Json]:
    return [{"do": "loop", "css": css, "steps": [extract(**fields), EMIT]}]


SCRIPTS = {
    "css": each("tbody tr", name={"css": "td:nth-child(2)"}),
    "xpath": each("tbody tr", name="./td[2]", heading="//h1"),
    "nth-child": each("tr:nth-child(even)", name="./td[2]"),
    "following-sibling": each("tbody tr", name="following-sibling::tr/td[2]"),
    "+ sibling": each("tbody tr", name={"css": "+ tr > td"}),
    "table()": [extract(rows={"expr": "table('table')"}), EMIT],
    "all+fields": [extract(rows={"css": "tbody tr", "all": True, "fields": {"name": "./td[2]"}}), EMIT],
}


@contextmanager
def crawling(answer: Callable[[str], str], seed: str, **keys: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A running crawl of a loopback site that gives `answer(path)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = answer(self.path).encode() if self.path != "/robots.txt" else b""
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        seeds = [f"http://127.0.0.1:{server.server_port}{seed}"]
        Path(folder, "t.json").write_text(
            json.dumps({"name": "t", "url_pattern": ".", "seeds": seeds, **keys})
        )
        subprocess.run([*WEBJIG, "template", "add", "t.json"], cwd=folder, check=True, capture_output=True)
        command = [*WEBJIG, "crawl", "--delay", "0", "--workers", "1", "--per-host", "4"]
        with tempfile.TemporaryFile() as log:
            yield subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            log.seek(0)
            for line in log.read().decode().splitlines():
                if line.startswith(("  error", "  failed", "  reject", "Traceback")):
                    print(line)
        server.shutdown()


def measure_table(name: str, rows: int) -> None:
    cells = "".join(f"<tr><td>{n}<td>Part {n}<td>{n % 97}.50" for n in range(rows))
    page = f"<!doctype html><h1>Parts</h1><table><thead><tr><th>No<th>Name<th>Price<tbody>{cells}</table>"
    with crawling(lambda _path: page, "/", script=SCRIPTS[name]) as crawl:
        began = time.monotonic()
        usage = os.wait4(crawl.pid, 0)[2]
        print(
            f"{name:18} {rows:7,} rows {time.monotonic() - began:6.1f} s"
            f" {usage.ru_utime + usage.ru_stime:6.1f} s of CPU"
            f" {usage.ru_maxrss / 1024:5.0f} MB in the largest process",
            flush=True,
        )


def megabytes_of(process: int, program: str = "") -> float:
    """Of the process and all below it, or those of one program. Mapped files are left out: others share them."""
    total = 0.0
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{process}/status").read_text()
        if status.split()[1].startswith(program):
            total = int(status.split("RssAnon:")[1].split()[0]) / 1024
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(megabytes_of(int(child), program) for child in children.read_text().split())
    return total


def measure_browser(pages: int) -> None:
    seen: set[str] = set()

    def answer(path: str) -> str:
        seen.add(path)
        return f"<h1></h1><script>kept = Array(1e5).fill(1); document.querySelector('h1').append('{path}')</script>"

    with crawling(answer, f"/[1-{pages}]", fetch="browser", script=[extract(title="//h1"), EMIT]) as crawl:
        shown = 0
        while crawl.poll() is None:
            time.sleep(0.1)
            if shown + 200 <= len(seen) + 10:
                shown += 200
                total, python = megabytes_of(crawl.pid), megabytes_of(crawl.pid, "python")
                print(f"{len(seen):6,} pages {total:5.0f} MB, {python:3.0f} of them in Python", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--browser", action="store_true")
    arguments = parser.parse_args()
    if arguments.browser:
        measure_browser(2000)
    else:
        for script in SCRIPTS:
            if any(word in script for word in arguments.words or [""]):
                measure_table(script, 10_000)
                measure_table(script, 100_000)
