import pytest

from webjig import ScraperManager


@pytest.fixture(scope="session")
def trial(tmp_path_factory):
    """Runs fields on a saved page, and gives the result of `template try`."""
    folder = tmp_path_factory.mktemp("content")
    with ScraperManager(folder / "webjig.db") as manager:

        def run(content, fields, name="page.html", url="https://site.example/a/b", **keys):
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
            script = [{"do": "extract", "fields": fields}, {"do": "emit"}]
            template = {"name": "t", "url_pattern": ".", "script": script, **keys}
            return manager.try_template(template, folder / name, url=url)

        yield run


@pytest.fixture(scope="session")
def value_of(trial):
    """The value of a field, or of an expression, on a saved page."""

    def read(field, content, **options):
        result = trial(content, {"value": {"expr": field} if isinstance(field, str) else field}, **options)
        assert not result.errors
        return result.records[0]["value"]

    return read
