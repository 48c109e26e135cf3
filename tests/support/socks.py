"""A SOCKS5 proxy on loopback that wants a password, and logs where it is asked to connect."""

import socket
import socketserver
import threading
from contextlib import suppress


class _Handler(socketserver.StreamRequestHandler):
    rbufsize = 0

    def text(self) -> bytes:
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self) -> None:
        read, write = self.rfile.read, self.wfile.write
        with suppress(OSError, IndexError):
            read(1), self.text(), write(b"\x05\x02"), read(1)
            if (self.text(), self.text()) != (b"me", b"p@ss"):
                write(b"\x01\x01")
                return
            write(b"\x01\x00")
            host = self.text().decode() if read(4)[3] == 3 else socket.inet_ntoa(read(4))
            port = int.from_bytes(read(2))
            self.server.log.append((host, port))
            if port not in self.server.ports:
                write(b"\x05\x02\x00\x01" + bytes(6))
                return
            with socket.create_connection(("127.0.0.1", port)) as far:
                write(b"\x05\x00\x00\x01" + bytes(6))
                threading.Thread(target=_copy, args=(far, self.connection), daemon=True).start()
                _copy(self.connection, far)


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while piece := source.recv(65536):
            target.sendall(piece)
        target.shutdown(socket.SHUT_WR)


class SocksServer(socketserver.ThreadingTCPServer):
    """Whatever the host, it connects only to those sites' ports on loopback."""

    daemon_threads = True

    def __init__(self, *sites) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ports, self.log = {site.server_port for site in sites}, []
        self.url = f"socks5://me:p%40ss@127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()
