"""Why a template ran on no page of a run."""

import re
from itertools import islice

from webjig.frontier.contract import DONE, FAILED, REDIRECTED, SKIPPED, UNCHANGED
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


def unmatched_reason(connection: Connection, run: Run, name: str) -> str | None:
    """Words that follow the template's name. None if its seeds were not due, since nothing is wrong then."""
    body = parse_json(revision_of(connection, name, run.templates[name]).body)
    not_due = {seed.rpartition(" ")[0] for seed in run.plan.not_due}
    if name in not_due or (not_due and not body.get("seeds")):
        return None
    pattern = limited(re.compile(body["url_pattern"]), name)
    for url, state, status in islice(pages.outcomes(connection, run.id), _MOST_SEARCHED):
        if pattern.search(url):
            is_error = (status or 0) >= 400
            outcome = f"answered HTTP {status}" if is_error else _OUTCOMES.get(state, "was not fetched")
            return f"ran on no page. Its url_pattern matches {url}, but that {outcome}."
    return "matched no page: check its url_pattern."
