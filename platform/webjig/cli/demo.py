"""The `demo` command."""

import os
import threading
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from webjig.cli.common import open_manager, print_table, say
from webjig.cli.crawl import run_crawl

commands = typer.Typer()
QUERY = "copper price:[10 TO 90]"


@commands.command()
def demo(
    serve: Annotated[bool, Option("--serve", help="Only serve the site, until Ctrl-C.")] = False,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="The port (default: 8765 with --serve, otherwise any free one)."),
    ] = None,
    db: Annotated[str | None, Option(metavar="URL", help="Keep the records in this database.")] = None,
) -> None:
    """Crawl a bundled site on loopback, and search its records."""
    import tempfile

    from webjig import demo as bundled
    from webjig.demo.server import serving_demo

    with serving_demo(8765 if serve and port is None else port or 0) as origin:
        say(f"The demo shop is at {origin}/")
        if serve:
            threading.Event().wait()
        template = Path(bundled.__file__).with_name("template.json").read_text().replace("{site}", origin)
        say(f"This template scrapes it:\n\n{template}")
        db = db or os.environ.get("WEBJIG_DB")
        with tempfile.TemporaryDirectory() as folder, open_manager(db or f"{folder}/demo.db") as manager:
            manager.templates.add(template)
            summary, _ = run_crawl(
                manager, ["demo-product"], delay=0, fresh=True, proxy="", solr=[], activemq=[]
            )
            hits = manager.records.search(QUERY, sort=["price"], filters=["_template:demo-product"])
    say(f"\n$ webjig search '{QUERY}' --sort price")
    columns = ["sku", "title", "price", "description"]
    print_table(columns, [[hit[name] for name in columns] for hit in hits])
    say(f"\n{hits.total} of {summary.records['total']} records match. docs/tutorial.md goes on from here.")
    raise typer.Exit(0 if summary.ok else 1)
