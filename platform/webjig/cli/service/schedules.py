"""The `schedule` commands."""

import inspect
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from webjig.cli.common import (
    AsJson,
    Db,
    Names,
    Plugins,
    open_manager,
    print_json,
    print_listing,
    print_table,
    read_params,
    say,
    stop_on_signals,
)
from webjig.cli.crawl import crawl

if TYPE_CHECKING:
    from webjig.manager.service.schedules import ScheduleStatus

commands = typer.Typer()
group = typer.Typer(help="Repeat crawls at intervals or at set times.", no_args_is_help=True)
commands.add_typer(group, name="schedule")
Which = Annotated[list[str], Argument(metavar="NUMBER or NAME...", show_default=False)]
_SETTING_OF_FLAG = {"allow_address": "allow_addresses", "plugin": "plugins"}


def add(
    names: Names = None,
    every: Annotated[str | None, Option(metavar="TIME", help="An interval, such as 15m, 6h or 1d.")] = None,
    cron: Annotated[str | None, Option(metavar="EXPR", help="Set times, such as '0 6 * * *'.")] = None,
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="The time zone of --cron, such as Europe/Paris (default UTC)."),
    ] = None,
    **flags: Any,
) -> None:
    """Store a schedule for those sets and templates, or all. `serve` or `schedule run` runs it."""
    db, seeds, params, as_json = map(flags.pop, ("db", "seeds", "param", "as_json"))
    settings = {
        _SETTING_OF_FLAG.get(name, name): value
        for name, value in flags.items()
        if value is not False and value != []
    }
    with open_manager(db) as manager:
        known = {each.number for each in manager.schedules.list()}
        added = manager.schedules.add(
            *names or (),
            every=every,
            cron=cron,
            timezone=timezone,
            seeds=seeds,
            params=read_params(params),
            **settings,
        )
    if as_json:
        print_json(asdict(added))
    when = f"next at {added.next_time}" if added.next_time else "and is paused"
    say(
        f"schedule {added.number} {'now ' * (added.number in known)}crawls {_title(added)} {_timing(added)}, {when};"
        " `webjig serve` or `webjig schedule run` runs it"
    )


def _take_crawl_flags(command: Any) -> Any:
    *own, _ = inspect.signature(command).parameters.values()
    left_out = ("context", "names", "fresh", "watch")
    flags = [flag for name, flag in inspect.signature(crawl).parameters.items() if name not in left_out]
    command.__signature__ = inspect.Signature([*own, *flags])
    command.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
    return command


group.command()(_take_crawl_flags(add))


@group.command("list")
def list_schedules(as_json: AsJson = False, db: Db = None) -> None:
    """Show each schedule's next time, last success and last error."""
    with open_manager(db) as manager:
        print_listing(manager.schedules.list(), as_json, print_schedules, "schedule")


def print_schedules(listed: Sequence["ScheduleStatus"]) -> None:
    rows = [
        [
            *(each.number, _title(each), _timing(each), each.state, each.next_time, each.last_success),
            *(each.alarms, each.last_error and f"{each.last_error_at}: {each.last_error}"),
        ]
        for each in listed
    ]
    print_table(
        ["schedule", "crawls", "when", "state", "next time", "last success", "alarms", "last error"], rows
    )


def _title(status: "ScheduleStatus") -> str:
    return " ".join([", ".join(status.names) or "all templates", *map("=".join, status.params.items())])


def _timing(status: "ScheduleStatus") -> str:
    if status.every is None:
        return f"at '{status.cron}' {status.timezone}"
    units = (("d", 86_400), ("h", 3600), ("m", 60))
    unit, seconds = next((each for each in units if status.every % each[1] == 0), ("s", 1))
    return f"every {status.every / seconds:g}{unit}"


@group.command()
def pause(which: Which, db: Db = None) -> None:
    """Stop running those schedules until `schedule resume`."""
    with open_manager(db) as manager:
        for each in manager.schedules.pause(*which):
            say(f"schedule {each.number} is paused")


@group.command()
def resume(which: Which, db: Db = None) -> None:
    """Run paused schedules again."""
    with open_manager(db) as manager:
        for each in manager.schedules.resume(*which):
            say(f"schedule {each.number} is next due at {each.next_time}")


@group.command("rm", hidden=True)
@group.command()
def remove(which: Which, db: Db = None) -> None:
    """Remove schedules. Their records stay."""
    with open_manager(db) as manager:
        say(f"removed schedule {', '.join(map(str, manager.schedules.remove(*which)))}")


@group.command()
def run(
    once: Annotated[bool, Option("--once", help="Run the schedules that are due, and exit.")] = False,
    metrics_port: Annotated[
        int | None, Option(metavar="N", help="Serve Prometheus metrics on loopback.")
    ] = None,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Run the schedules and send the notifications until Ctrl-C, without the studio."""
    stop = stop_on_signals()
    with open_manager(db, plugin, metrics_port=metrics_port) as manager:
        count = sum(each.state != "paused" for each in manager.schedules.list())
        say(f"running {count:,} schedule{'s' * (count != 1)}" + "; Ctrl-C stops" * (not once))
        is_ok = manager.schedules.run(stop, once=once)
    raise typer.Exit(0 if is_ok or not once else 1)
