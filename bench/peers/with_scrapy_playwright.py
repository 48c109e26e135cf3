"""The scripted shop in scrapy-playwright. Only the products go through the browser."""

import scrapy
from browser_job import BLOCKED, LAUNCH, at_once, out, record_of, seed
from scrapy.crawler import CrawlerProcess
from scrapy_playwright.page import PageMethod


class Shop(scrapy.Spider):
    name = "shop"
    start_urls = (seed,)

    def parse(self, response):
        for href in response.css("a.product::attr(href)").getall():
            meta = {
                "playwright": True,
                "playwright_page_goto_kwargs": {"wait_until": "commit"},
                "playwright_page_methods": [PageMethod("wait_for_selector", "h1", state="attached")],
            }
            yield response.follow(href, self.product, meta=meta)

    def product(self, response):
        yield record_of(response)


process = CrawlerProcess(
    {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": LAUNCH,
        "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": at_once,
        "PLAYWRIGHT_ABORT_REQUEST": lambda request: request.resource_type in BLOCKED,
        "CONCURRENT_REQUESTS": at_once,
        "CONCURRENT_REQUESTS_PER_DOMAIN": at_once,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "FEEDS": {out: {"format": "jsonlines", "overwrite": True, "encoding": "utf-8"}},
    }
)
process.crawl(Shop)
process.start()
