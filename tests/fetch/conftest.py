"""A client driven from plain tests, and a server that sends whatever bytes it is told to."""

import asyncio
import socketserver
import threading
from contextlib import ExitStack, suppress

import pytest
import uvloop

from support.loopback import Site
from webjig.fetch.contract import Session
from webjig.fetch.http.client import HttpClient
from webjig.fetch.throttle import DelayThrottle
from webjig.language.runtime.request import Request


class RawHandler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            self.server.answer(self)

    def read_head(self) -> list[bytes]:
        return list(iter(lambda: self.rfile.readline().rstrip(), b""))


class Client:
    def __init__(self, stack: ExitStack, downloads) -> None:
        self._stack = stack
        self.run = stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)).run
        self.session = Session("webjig-test", timeout=30, retries=0, downloads=downloads)
        self.http = HttpClient(self.session)
        stack.callback(lambda: self.run(self.http.close()))

    def fetch(self, url: str, **request):
        return self.run(self.http.fetch(Request(url, **request), DelayThrottle()))

    def download(self, url: str):
        return self.run(self.http.download(url, DelayThrottle(), url))

    def serve(self, pages, trusted: bool = True) -> Site:
        site = self._stack.enter_context(Site(pages))
        if trusted:
            self.session.guard.trust("127.0.0.1", site.server_port)
        return site

    def serve_raw(self, answer) -> str:
        """The URL of a server that calls `answer` with each connection."""
        server = self._stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), RawHandler))
        server.answer, server.daemon_threads = answer, True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self._stack.callback(server.shutdown)
        self.session.guard.trust(*server.server_address)
        return f"http://127.0.0.1:{server.server_address[1]}/"

    def fetch_raw(self, *pieces: bytes):
        def answer(peer: RawHandler) -> None:
            peer.read_head()
            for piece in pieces:
                peer.wfile.write(piece)

        return self.fetch(self.serve_raw(answer))


@pytest.fixture
def client(tmp_path):
    with ExitStack() as stack:
        yield Client(stack, tmp_path / "downloads")
