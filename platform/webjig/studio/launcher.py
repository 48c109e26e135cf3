"""Starting a crawl that outlives the server."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence

from webjig.errors import UsageError, WebjigError
from webjig.studio.context import Studio

START_SECONDS = 30
_BEGUN = (b" begins\n", b" pages left\n")


def launch(studio: Studio, names: Sequence[str], flags: Sequence[str]) -> str:
    """Returns once the run has begun, with what the crawl has said."""
    plugins = [f"--plugin={plugin}" for plugin in studio.settings.plugins]
    command = [sys.executable, "-m", "webjig", "crawl", *flags, *plugins, "--", *names]
    environment = os.environ | {"WEBJIG_DB": studio.database_location}
    # Not a pipe, which would break when the server ends. The file has no name, and goes with the crawl.
    with tempfile.TemporaryFile("a+b") as log:
        crawl = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, start_new_session=True
        )
        threading.Thread(target=crawl.wait, daemon=True).start()
        deadline = time.monotonic() + START_SECONDS
        while True:
            status, said = crawl.poll(), os.pread(log.fileno(), 10_000, 0)
            if any(mark in said for mark in _BEGUN) or status == 0 or time.monotonic() > deadline:
                return said.decode(errors="replace").strip()
            if status is not None:
                raise (UsageError if status == 2 else WebjigError)(
                    said.decode(errors="replace").strip().removeprefix("error: ")
                )
            time.sleep(0.05)
