"""The archived page of a record."""

from pathlib import Path

from webjig.errors import UsageError
from webjig.store import archive
from webjig.store.database import Database


class Archive:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._folder = database, folder

    def has_page(self, record_id: str, *, exact: bool = False) -> bool:
        """With `exact`, only the fetch that gave its present values counts."""
        with self._database.read() as connection:
            return archive.fetch_of_record(connection, record_id, exact) is not None

    def page(self, record_id: str) -> tuple[str, bytes]:
        """The URL and the WARC records of the page that the record came from.

        It is the fetch that gave its present values if that was archived, and else the latest that was.
        """
        with self._database.read() as connection:
            page = archive.fetch_of_record(connection, record_id)
        if page is None:
            raise UsageError("its page is not archived; crawl with the archive on")
        return page.url, page.read(self._folder)
