"""Queue assignment: which URLs wait in line together."""

import socket
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from webjig.language.plugins.registry import Registry
from webjig.page.suffixes import domain_or_host, is_address
from webjig.page.urls import endpoint_of, host_of

Policy = Callable[[str], str]
QUEUE_POLICIES: Registry[Policy] = Registry()
LOOK_UP_SECONDS = 0.5
BUCKETS = 1024
URL_HASH_QUEUES = 16


def queue_policy(name: str) -> Callable[[Policy], Policy]:
    """Registers a function from a URL to the name of its queue, for the setting `queue`."""

    def register(policy: Any) -> Any:
        QUEUE_POLICIES.add(name, policy, policy.__module__)
        return policy

    return register


queue_policy("host")(host_of)


def leased_name(queue: str, host: str, slot: int) -> str:
    """Where nodes share a frontier, each queue is cut into parts that go with the leases of its hosts."""
    return f"{host}\n{slot}\n{queue}"


def lease_of(name: str) -> tuple[str, int]:
    host, slot, _ = name.split("\n", 2)
    return host, int(slot)


def policy_name(name: str) -> str:
    return name.rpartition("\n")[2]


def _look_up(host: str, found: list[str]) -> None:
    with suppress(OSError, UnicodeError):
        found.append(min(str(info[4][0]) for info in socket.getaddrinfo(host.strip("[]"), None)))


@lru_cache(maxsize=100_000)
def _address(host: str) -> str:
    """The host itself if the look-up fails or is slow, since a commit is waiting for it."""
    found: list[str] = []
    thread = threading.Thread(target=_look_up, args=(host, found), daemon=True)
    thread.start()
    thread.join(LOOK_UP_SECONDS)
    return found[0] if found else host


@queue_policy("ip")
def by_address(url: str) -> str:
    return _address(host_of(url))


@queue_policy("bucket")
def by_bucket(url: str) -> str:
    return f"bucket {zlib.crc32(host_of(url).encode()) % BUCKETS}"


@queue_policy("surt")
def by_surt_authority(url: str) -> str:
    host, port = endpoint_of(url)
    name = host if is_address(host) else ",".join(reversed(host.split("."))) + ","
    return name if port in (80, 443) else f"{name}:{port}"


@queue_policy("domain")
def by_registered_domain(url: str) -> str:
    return domain_or_host(host_of(url))


@queue_policy("url-hash")
def by_url_hash(url: str) -> str:
    return f"{host_of(url)} {zlib.crc32(url.encode()) % URL_HASH_QUEUES}"
