"""The `scrape` command."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from webjig.cli.authoring import Base, Headers, read_headers, say_findings
from webjig.cli.common import (
    AllowAddresses,
    Concurrency,
    Db,
    Delay,
    MaxTime,
    PerHost,
    Proxies,
    Retries,
    Timeout,
    UserAgent,
    open_manager,
    say,
)
from webjig.cli.crawl import run_crawl

commands = typer.Typer()


@commands.command()
def scrape(
    url: Annotated[str, Argument(help="The first page of a list, a JSON API, an article or a product.")],
    details: Annotated[bool, Option("--details", help="Add what each item's own page shows.")] = False,
    format: Annotated[str, Option("--format", help="jsonl, json, csv, xlsx or parquet.")] = "jsonl",
    save: Annotated[str | None, Option(metavar="NAME", help="Store the template under this name.")] = None,
    header: Headers = None,
    base: Base = None,
    delay: Delay = None,
    per_host: PerHost = None,
    concurrency: Concurrency = None,
    max_pages: Annotated[int | None, Option(metavar="N", help="Stop after this many pages.")] = None,
    max_time: MaxTime = None,
    timeout: Timeout = None,
    retries: Retries = None,
    user_agent: UserAgent = None,
    proxy: Proxies = None,
    allow_address: AllowAddresses = None,
    db: Db = None,
) -> None:
    """Find a page's list, follow it to its end, and print the records. It needs no template."""
    from webjig.manager.scrape import checked_format, scrape_job

    checked_format(format)
    settings = {
        "delay": delay,
        "per_host": per_host,
        "concurrency": concurrency,
        "max_pages": max_pages,
        "max_time": max_time,
        "timeout": timeout,
        "retries": retries,
        "user_agent": user_agent,
        "proxy": proxy or None,
        "allow_addresses": allow_address or None,
    }
    with (
        open_manager(db, connect=False) as owner,
        scrape_job(owner, url, details, save, base, read_headers(header), settings) as job,
    ):
        summary, signals = run_crawl(job.manager, [])
        scraped = job.result(summary)
    scraped.write(sys.stdout.buffer, format)
    sys.stdout.buffer.flush()
    say_findings(scraped.notes, scraped.confidence)
    if save:
        say(
            f"stored as {save}; `webjig crawl {save}` keeps its records, and `template show {save}` prints it"
        )
    raise typer.Exit(128 + signals[0] if signals else 0 if scraped.is_complete else 1)
