import pytest

from webjig import ScraperManager


@pytest.fixture
def author(stack):
    """A manager that opens no database, since learning and trying need none."""
    return stack.enter_context(ScraperManager(connect=False, delay=0))
