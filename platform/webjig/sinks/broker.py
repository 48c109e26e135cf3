"""Connections to an ActiveMQ broker, over STOMP."""

import logging
import re
import socket
import ssl
import threading
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote

import stomp
from stomp.exception import StompException
from stomp.utils import Frame

from webjig.errors import UsageError
from webjig.sinks.address import Address, malformed
from webjig.sinks.contract import SinkError

EXAMPLE = "stomp://HOST:61613/queue/NAME"
CONNECT_SECONDS = 5
RECEIPT_SECONDS = 20
SLOWEST_BYTES_A_SECOND = 500_000
GATHER_SECONDS = 0.05
_READ_BYTES = 65_536  # more than a TLS record, so that none is left half read
_HEADER_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r", ":": r"\c", "\0": None})

# stomp.py logs a traceback for each failure that this module reports in a line.
logging.getLogger("stomp.py").addHandler(logging.NullHandler())
logging.getLogger("stomp.py").propagate = False


def header(name: str, value: object) -> str:
    return f"{name}:{str(value).translate(_HEADER_ESCAPES)}\n"


def _routing_type(destination: str) -> str:
    """Unless told, Artemis takes /queue/NAME for a topic, and drops what nobody is listening for."""
    return "ANYCAST" if unquote(destination).startswith("/queue/") else "MULTICAST"


class Broker:
    """A queue or a topic, on the first host of a failover list that answers."""

    def __init__(self, url: str) -> None:
        self._address = Address.parse(url, EXAMPLE, ("ca", "heartbeat"))
        self.destination = unquote(self._address.path)
        is_stomp = self._address.scheme in ("stomp", "stomp+ssl")
        if not (is_stomp and re.fullmatch(r"/(queue|topic)/.+", self.destination)):
            raise malformed(url, EXAMPLE)
        heartbeat = self._address.options.get("heartbeat", "5")
        if not re.fullmatch(r"[0-9]{1,4}", heartbeat):
            raise UsageError("heartbeat must be a whole number of seconds, or 0 for none")
        self._heartbeat = int(heartbeat)

    def connect(self) -> "BrokerLink":
        failures = []
        for host, port in self._address.hosts:
            link = BrokerLink(self._address, (host, port or 61613), self._heartbeat)
            try:
                link.open()
            except SinkError as error:
                link.close()
                failures.append(f"{host}:{port or 61613}: {error}")
            else:
                return link
        raise SinkError(f"can't reach the broker at {'; '.join(failures)}")


