"""Real jobs and real faults, each in small."""

import pytest

from support.loopback import Site
from web import faults, jobs, reports


@pytest.mark.parametrize("case", jobs.CASES + faults.CASES, ids=lambda case: case.name)
def test_case(case, crawl):
    with Site(case.pages) as site:
        _, records = crawl(site, *case.templates, **case.settings)
    assert len(records) == len(case.records)
    assert all(records.count(record) == case.records.count(record) for record in case.records), records
    assert not site.hits.keys() & set(case.never)
    assert case.check(site)


@pytest.mark.parametrize("make", reports.MAKERS, ids=lambda make: make.__name__)
def test_report(make, crawl):
    test_case(make(), crawl)
