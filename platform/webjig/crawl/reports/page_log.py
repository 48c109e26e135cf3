"""Telling of pages as they end: a JSON line for each in the crawl log, and a warning for each that went wrong."""

import json
import logging
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from webjig.crawl.commit.batch import FinishedPage
from webjig.errors import UsageError
from webjig.frontier.contract import FAILED
from webjig.language.runtime.output import Problem

log = logging.getLogger("webjig")
_WARNINGS_OF_A_KIND = 3


class PageLog:
    def __init__(self, path: str | None) -> None:
        self._path = Path(path) if path else None
        self._told: Counter[object] = Counter()
        try:
            self._append("")
        except OSError as error:
            raise UsageError(f"log: can't write {path}: {error.strerror}") from None

    def _append(self, text: str) -> None:
        if self._path:
            with self._path.open("a") as file:
                file.write(text)

    def note(self, finished: Sequence[FinishedPage], problems: Sequence[Problem]) -> None:
        for outcome, *_ in finished:
            if outcome.state == FAILED:
                cause = ": ".join(filter(None, (outcome.reason, outcome.detail)))
                self._warn(outcome.reason, f"failed {outcome.entry.url}: {cause}")
        for problem in problems:
            what = "rejected a record of" if problem.kind == "reject" else "a step failed on"
            cause = ": ".join(filter(None, (problem.template, problem.field, problem.reason)))
            self._warn(
                (problem.template, problem.field or problem.reason[:20]), f"{what} {problem.url}: {cause}"
            )
        if self._path and finished:
            try:
                self._append("".join(map(_line, finished)))
            except OSError as error:
                self._warn("log", f"can't write {self._path}: {error.strerror}")

    def _warn(self, kind: object, text: str) -> None:
        self._told[kind] += 1
        if self._told[kind] <= _WARNINGS_OF_A_KIND:
            last = self._told[kind] == _WARNINGS_OF_A_KIND
            log.warning("%s%s", text, " (more like it are only counted)" * last)


def _line(finished: FinishedPage) -> str:
    outcome, result, entry = finished.outcome, finished.result, finished.outcome.entry
    line = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "url": entry.url,
        "state": outcome.state,
        "status": outcome.status,
        "reason": outcome.reason,
        "redirected_to": result.redirected_to.url if result and result.redirected_to else None,
        "depth": entry.depth,
        "found_on": entry.found_on,
        "templates": result.templates if result else [],
        "records": len(result.records) if result else 0,
    }
    return json.dumps(line) + "\n"
