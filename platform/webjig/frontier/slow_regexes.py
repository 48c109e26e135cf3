"""A time limit for the URL regexes that the coordinator runs, where one that is stuck would stop every site.

Workers need none, since their watchdog ends them.
"""

import logging
import re
from dataclasses import replace
from typing import Any

from webjig.language.template.compiled import Template

SECONDS = 0.1
MOST_TIMEOUTS = 3
_REPEAT = re.compile(r"[*+]|\{\d*,\d*\}")
_REPEATED_GROUP = re.compile(r"\)[*+{]")


class _LimitedPattern:
    """It finds nothing where it takes too long, and after a few such times it is not tried any more."""

    def __init__(self, pattern: re.Pattern[str], template: str) -> None:
        import regex  # unlike `re`, it has a timeout, and lets other threads run

        self.pattern, self._template, self._timeouts = pattern.pattern, template, 0
        self._compiled = regex.compile(pattern.pattern)

    def search(self, url: str) -> Any:
        if self._timeouts >= MOST_TIMEOUTS:
            return None
        try:
            return self._compiled.search(url, timeout=SECONDS, concurrent=True)
        except TimeoutError:
            if not self._timeouts:
                message = "%s: the regex %s is too slow on %.200s, so scheduling goes on without it"
                logging.getLogger("webjig").warning(message, self._template, self.pattern, url)
            self._timeouts += 1
            return None


def limited(pattern: re.Pattern[str], template: str) -> Any:
    """Most regexes can't take long on a URL, and stay as they are, which is faster."""
    is_risky = _REPEATED_GROUP.search(pattern.pattern) or len(_REPEAT.findall(pattern.pattern)) > 2
    return _LimitedPattern(pattern, template) if is_risky else pattern


def with_limited_regexes(template: Template) -> Template:
    name = template.name
    return replace(
        template,
        pattern=limited(template.pattern, name),
        allow=[limited(each, name) for each in template.allow],
        deny=[limited(each, name) for each in template.deny],
        priorities=[(limited(each, name), rank) for each, rank in template.priorities],
    )
