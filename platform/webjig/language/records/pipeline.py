"""From what a script emitted to records: processors, the model, and each record's identity."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from webjig import limits
from webjig.errors import RecordError, StepError
from webjig.language.plugins.processor import Process
from webjig.language.records.conversion import fit
from webjig.language.records.models import ModelType
from webjig.language.records.values import RESERVED_FIELDS, copy_record, is_empty, json_bytes, time_text
from webjig.language.runtime.context import Context, Emitted, yield_periodically
from webjig.language.runtime.output import Record
from webjig.language.template.step_compiler import located


def _hash(value: Any) -> bytes:
    return blake2b(json_bytes(value, sort=True), digest_size=16).digest()


def _fullness(fields: dict[str, Any]) -> int:
    return len(fields) - sum(map(is_empty, fields.values()))


def check_required(fields: dict[str, Any], missing: list[str]) -> None:
    """A field that was empty when it was extracted may have been filled since."""
    for name in missing:
        if is_empty(fields.get(name)):
            raise RecordError("it is required, and is empty", name)


@dataclass(frozen=True)
class RecordPipeline:
    template: str
    revision: int
    model: ModelType | None
    key: tuple[str, ...]
    volatile: frozenset[str]
    processors: list[tuple[str, Process]]  # each with its JSON path

    async def finish(self, context: Context, url: str, fetched_at: float, page_key: bytes) -> None:
        """Moves each emitted record to the output's records, or to its problems."""
        moment = time_text(fetched_at)
        model = self.model.name if self.model else None
        equals: dict[bytes, int] = {}
        room = limits.RECORD_BYTES_PER_PAGE
        for number, emitted in enumerate(context.emitted, 1):
            await yield_periodically(number)
            emitted.url = url
            try:
                fields = await self._fitted(emitted, context)
                digest = self._digest(fields)
                record_id = self.identity(fields, page_key, digest if emitted.in_loop else b"", equals)
            except StepError as error:
                field = error.field if isinstance(error, RecordError) else None
                context.reject(
                    emitted.fields,
                    field,
                    str(error) if field else error.in_full(),
                    self._id_if_rejected(emitted, page_key),
                )
                continue
            text = json_bytes(fields).decode()
            if (room := room - len(text)) < 0:
                context.report(
                    StepError(f"the records exceed the limit of {limits.RECORD_BYTES_PER_PAGE:,} bytes")
                )
                return
            context.output.records.append(
                Record(
                    record_id,
                    text,
                    digest,
                    _fullness(fields),
                    model,
                    self.template,
                    self.revision,
                    url,
                    moment,
                    page_key,
                )
            )

    def with_fields(self, record: Record, fields: dict[str, Any]) -> Record:
        text = json_bytes(fields).decode()
        return replace(record, fields=text, digest=self._digest(fields), fullness=_fullness(fields))

    def identity(
        self, fields: dict[str, Any], page_key: bytes, row_digest: bytes, equals: dict[bytes, int]
    ) -> str:
        """A record's id. With no key, a row of a loop is known by its values, and any other record by its page.

        `equals` counts the page's earlier records that would have had the same id.
        """
        if self.key:
            return self._keyed_identity(fields).hex()
        equals[row_digest] = equals.get(row_digest, 0) + 1
        return _hash([self.template, page_key, row_digest, equals[row_digest] - 1]).hex()

    def _id_if_rejected(self, emitted: Emitted, page_key: bytes) -> str | None:
        with suppress(StepError):
            if self.key or not emitted.in_loop:
                return self.identity(emitted.fields, page_key, b"", {})
        return None

    def _digest(self, fields: dict[str, Any]) -> bytes:
        return _hash({k: v for k, v in fields.items() if k not in self.volatile} if self.volatile else fields)

    async def _fitted(self, emitted: Emitted, context: Context) -> dict[str, Any]:
        for path, process in self.processors:
            try:
                await process(emitted, context)
            except Exception as error:
                raise located(error, path) from None
        fields = copy_record(emitted.fields) if self.processors else emitted.fields
        check_required(fields, emitted.missing)
        for name in filter(fields.__contains__, RESERVED_FIELDS):
            raise RecordError("webjig sets this field itself; choose another name", name)
        return fit(self.model, fields, emitted, context) if self.model else fields

    def _keyed_identity(self, fields: dict[str, Any]) -> bytes:
        values = [fields.get(name) for name in self.key]
        for name, value in zip(self.key, values, strict=True):
            if is_empty(value):
                raise RecordError("it is the record's key, or part of it, and is empty", name)
        # 10 and 10.0 are one key.
        values = [
            int(value) if isinstance(value, float) and value.is_integer() else value for value in values
        ]
        return _hash([self.model.name if self.model else self.template, values])
