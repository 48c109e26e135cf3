"""Why a template ran on no page of a run."""

import re
from collections.abc import Iterable
from itertools import islice

from webjig.frontier.contract import DONE, FAILED, REDIRECTED, SKIPPED, UNCHANGED
from webjig.frontier.pattern_index import PatternIndex
from webjig.frontier.slow_regexes import limited
from webjig.language.parsing.files import parse_json
from webjig.store.crawls import pages
from webjig.store.crawls.runs import Run
from webjig.store.database import Connection
from webjig.store.definitions.templates import revision_of

_MOST_SEARCHED = 100_000  # URLs; `status` must stay quick for a large run
_OUTCOMES = {
    DONE: "is empty, or is a file that templates can't read, such as an image",
    FAILED: "could not be fetched",
    REDIRECTED: "redirects to a URL that does not match",
    SKIPPED: "was skipped",
    UNCHANGED: "has not changed",
}


def unmatched_reasons(connection: Connection, run: Run, names: Iterable[str]) -> dict[str, str]:
    """Words that follow each template's name. One whose seeds were not due is left out, since nothing is wrong."""
    not_due, patterns = {seed.rpartition(" ")[0] for seed in run.plan.not_due}, {}
    for name in names:
        body = parse_json(revision_of(connection, name, run.templates[name]).body)
        if name not in not_due and (body.get("seeds") or not not_due):
            patterns[name] = limited(re.compile(body["url_pattern"]), name)
    if not patterns:
        return {}
    index, found = PatternIndex((pattern, name) for name, pattern in patterns.items()), dict[str, str]()
    for url, state, status in islice(pages.outcomes(connection, run.id), _MOST_SEARCHED):
        for name in index.search(url):
            is_error = (status or 0) >= 400
            outcome = f"answered HTTP {status}" if is_error else _OUTCOMES.get(state, "was not fetched")
            found.setdefault(name, f"ran on no page. Its url_pattern matches {url}, but that {outcome}.")
        if len(found) == len(patterns):
            break
    return {name: found.get(name, "matched no page: check its url_pattern.") for name in patterns}
