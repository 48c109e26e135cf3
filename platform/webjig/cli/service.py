"""The commands `secret`, `backup` and `template sync`."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from webjig.cli import templates
from webjig.cli.common import AsJson, Db, Plugins, open_manager, print_json, print_table, printable, say
from webjig.errors import SamplesChanged, UsageError

commands = typer.Typer()
secrets = typer.Typer(help="Keep passwords and tokens outside the database.", no_args_is_help=True)
commands.add_typer(secrets, name="secret")


@secrets.command("set")
def set_secret(
    name: str,
    value: Annotated[
        str | None,
        Argument(
            help="Omit it to be prompted, or to read standard input. That keeps it out of shell history."
        ),
    ] = None,
    db: Db = None,
) -> None:
    """Store a secret. Running crawls and servers use it from their next request."""
    if value is None and sys.stdin.isatty():
        value = typer.prompt(f"The value of {name}", hide_input=True, err=True)
    elif value is None:
        try:
            value = sys.stdin.buffer.read(1_000_000).decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError:
            raise UsageError("a secret must be UTF-8 text") from None
    with open_manager(db, connect=False) as manager:
        stored = manager.secrets.set(name, value)
        say(f"stored {name} in {manager.secrets.folder}")
    if stored.source == "environment":
        say(f"warning: WEBJIG_SECRET_{name} is set here, and takes precedence")


@secrets.command("list")
def list_secrets(as_json: AsJson = False, db: Db = None) -> None:
    """List the secrets' names, never their values."""
    with open_manager(db, connect=False) as manager:
        listed = manager.secrets.list()
    if as_json:
        for each in listed:
            print_json(asdict(each))
    elif listed:
        print_table(["name", "source"], [[each.name, each.source] for each in listed])
    else:
        say("there is no secret yet")


@secrets.command("rm", hidden=True)
@secrets.command("remove")
def remove_secret(name: str, db: Db = None) -> None:
    """Delete a stored secret."""
    with open_manager(db, connect=False) as manager:
        manager.secrets.remove(name)
    say(f"removed {name}")


@commands.command()
def backup(
    file: Annotated[
        Path, Argument(help="The backup file. An older one is replaced only after a complete copy.")
    ],
    db: Db = None,
) -> None:
    """Copy a SQLite database, even during a crawl."""
    with open_manager(db, connect=False) as manager:
        written = manager.backup(file)
    say(f"wrote {written} ({written.stat().st_size / 1e6:,.1f} MB)")


@templates.group.command()
def sync(
    folder: Path,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would change, and store nothing.")] = False,
    accept: templates.Accept = False,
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
