"""Writing records as Parquet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import IO, Any

import pyarrow
from pyarrow.parquet import ParquetWriter

from webjig.sinks.columns import OWN_KINDS, as_json, as_text, column_kind, kind_of_type, kind_of_value
from webjig.sinks.contract import FieldTypes, RecordJson
from webjig.sinks.files.spool import spooled

ROW_GROUP_BYTES = 8_000_000  # of JSON
Conversion = Callable[[Any], Any]
_COLUMNS: dict[str, tuple[Any, Conversion]] = {
    "boolean": (pyarrow.bool_(), bool),
    "integer": (pyarrow.int64(), int),
    "number": (pyarrow.float64(), float),
    "datetime": (pyarrow.timestamp("ms", "UTC"), datetime.fromisoformat),
    "json": (pyarrow.string(), as_json),
    "text": (pyarrow.string(), as_text),
}


def write_parquet(records: Iterable[RecordJson], types: FieldTypes, stream: IO[bytes]) -> None:
    survey = _Survey(types)
    with spooled(survey.noting(records)) as spool:
        columns = {name: survey.column(name) for name in spool.columns}
        schema = pyarrow.schema([(name, arrow_type) for name, (arrow_type, _) in columns.items()])
        with ParquetWriter(stream, schema, compression="zstd") as writer:
            for batch in spool.batches(ROW_GROUP_BYTES):
                arrays = [
                    pyarrow.array(_converted((record.get(name) for record in batch), convert), arrow_type)
                    for name, (arrow_type, convert) in columns.items()
                ]
                writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


def _converted(values: Iterable[Any], convert: Conversion) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


class _Survey:
    """The kinds of each field's values and of its lists' items, as found and as models declare them."""

    def __init__(self, types: FieldTypes) -> None:
        self._unmet_models = dict(types)
        self._kinds = defaultdict(set, {name: {kind} for name, kind in OWN_KINDS.items()})
        self._item_kinds: defaultdict[str, set[str]] = defaultdict(set)

    def noting(self, records: Iterable[RecordJson]) -> Iterator[RecordJson]:
        for record in records:
            for name, model_type in self._unmet_models.pop(record["_model"], {}).items():
                self._kinds[name].add(kind_of_type(model_type))
                self._item_kinds[name].add(kind_of_type(model_type.removesuffix("[]")))
            for name, value in record.items():
                if value is not None:
                    self._kinds[name].add(kind_of_value(value))
                if type(value) is list:
                    self._item_kinds[name].update(kind_of_value(item) for item in value if item is not None)
            yield record

    def column(self, name: str) -> tuple[Any, Conversion]:
        if self._kinds[name] != {"list"}:
            return _COLUMNS[column_kind(self._kinds[name])]
        item_type, convert = _COLUMNS[column_kind(self._item_kinds[name])]
        return pyarrow.list_(item_type), lambda items: _converted(items, convert)
