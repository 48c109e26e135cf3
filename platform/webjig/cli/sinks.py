"""The commands `deliver`, `consume`, `sink` and `solr`."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

from webjig.cli.common import AsJson, Db, Plugins, open_manager, print_json, print_table, say, stop_on_signals
from webjig.errors import UsageError

commands = typer.Typer()
sink_commands = typer.Typer(
    help="Add, list and remove the places that records are sent to.", no_args_is_help=True
)
solr_commands = typer.Typer(help="Set up Solr.", no_args_is_help=True)
commands.add_typer(sink_commands, name="sink")
commands.add_typer(solr_commands, name="solr")


@commands.command()
def deliver(
    sinks: Annotated[list[str] | None, Argument(help="URLs or numbers of sinks. By default, all.")] = None,
    solr: Annotated[str | None, Option(metavar="URL", help="A core or collection; added if new.")] = None,
    activemq: Annotated[str | None, Option(metavar="URL", help="A queue or topic; added if new.")] = None,
    everything: Annotated[bool, Option("--all", help="Send every record again, to rebuild a sink.")] = False,
    refused: Annotated[bool, Option("--refused", help="Try the refused records again.")] = False,
    wait: Annotated[float, Option(metavar="SECONDS", help="Give up after this long without progress.")] = 45,
    plugins: Plugins = None,
    db: Db = None,
) -> None:
    """Send pending records and notifications."""
    with open_manager(db, plugins) as manager:
        reports = manager.sinks.deliver(
            *sinks or (), solr=solr, activemq=activemq, everything=everything, refused=refused, wait=wait
        )
    for report in reports:
        line = f"{report.name}: {report.delivered:,} delivered"
        if report.refused:
            line += f", {report.refused:,} refused (`webjig sink refused` says why)"
        if report.backlog:
            line += f", {report.backlog:,} still waiting for `webjig deliver`: {report.error}"
        say(line)
    if any(report.backlog for report in reports):
        raise typer.Exit(1)


@commands.command()
def consume(
    queue: Annotated[str | None, Argument(help="stomp://HOST:61613/queue/NAME")] = None,
    activemq: Annotated[str | None, Option(metavar="URL", help="The queue, named as for crawl.")] = None,
    to: Annotated[
        str | None, Option(metavar="URL", help="The database to fill, or a file. By default, that of --db.")
    ] = None,
    idle: Annotated[
        float | None, Option(metavar="SECONDS", help="Exit after this long without a message.")
    ] = None,
    db: Db = None,
) -> None:
    """Save a queue's records in SQL tables. It makes one typed table per model, and runs until Ctrl-C."""
    if not (url := queue or activemq) or (queue and activemq):
        raise UsageError("name one queue: webjig consume stomp://HOST:61613/queue/NAME")
    stop = stop_on_signals()
    with open_manager(db) as manager:
        report = manager.sinks.consume(url, to, idle=idle, stop=stop)
    lines = [f"{table}: {count:,} saved" for table, count in report.tables.items()]
    if report.set_aside:
        lines.append(f"{report.set_aside:,} set aside (the table webjig_set_aside says why)")
    for line in lines or ["no message came"]:
        say(line)


@sink_commands.command("add")
def add_sink(
    url: Annotated[str, Argument(help="http://HOST:8983/solr/CORE, stomp://HOST:61613/queue/NAME, ...")],
    templates: Annotated[
        list[str] | None, Option("--template", help="Send only this template's records.")
    ] = None,
    models: Annotated[list[str] | None, Option("--model", help="Send only this model's records.")] = None,
    gone: Annotated[
        str | None,
        Option(metavar="mark|delete", help="Send a gone record again with _gone_at, or delete it."),
    ] = None,
    plugins: Plugins = None,
    db: Db = None,
) -> None:
    """Register a sink for past and future records, or change its password or its filter."""
    with open_manager(db, plugins) as manager:
        sink = manager.sinks.add(url, templates=templates or (), models=models or (), gone=gone)
    waiting = (
        f"; {sink.backlog:,} records wait for `webjig deliver` or the next crawl" if sink.backlog else ""
    )
    say(f"sink {sink.number} is {sink.name}{waiting}")


@sink_commands.command("list")
def list_sinks(as_json: AsJson = False, db: Db = None) -> None:
    """Show each sink, its backlog and its last error."""
    with open_manager(db) as manager:
        sinks = manager.sinks.list()
    if as_json:
        for sink in sinks:
            print_json(asdict(sink))
        return
    rows = [
        (
            s.number,
            s.name,
            ", ".join((*s.templates, *s.models)) or "all",
            s.gone,
            s.backlog,
            s.refused,
            s.error or "",
        )
        for s in sinks
    ]
    headings = ["number", "sink", "takes", "gone", "backlog", "refused", "last error"]
    print_table(headings, rows)


@sink_commands.command("rm", hidden=True)
@sink_commands.command("remove")
def remove_sink(sink: Annotated[str, Argument(help="Its URL or number.")], db: Db = None) -> None:
    """Remove a sink and its backlog. Records that it has received stay there."""
    with open_manager(db) as manager:
        manager.sinks.remove(sink)
    say("removed")


@sink_commands.command("refused")
def list_refused(
    sink: Annotated[str | None, Argument(help="Its URL or number. By default, all.")] = None,
    as_json: AsJson = False,
    db: Db = None,
) -> None:
    """Show the records that sinks refused, and why."""
    with open_manager(db) as manager:
        refusals = manager.sinks.refused(sink)
        if as_json:
            for refusal in refusals:
                print_json(asdict(refusal))
        elif rows := [(r.sink, r.id, r.url, r.reason) for r in refusals]:
            print_table(["sink", "record", "page", "reason"], rows)
        else:
            say("no record was refused")


@solr_commands.command("init")
def init_solr(
    url: Annotated[str, Argument(help="http://HOST:8983/solr/CORE")],
    shards: Annotated[int, Option(min=1, help="For a new SolrCloud collection.")] = 1,
    replicas: Annotated[int, Option(min=1, help="For a new SolrCloud collection.")] = 1,
    config_set: Annotated[str | None, Option(metavar="NAME", help="The configuration to start from.")] = None,
    db: Db = None,
) -> None:
    """Create a core or collection, and declare the models' fields in it."""
    with open_manager(db) as manager:
        changes = manager.sinks.init_solr(url, shards=shards, replicas=replicas, config_set=config_set)
    for line in changes or ["nothing to change"]:
        say(line)
