from contextlib import ExitStack

import pytest

from support.loopback import Site
from webjig import ScraperManager


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def jig(own_folder):
    """A manager of the database that the `webjig` command uses in this test."""
    with ScraperManager(delay=0, workers=1) as manager:
        yield manager


@pytest.fixture
def serve():
    with ExitStack() as sites:
        yield lambda pages, host="127.0.0.1": sites.enter_context(Site(pages, host))