class BrokerLink:
    """One connection to one broker, on which no wait is endless."""

    def __init__(self, address: Address, host: tuple[str, int], heartbeat: int) -> None:
        self._address = address
        self._host = host
        self._changed = threading.Condition()
        self._reply: str | None = None
        self._failure: str | None = None
        self._messages: deque[Frame] = deque()  # no longer than the subscription's prefetch
        self._socket: socket.socket | None = None
        self._connection = stomp.Connection12(
            [host],
            try_loopback_connect=False,
            reconnect_attempts_max=1,
            reconnect_sleep_initial=0,
            timeout=CONNECT_SECONDS,
            heartbeats=(heartbeat * 1000, heartbeat * 1000),
            heart_beat_receive_scale=2.5,
            auto_decode=False,
        )
        self._connection.set_listener("webjig", self)

    def open(self) -> None:
        address, transport = self._address, self._connection.transport
        login = () if address.user is None else (address.user, address.password())
        if address.scheme == "stomp+ssl":
            authorities = address.certificates()
            self._connection.set_ssl([self._host], ca_certs=authorities, ssl_version=ssl.PROTOCOL_TLS_CLIENT)
            transport.receive = self._receive_over_tls
        try:
            self._connection.connect(*login)
        except (StompException, OSError):
            raise SinkError(self._failure or self._why_unreachable()) from None
        with suppress(AttributeError, OSError):  # the broker may have hung up already
            self._socket = socket.fromfd(
                transport.socket.fileno(), transport.socket.family, socket.SOCK_STREAM
            )
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # stomp.py's own says goodbye over TLS from any thread, and two at once abort the process.
            transport.disconnect_socket = self._hang_up
        with self._deadline(CONNECT_SECONDS):
            self._await("connected")

    def _receive_over_tls(self) -> bytes:
        """stomp.py takes the end of a TLS connection for a pause, and would read again for ever."""
        try:
            received: bytes = self._connection.transport.socket.recv(_READ_BYTES)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            raise
        except OSError:
            received = b""
        if not received:
            self._connection.transport.running = False
            self.on_disconnected()
        return received

    def is_open(self) -> bool:
        return self._failure is None and bool(self._connection.is_connected())

    def exchange(self, frames: bytes, receipt: str) -> None:
        with self._deadline(RECEIPT_SECONDS + len(frames) / SLOWEST_BYTES_A_SECOND):
            # One write for all frames: each write gives up the interpreter's lock, which a crawl is slow
            # to give back. If it fails, the listener is told why.
            with suppress(StompException, OSError, AttributeError):
                self._connection.transport.transmit(Frame(None, {}, frames))
            self._await(receipt)

    def send(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """Sends persistent JSON messages, each as headers and body, in one transaction."""
        transaction = header("transaction", uuid.uuid4().hex)
        routing = header("destination-type", _routing_type(self._address.path))
        # With a content-length, JMS consumers would get a BytesMessage. JSON holds no raw NUL, so none is needed.
        common = f"SEND\n{transaction}{routing}persistent:true\ncontent-type:application/json;charset=utf-8\n"
        frames = [f"BEGIN\n{transaction}\n\0".encode()]
        for number, (headers, body) in enumerate(messages, 1):
            receipt = "receipt:sent\n" * (number == len(messages))
            frames.append(b"%b\n%b\0" % (f"{common}{receipt}{headers}".encode(), body))
        # Two steps, since the broker would commit the rest of a transaction after a failed SEND.
        self.exchange(b"".join(frames), "sent")
        self._request(f"COMMIT\n{transaction}")

    def subscribe(self, destination: str, prefetch: int) -> None:
        options = f"id:1\nack:client\nactivemq.prefetchSize:{prefetch}\n"
        options += header("subscription-type", _routing_type(destination))
        self._request(f"SUBSCRIBE\n{header('destination', destination)}{options}")

    def take(self, most: int, seconds: float, gather: bool = True) -> list[Frame]:
        """The next messages, or none if none comes in that time."""
        with self._changed:
            if self._changed.wait_for(lambda: self._messages or self._failure, seconds) and gather:
                self._changed.wait_for(lambda: len(self._messages) >= most or self._failure, GATHER_SECONDS)
            if not self.is_open():
                raise SinkError(self._failure or "the connection to the broker was lost")
            return [self._messages.popleft() for _ in range(min(most, len(self._messages)))]

    def has_messages(self) -> bool:
        return bool(self._messages)

    def acknowledge(self, messages: Sequence[Frame]) -> None:
        """The last one's acknowledgement covers those before it."""
        self._request(f"ACK\n{header('id', messages[-1].headers['ack'])}")

    def ping(self) -> None:
        transaction = header("transaction", uuid.uuid4().hex)
        self._request(f"BEGIN\n{transaction}\n\0ABORT\n{transaction}")

    def _request(self, head: str) -> None:
        receipt = uuid.uuid4().hex
        self.exchange(f"{head}receipt:{receipt}\n\n\0".encode(), receipt)

    def close(self) -> None:
        if self.is_open():
            with suppress(SinkError), self._deadline(1):
                self.exchange(b"DISCONNECT\nreceipt:gone\n\n\0", "gone")
        self._fail("the connection is closed")
        with suppress(Exception):  # it races with stomp.py's own threads, which do the same
            self._connection.transport.disconnect_socket()
        if self._socket:
            self._socket.close()

    def _await(self, reply: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._reply == reply or self._failure)
            if self._reply != reply:
                raise SinkError(self._failure)

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[None]:
        """Heartbeats are not enough: they queue behind a write that a frozen broker never reads."""
        timer = threading.Timer(seconds, self._cut, [f"no answer in {seconds:.0f} s"])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _cut(self, reason: str) -> None:
        self._fail(reason)
        self._hang_up()

    def _hang_up(self) -> None:
        """stomp.py's reading thread then meets the end, and tidies up."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _why_unreachable(self) -> str:
        """stomp.py keeps the cause to itself, so try once more without it."""
        try:
            with socket.create_connection(self._host, 2) as plain:
                if self._address.scheme == "stomp+ssl":
                    context = ssl.create_default_context(cafile=self._address.certificates())
                    context.wrap_socket(plain, server_hostname=self._host[0]).close()
        except OSError as error:
            return error.strerror or str(error)
        return "the connection failed"

    def _fail(self, reason: str) -> None:
        with self._changed:
            self._failure = self._failure or reason
            self._changed.notify_all()

    def _answered(self, reply: str) -> None:
        with self._changed:
            if not self._failure:
                self._reply = reply
            self._changed.notify_all()

    # What stomp.py calls, from its own threads.

    def on_connected(self, frame: Any) -> None:
        self._answered("connected")

    def on_receipt(self, frame: Any) -> None:
        self._answered(frame.headers["receipt-id"])

    def on_message(self, frame: Any) -> None:
        with self._changed:
            self._messages.append(frame)
            self._changed.notify_all()

    def on_error(self, frame: Any) -> None:
        self._fail(f"the broker says: {frame.headers.get('message', 'error')}")

    def on_disconnected(self) -> None:
        self._fail("the connection to the broker was lost")

    def on_heartbeat_timeout(self) -> None:
        self._fail("the broker's heartbeat stopped")
