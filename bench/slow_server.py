"""Many hosts on loopback that answer any path after a wait: slow_server.py HOSTS PORT SECONDS LOG"""

import asyncio
import resource
import signal
import sys
import time
from pathlib import Path

import uvloop
from servers import hosts

host_count, port, seconds, log = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), Path(sys.argv[4])
requests: list[tuple[str, float]] = []


class Answering(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.host = transport, transport.get_extra_info("sockname")[0]

    def data_received(self, request):
        path = request.split(b" ", 2)[1]
        body = b"" if path == b"/robots.txt" else b"<h1>%b%b</h1>" % (self.host.encode(), path)
        reply = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%b" % (
            len(body),
            body,
        )
        requests.append((self.host, time.monotonic()))
        asyncio.get_running_loop().call_later(seconds, self.answer, reply)

    def answer(self, reply):
        if not self.transport.is_closing():
            self.transport.write(reply)


async def serve():
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stopped.set)
    for host in reversed(hosts(host_count)):  # the first one is the last to listen
        await loop.create_server(Answering, host, port)
    await stopped.wait()
    log.write_text("".join(f"{host} {moment}\n" for host, moment in requests))


resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
uvloop.run(serve())
