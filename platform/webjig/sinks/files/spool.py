"""Records that wait on disk, since a table's heading depends on all of them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec

from webjig.sinks.contract import OWN_FIELDS, RecordJson


class Spool:
    def __init__(self, file: IO[bytes], records: Iterable[RecordJson]) -> None:
        self._file = file
        names: dict[str, Any] = {}
        for record in records:
            names.update(record)
            file.write(msgspec.json.encode(record) + b"\n")
        self.columns = [
            *(name for name in names if name not in OWN_FIELDS),
            *(name for name in OWN_FIELDS if name != "_gone_at" or name in names),
        ]

    def __iter__(self) -> Iterator[RecordJson]:
        self._file.seek(0)
        return map(msgspec.json.decode, self._file)

    def batches(self, size_in_bytes: int) -> Iterator[list[RecordJson]]:
        self._file.seek(0)
        while lines := self._file.readlines(size_in_bytes):
            yield list(map(msgspec.json.decode, lines))


@contextmanager
def spooled(records: Iterable[RecordJson]) -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file, records)
