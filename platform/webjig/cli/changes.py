"""The commands `changes` and `purge`."""

import json
import sys
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from webjig.cli.common import AsJson, Db, Plugins, open_manager, print_json, print_table, say
from webjig.cli.records import CELL_LENGTH, TABLE_ROWS, cell_text
from webjig.errors import UsageError

if TYPE_CHECKING:
    from webjig.manager.results.purge import Purged
    from webjig.store.results.changes import Change

commands = typer.Typer()
Template = Annotated[str | None, Option(metavar="NAME", help="Only this template's records.")]


@commands.command()
def changes(
    since: Annotated[
        str | None, Option(metavar="TIME", help="Read the change log since 2024-03-05, or for the last 6h.")
    ] = None,
    after: Annotated[
        str | None, Option(metavar="CURSOR", help="Read the change log after this cursor; 0 reads it all.")
    ] = None,
    field: Annotated[str | None, Option(metavar="NAME", help="Read the change log for this field.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Only this model's records.")] = None,
    template: Template = None,
    as_json: AsJson = False,
    db: Db = None,
) -> None:
    """Show new, changed and gone records. With --since, --after or --field, read the change log."""
    counts, by_edits, cursor = Counter[str](), 0, None
    is_log = (since, after, field) != (None, None, None)
    with open_manager(db) as manager:
        stream = manager.records.changes(
            model=model, template=template, since=since, after=after, field=field
        )
        while page := list(islice(stream, 1 if as_json else TABLE_ROWS)):
            counts.update(change.change for change in page)
            by_edits, cursor = by_edits + sum(change.cause == "template" for change in page), page[-1].cursor
            if as_json:
                print_json(vars(page[0]))
            else:
                rows = [[change.at] * is_log + row for change in page for row in _change_rows(change, field)]
                print_table(["at"] * is_log + ["change", "record", "field", "old", "new", "page"], rows)
    kinds = ["new", "changed", "gone", *["back"] * bool(counts["back"])]
    edits = f"; {by_edits:,} of them come from editing a template or from purge" * bool(by_edits)
    say(
        ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds)
        + edits
        + f"; go on with --after {cursor}" * bool(is_log and cursor)
    )


@commands.command()
def purge(
    template: Template = None,
    gone: Annotated[bool, Option("--gone", help="Only gone records.")] = False,
    query: Annotated[
        str | None, Option("--query", metavar="QUERY", help="Only the hits of this search.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask for confirmation.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be deleted, and delete nothing.")
    ] = False,
    plugins: Plugins = None,
    db: Db = None,
) -> None:
    """Delete records, also from the sinks. Their history is deleted too."""
    chosen: dict[str, Any] = {"template": template, "gone": gone, "query": query}
    with open_manager(db, plugins) as manager:
        if dry_run or not yes:
            planned = manager.records.purge(dry_run=True, **chosen)
            say(f"{_describe(planned)} would be deleted")
            if dry_run or not planned.count:
                return
            try:
                if not typer.confirm("Delete them here and in the sinks?", err=True):
                    raise typer.Exit(1)
            except typer.Abort:
                if sys.stdin.isatty():
                    raise
                raise UsageError("nothing is deleted, since nobody answered; add --yes") from None
        purged = manager.records.purge(**chosen)
    say(f"{_describe(purged)} deleted")
    if purged.current:
        say("a crawl stores again those that their pages still give")
    for sink in (sink for sink in purged.sinks if sink.backlog):
        say(f"{sink.name}: {sink.backlog:,} still waiting for `webjig deliver`: {sink.error}")
    raise typer.Exit(0 if purged.ok else 1)


def _describe(purged: "Purged") -> str:
    of = ", ".join(f"{count:,} of {name}" for name, count in list(purged.templates.items())[:10])
    return (
        f"{purged.count:,} record{'s' * (purged.count != 1)}"
        + f" ({of}; {purged.current:,} not gone)" * bool(of)
    )


def _change_rows(change: "Change", field: str | None) -> list[list[str | None]]:
    record = change.record
    label = next((value for name, value in record.items() if name[:1] != "_" and value), record["_id"])
    cells = [
        [name, *_contrast(values["old"], values["new"])]
        for name, values in change.fields.items()
        if field in (None, name)
    ]
    kind = change.change + " (template)" * (change.cause == "template")
    return [[kind, cell_text(label), *own, record["_url"]] for own in cells or [["", "", ""]]]


def _contrast(old: Any, new: Any) -> list[str]:
    """Long values are shown from shortly before their first difference."""
    texts = [json.dumps(value, ensure_ascii=False) for value in (old, new)]
    first_difference = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    skipped = first_difference - CELL_LENGTH // 3
    if skipped > 0 and max(map(len, texts)) > CELL_LENGTH:
        texts = [f"…{text[skipped:]}" for text in texts]
    return list(map(cell_text, texts))
