"""The commands that look at runs and steer them."""

from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer import Option

from webjig.cli.common import (
    AsJson,
    Db,
    Names,
    Plugins,
    open_manager,
    print_json,
    print_table,
    printable,
    say,
)
from webjig.cli.service.notify import print_notifications
from webjig.cli.service.schedules import print_schedules

commands = typer.Typer()


@commands.command()
def status(
    names: Names = None,
    earlier: Annotated[bool, Option("--all", help="Show earlier runs too.")] = False,
    as_json: AsJson = False,
    db: Db = None,
) -> None:
    """Show each crawl's latest run, the schedules and the sinks."""
    with open_manager(db) as manager:
        summaries, sinks = manager.runs.list(*names or (), earlier=earlier), manager.sinks.list()
        schedules, notifications = manager.schedules.list(), manager.notifications.list()
    if as_json:
        parts: dict[str, list[Any]] = {
            "runs": summaries,
            "sinks": sinks,
            "schedules": schedules,
            "notifications": notifications,
        }
        print_json({name: list(map(asdict, listed)) for name, listed in parts.items()})
        return
    for summary in summaries:
        print(printable(str(summary)), end="\n\n")
    if not summaries:
        say("nothing has been crawled yet")
    print_table(
        ["sink", "backlog", "refused", "error"], [[s.name, s.backlog, s.refused, s.error] for s in sinks]
    )
    if schedules:
        print()
        print_schedules(schedules)
    if notifications:
        print()
        print_notifications(notifications)


@commands.command()
def report(names: Names = None, as_json: AsJson = False, db: Db = None) -> None:
    """Count the latest run's pages by host, status and template."""
    with open_manager(db) as manager:
        reports = manager.runs.report(*names or ())
    for found in reports:
        if as_json:
            print_json(found)
            continue
        print(printable(f"Run {found['run']} of {found['name']}\n"))
        states = sorted({state for host in found["hosts"].values() for state in host["pages"]})
        print_table(
            ["host", *states],
            [[name, *(h["pages"].get(s, 0) for s in states)] for name, h in found["hosts"].items()],
        )
        print()
        print_table(["status", "pages"], found["statuses"].items())
        print()
        columns = ["pages", "records", "rejected", "errors"]
        print_table(
            ["template", *columns], [[name, *map(t.get, columns)] for name, t in found["templates"].items()]
        )
    if not reports:
        say("nothing has been crawled yet")


@commands.command()
def why(url: str, as_json: AsJson = False, plugin: Plugins = None, db: Db = None) -> None:
    """Show what happened to a URL, or which rule excluded it."""
    with open_manager(db, plugin) as manager:
        for found in manager.runs.why(url):
            if as_json:
                print_json(asdict(found))
            else:
                print(printable(str(found)))


@commands.command()
def rejects(
    names: Names = None,
    errors: Annotated[bool, Option("--errors", help="List the failed steps instead.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON lines, each with its whole record.")] = False,
    db: Db = None,
) -> None:
    """List the latest run's rejected records, with the reasons."""
    rows = []
    with open_manager(db) as manager:
        for reject in manager.runs.rejects(*names or (), errors=errors):
            if as_json:
                print_json(asdict(reject))
            else:
                rows.append([reject.url, reject.template, reject.field, reject.reason])
    if rows:
        print_table(["url", "template", "field", "reason"], rows)
    elif not as_json:
        say("there are none")


@commands.command()
def pause(names: Names = None, db: Db = None) -> None:
    """Pause a running crawl until `webjig resume`."""
    with open_manager(db) as manager:
        _tell("pausing", manager.runs.pause(*names or ()))


@commands.command()
def resume(names: Names = None, db: Db = None) -> None:
    """Resume a paused crawl."""
    with open_manager(db) as manager:
        _tell("resuming", manager.runs.resume(*names or ()))


@commands.command()
def stop(names: Names = None, db: Db = None) -> None:
    """End a running crawl once its pages in flight are done. `crawl` resumes it."""
    with open_manager(db) as manager:
        _tell("stopping", manager.runs.stop(*names or ()))


@commands.command()
def retry(names: Names = None, db: Db = None) -> None:
    """Queue the latest run's failed pages again. The next `crawl` fetches just those."""
    with open_manager(db) as manager:
        queued = manager.runs.retry(*names or ())
    for run, count in queued.items():
        say(f"run {run}: {count:,} failed page{'s' * (count != 1)} queued again, for `webjig crawl` to fetch")
    if not queued:
        say("there is no failed page to queue")


@commands.command()
def reset(names: Names = None, db: Db = None) -> None:
    """Make the next crawl download every page. Records are kept."""
    with open_manager(db) as manager:
        _tell("forgot the pages seen up to", manager.runs.reset(*names or ()))


def _tell(action: str, runs: list[int]) -> None:
    say("\n".join(f"{action} run {run}" for run in runs) or "nothing has been crawled yet")
