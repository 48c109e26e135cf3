"""The `template` commands that try, test, learn, import and repair."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from webjig.cli.common import (
    AllowAddresses,
    AsJson,
    Db,
    Delay,
    Names,
    Params,
    Plugins,
    Timeout,
    UserAgent,
    open_manager,
    print_json,
    printable,
    read_params,
    say,
)
from webjig.cli.templates import Accept, Name, store_confirming
from webjig.errors import UsageError

if TYPE_CHECKING:
    from webjig.authoring.learn.confidence import Confidence
    from webjig.authoring.learn.from_pages import Learned

commands = typer.Typer()
Headers = Annotated[
    list[str] | None,
    Option(
        "--header", "-H", metavar="'NAME: VALUE'", help="A request header. It is also saved in the template."
    ),
]
Base = Annotated[
    str | None, Option(metavar="TEMPLATE", help="A file or stored template whose login and headers to use.")
]


@commands.command("try")
def try_template(
    template: Annotated[str, Argument(help="A file, or a stored template's name.")],
    page: Annotated[str, Argument(help="A URL, or a saved file.")],
    url: Annotated[str | None, Option(help="The URL of the saved file.")] = None,
    save: Annotated[bool, Option("--save", help="Keep the page and its records as a sample.")] = False,
    param: Params = None,
    timeout: Timeout = None,
    user_agent: UserAgent = None,
    allow_address: AllowAddresses = None,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Run a template on one page and print the records. Its url_pattern need not match."""
    settings: dict[str, Any] = {
        "timeout": timeout,
        "user_agent": user_agent,
        "allow_addresses": allow_address or None,
    }
    with open_manager(db, plugin, connect=False, **settings) as manager:
        trial = manager.try_template(template, page, url=url, params=read_params(param), save=save)
    for record in trial.records:
        print_json(record)
    lines = {"follow": trial.follows, "note": trial.notes, "rejected": trial.rejects, "error": trial.errors}
    for kind, texts in lines.items():
        for text in texts[:10]:
            say(f"{kind}: {text}")
        if len(texts) > 10:
            say(f"{kind}: and {len(texts) - 10:,} more")
    say(f"{len(trial.records):,} record{'s' * (len(trial.records) != 1)}" + "; saved as a sample" * save)
    raise typer.Exit(1 if trial.errors else 0)


@commands.command()
def test(names: Names = None, as_json: AsJson = False, plugin: Plugins = None, db: Db = None) -> None:
    """Run templates on their saved sample pages, offline, and show any differences."""
    with open_manager(db, plugin) as manager:
        results = manager.templates.test(*names or ())
    for result in results:
        if as_json:
            print_json(asdict(result))
        else:
            print(printable(str(result)))
    failed = sum(bool(result.differences) for result in results)
    say(
        f"{len(results) - failed} passed, {failed} failed"
        if results
        else "there is no sample; `template try --save` keeps one"
    )
    raise typer.Exit(1 if failed else 0)


@commands.command()
def forget(
    name: Name,
    url: Annotated[str | None, Argument(help="The sample's URL, as `template test` shows it.")] = None,
    db: Db = None,
) -> None:
    """Remove one of a template's samples, or all."""
    with open_manager(db) as manager:
        count = manager.templates.forget_samples(name, url)
    if not count:
        raise UsageError(f"{name} has no {'such ' * bool(url)}sample")
    say(f"removed {count} sample{'s' * (count != 1)}")


def _print_template(template: dict[str, Any]) -> None:
    from webjig.language.parsing.json_format import laid_out

    print(printable(laid_out(template)))


def _print_learned(learned: "Learned") -> None:
    _print_template(learned.template)
    say_findings(learned.notes, learned.confidence)


def say_findings(notes: list[str], confidence: dict[str, "Confidence"]) -> None:
    for name, own in confidence.items():
        say(f"{'warning' if own.level == 'low' else 'field'}: {name}: {own}")
    for note in notes:
        say(f"note: {note}")


def read_headers(lines: list[str] | None) -> dict[str, str]:
    for line in lines or ():
        if ":" not in line[1:]:
            raise UsageError("--header: write 'NAME: VALUE'")
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines or ())}


def _read_examples(pairs: list[str]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for pair in pairs:
        name, mark, text = pair.partition("=")
        if not (name and mark):
            raise UsageError(f"--example {pair}: write FIELD=VALUE")
        value: Any = text.strip()
        with suppress(ValueError):
            value = json.loads(text) if text.startswith('["') else value
        values.setdefault(name.strip(), []).append(value)
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


@commands.command()
def learn(
    pages: Annotated[
        list[str], Argument(metavar="PAGE...", help="URLs or saved files. The first has the examples.")
    ],
    example: Annotated[
        list[str] | None,
        Option(
            "--example",
            "-e",
            metavar="FIELD=VALUE",
            help="A value that the page shows. Repeat a field to make it a list.",
        ),
    ] = None,
    rows: Annotated[
        bool | None, Option("--rows/--no-rows", help="One record per row of a list, or one for the page.")
    ] = None,
    name: Annotated[str | None, Option(help="The template's name.")] = None,
    url: Annotated[str | None, Option(help="The URL of the first saved file.")] = None,
    header: Headers = None,
    base: Base = None,
    delay: Delay = None,
    timeout: Timeout = None,
    user_agent: UserAgent = None,
    allow_address: AllowAddresses = None,
    db: Db = None,
) -> None:
    """Learn a template from a page and example values, and print it.

    With no examples, it finds the list, article or product on the page.
    """
    settings: dict[str, Any] = {
        "delay": delay,
        "timeout": timeout,
        "user_agent": user_agent,
        "allow_addresses": allow_address or None,
    }
    with open_manager(db, connect=False, **settings) as manager:
        _print_learned(
            manager.learn_template(
                *pages,
                examples=_read_examples(example or []),
                name=name,
                url=url,
                rows=rows,
                base=base,
                headers=read_headers(header),
            )
        )


@commands.command("import")
def import_template(
    file: Annotated[Path, Argument(help="A Web Scraper sitemap, or a crawl4ai CSS or XPath schema.")],
    url: Annotated[str | None, Option(help="The page to start from.")] = None,
    db: Db = None,
) -> None:
    """Convert another scraper's file to a template, and list what could not be converted."""
    with open_manager(db, connect=False) as manager:
        _print_learned(manager.import_template(file, url=url))


@commands.command()
def repair(
    name: Name,
    apply: Annotated[bool, Option("--apply", help="Store the proposal as a new revision.")] = False,
    accept: Accept = False,
    delay: Delay = None,
    allow_address: AllowAddresses = None,
    plugin: Plugins = None,
    db: Db = None,
) -> None:
    """Propose new selectors for a changed site, by searching its pages for the earlier values."""
    with open_manager(db, plugin, delay=delay, allow_addresses=allow_address or None) as manager:
        found = manager.repair_template(name)
        for line in (*(f"note: {note}" for note in found.notes), *map(str, found.evidence)):
            say(line)
        if proposal := found.template:
            _print_template(proposal)
        if proposal and apply:
            store_confirming(lambda accepted: manager.templates.add(proposal, accept=accepted), accept)
        elif proposal:
            say("nothing is stored; --apply stores this, and so does `template add`")
        elif not found.evidence:
            say(f"{name} still gives the same values; there is nothing to repair")
    raise typer.Exit(0 if all(each.is_restored for each in found.evidence) else 1)
