"""Crawling the shop with webjig or a peer: the time from start to exit, with the records checked."""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).parent
WEBJIG = str(Path(sys.executable).with_name("webjig"))
FULL_SPEED = ("--delay", "0", "--per-host", "32", "--concurrency", "32")


def run(*command: object, folder: str) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - began, done.stdout


def check(lines: str, truth: Path) -> None:
    def canonical(text: str) -> list[str]:
        records = (json.loads(line) for line in text.split("\n") if line)
        fields = ({k: float(v) if k == "price" else v for k, v in r.items() if k[0] != "_"} for r in records)
        return sorted(json.dumps(record, sort_keys=True) for record in fields)

    if canonical(lines) != canonical(truth.read_text()):
        raise SystemExit(f"the records differ from {truth}")


def add_template(
    origin: str, folder: str, template: str = "shop-template.json", flags: tuple[str, ...] = ()
) -> None:
    Path(folder, "t.json").write_text((HERE / template).read_text().replace("http://127.0.0.1:8000", origin))
    run(WEBJIG, "template", "add", "t.json", *flags, folder=folder)


def children_of(process: int) -> list[int]:
    with suppress(OSError):
        lists = Path(f"/proc/{process}/task").glob("*/children")
        return [int(child) for each in lists for child in each.read_text().split()]
    return []


def megabytes_of(process: int) -> float:
    """Of the process and all below it, with shared pages counted once."""
    total = 0.0
    with suppress(OSError, IndexError):
        total = int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    return total + sum(map(megabytes_of, children_of(process)))


def watched_crawl(*flags: object, folder: str) -> tuple[float, float]:
    """Its seconds, and the most megabytes that all its processes had together."""
    began, most = time.perf_counter(), 0.0
    crawl = subprocess.Popen([WEBJIG, "crawl", *map(str, flags)], cwd=folder, stderr=subprocess.DEVNULL)
    ended = os.pidfd_open(crawl.pid)
    while not select.select([ended], [], [], 0.5)[0]:
        most = max(most, megabytes_of(crawl.pid))
    os.close(ended)
    if crawl.wait():
        raise SystemExit(f"the crawl with {flags} failed")
    return time.perf_counter() - began, most


def with_webjig(origin: str, truth: Path, *flags: str, template: str = "shop-template.json") -> float:
    with tempfile.TemporaryDirectory() as folder:
        add_template(origin, folder, template)
        seconds, _ = run(WEBJIG, "crawl", *flags, folder=folder)
        check(run(WEBJIG, "export", folder=folder)[1], truth)
    return seconds


def with_peer(name: str, origin: str, truth: Path, *arguments: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        peer = HERE / "peers" / f"{name}.py"
        seconds, _ = run(sys.executable, peer, f"{origin}/index.html", "out.jsonl", *arguments, folder=folder)
        check(Path(folder, "out.jsonl").read_text(), truth)
    return seconds
