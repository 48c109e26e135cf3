"""The `model` and `lookup` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from webjig.cli.common import AsJson, Db, Plugins, open_manager, print_json, print_table, say
from webjig.errors import UsageError, suggestion

commands = typer.Typer()
models = typer.Typer(help="Store and list the models that records are checked against.", no_args_is_help=True)
lookups = typer.Typer(help="Store lookup tables, which map names to IDs.", no_args_is_help=True)
commands.add_typer(models, name="model")
commands.add_typer(lookups, name="lookup")


@models.command("add")
def add_models(files: Annotated[list[Path], Argument(metavar="FILE...")], db: Db = None) -> None:
    """Check and store JSON models."""
    with open_manager(db) as manager:
        say(f"stored {', '.join(manager.models.add(*files))}")


@models.command("list")
def list_models(as_json: AsJson = False, plugin: Plugins = None, db: Db = None) -> None:
    """List the built-in, plug-in and stored models."""
    with open_manager(db, plugin) as manager:
        listed = manager.models.list()
    if as_json:
        for model in listed:
            print_json(model)
    else:
        rows = [
            [m["name"], ", ".join(m.get("key", ())), m.get("error") or ", ".join(m["fields"])] for m in listed
        ]
        print_table(["name", "key", "fields"], rows)


@models.command("show")
def show_model(name: str, plugin: Plugins = None, db: Db = None) -> None:
    """Print a model as JSON that `model add` takes."""
    with open_manager(db, plugin) as manager:
        known = {model["name"]: model for model in manager.models.list()}
    if name not in known:
        raise UsageError(f"there is no model {name!r}{suggestion(name, known)}")
    print_json(known[name], indent=2)


@models.command("rm")
def remove_model(name: str, db: Db = None) -> None:
    """Remove a stored model."""
    with open_manager(db) as manager:
        manager.models.remove(name)
    say(f"removed {name}")


@lookups.command("add")
def add_lookup(name: str, file: Path, db: Db = None) -> None:
    """Store a table from a CSV file (headings, then a name and its value on each row) or a JSON object."""
    with open_manager(db) as manager:
        say(f"{name}: stored {manager.lookups.add(name, file):,} rows")


@lookups.command("list")
def list_lookups(db: Db = None) -> None:
    """List the lookup tables."""
    with open_manager(db) as manager:
        print_table(
            ["name", "rows"], [[name, len(manager.lookups.get(name))] for name in manager.lookups.list()]
        )


@lookups.command("show")
def show_lookup(name: str, db: Db = None) -> None:
    """Print a lookup table as JSON."""
    with open_manager(db) as manager:
        print_json(manager.lookups.get(name), indent=2)


@lookups.command("rm")
def remove_lookup(name: str, db: Db = None) -> None:
    """Remove a lookup table."""
    with open_manager(db) as manager:
        manager.lookups.remove(name)
    say(f"removed {name}")
