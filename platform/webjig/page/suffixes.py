"""Which part of a host name someone has registered."""

from functools import cache, lru_cache
from typing import Any


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_address(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=16_384)
def registered_domain(host: str) -> str | None:
    """Of shop.example.co.uk, example.co.uk. None for an address, or a public suffix such as "co.uk"."""
    domain: str | None = None if is_address(host) else _public_suffixes().privatesuffix(host)
    return domain


def domain_or_host(host: str) -> str:
    """Its registered domain, or the host itself where it has none, as with an address."""
    return registered_domain(host) or host
