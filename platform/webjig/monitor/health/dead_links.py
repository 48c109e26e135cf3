"""Noticing that most links lead nowhere, which a first pass can't learn from an earlier one."""

from collections import Counter, defaultdict

from webjig.frontier.contract import FAILED, NOT_FOUND
from webjig.frontier.scope import Scope
from webjig.monitor.health.alarms import SMALLEST_SAMPLE, Alarm
from webjig.monitor.health.profile import EXAMPLES
from webjig.store.crawls import pages
from webjig.store.crawls.runs import Run
from webjig.store.database import Connection

DEAD_LINKS = "dead-links"


def dead_link_alarms(connection: Connection, run: Run, scope: Scope) -> dict[str, Alarm]:
    """By template. Seeds don't count, since a range of ids may have gaps."""
    if run.counts["pages"][FAILED] < SMALLEST_SAMPLE:
        return {}
    counts, examples = Counter[str](), defaultdict[str, list[str]](list)
    for url in pages.failed_links(connection, run.id, NOT_FOUND):
        for template in scope.matching(url):
            counts[template.name] += 1
            examples[template.name] += [url] * (counts[template.name] <= EXAMPLES)
    alarms = {}
    for name, dead in counts.items():
        if dead >= max(SMALLEST_SAMPLE, read := run.counts["pages_of"][name]):
            message = f"{dead:,} of {dead + read:,} linked pages were not found"
            alarms[name] = Alarm(name, None, DEAD_LINKS, message, examples[name])
    return alarms
