"""The 10,000-product shop against Scrapy. webjig's figures are the worst of three runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from servers import nginx
from shop import write_shop
from shop_runs import FULL_SPEED, with_peer, with_webjig

from support.services import ActiveMQ, Solr


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        pages, truth = write_shop(Path(folder), 10_000, 1), Path(folder, "truth.jsonl")
        with nginx(Path(folder, "site")) as origin:
            scrapy = with_peer("with_scrapy", origin, truth)

            def told(seconds: float) -> str:
                return f"{scrapy / seconds:.1f} x Scrapy ({seconds:.1f} s, {pages / seconds:,.0f} pages/s)"

            def webjig(*flags: str) -> str:
                return told(max(with_webjig(origin, truth, *FULL_SPEED, *flags) for _ in range(3)))

            yield "shop, Scrapy", told(scrapy)
            yield "shop, webjig", webjig()
            yield "shop, one worker", webjig("--workers", "1")
            with Solr() as solr, ActiveMQ() as broker:
                times = [
                    with_webjig(
                        origin, truth, *FULL_SPEED, "--solr", solr.new_core(), "--activemq", broker.url(name)
                    )
                    for name in "abc"
                ]
            yield "shop, with Solr and ActiveMQ on the same cores", told(max(times))
