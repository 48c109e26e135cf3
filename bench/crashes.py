"""The 5,000-product shop, killed with SIGKILL five times: is every record there once, and at what cost?"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from servers import nginx
from shop import write_shop
from shop_runs import FULL_SPEED, WEBJIG, add_template, check, run

KILLS = 5


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        pages, log = write_shop(Path(folder), 5000, 1), Path(folder, "access.log")

        def requests() -> int:
            text = log.read_bytes()
            return text.count(b"\n") - text.count(b"/robots.txt")

        with nginx(Path(folder, "site"), log) as origin:
            add_template(origin, folder)
            for kill in range(1, KILLS + 1):
                crawl = subprocess.Popen(
                    [WEBJIG, "crawl", *FULL_SPEED], cwd=folder, stderr=subprocess.DEVNULL
                )
                while requests() < kill * pages // (KILLS + 1):
                    if crawl.poll() is not None:
                        raise SystemExit("the crawl ended before it was killed")
                    time.sleep(0.01)
                crawl.kill()
                crawl.wait()
            run(WEBJIG, "crawl", *FULL_SPEED, folder=folder)
        check(run(WEBJIG, "export", "--history", folder=folder)[1], Path(folder, "truth.jsonl"))
        yield (
            f"killed {KILLS} times",
            f"every record once; {requests() - pages} of {pages:,} pages fetched twice",
        )
