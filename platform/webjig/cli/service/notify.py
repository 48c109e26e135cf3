"""The `notify` commands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from webjig.cli.common import AsJson, Db, Plugins, open_manager, print_listing, print_table, say

if TYPE_CHECKING:
    from webjig.manager.service.notifications import NotificationStatus

commands = typer.Typer()
group = typer.Typer(help="Send changes and alarms to a webhook, email or chat.", no_args_is_help=True)
commands.add_typer(group, name="notify")


@group.command()
def add(
    url: Annotated[str, Argument(help="An http(s) webhook, or any URL that Apprise takes.")],
    on: Annotated[
        list[str] | None,
        Option(metavar="KINDS", help="Some of new,changed,gone,back,alarm. By default, all."),
    ] = None,
    templates: Annotated[
        list[str] | None, Option("--template", metavar="NAME", help="Only this template; repeat it for more.")
    ] = None,
    fields: Annotated[
        list[str] | None,
        Option("--field", metavar="NAME", help="Only changes of this field; repeat it for more."),
    ] = None,
    when: Annotated[
        str | None, Option(metavar="EXPR", help="A condition, such as new['price'] < old['price'].")
    ] = None,
    edits: Annotated[bool, Option("--edits", help="Also send changes caused by editing a template.")] = False,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Send future changes and alarms to a URL."""
    with open_manager(db, plugin) as manager:
        added = manager.notifications.add(
            url, on=on or (), templates=templates or (), fields=fields or (), when=when, edits=edits
        )
    say(f"notification {added.number} goes to {added.name}; try it with `webjig notify test {added.number}`")


@group.command("list")
def list_notifications(as_json: AsJson = False, db: Db = None) -> None:
    """Show each notification, its backlog and its last error."""
    with open_manager(db) as manager:
        print_listing(manager.notifications.list(), as_json, print_notifications, "notification")


def print_notifications(listed: Sequence["NotificationStatus"]) -> None:
    rows = [
        [each.number, each.name, _filters(each), each.backlog, each.last_sent, each.error or each.warning]
        for each in listed
    ]
    print_table(["notification", "to", "sends", "backlog", "last sent", "last error"], rows)


def _filters(status: "NotificationStatus") -> str:
    parts = {"": status.on, "of ": status.templates, "in ": status.fields, "when ": [status.when or ""]}
    words = [f"{word}{','.join(names)}" for word, names in parts.items() if any(names)]
    return " ".join(words or ["all"]) + ", edits too" * status.edits


@group.command()
def test(
    which: Annotated[
        list[str] | None, Argument(metavar="[NUMBER or URL...]", help="By default, all.", show_default=False)
    ] = None,
    db: Db = None,
) -> None:
    """Send a test message now."""
    with open_manager(db) as manager:
        reports = manager.notifications.test(*which or ())
    for report in reports:
        say(f"{report.name}: {f'not sent: {report.error}' if report.error else 'sent'}")
    raise typer.Exit(1 if any(report.error for report in reports) else 0)


@group.command("rm", hidden=True)
@group.command()
def remove(which: Annotated[str, Argument(metavar="NUMBER or URL")], db: Db = None) -> None:
    """Remove a notification and its unsent events."""
    with open_manager(db) as manager:
        say(f"removed notification {', '.join(map(str, manager.notifications.remove(which)))}")
