"""A crawl's progress: one live line on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from webjig.cli.common import printable, say

if TYPE_CHECKING:
    from webjig.crawl.run.control import Progress

LOG_SECONDS = 5


def _in_words(progress: "Progress") -> str:
    rate = "paused" if progress.is_paused else f"{progress.pages_per_second:,.1f}/s"
    problems = f", {progress.problems:,} problems" * bool(progress.problems)
    return (
        f"{progress.pages:,} pages ({rate}), {progress.left:,} left, "
        f"{progress.records:,} records, {progress.failed:,} failed{problems}"
    )


@contextmanager
def showing_progress() -> Iterator[Callable[["Progress"], None]]:
    if sys.stderr.isatty():
        with _live_line() as show:
            yield show
        return
    last = time.monotonic()

    def log(progress: "Progress") -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_SECONDS:
            last = time.monotonic()
            say(f"{time.strftime('%H:%M:%S')} {_in_words(progress)}")

    yield log


@contextmanager
def _live_line() -> Iterator[Callable[["Progress"], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.SpinnerColumn(), bars.BarColumn(20), bars.TextColumn("{task.description}", markup=False))
    console = Console(stderr=True, soft_wrap=True)
    with bars.Progress(
        *columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda now: bar.update(
            task,
            description=printable(_in_words(now)),
            completed=now.pages,
            total=now.pages + max(now.left, 1),
        )
