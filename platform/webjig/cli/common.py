"""What all commands share. Nothing slow is imported until a command runs."""

import json
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from webjig.errors import UsageError

if TYPE_CHECKING:
    from webjig.manager.core import ScraperManager


def option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description, show_default=False)


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL",
        help="The database: a file or a SQLAlchemy URL (default: WEBJIG_DB, or webjig.db).",
    ),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE", help="Load a plug-in: a Python file, folder or package."),
]
Params = Annotated[
    list[str] | None,
    typer.Option(
        "--param", metavar="NAME=VALUE", help="A value for {NAME} in seeds, and for params in expressions."
    ),
]
AllowAddresses = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-address", metavar="HOST[:PORT]", help="Allow requests to this non-public host or network."
    ),
]
Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME", help="Sets or templates. By default, all.", show_default=False),
]
Delay = Annotated[float | None, option("SECONDS", "Time between requests to one host (default 0.5).")]
PerHost = Annotated[int | None, option("N", "Maximum concurrent requests to one host (default 2).")]
Concurrency = Annotated[int | None, option("N", "Maximum concurrent requests in total (default 64).")]
Timeout = Annotated[float | None, option("SECONDS", "Time limit for one request (default 60).")]
Retries = Annotated[int | None, option("N", "Retries after a temporary failure (default 3).")]
UserAgent = Annotated[str | None, option("TEXT", "The User-Agent header (default webjig/VERSION).")]
MaxTime = Annotated[str | None, option("TIME", "Stop after this time, such as 90 (seconds) or 15m.")]
Proxies = Annotated[
    list[str] | None, option("URL", "An HTTP or SOCKS proxy (repeatable), or env to use http_proxy.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON lines.")]

# Besides C0 and C1: the marks that reorder text on a terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@contextmanager
def open_manager(
    db: str | None, plugins: list[str] | None = None, **options: Any
) -> Iterator["ScraperManager"]:
    from webjig.manager.core import ScraperManager

    with ScraperManager(db, plugins=plugins or None, **options) as manager:
        yield manager


def stop_on_signals() -> threading.Event:
    """An event that Ctrl-C or SIGTERM sets. A second one ends the process at once, which loses nothing either."""
    stop = threading.Event()

    def set_event(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # this thread may hold the event's lock

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, set_event)
    return stop


def read_params(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair[1:]:
            raise UsageError(f"--param {pair}: write NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or ())


def printable(text: str) -> str:
    """The text with no character that a terminal would obey."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: Any, indent: int | None = None) -> None:
    print(printable(json.dumps(value, ensure_ascii=False, indent=indent)))


def print_listing(listed: Sequence[Any], as_json: bool, show: Callable[[Any], None], kind: str) -> None:
    """Dataclasses, as JSON lines or through `show`."""
    if as_json:
        for each in listed:
            print_json(asdict(each))
    elif listed:
        show(listed)
    else:
        say(f"there is no {kind} yet")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns. On a terminal, long cells are folded to fit it."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(" ".join(str(cell).split()))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)
