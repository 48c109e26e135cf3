"""The `template sync` command."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from webjig.cli.common import AsJson, Db, Plugins, open_manager, print_json, printable, say
from webjig.cli.templates import Accept
from webjig.errors import SamplesChanged

commands = typer.Typer()


@commands.command()
def sync(
    folder: Path,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would change, and store nothing.")] = False,
    accept: Accept = False,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Identifies the folder, if its path changes between syncs."),
    ] = None,
    as_json: AsJson = False,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Make the stored templates, models and lookup tables match a folder."""
    with open_manager(db, plugin) as manager:
        try:
            report = manager.templates.sync(folder, dry_run=dry_run, accept=accept, name=name)
        except SamplesChanged as error:
            raise SamplesChanged(f"{error}\nIf that is meant, add --accept.") from None
    for item in report.items:
        if as_json:
            print_json(asdict(item))
        elif item.action != "unchanged":
            print(printable(f"{'would be ' * dry_run}{item.action}: {item.kind} {item.name}"), flush=True)
    for warning in report.warnings:
        say(f"warning: {warning}")
    counts = Counter(item.action for item in report.items)
    summary = ", ".join(
        f"{counts[action]:,} {action}" for action in ("added", "changed", "removed", "unchanged")
    )
    say(summary + "; nothing is stored" * dry_run)
