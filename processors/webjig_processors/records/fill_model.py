import copy
import unicodedata
from typing import Any

from pydantic import Field

from webjig.plugin import Compiler, Context, Emitted, RecordError, RecordProcessor
from webjig.plugin.helpers import Process, Schema, is_empty, shown, suggestion

_UNSEEN = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff"))


class Lookup(Schema):
    short_forms = ("string",)

    table: str = Field(description="The lookup table.")
    source: str | None = Field(None, alias="from", description="The field that is looked up.")
    default: Any = Field(None, description="For a name that the table lacks.")


class FillModel(RecordProcessor):
    """Adds values that are not on the page: constants, the page's URL, and IDs from a lookup table.

    It runs automatically to put the page's URL in a model's `url` field, unless the script set that
    field or emitted the record in a loop.
    """

    do = "fill-model"
    automatic = True

    constants: dict[str, Any] = Field(
        {}, description="Fields and their values, set where the record's are empty."
    )
    url: str | None = Field(None, description="The field that gets the page's URL, after redirects.")
    lookups: dict[str, Any] = Field(
        {},
        description='By field: `{"table": NAME, "from": FIELD, "default": VALUE}`. The value of `from` (by default '
        "the field's own) is looked up, whatever its case. One that the table lacks rejects the record, "
        "unless there is a `default`.",
    )

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {"lookups": Lookup}

    def compile(self, compiler: Compiler) -> Process | None:
        lookups = [_TableLookup(name, data, compiler) for name, data in self.lookups.items()]
        fills_model_url = compiler.model is not None and "url" in compiler.model.fields
        for name in (*self.constants, *self.lookups, *filter(None, [self.url])):
            compiler.info.fields.setdefault(name, compiler.path)

        async def process(record: Emitted, context: Context) -> None:
            fields = record.fields
            for name, value in self.constants.items():
                if is_empty(fields.get(name)):
                    fields[name] = copy.deepcopy(value)
            if self.url:
                fields[self.url] = record.url
            if fills_model_url and "url" not in fields and not record.in_loop:
                fields["url"] = record.url
            for lookup in lookups:
                lookup.fill(fields)

        return process if self.model_fields_set or fills_model_url else None


def _folded(key: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(key)).translate(_UNSEEN).split()).casefold()


class _TableLookup:
    def __init__(self, field: str, data: Any, compiler: Compiler) -> None:
        with compiler.at("lookups", field):
            self.keys = Lookup.read({"table": data} if isinstance(data, str) else data, compiler.path)
            tables, name = compiler.catalog.lookups, self.keys.table
            if name not in tables:
                hint = suggestion(name, tables) or "; store it with `webjig lookup add`"
                compiler.fail(f"unknown lookup table {name!r}{hint}")
        compiler.info.lookups.add(name)
        self.field, self.exact = field, tables[name]
        self.folded = {_folded(key): value for key, value in self.exact.items()}

    def fill(self, fields: dict[str, Any]) -> None:
        key = fields.get(self.keys.source or self.field)
        fields[self.field] = [self._find(each) for each in key] if isinstance(key, list) else self._find(key)

    def _find(self, key: Any) -> Any:
        found = None if is_empty(key) else self.exact.get(str(key), self.folded.get(_folded(key)))
        if found is None and not is_empty(key) and "default" not in self.keys.model_fields_set:
            raise RecordError(f"{shown(key)} is not in the lookup table {self.keys.table}", self.field)
        return self.keys.default if found is None else found
