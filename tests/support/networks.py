"""Networks in which a test can cut a node off from PostgreSQL, while the node still reaches the sites."""

import ctypes
import itertools
import os
import shutil
import socket
import subprocess
import threading
import warnings
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from support.services import Postgres, wait_until

_NETWORK = 0x4000_0000  # CLONE_NEWNET
_libc = ctypes.CDLL(None, use_errno=True)


@contextmanager
def own_network():
    """Namespaces, where this user may make them. Elsewhere a relay on loopback stands in for the cable."""
    with ExitStack() as stack:
        earlier = stack.enter_context(Path("/proc/thread-self/ns/net").open())
        if shutil.which("ip") and _libc.unshare(_NETWORK) == 0:
            stack.callback(_return_to, earlier)
            yield Namespaces(stack)
        else:
            warnings.warn(
                "network namespaces need root and iproute2, so a relay is cut instead", stacklevel=1
            )
            yield Relays(stack)


def _return_to(namespace):
    assert _libc.setns(namespace.fileno(), _NETWORK) == 0, os.strerror(ctypes.get_errno())


def _ip(*commands, prefix=()):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class _PostgresOnAllLinks(Postgres):
    def command(self):
        (self.folder / "data/pg_hba.conf").write_text("host all all all trust")
        return [*super().command(), "-h", "0.0.0.0"]


class Namespaces:
    """This thread, and all that it starts, is in a new namespace with the sites and the database.

    Each node has another, with one link to the sites and one to the database. None leads to the machine's network.
    """

    site_prefix = "10.1.0."

    def __init__(self, stack):
        self._stack = stack
        _ip("link set lo up", f"address add {self.site_prefix}1/24 dev lo")
        self.database = stack.enter_context(_PostgresOnAllLinks()).new_database()

    def add_node(self, number):
        """Gives the words to put before the node's command, and its URL of the database."""
        holder = self._stack.enter_context(
            subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        )
        wait_until(
            lambda: os.readlink(f"/proc/{holder.pid}/ns/net") != os.readlink("/proc/thread-self/ns/net")
        )
        prefix = ["nsenter", "--target", str(holder.pid), "--net"]
        for link, subnet in (("web", f"10.2.{number}"), ("db", f"10.3.{number}")):
            _ip(
                f"link add name {link}{number} type veth peer name {link} netns {holder.pid}",
                f"address add {subnet}.1/24 dev {link}{number}",
                f"link set dev {link}{number} up",
            )
            _ip(f"address add {subnet}.2/24 dev {link}", f"link set dev {link} up", prefix=prefix)
        _ip(f"route add {self.site_prefix}0/24 via 10.2.{number}.1", prefix=prefix)
        return prefix, self.database.replace("127.0.0.1", f"10.3.{number}.1")

    @contextmanager
    def partition(self, number):
        _ip(f"link set dev db{number} down")
        yield
        _ip(f"link set dev db{number} up")


class Relays:
    site_prefix = "127.0.0."

    def __init__(self, stack):
        self._stack, self._server, self._is_whole = stack, stack.enter_context(Postgres()), {}
        self.database = self._server.new_database()

    def add_node(self, number):
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._stack.callback(listener.shutdown, socket.SHUT_RDWR)
        self._is_whole[number] = is_whole = threading.Event()
        is_whole.set()

        def pass_on(source, target):
            with suppress(OSError), source:
                while (data := source.recv(65536)) and is_whole.wait():
                    target.sendall(data)
            is_whole.wait()
            with suppress(OSError):
                target.shutdown(socket.SHUT_RDWR)

        def accept():
            with suppress(OSError):
                while True:
                    ends = listener.accept()[0], socket.create_connection(("127.0.0.1", self._server.port))
                    for pair in itertools.permutations(ends):
                        threading.Thread(target=pass_on, args=pair, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return [], self.database.replace(f":{self._server.port}/", f":{listener.getsockname()[1]}/")

    @contextmanager
    def partition(self, number):
        self._is_whole[number].clear()
        yield
        self._is_whole[number].set()
