"""What tests of all kinds share. A server starts when a test first asks for it."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.loopback import Site
from support.services import ActiveMQ, Postgres, Redis, Solr
from webjig import ScraperManager
from webjig.sinks.network import Network, use_network

_SLOWEST_FIRST = ("cluster", "sinks", "studio", "crawl", "monitor", "service", "authoring", "browser")
_QUICK_FOLDERS = {
    "content",
    "engine",
    "expressions",
    "fetch",
    "frontier",
    "language",
    "page",
    "released",
    "store",
}
_JAVA_SERVERS = {"solr", "activemq"}
_SERVERS = _JAVA_SERVERS | {"postgres", "postgresql", "redis"}


def _servers_of(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return _SERVERS & {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process gets all files that use Solr or ActiveMQ, so that each starts once. Long files go first."""
    with_java = {item.path for item in items if _servers_of(item) & _JAVA_SERVERS}
    for item in items:
        folder = item.path.parent.name
        item.add_marker(
            pytest.mark.xdist_group("java" if item.path in with_java else f"{folder}.{item.path.stem}")
        )
        if folder in _QUICK_FOLDERS and not _servers_of(item) and "browser" not in item.name:
            item.add_marker(pytest.mark.quick)
    order = {folder: place for place, folder in enumerate(_SLOWEST_FIRST)}
    items.sort(key=lambda item: (item.path not in with_java, order.get(item.path.parent.name, len(order))))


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


@pytest.fixture(autouse=True)
def stack(tmp_path, monkeypatch):
    """Closes what is put on it. Each test runs in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    use_network(Network())  # an earlier test's manager has set it for the whole process
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def jig(stack):
    """A manager of the database that the `webjig` command uses in this test."""
    return stack.enter_context(ScraperManager(delay=0, workers=1))


@pytest.fixture
def serve(stack):
    return lambda pages, host="127.0.0.1": stack.enter_context(Site(pages, host))
