"""The shop benchmark: run.py [--products N]"""

import argparse
import tempfile
from pathlib import Path

from servers import nginx
from shop import write_shop
from shop_runs import FULL_SPEED, with_peer, with_webjig

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--products", type=int, default=10_000)
products = parser.parse_args().products
with tempfile.TemporaryDirectory() as folder:
    pages, truth = write_shop(Path(folder), products, 1), Path(folder, "truth.jsonl")
    with nginx(Path(folder, "site")) as origin:
        times = {
            "Scrapy": with_peer("with_scrapy", origin, truth),
            "webjig": with_webjig(origin, truth, *FULL_SPEED),
            "webjig, one worker": with_webjig(origin, truth, *FULL_SPEED, "--workers", "1"),
        }
for name, seconds in times.items():
    print(
        f"{name:20} {seconds:6.1f} s {pages / seconds:7,.0f} pages/s {times['Scrapy'] / seconds:5.1f} x Scrapy"
    )
