"""The commands `search` and `export`."""

import html
import json
import sys
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

import typer
from typer import Argument, Option

from webjig.cli.common import AsJson, Db, open_manager, print_json, print_table, say
from webjig.errors import UsageError, without_passwords

commands = typer.Typer()

TABLE_FIELDS = 5
TABLE_ROWS = 1000
CELL_LENGTH = 70

Filters = Annotated[
    list[str] | None,
    Option("--filter", metavar="QUERY", help='Hits must match this too. city:="York" is that exact value.'),
]
Sort = Annotated[list[str] | None, Option(metavar="FIELD", help="'price' or 'price desc'.")]
Stem = Annotated[
    str | None,
    Option(metavar="LANGUAGE", help="Also match other forms of each word: english, de, ... or none."),
]


# Unknown options are let through, so that a query may start with "-".
@commands.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def search(
    query: Annotated[
        list[str], Argument(help='Words, "phrases", field:value, field:[1 TO 2], OR, -word, *:*')
    ],
    solr: Annotated[
        str | None, Option(metavar="URL", help="Search this core, not the embedded index.")
    ] = None,
    filters: Filters = None,
    sort: Sort = None,
    stem: Stem = None,
    facets: Annotated[
        list[str] | None, Option("--facet", metavar="FIELD", help="Count the hits by this field's values.")
    ] = None,
    highlight: Annotated[bool, Option("--highlight", help="Show where the words were found.")] = False,
    fields: Annotated[str | None, Option(metavar="A,B", help="Show only these fields.")] = None,
    limit: Annotated[int, Option(min=0, help="How many hits to show.")] = 10,
    offset: Annotated[int, Option(min=0, help="How many hits to skip.")] = 0,
    every: Annotated[bool, Option("--all", help="Show every hit.")] = False,
    current: Annotated[bool, Option("--current", help="Leave out gone records.")] = False,
    as_json: AsJson = False,
    db: Db = None,
) -> None:
    """Search the records, in the embedded index or in Solr."""
    for word in query:
        if word.startswith("--") and word[2:3].isalpha():
            raise UsageError(f"search has no option {word.partition('=')[0]}")
    if every and (facets or highlight or offset):
        raise UsageError("--all can't go with --facet, --highlight or --offset")
    text = " ".join(query)
    names = [name.strip() for name in fields.split(",")] if fields else None
    show = _print_lines if as_json else _print_hits
    with open_manager(db) as manager:
        if every:
            stream = manager.records.search_all(
                text, solr=solr, filters=filters or (), sort=sort or (), stem=stem, current=current
            )
            while page := list(islice(stream, TABLE_ROWS)):
                show(page, names)
            return
        hits = manager.records.search(
            text,
            solr=solr,
            filters=filters or (),
            sort=sort or (),
            facets=facets or (),
            highlight=highlight,
            limit=limit,
            offset=offset,
            stem=stem,
            current=current,
        )
    show([hit | {"_highlights": hits.highlights[hit["_id"]]} for hit in hits] if highlight else hits, names)
    if as_json and facets:
        print_json({"_facets": {name: list(counts.items()) for name, counts in hits.facets.items()}})
    elif not as_json:
        for name, counts in hits.facets.items():
            print_table([name, "hits"], [[cell_text(value), str(n)] for value, n in counts.items()])
    more = f"; showing {offset + 1} to {offset + len(hits)}" if 0 < len(hits) < hits.total else ""
    say(f"{hits.total:,} {'record' if hits.total == 1 else 'records'} found{more}")


def _print_lines(hits: Sequence[dict[str, Any]], names: list[str] | None) -> None:
    for hit in hits:
        print_json({name: hit[name] for name in (*names, "_highlights") if name in hit} if names else hit)


def _print_hits(hits: Sequence[dict[str, Any]], names: list[str] | None) -> None:
    if not hits:
        return
    if not names:
        marked = [name for hit in hits for name in hit.get("_highlights", ())]
        gone = ["_gone_at" for hit in hits if "_gone_at" in hit]
        filled = [name for hit in hits for name in hit if name[:1] != "_" and hit[name] is not None]
        names = list(dict.fromkeys([*list(dict.fromkeys(filled))[:TABLE_FIELDS], *marked, "_url", *gone]))
    print_table(names, [[_shown(hit, name) for name in names] for hit in hits])


def _shown(hit: dict[str, Any], name: str) -> str:
    if snippet := hit.get("_highlights", {}).get(name):
        return html.unescape(" ".join(snippet.split()).replace("<em>", "«").replace("</em>", "»"))
    return str(hit.get(name, "")) if name == "_url" else cell_text(hit.get(name))


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= CELL_LENGTH else text[: CELL_LENGTH - 1] + "…"


@commands.command()
def export(
    words: Annotated[
        list[str] | None,
        Argument(metavar="[QUERY]", help="Only the hits of this search. Put -- before -word."),
    ] = None,
    query: Annotated[
        str | None, Option("--query", metavar="QUERY", help="The query, given as an option.")
    ] = None,
    filters: Filters = None,
    sort: Sort = None,
    stem: Stem = None,
    format: Annotated[
        str | None,
        Option("--format", help="jsonl, json, csv, xlsx, parquet or sql (default: by file name, or jsonl)."),
    ] = None,
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", "--to", help="Write to this file or database URL instead of standard output."
        ),
    ] = None,
    model: Annotated[str | None, Option(help="Only this model's records.")] = None,
    template: Annotated[str | None, Option(help="Only this template's records.")] = None,
    history: Annotated[bool, Option("--history", help="Every version of each record.")] = False,
    current: Annotated[bool, Option("--current", help="Leave out gone records.")] = False,
    since: Annotated[
        str | None, Option(help="Only what is new or changed since 2024-03-05, or in 6h.")
    ] = None,
    db: Db = None,
) -> None:
    """Write the records out."""
    to_file = output not in (None, "", "-")
    with open_manager(db) as manager:
        count = manager.records.export(
            output if output and to_file else sys.stdout.buffer,
            format,
            model=model,
            template=template,
            history=history,
            current=current,
            since=since,
            query=" ".join([*(words or ()), query or ""]).strip(),
            filters=filters or (),
            sort=sort or (),
            stem=stem,
        )
    sys.stdout.buffer.flush()
    if to_file:
        say(f"{count:,} {'record' if count == 1 else 'records'} written to {without_passwords(str(output))}")
