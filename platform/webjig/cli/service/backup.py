"""The `backup` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from webjig.cli.common import Db, open_manager, say

commands = typer.Typer()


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
