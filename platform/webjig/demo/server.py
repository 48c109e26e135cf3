"""Serving the demo shop."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from webjig.demo.pages import Asked, answer
from webjig.errors import UsageError


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "_Server"

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        form = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), 10_000)).decode(
            errors="replace"
        )
        values = dict(parse_qsl(form or query))
        reply = answer(
            Asked(path, values, self.command == "POST", self.headers.get("Cookie", ""), self.server.origin)
        )
        body = reply.body.encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": reply.type,
            "Content-Length": str(len(body)),
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments: object) -> None:
        """The crawl tells of its pages itself."""


class _Server(ThreadingHTTPServer):
    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: object, client_address: object) -> None:
        """A client that hangs up is no fault of the shop's."""


@contextmanager
def serving_demo(port: int = 0) -> Iterator[str]:
    """Gives the shop's address. Port 0 is any free one."""
    try:
        server = _Server(("127.0.0.1", port), _Handler)
    except OSError as error:
        raise UsageError(f"can't listen on port {port}: {error.strerror}") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.origin
        finally:
            server.shutdown()
