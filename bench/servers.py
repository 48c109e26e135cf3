"""The servers of the benchmarks, on loopback: nginx over a folder, and slow_server.py."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CONFIG = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/error.log;
events {{ worker_connections 8192; }}
http {{
  access_log {log}; sendfile on; keepalive_requests 1000000; charset utf-8; default_type text/html;
  types {{ application/json json; text/javascript js; image/svg+xml svg; }}
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{ {listen} root {root}; }}
}}
"""


def hosts(count: int) -> list[str]:
    return [f"127.0.{number // 250}.{number % 250 + 1}" for number in range(count)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(port: int) -> None:
    for _ in range(200):
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except OSError:
            time.sleep(0.05)
    raise SystemExit(f"nothing listens on port {port}")


@contextmanager
def nginx(root: Path, log: Path | None = None, host_count: int = 1) -> Iterator[str]:
    """Gives the origin on the first of the `hosts`. `log` gets a line for each request."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        raise SystemExit("the benchmark needs nginx: apt-get install nginx-light")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "nginx.conf")
        listen = " ".join(f"listen {host}:{port};" for host in hosts(host_count))
        config.write_text(CONFIG.format(folder=folder, listen=listen, root=root, log=log or "off"))
        with _running([program, "-c", config, "-e", f"{folder}/error.log"], port):
            yield f"http://127.0.0.1:{port}"


@contextmanager
def slow_server(host_count: int, seconds: float, log: Path) -> Iterator[list[str]]:
    """Gives the origins. Once it has ended, `log` has the host and the time of each request."""
    port = free_port()
    program = Path(__file__).with_name("slow_server.py")
    with _running([sys.executable, program, host_count, port, seconds, log], port):
        yield [f"http://{host}:{port}" for host in hosts(host_count)]


@contextmanager
def _running(command: list[object], port: int) -> Iterator[None]:
    server = subprocess.Popen([str(word) for word in command])
    try:
        wait_for(port)
        yield
    finally:
        server.terminate()
        server.wait()
