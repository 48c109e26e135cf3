"""The Solr sink."""

import logging
import time
from collections.abc import Sequence
from typing import Any

import msgspec

from webjig.errors import UsageError
from webjig.sinks.columns import as_text
from webjig.sinks.contract import OWN_FIELDS, FieldTypes, RecordJson, RefusedError, Sink, send_in_halves, sink
from webjig.sinks.solr.client import SolrClient, SolrReplyError
from webjig.sinks.solr.schema import (
    ALL_TEXT,
    MOST_FIELDS,
    WHOLE_RECORD,
    Field,
    SolrSchema,
    solr_name,
    spare_name,
)
from webjig.sinks.solr.search_fields import SORT_PREFIX, search_values
from webjig.sinks.words import leaves

CHECK_SECONDS = 6
SCHEMA_TRUSTED_SECONDS = 10  # the core may be made anew while a crawl runs
COMMIT_WITHIN_MS = 2000
_MUST_NOT_EXIST = -1
_SORT_FIELD = Field("string", is_list=True)


@sink("http", "https")
class SolrSink(Sink):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._client = SolrClient(url)
        self._schema: SolrSchema | None = None
        self._schema_read_at = 0.0
        self._has_warned = False

    def check(self, types: FieldTypes) -> list[str]:
        return declare_models(SolrSchema(self._client, CHECK_SECONDS), types)[1]

    def send(self, records: Sequence[RecordJson], types: FieldTypes) -> dict[str, str]:
        if not self._schema or time.monotonic() - self._schema_read_at > SCHEMA_TRUSTED_SECONDS:
            self._schema, self._schema_read_at = SolrSchema(self._client), time.monotonic()
        while True:
            fields = dict(self._schema.fields)
            documents, refused = [], {}
            for record in records:
                try:
                    documents.append(_document(record, types.get(record["_model"], {}), fields))
                except RefusedError as refusal:
                    refused[record["_id"]] = str(refusal)
            planned = {name: field for name, field in fields.items() if name not in self._schema.fields}
            added = self._schema.declare(planned)
            declared = self._schema.fields
            # Another process may have declared one of them otherwise.
            if (planned.keys() & declared) <= set(added):
                if without_room := planned.keys() - declared:
                    self._warn_of_full_core()
                    documents = [
                        {name: each[name] for name in each.keys() - without_room} for each in documents
                    ]
                return refused | send_in_halves(self._add, documents)

    def delete(self, records: Sequence[RecordJson]) -> None:
        body = {"delete": [record["_id"] for record in records]}
        self._client.call(f"{self._client.url}/update?commitWithin={COMMIT_WITHIN_MS}", body=body)

    def _warn_of_full_core(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger("webjig").warning(
                "the Solr core %s has %d fields, so new ones get no field of their own there; "
                "webjig search still finds their values",
                self._client.core,
                MOST_FIELDS,
            )

    def probe(self) -> str | None:
        return self._client.probe()

    def flush(self) -> None:
        self._client.call(f"{self._client.url}/update", body={"commit": {}})

    def close(self) -> None:
        self._client.close()

    def _add(self, documents: Sequence[dict[str, Any]]) -> None:
        """An add that timed out may still be applied, after a later one. So each says what it replaces."""
        client = self._client
        ids = [document["id"] for document in documents]
        reply = client.call(f"{client.url}/get", id=ids, ids="", fl="id,_version_,_version,_fetched_at")
        held = {document["id"]: document for document in reply["response"]["docs"]}
        guarded = [
            document | {"_version_": held.get(document["id"], {}).get("_version_", _MUST_NOT_EXIST)}
            for document in documents
            if not _is_newer(held.get(document["id"], {}), document)
        ]
        try:
            if guarded:
                client.pysolr.add(guarded, commitWithin=COMMIT_WITHIN_MS)
        except SolrReplyError as error:
            if error.status not in (400, 413):
                raise
            client.check_writable()  # if this fails too, no record is at fault
            raise RefusedError(error.reason) from None


def _is_newer(held: dict[str, Any], document: dict[str, Any]) -> bool:
    """The time counts too, since versions start again at 1 in a new database."""
    version, fetched_at = held.get("_version"), str(held.get("_fetched_at", ""))
    return (
        isinstance(version, int) and version > document["_version"] and fetched_at >= document["_fetched_at"]
    )


def declare_models(schema: SolrSchema, types: FieldTypes) -> tuple[list[str], list[str]]:
    """Declares the models' fields. Gives the names added, and warnings."""
    wanted: dict[str, Field] = {}
    warnings = []
    for model, fields in types.items():
        for name, model_type in fields.items():
            field = Field.for_type(model_type)
            present = wanted.setdefault(solr_name(name), schema.fields.get(solr_name(name), field))
            if not present.serves_for(field):
                clash = f"the field {name!r} is {present} in Solr, but {model_type} in the model {model}"
                if not present.is_ours:
                    raise UsageError(f"{clash}: change one of them, or use another core")
                warnings.append(f"{clash}; values that don't fit go to {spare_name(name, '*')}")
    return schema.declare(wanted), warnings


def _document(record: RecordJson, model: Any, fields: dict[str, Field]) -> dict[str, Any]:
    """Adds to `fields` those that the record needs and Solr lacks."""
    document = {"id": record["_id"], WHOLE_RECORD: msgspec.json.encode(record).decode()}
    texts: list[str] = []
    for name, value in record.items():
        if value is None or value == "":
            continue
        if name in OWN_FIELDS:
            document[name] = value
            continue
        is_list = type(value) is list
        if type(value) is str:
            texts.append(value)
            values: list[Any] = [value]
        else:
            texts += map(as_text, leaves(value))
            # Solr would run an object as an atomic update, or index it as a child document.
            items = [item for item in value if item is not None] if is_list else [value]
            if not (values := [as_text(item) if isinstance(item, dict | list) else item for item in items]):
                continue
        target = solr_name(name)
        if not (field := fields.get(target)):
            field = Field.for_type(model[name]) if name in model else Field.for_values(values, is_list)
            fields[target] = field
        if (len(values) > 1 and not field.is_list) or not all(map(field.holds, values)):
            target, field = _another_field(name, target, values, fields)
        if field.kind in ("text", "string"):
            values = list(map(as_text, values))
        elif field.kind == "integer":
            values = list(map(int, values))
        document[target] = values if field.is_list else values[0]
    document[ALL_TEXT] = texts  # not by copy-fields, which miss nested values and double when added twice
    searched = search_values(record)
    fields.update(
        (name, _SORT_FIELD) for name in searched if name not in fields and name.startswith(SORT_PREFIX)
    )
    return document | searched


def _another_field(name: str, target: str, values: list[Any], fields: dict[str, Field]) -> tuple[str, Field]:
    field, spare = fields[target], Field.for_values(values, is_list=True)
    if not field.is_ours:
        shown = msgspec.json.encode(values if len(values) > 1 else values[0]).decode()[:60]
        raise RefusedError(f"the field {name!r} is {field} in Solr, which can't hold {shown}")
    if field.kind == spare.kind == "text" and (field.is_list or len(values) == 1):
        return target, field
    target = spare_name(name, spare.kind)
    return target, fields.setdefault(target, spare)
