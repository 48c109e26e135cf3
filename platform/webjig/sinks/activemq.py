"""The ActiveMQ sink: a persistent text message for each record, a transaction for each batch."""

import json
import re
from collections.abc import Sequence

import msgspec

from webjig.sinks.broker import Broker, BrokerLink, header
from webjig.sinks.contract import (
    OWN_FIELDS,
    FieldTypes,
    RecordJson,
    RefusedError,
    Sink,
    SinkError,
    is_deletion,
    send_in_halves,
    sink,
)

_TOO_LARGE = re.compile(r"maximum (data length|frame size)|frame size of .* larger than", re.IGNORECASE)
_FOUR_BYTES = re.compile(rb"[\xf0-\xf4][\x80-\xbf]{3}")


@sink("stomp", "stomp+ssl")
class ActiveMQSink(Sink):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._broker = Broker(url)
        self._link: BrokerLink | None = None

    def check(self, types: FieldTypes) -> list[str]:
        self._connected()
        return []

    def send(self, records: Sequence[RecordJson], types: FieldTypes) -> dict[str, str]:
        return send_in_halves(self._transact, records)

    def delete(self, records: Sequence[RecordJson]) -> None:
        """Sends each record's own fields, with `"_deleted": true`."""
        self._transact(
            [
                {name: each[name] for name in OWN_FIELDS if name in each} | {"_deleted": True}
                for each in records
            ]
        )

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _connected(self) -> BrokerLink:
        if not (self._link and self._link.is_open()):
            self.close()
            self._link = self._broker.connect()
        return self._link

    def _transact(self, records: Sequence[RecordJson]) -> None:
        link, destination = self._connected(), header("destination", self._broker.destination)
        try:
            link.send([(destination + _headers(record), _body(record)) for record in records])
        except SinkError as error:
            self.close()
            if _TOO_LARGE.search(str(error)):
                raise RefusedError(str(error)) from None
            raise


def _headers(record: RecordJson) -> str:
    names = ("_id", "_version", "_model", "_template")
    own = "".join(header(name, record[name]) for name in names if record[name] is not None)
    return own + header("_deleted", "true") if is_deletion(record) else own


def _body(record: RecordJson) -> bytes:
    """Emoji go as JSON escapes: in four bytes of UTF-8, they make a JMS consumer's getText() throw."""
    body = msgspec.json.encode(record)
    if body.isascii():
        return body
    return _FOUR_BYTES.sub(lambda character: json.dumps(character[0].decode())[1:-1].encode(), body)
