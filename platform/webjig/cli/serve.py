"""The `serve` command."""

from typing import Annotated

import typer
from typer import Option

from webjig.cli.common import Db, Plugins, open_manager, say

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port to listen on; 0 picks a free one.")
    ] = 8700,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(envvar="WEBJIG_TOKEN", metavar="TEXT", help="An access token that every request must carry."),
    ] = None,
    read_token: Annotated[
        str | None,
        Option(
            envvar="WEBJIG_READ_TOKEN",
            metavar="TEXT",
            help="A second token that can only search and read records and changes.",
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="A site whose scripts may search and read records (CORS)."),
    ] = None,
    metrics_port: Annotated[
        int | None, Option(metavar="N", help="Also serve the metrics on loopback, with no token.")
    ] = None,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Open the studio in a web page, and run the schedules."""
    from webjig.studio.app import serve

    with open_manager(db, plugin, allow_origins=allow_origin or None, metrics_port=metrics_port) as manager:
        serve(
            manager,
            host,
            port,
            token,
            lambda url: say(f"The studio is at {url}" + "?token=TOKEN" * bool(token)),
            read_token,
        )
