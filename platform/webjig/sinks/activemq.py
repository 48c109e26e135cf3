"""The ActiveMQ sink: a persistent text message for each record, a transaction for each batch."""

import json
import re
from collections.abc import Sequence

import msgspec

from webjig.sinks.broker import Broker, BrokerLink, header
from webjig.sinks.contract import FieldTypes, RecordJson, RefusedError, Sink, SinkError, send_in_halves, sink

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
    return "".join(header(name, record[name]) for name in names if record[name] is not None)


def _body(record: RecordJson) -> bytes:
    """Emoji go as JSON escapes: in four bytes of UTF-8, they make a JMS consumer's getText() throw."""
    body = msgspec.json.encode(record)
    if body.isascii():
        return body
    return _FOUR_BYTES.sub(lambda character: json.dumps(character[0].decode())[1:-1].encode(), body)
