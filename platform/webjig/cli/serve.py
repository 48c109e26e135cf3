"""The `serve` command."""

from typing import Annotated

import typer
from typer import Option

from webjig.cli.common import Db, Plugins, open_manager, say

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 is any free one.")] = 8700,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="WEBJIG_TOKEN", metavar="TEXT", help="That every visitor must give.")
    ] = None,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Open the studio: write templates by clicking, run crawls and search records in a web page."""
    from webjig.studio.app import serve

    with open_manager(db, plugin) as manager:
        serve(
            manager,
            host,
            port,
            token,
            lambda url: say(f"The studio is at {url}" + "?token=TOKEN" * bool(token)),
        )
