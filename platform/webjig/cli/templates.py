"""The `template` commands."""

import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from webjig.cli.common import (
    AsJson,
    Db,
    Names,
    Plugins,
    open_manager,
    print_json,
    print_table,
    printable,
    say,
)
from webjig.errors import SamplesChanged, UsageError

if TYPE_CHECKING:
    from webjig.manager.templates import Added

commands = typer.Typer()
group = typer.Typer(help="Store, inspect and try templates.", no_args_is_help=True)
commands.add_typer(group, name="template")
Name = Annotated[str, Argument(metavar="NAME")]

Accept = Annotated[
    bool, Option("--accept", "--yes", "-y", help="Store it even if the records of its samples change.")
]


def store_confirming(store: Callable[[bool], list["Added"]], accept: bool) -> list["Added"]:
    """On a terminal, asks whether a change of the samples is meant."""
    try:
        added = store(accept)
    except SamplesChanged as error:
        if not sys.stdin.isatty():
            raise SamplesChanged(f"{error}\nIf that is meant, add --accept.") from None
        say(str(error).partition("\n")[2])
        if not typer.confirm("Store it, and expect these records from now on?", err=True):
            raise typer.Exit(1) from None
        added = store(True)
    for template in added:
        say(
            f"{template.name}: {'stored as' if template.is_new else 'unchanged at'} revision {template.revision}"
        )
        for warning in template.warnings:
            say(f"warning: {template.name}: {warning}")
    return added


@group.command()
def add(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    accept: Accept = False,
    carry: Annotated[
        bool, Option("--carry-over", help="Keep its records if its key, model or name is new.")
    ] = False,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Check and store templates. A changed one becomes a new revision."""
    with open_manager(db, plugin) as manager:
        for added in store_confirming(
            lambda accepted: manager.templates.add(*files, accept=accepted), accept
        ):
            question = f"Carry the records over to {added.name} now?"
            if added.carry_from and (carry or (sys.stdin.isatty() and typer.confirm(question, err=True))):
                say(str(manager.templates.carry_over(added.name, added.carry_from)))
    _note_dropped_comments(files)


def _note_dropped_comments(paths: list[Path]) -> None:
    from webjig.language.parsing.files import read_text
    from webjig.language.parsing.json_comments import comments_in
    from webjig.manager.sources import files_in

    # A pipe can't be read again.
    files = (file for path in paths for file in files_in(path) if file.is_file())
    if commented := [str(file) for file in files if comments_in(read_text(file))]:
        say(f"note: comments are not stored, so keep {', '.join(commented)}")


@group.command("carry-over")
def carry_over(
    name: Name,
    source: Annotated[
        str | None, Option("--from", metavar="NAME", help="The template's earlier name.")
    ] = None,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Keep a template's records and their history after its key, model or name has changed."""
    with open_manager(db, plugin) as manager:
        say(str(manager.templates.carry_over(name, source)))


@group.command()
def check(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files, or the names of stored templates.")],
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Check templates, and store nothing."""
    with open_manager(db, plugin, connect=False) as manager:
        for name, warnings in manager.check_templates(*files).items():
            say(f"{name}: valid")
            for warning in warnings:
                say(f"warning: {name}: {warning}")


@group.command("list")
def list_templates(as_json: AsJson = False, plugin: Plugins = None, db: Db = None) -> None:
    """List the stored templates."""
    with open_manager(db, plugin) as manager:
        listed = manager.templates.list()
    if as_json:
        for template in listed:
            print_json(asdict(template))
    elif listed:
        rows = [[t.name, t.revision, ", ".join(t.sets), t.fetch or "BROKEN", t.url_pattern] for t in listed]
        print_table(["name", "revision", "sets", "fetch", "url_pattern"], rows)
    for error in filter(None, (template.error for template in listed)):
        say(f"warning: {error}")
    if not listed:
        say("no template is stored yet")


@group.command()
def show(name: Name, revision: Annotated[int | None, Argument()] = None, db: Db = None) -> None:
    """Print a template, or one of its revisions."""
    with open_manager(db) as manager:
        print(printable(manager.templates.get(name, revision).body.replace("\r\n", "\n")))


@group.command()
def history(
    name: Name,
    diff: Annotated[bool, Option("--diff", help="Show what each revision changed.")] = False,
    as_json: AsJson = False,
    db: Db = None,
) -> None:
    """List a template's revisions."""
    from difflib import unified_diff

    with open_manager(db) as manager:
        revisions = manager.templates.history(name)
    rows, before = [], list[str]()
    for revision in revisions:
        stored_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(revision.created_at))
        changes = list(unified_diff(before, before := revision.body.splitlines(), lineterm=""))[2:]
        added, removed = (sum(line.startswith(mark) for line in changes) for mark in "+-")
        rows.append([revision.revision, stored_at, f"+{added} -{removed}"])
        if as_json:
            print_json({"revision": revision.revision, "stored_at": stored_at, "body": revision.body})
        elif diff:
            print(printable("\n".join([f"revision {revision.revision}, {stored_at}", *changes, ""])))
    if not (as_json or diff):
        print_table(["revision", "stored", "lines"], rows)


@group.command()
def rollback(
    name: Name, revision: int, accept: Accept = False, plugin: Plugins = None, db: Db = None
) -> None:
    """Store an earlier revision again, as the newest."""
    with open_manager(db, plugin) as manager:
        store_confirming(
            lambda accepted: [manager.templates.rollback(name, revision, accept=accepted)], accept
        )


@group.command()
def rm(names: Annotated[list[str], Argument(metavar="NAME...")], db: Db = None) -> None:
    """Remove templates. Their revisions and records stay, and `rollback` brings one back."""
    with open_manager(db) as manager:
        manager.templates.remove(*names)
    say(f"removed {', '.join(names)}")


@group.command()
def export(
    names: Names = None,
    folder: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="Write one file per template to this folder."),
    ] = None,
    db: Db = None,
) -> None:
    """Print templates in a form that `template add` takes."""
    import json

    from webjig.language.parsing.json_comments import comments_in

    with open_manager(db) as manager:
        exported = manager.templates.export(*names or ())
        for name in (str(each.get("name")) for each in exported if isinstance(each, dict)):
            with suppress(UsageError):  # one stored by SQL may have another name in its text
                if comments_in(manager.templates.get(name).body):
                    say(
                        f"note: the comments of {name} are left out; `webjig template show {name}` prints them"
                    )
    if folder is None:
        print_json(exported[0] if len(exported) == 1 else exported, indent=2)
        return
    files = {re.sub(r"[^\w-]", "_", str(template["name"])) + ".json": template for template in exported}
    if len({name.casefold() for name in files}) < len(exported):
        raise UsageError("two of the templates would get one file name; export them without --output")
    folder.mkdir(parents=True, exist_ok=True)
    for name, template in files.items():
        (folder / name).write_text(
            json.dumps(template, ensure_ascii=False, indent=2) + "\n", encoding="utf-8"
        )
    say(f"wrote {len(files)} to {folder}")
