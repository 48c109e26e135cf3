"""The `crawl` and `worker` commands."""

import signal
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from webjig.cli.common import (
    AllowAddresses,
    Db,
    Names,
    Params,
    Plugins,
    open_manager,
    print_json,
    read_params,
    say,
)
from webjig.cli.progress import showing_progress

if TYPE_CHECKING:
    from webjig.crawl.reports.summary import Summary
    from webjig.manager.core import ScraperManager

commands = typer.Typer()


def _option(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description, show_default=False)


@commands.command("worker", help="Join a crawl on a shared database, and take a share of its hosts.")
@commands.command()
def crawl(
    context: typer.Context,
    names: Names = None,
    fresh: Annotated[bool, Option("--fresh", help="Start a new pass, although a run is unfinished.")] = False,
    watch: Annotated[
        bool, Option("--watch", help="Stay up, and crawl each seed again when it is due.")
    ] = False,
    seeds: Annotated[Path | None, _option("FILE", "More seeds: a list, or a CSV with a url column.")] = None,
    param: Params = None,
    delay: Annotated[float | None, _option("SECONDS", "Between requests to a host (0.5).")] = None,
    per_host: Annotated[int | None, _option("N", "The most requests open to a host (2).")] = None,
    concurrency: Annotated[int | None, _option("N", "The most requests open in all (64).")] = None,
    workers: Annotated[int | None, _option("N", "Worker processes (one a core, up to 4).")] = None,
    max_pages: Annotated[
        int | None, _option("N", "Stop after so many pages; the run can be resumed.")
    ] = None,
    max_time: Annotated[str | None, _option("TIME", "Stop after so long, such as 90 or 15m.")] = None,
    timeout: Annotated[float | None, _option("SECONDS", "For a whole request (60).")] = None,
    retries: Annotated[int | None, _option("N", "Of a failure that may pass (3).")] = None,
    user_agent: Annotated[str | None, _option("TEXT", "By default webjig/VERSION.")] = None,
    proxy: Annotated[
        list[str] | None, _option("URL", "An HTTP or SOCKS proxy; repeat it for several. Or env.")
    ] = None,
    allow_address: AllowAddresses = None,
    public_only: Annotated[
        bool, Option("--public-only", help="Refuse non-public addresses even in seeds.")
    ] = False,
    frontier: Annotated[str | None, _option("KIND", "sql, memory, redis://... or stomp://...")] = None,
    node: Annotated[str | None, _option("N/COUNT", "Which node of a run that a broker routes.")] = None,
    queue: Annotated[str | None, _option("POLICY", "host, ip, bucket, surt, domain or url-hash.")] = None,
    dedupe: Annotated[str | None, _option("FILTER", "database, set, hash, bloom or bloom-lossy.")] = None,
    archive: Annotated[bool, Option("--archive", help="Keep the pages as WARC files, for `replay`.")] = False,
    archive_folder: Annotated[
        Path | None, _option("FOLDER", "By default archive, beside a SQLite file.")
    ] = None,
    webhook: Annotated[str | None, _option("URL", "Is sent the alarms, if a site has changed.")] = None,
    solr: Annotated[list[str] | None, _option("URL", "A core or collection to send the records to.")] = None,
    activemq: Annotated[list[str] | None, _option("URL", "As in stomp://HOST:PORT/queue/NAME.")] = None,
    log: Annotated[Path | None, _option("FILE", "Gets a JSON line for each page.")] = None,
    metrics_port: Annotated[int | None, _option("N", "Serve Prometheus metrics on loopback.")] = None,
    as_json: Annotated[bool, Option("--json", help="Also print the summary as JSON.")] = False,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Crawl those sets and templates, or all. Resumes their unfinished run, else starts a new pass."""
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
