"""The `crawl` and `worker` commands."""

import signal
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from webjig.cli.common import (
    AllowAddresses,
    Concurrency,
    Db,
    Delay,
    MaxTime,
    Names,
    Params,
    PerHost,
    Plugins,
    Proxies,
    Retries,
    Timeout,
    UserAgent,
    open_manager,
    option,
    print_json,
    read_params,
    say,
)
from webjig.cli.progress import showing_progress

if TYPE_CHECKING:
    from webjig.crawl.reports.summary import Summary
    from webjig.manager.core import ScraperManager

commands = typer.Typer()


@commands.command("worker", help="Join a running crawl through a shared database.")
@commands.command()
def crawl(
    context: typer.Context,
    names: Names = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Start a new run instead of resuming an unfinished one.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and crawl each seed again when it is due.")
    ] = False,
    seeds: Annotated[
        Path | None, option("FILE", "More start URLs: one per line, or a CSV with a url column.")
    ] = None,
    param: Params = None,
    delay: Delay = None,
    per_host: PerHost = None,
    concurrency: Concurrency = None,
    workers: Annotated[int | None, option("N", "Worker processes (default: one per core).")] = None,
    max_pages: Annotated[
        int | None, option("N", "Stop after this many pages. The run can be resumed.")
    ] = None,
    max_time: MaxTime = None,
    timeout: Timeout = None,
    retries: Retries = None,
    user_agent: UserAgent = None,
    proxy: Proxies = None,
    allow_address: AllowAddresses = None,
    public_only: Annotated[
        bool, Option("--public-only", help="Refuse non-public addresses even in seeds.")
    ] = False,
    frontier: Annotated[
        str | None, option("KIND", "Where URLs are queued: sql, memory, redis://... or stomp://...")
    ] = None,
    node: Annotated[str | None, option("N/COUNT", "This node's number, with a stomp:// frontier.")] = None,
    queue: Annotated[
        str | None, option("POLICY", "Group URLs by host, ip, bucket, surt, domain or url-hash.")
    ] = None,
    dedupe: Annotated[
        str | None, option("FILTER", "Duplicate filter: database, set, hash, bloom or bloom-lossy.")
    ] = None,
    archive: Annotated[bool, Option("--archive", help="Keep the pages as WARC files, for `replay`.")] = False,
    archive_folder: Annotated[
        Path | None, option("FOLDER", "Where to keep WARC files (default: archive, beside the database).")
    ] = None,
    webhook: Annotated[str | None, option("URL", "POST any health alarms to this URL, as JSON.")] = None,
    solr: Annotated[
        list[str] | None, option("URL", "Send the records to this Solr core or collection.")
    ] = None,
    activemq: Annotated[
        list[str] | None, option("URL", "Send the records to stomp://HOST:PORT/queue/NAME.")
    ] = None,
    log: Annotated[Path | None, option("FILE", "Write a JSON line for each page to this file.")] = None,
    metrics_port: Annotated[int | None, option("N", "Serve Prometheus metrics on loopback.")] = None,
    as_json: Annotated[bool, Option("--json", help="Also print the summary as JSON.")] = False,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Crawl the named sets and templates, or all of them. An unfinished run is resumed."""
    settings = {
        "delay": delay,
        "per_host": per_host,
        "concurrency": concurrency,
        "workers": workers,
        "max_pages": max_pages,
        "max_time": max_time,
        "timeout": timeout,
        "retries": retries,
        "user_agent": user_agent,
        "proxy": proxy or None,
        "allow_addresses": allow_address or None,
        "public_only": public_only or None,
        "frontier": frontier,
        "node": node,
        "queue": queue,
        "dedupe": dedupe,
        "archive": archive or None,
        "archive_folder": archive_folder,
        "webhook": webhook,
        "solr": solr or None,
        "activemq": activemq or None,
        "log": log,
        "metrics_port": metrics_port,
    }
    with open_manager(db, plugin, connect=False, **settings) as manager:
        options = {"seeds": seeds, "params": read_params(param), "fresh": fresh, "watch": watch}
        summary, signals = run_crawl(manager, names or [], join=context.info_name == "worker", **options)
    if as_json:
        print_json(asdict(summary))
    raise typer.Exit(128 + signals[0] if signals else 0 if summary.ok else 1)


def run_crawl(manager: "ScraperManager", names: list[str], **options: Any) -> tuple["Summary", list[int]]:
    """Crawls with progress and a summary on standard error. Also gives the signals that stopped it."""
    signals: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        signals.append(number)
        handle.stop(now=len(signals) > 1)
        say("stopping now" if len(signals) > 1 else "finishing the pages in flight; Ctrl-C again stops now")

    with showing_progress() as show:
        handle = manager.start(*names, progress=show, **options)
        usual = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            summary = handle.wait()
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
    say(str(summary))
    return summary, signals
