"""The `webjig` command."""

import gc
import logging
import os
import sys
from typing import Annotated

import typer

from webjig.cli import (
    authoring,
    catalog,
    changes,
    crawl,
    demo,
    records,
    runs,
    scrape,
    serve,
    sinks,
    templates,
    upkeep,
)
from webjig.cli.common import say
from webjig.cli.service import backup, notify, schedules, secrets, sync
from webjig.errors import UsageError, WebjigError, without_passwords

templates.group.add_typer(sync.commands)
templates.group.add_typer(authoring.commands)
app = typer.Typer(
    help="Scrape sites with JSON templates. Try `webjig demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for module in (
    *(demo, scrape, serve, templates, catalog, crawl, runs, upkeep, records, changes, sinks),
    *(schedules, notify, secrets, backup),
):
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"webjig {version('webjig')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
    db: Annotated[str | None, typer.Option("--db", hidden=True)] = None,
) -> None:
    if db:  # given before the command's name
        os.environ["WEBJIG_DB"] = db


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main() -> None:
    gc.set_threshold(20_000, 20, 100)  # the default spends a fifth of the start-up on finding nothing
    log = logging.getLogger("webjig")
    log.addHandler(_Lines())
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="webjig")
        finally:
            gc.freeze()  # or the exit walks every object several times
            sys.stdout.flush()
    except WebjigError as error:
        say(f"error: {without_passwords(str(error))}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # as `| head` causes
            say(f"error: {error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        sys.exit(1)
