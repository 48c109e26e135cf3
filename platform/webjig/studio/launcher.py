"""Starting a crawl that outlives the server."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from webjig.errors import UsageError, WebjigError
from webjig.studio.context import Studio

START_SECONDS = 30
_BEGUN = re.compile(r"run (\d+) of .*(?: begins| pages left)\n")


@dataclass(frozen=True)
class Launched:
    message: str  # what the crawl has said, with any warnings
    run: int | None = None  # None if no seed was due, or it is still starting


def launch(
    studio: Studio, names: Sequence[str], params: Mapping[str, str], settings: Mapping[str, Any], fresh: bool
) -> Launched:
    """Returns once the run has begun."""
    flags = [f"--param={name}={value}" for name, value in params.items()] + ["--fresh"] * fresh
    flags += [f"--plugin={plugin}" for plugin in studio.settings.plugins]
    path, begun = studio.logs.create(), Future[Launched]()
    log = path.open("a+b")  # not a pipe, which would break when the server ends
    crawl = subprocess.Popen(
        [sys.executable, "-m", "webjig", "crawl", *flags, "--", *names],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=_environment(studio, settings),
        start_new_session=True,
    )

    def watch() -> None:
        with log:
            try:
                begun.set_result(_wait_for_run(studio, crawl, log, path))
            except Exception as error:
                begun.set_exception(error)
            if crawl.wait() < 0:
                log.write(f"The process was killed: {signal.strsignal(-crawl.returncode)}.\n".encode())

    threading.Thread(target=watch, daemon=True).start()
    with suppress(TimeoutError):
        return begun.result(START_SECONDS)
    return Launched("The crawl is still starting. It will appear among the runs.")


def _wait_for_run(studio: Studio, crawl: "subprocess.Popen[bytes]", log: IO[bytes], path: Path) -> Launched:
    while True:
        status, said = crawl.poll(), os.pread(log.fileno(), 100_000, 0).decode(errors="replace")
        if found := _BEGUN.search(said):
            studio.logs.assign(path, studio.manager.runs.get(int(found[1])))
            return Launched(said[: found.end()].strip(), int(found[1]))
        if status in (0, 2):
            path.unlink(missing_ok=True)
        if status == 0:
            return Launched(said.strip())
        if status is not None:
            reason = said.strip().removeprefix("error: ") or f"the crawl ended with status {status}"
            raise (UsageError if status == 2 else WebjigError)(reason)
        time.sleep(0.05)


def _environment(studio: Studio, settings: Mapping[str, Any]) -> dict[str, str]:
    """Not every setting has a flag, but each has a variable."""
    own_sites = {
        host: site.model_dump() for host, site in studio.settings.sites.items()
    }  # with their proxies
    values = {**settings, "sites": settings["sites"] | own_sites, "db": studio.database_location}
    variables = {
        f"WEBJIG_{name.upper()}": _as_variable(value) for name, value in values.items() if value is not None
    }
    return os.environ | variables | {"PYTHONFAULTHANDLER": "1"}


def _as_variable(value: Any) -> str:
    return (
        " ".join(value) if isinstance(value, list) else value if isinstance(value, str) else json.dumps(value)
    )
