"""The `health` and `replay` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from webjig.manager.health import TemplateHealth
    from webjig.store.results.changes import Change

commands = typer.Typer()


@commands.command()
def health(
    names: Names = None,
    accept: Annotated[
        bool,
        Option(
            "--accept",
            help="Accept the last crawl's results: store held changes, and mark missing records gone.",
        ),
    ] = False,
    webhook: Annotated[
        str | None, Option(metavar="URL", help="POST any alarms to this URL, as JSON.")
    ] = None,
    as_json: AsJson = False,
    db: Db = None,
) -> None:
    """Check that each site can be read and still fits its template. Exits with 1 on an alarm."""
    with open_manager(db, webhook=webhook) as manager:
        for name in manager.health.accept(*names or ()) if accept else ():
            say(f"accepted the last pass of {name}")
        reports = manager.health.list(*names or ())
    for report in reports:
        if as_json:
            print_json(asdict(report))
        else:
            _print_health(report)
    alarms = [alarm for report in reports if report.state == "broken" for alarm in report.alarms]
    if alarms and webhook:
        from webjig.monitor.health.webhook import call_webhook

        call_webhook(webhook, alarms)
    if alarms:
        from webjig.monitor.health.advice import advice_on

        say("\n".join(advice_on(alarms)))
    elif not reports:
        say("no crawl has finished yet")
    raise typer.Exit(1 if alarms else 0)


def _print_health(report: "TemplateHealth") -> None:
    counts = f"{report.pages:,} pages, {report.records:,} records, {report.rejects:,} rejects"
    changes = report.held - report.missing
    held = f", {changes:,} changes held" * bool(
        changes
    ) + f", {report.missing:,} missing records held" * bool(report.missing)
    print(printable(f"{report.template}: {report.state} in run {report.run}: {counts}{held}"))
    for alarm in report.alarms if report.state == "broken" else ():
        print(
            printable("\n    ".join([f"  BROKEN {alarm.field or alarm.kind}: {alarm.message}", *alarm.urls]))
        )
    for warning in report.warnings:
        print(printable(f"  warning {warning}"))
    if report.fields and report.state != "broken":
        print_table(
            ["field", "filled", "kind"],
            [[name, f"{own.fill_rate:.0%}", own.kind] for name, own in report.fields.items()],
        )
    print()


@commands.command()
def replay(
    names: Names = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print what would change, and store nothing.")] = False,
    workers: Annotated[
        int | None, Option(metavar="N", help="Worker processes (default: one per core).")
    ] = None,
    archive_folder: Annotated[Path | None, Option(metavar="FOLDER")] = None,
    as_json: Annotated[bool, Option("--json", help="Print each change as a JSON line.")] = False,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Run the current templates on the archived pages, offline."""
    from webjig.language.records.values import json_text

    def show(change: "Change") -> None:
        if as_json:
            print_json(vars(change))
            return
        shown = (
            f"{name}: {json_text(own['old']):.80} -> {json_text(own['new']):.80}"
            for name, own in change.fields.items()
        )
        print(printable(f"{change.change} {change.record['_url']} {'; '.join(shown)}".rstrip()))

    with open_manager(db, plugin, workers=workers, archive_folder=archive_folder) as manager:
        report = manager.replay(*names or (), dry_run=dry_run, on_change=show if dry_run or as_json else None)
    say(str(report))
    raise typer.Exit(0 if report.ok else 1)
