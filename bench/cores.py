"""What more cores could give: all the CPU time of a one-worker crawl, over that of the busiest process of many."""

import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from servers import hosts, nginx
from shop import write_shop
from shop_runs import HERE, WEBJIG, children_of, run

HOSTS, PRODUCTS = 32, 1000
ROLES = {
    "worker.main": "busiest worker",
    "commit.process": "commits",
    "writer_process": "search index",
    WEBJIG: "coordinator",
}


def measure(products: int = PRODUCTS) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        write_shop(Path(folder), products, 1)
        with nginx(Path(folder, "site"), host_count=HOSTS) as origin:
            total, _ = _crawl(origin, products, 1)
            for workers in (8, 16):
                busiest = _crawl(origin, products, workers)[1]
                each = ", ".join(f"{role} {seconds:.1f} s" for role, seconds in busiest.items())
                yield (
                    f"{HOSTS} hosts, {workers} workers",
                    f"{total / max(busiest.values()):.1f} x one core ({total:.0f} s with one worker; {each})",
                )


def _crawl(origin: str, products: int, workers: int) -> tuple[float, dict[str, float]]:
    """The CPU seconds of all processes, and of the busiest in each role."""
    template, port = json.loads((HERE / "shop-template.json").read_text()), origin.rpartition(":")[2]
    template["seeds"] = [f"http://{host}:{port}/index.html" for host in hosts(HOSTS)]
    template["script"][0]["fields"]["url"], template["key"] = {"expr": "url"}, ["url"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.json").write_text(json.dumps(template))
        run(WEBJIG, "template", "add", "t.json", folder=folder)
        flags = f"--delay 0 --per-host 8 --concurrency 128 --workers {workers}".split()
        before, seconds = _children_seconds(), {}
        crawl = subprocess.Popen([WEBJIG, "crawl", *flags], cwd=folder, stderr=subprocess.DEVNULL)
        while crawl.poll() is None:
            for pid in (crawl.pid, *children_of(crawl.pid)):
                with suppress(OSError):
                    command = Path(f"/proc/{pid}/cmdline").read_text()
                    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                    role = next((role for module, role in ROLES.items() if module in command), None)
                    if role:  # one that is ending has no command any more
                        used = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
                        seconds[role] = max(used, seconds.get(role, 0))
            time.sleep(0.1)
        total = _children_seconds() - before
        if crawl.returncode or run(WEBJIG, "export", folder=folder)[1].count("\n") != HOSTS * products:
            raise SystemExit(f"the crawl with {workers} workers has not stored every product")
    return total, seconds


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
