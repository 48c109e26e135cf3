"""The files that keep what the studio's crawls print."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from webjig.crawl.reports.summary import Summary
from webjig.errors import WebjigError, without_passwords
from webjig.store.database import database_url

MOST_FILES, MOST_BYTES_SHOWN = 200, 100_000


class CrawlLogs:
    """A file for each process. They are beside a SQLite file, or else in the present folder."""

    def __init__(self, database: str) -> None:
        url = database_url(database)
        is_file = url.get_backend_name() == "sqlite"
        self._folder = Path(f"{url.database}-logs" if is_file else "webjig-logs").absolute()

    def create(self) -> Path:
        try:
            self._folder.mkdir(0o700, exist_ok=True)
            for old in self._oldest_first("*.log")[:-MOST_FILES]:
                old.unlink(missing_ok=True)
            descriptor, name = tempfile.mkstemp(".log", "crawl-", self._folder)
        except OSError as error:
            raise WebjigError(f"can't write the crawl's log in {self._folder}: {error.strerror}") from None
        os.close(descriptor)
        return Path(name)

    def assign(self, file: Path, run: Summary) -> None:
        file.rename(file.with_name(f"{_prefix(run)}-{file.name}"))

    def read(self, run: Summary) -> str:
        """The end of what all its processes have printed."""
        text = b""
        for path in self._oldest_first(f"{_prefix(run)}-*.log"):
            with suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - MOST_BYTES_SHOWN))
                text += file.read()
        return without_passwords(text[-MOST_BYTES_SHOWN:].decode(errors="replace"))

    def _oldest_first(self, pattern: str) -> list[Path]:
        times = {}
        for path in self._folder.glob(pattern):
            with suppress(FileNotFoundError):  # it has just got its run's name
                times[path] = path.stat().st_mtime
        return sorted(times, key=times.__getitem__)


def _prefix(run: Summary) -> str:
    """With the time, since a new database numbers its runs from 1 again."""
    return f"run{run.run}-{run.started_at:.0f}"
