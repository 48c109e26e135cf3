"""The `secret` commands."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from webjig.cli.common import (
    AsJson,
    Db,
    open_manager,
    print_listing,
    print_table,
    say,
)
from webjig.errors import UsageError

if TYPE_CHECKING:
    from webjig.manager.service.secrets import SecretStatus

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
        from webjig.language.runtime.secrets import decode_secret

        try:
            value = decode_secret(sys.stdin.buffer.read(1_000_000))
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
        print_listing(manager.secrets.list(), as_json, _print_secrets, "secret")


def _print_secrets(listed: list["SecretStatus"]) -> None:
    print_table(["name", "source"], [[each.name, each.source] for each in listed])


@secrets.command("rm", hidden=True)
@secrets.command("remove")
def remove_secret(name: str, db: Db = None) -> None:
    """Delete a stored secret."""
    with open_manager(db, connect=False) as manager:
        manager.secrets.remove(name)
    say(f"removed {name}")
