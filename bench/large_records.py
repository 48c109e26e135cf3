"""Crawls 210 records of 5 MB, indexes them and delivers them to a sink, and prints the peak memory.

python bench/large_records.py [RECORDS] [HOSTS]
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.crawling import EMIT, WEBJIG, children_of, extract, template
from support.loopback import Site

SINK = """
from webjig.sinks import Sink, sink


@sink("count")
class Counting(Sink):
    def send(self, records, types):
        with open("delivered", "a") as file:
            file.write("." * len(records))
"""


def resident_bytes(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
    except OSError:
        return 0
    return own + sum(map(resident_bytes, children_of(pid)))


def measure(folder: str, *arguments: str) -> None:
    peak, before = 0, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with subprocess.Popen([WEBJIG, *arguments], cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.2)
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    print(
        f"{arguments[0]}: status {process.returncode}, peak {peak / 1e6:,.0f} MB, {seconds:.0f} CPU s",
        flush=True,
    )


def main(count: int = 210, hosts: int = 1) -> None:
    words = [f"word{number}" for number in range(20_000)]
    text = " ".join(random.Random(1).choices(words, k=530_000))
    pages = {"*": lambda request: f"<h1>{request.path}</h1><p>{request.path} {text}</p>", "/robots.txt": ""}
    with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        sites = [stack.enter_context(Site(pages, f"127.0.1.{number + 1}")) for number in range(hosts)]
        seeds = [f"{sites[number % hosts].origin}/item/{number}" for number in range(count)]
        body = template(*seeds, script=[extract(title="//h1", text="//p"), EMIT])
        Path(folder, "items.json").write_text(json.dumps(body))
        Path(folder, "counting.py").write_text(SINK)
        subprocess.run([WEBJIG, "template", "add", "items.json"], cwd=folder, check=True)
        measure(folder, "crawl", "--delay", "0", "--workers", "2")
        subprocess.run([WEBJIG, "sink", "add", "count://", "--plugin", "counting.py"], cwd=folder, check=True)
        measure(folder, "deliver", "--plugin", "counting.py")
        print(len(Path(folder, "delivered").read_text()), "records delivered")
        measure(folder, "export")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
