"""What a sink is, and how a plug-in adds one."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from webjig.errors import UsageError, WebjigError, suggestion, without_passwords
from webjig.language.plugins.registry import Registry
from webjig.language.records.values import RESERVED_FIELDS

OWN_FIELDS = RESERVED_FIELDS
RecordJson = dict[str, Any]
FieldTypes = Mapping[str, Mapping[str, str]]  # by model, then by field: "number", "string[]", ...


class SinkError(WebjigError):
    """The sink can't take records now. No record is at fault, and all are sent again later."""


class RefusedError(WebjigError):
    """The sink works, but won't take one of these records."""


class Sink(ABC):
    """A place that records are sent to. One thread uses it; after any error a new one is made."""

    def __init__(self, url: str) -> None:
        """Raises UsageError if the URL is malformed. Does not connect."""
        self.url = url

    def check(self, types: FieldTypes) -> list[str]:
        """Gets ready for a crawl, and gives warnings. UsageError stops the crawl; other errors only warn."""
        return []

    @abstractmethod
    def send(self, records: Sequence[RecordJson], types: FieldTypes) -> Mapping[str, str] | None:
        """Returns once the records are safe, with the reason for each `_id` that was refused.

        Any exception is an outage. A record may be sent twice. Every wait needs a timeout.
        """

    def delete(self, records: Sequence[RecordJson]) -> None:
        """Removes the records, of which it is given at least `_id`. Without it, a sink can't have `--gone delete`."""
        raise NotImplementedError

    @classmethod
    def can_delete(cls) -> bool:
        return cls.delete is not Sink.delete

    def flush(self) -> None:  # noqa: B027
        """Makes what was sent visible, when a delivery ends."""

    def close(self) -> None:  # noqa: B027
        """Closes its connections."""


SinkClass = TypeVar("SinkClass", bound=type[Sink])
_sinks: Registry[type[Sink]] = Registry()
# Imported when first used, since their client libraries are slow to load.
_BUILT_IN = {"http": "solr.sink", "https": "solr.sink", "stomp": "activemq", "stomp+ssl": "activemq"}


def sink(*schemes: str) -> Callable[[SinkClass], SinkClass]:
    """Registers a subclass of Sink for URLs with those schemes."""

    def register(kind: SinkClass) -> SinkClass:
        for scheme in schemes:
            _sinks.add(scheme.lower(), kind, kind.__module__)
        return kind

    return register


def open_sink(url: str) -> Sink:
    scheme, separator, _ = url.lower().partition("://")
    if not separator:
        raise UsageError(
            "a sink's URL looks like http://HOST:8983/solr/CORE or stomp://HOST:61613/queue/NAME"
        )
    if scheme in _BUILT_IN:
        importlib.import_module(f"webjig.sinks.{_BUILT_IN[scheme]}")
    kinds = _sinks.all()
    if scheme not in kinds:
        known = sorted({*kinds, *_BUILT_IN})
        hint = suggestion(scheme, known) or f"; there are {', '.join(known)}"
        raise UsageError(f"no sink or plug-in takes {scheme}:// URLs{hint}")
    return kinds[scheme](url)


def is_built_in_sink(url: str) -> bool:
    """A plug-in's sink may exist only in the process that registered it."""
    scheme = url.lower().partition("://")[0]
    return scheme in _BUILT_IN and _sinks.modules.get(scheme, __name__).startswith("webjig.sinks.")


def send_in_halves(
    send: Callable[[Sequence[RecordJson]], None], records: Sequence[RecordJson]
) -> dict[str, str]:
    """For a `send` that raises RefusedError for a whole batch: finds the records at fault, sends the rest."""
    try:
        if records:
            send(records)
    except RefusedError as refusal:
        if len(records) == 1:
            return {records[0]["_id"]: str(refusal)}
    else:
        return {}
    middle = len(records) // 2
    return send_in_halves(send, records[:middle]) | send_in_halves(send, records[middle:])


def is_deletion(message: RecordJson) -> bool:
    """Whether a queue's message says that its record is deleted. A record may have a field of that name too."""
    return message.get("_deleted") is True and message.keys() <= {*OWN_FIELDS, "_deleted"}


def one_line(problem: BaseException | str) -> str:
    """A reason that is safe for a log and for the database."""
    plain = isinstance(problem, WebjigError | str)
    text = str(problem) if plain else f"{type(problem).__name__}: {problem}"
    text = without_passwords(" ".join(text.split()))[:500]
    return "".join(character if character.isprintable() else "?" for character in text)
