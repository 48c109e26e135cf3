"""The scripted shop in Crawlee's PlaywrightCrawler, all in memory and with no fingerprints."""

import asyncio
import json

from browser_job import LAUNCH, at_once, out, record_of, seed
from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient
from parsel import Selector


async def main(file):
    crawler = PlaywrightCrawler(
        configuration=Configuration(log_level="WARNING"),
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=at_once, desired_concurrency=at_once, max_concurrency=at_once
        ),
        browser_launch_options=LAUNCH,
        fingerprint_generator=None,
        goto_options={"wait_until": "commit"},
    )

    @crawler.pre_navigation_hook
    async def block(context):
        await context.block_requests()  # images and fonts, by their file names

    @crawler.router.default_handler
    async def handle(context):
        await context.page.wait_for_selector("h1", state="attached")
        if "/product/" in context.request.url:
            file.write(
                json.dumps(record_of(Selector(await context.page.content())), ensure_ascii=False) + "\n"
            )
        else:
            await context.page.wait_for_load_state()
            await context.enqueue_links(selector="a.product")

    await crawler.run([seed])


with open(out, "w", encoding="utf-8") as output:
    asyncio.run(main(output))
