"""How time and memory grow: with ten times the pages or the templates, and with five million URLs queued."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from servers import nginx
from shop import write_shop
from shop_runs import FULL_SPEED, HERE, WEBJIG, add_template, check, run, watched_crawl

QUEUED = 5_000_000


def measure() -> Iterator[tuple[str, str]]:
    (seconds, megabytes), (longer, larger) = _shop(10_000), _shop(100_000)
    yield (
        "ten times the pages",
        f"{longer / seconds:.1f} x the time ({longer:.0f} s),"
        f" {larger / megabytes:.2f} x the memory ({larger:.0f} MB)",
    )
    with tempfile.TemporaryDirectory() as shop:
        pages = write_shop(Path(shop), 20_000, 1)
        with nginx(Path(shop, "site")) as origin:
            few, many = (_among_templates(origin, Path(shop), count) for count in (50, 500))
            yield (
                "500 templates against 50",
                f"{many / few:.2f} x the time ({many:.1f} s, with compiling them)",
            )
            usual = _resumed(origin, Path(shop), pages, 1)[0]
            burdened, megabytes, resuming = _resumed(origin, Path(shop), pages, QUEUED)
    yield (
        f"{QUEUED:,} URLs queued",
        f"{usual / burdened:.0%} of the usual rate, {megabytes:.0f} MB; resumes in {resuming:.1f} s",
    )


def _shop(products: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        write_shop(Path(folder), products, 1)
        with nginx(Path(folder, "site")) as origin:
            add_template(origin, folder)
            cost = watched_crawl(*FULL_SPEED, folder=folder)
        check(run(WEBJIG, "export", folder=folder)[1], Path(folder, "truth.jsonl"))
    return cost


def _among_templates(origin: str, shop: Path, count: int) -> float:
    """The seconds that the shop takes when the other templates are for sections that it does not have."""
    own = json.loads((HERE / "shop-template.json").read_text())
    others = [
        own | {"name": f"other{n}", "url_pattern": rf"/section{n}/item/\d+", "seeds": []}
        for n in range(1, count)
    ]
    with tempfile.TemporaryDirectory() as folder:
        add_template(origin, folder)
        Path(folder, "others.json").write_text(json.dumps(others))
        run(WEBJIG, "template", "add", "others.json", folder=folder)
        seconds, _ = run(WEBJIG, "crawl", *FULL_SPEED, folder=folder)
        check(run(WEBJIG, "export", folder=folder)[1], shop / "truth.jsonl")
    return seconds


def _resumed(origin: str, shop: Path, pages: int, queued: int) -> tuple[float, float, float]:
    """Crawls the shop ahead of that many URLs: its seconds, the most megabytes, and the seconds to resume."""
    with tempfile.TemporaryDirectory() as folder:
        add_template(origin, folder)
        Path(folder, "seeds.csv").write_text(f"url,priority\n{origin}/later/[1-{queued}],-1\n")
        flags = (*FULL_SPEED, "--seeds", "seeds.csv", "--max-pages")
        _, seeding = watched_crawl(*flags, 1, folder=folder)
        began = time.perf_counter()
        run(WEBJIG, "crawl", *flags, 1, folder=folder)
        resuming = time.perf_counter() - began
        seconds, crawling = watched_crawl(*flags, pages + 500, folder=folder)
        check(run(WEBJIG, "export", folder=folder)[1], shop / "truth.jsonl")
    return seconds, max(seeding, crawling), resuming
