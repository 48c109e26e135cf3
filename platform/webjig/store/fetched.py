"""A page on its way into the archive, and out. Apart, since workers have no use for the database's libraries."""

from pathlib import Path

import msgspec

from webjig.errors import WebjigError


class Fetched(msgspec.Struct, array_like=True):
    """The fields are those of the table `archived`, and the page's WARC records."""

    key: bytes
    address: bytes
    url: str
    request: bytes | None
    is_carried: bool
    depth: int
    warc: bytes


class Archived(msgspec.Struct):
    """A row of that table."""

    id: int
    crawl: int
    run: int
    key: bytes
    url: str
    request: bytes | None
    depth: int
    file: str
    start: int
    length: int

    def read(self, folder: Path) -> bytes:
        try:
            with (folder / Path(self.file).name).open("rb") as file:
                file.seek(self.start)
                return file.read(self.length)
        except OSError as error:
            raise WebjigError(f"can't read {folder / self.file}: {error.strerror}") from None
