"""Servers that all tests share. Each starts when a test first asks for it."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from support.services import ActiveMQ, Postgres, Redis, Solr


@pytest.fixture(scope="session")
def solr() -> Iterator[Solr]:
    with Solr() as server:
        yield server


@pytest.fixture(scope="session")
def activemq() -> Iterator[ActiveMQ]:
    with ActiveMQ() as server:
        yield server


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis() -> Iterator[Redis]:
    with Redis() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    """The URL of an empty database, of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'webjig.db'}"
    return request.getfixturevalue("postgres").new_database()
