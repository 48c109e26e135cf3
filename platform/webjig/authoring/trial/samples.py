"""Samples as tests: running a template on its kept pages, and telling what differs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from webjig.authoring.trial.offline import NotRecorded, complete, run_offline
from webjig.authoring.trial.timeout import stuck_timeout
from webjig.authoring.trial.try_template import trial_of
from webjig.errors import TemplateError, WebjigError
from webjig.language.records.values import RESERVED_FIELDS, json_bytes, json_text
from webjig.language.template.compiled import Template
from webjig.store.definitions.samples import Sample
from webjig.store.results.changes import changed_fields
from webjig.store.warc import from_warc


@dataclass(frozen=True)
class SampleResult:
    template: str
    url: str
    differences: list[str]  # none if it passes

    def __str__(self) -> str:
        shown = self.differences[:20] + [f"and {len(self.differences) - 20:,} more"] * (
            len(self.differences) > 20
        )
        return "\n  ".join([f"{self.template}: {self.url}: {'differs' if shown else 'passes'}", *shown])


def new_sample(template: Template, warc: bytes, params: dict[str, str], page: str) -> Sample:
    """`page` is the URL or the file as the user gave it. Files may share the address that their links count from."""
    url = from_warc(warc).pages[0].url + (f"#{Path(page).name}" if "://" not in page else "")
    return _as_now(template, Sample(url, params, [], [], [], warc))


def check_sample(template: Template, sample: Sample) -> tuple[SampleResult, Sample]:
    """Also gives the sample with what the template makes of it now, if it can run there."""
    try:
        now = _as_now(template, sample)
    except NotRecorded as error:
        return SampleResult(template.name, sample.url, [f"{error}; save the sample again"]), sample
    return SampleResult(template.name, sample.url, list(_differences(sample, now))), now


def _as_now(template: Template, sample: Sample) -> Sample:
    async def run() -> Sample:
        with stuck_timeout():
            trial = trial_of(template, await run_offline(template, from_warc(sample.pages), sample.params))
        records = [{k: v for k, v in record.items() if k not in RESERVED_FIELDS} for record in trial.records]
        problems = [
            *(f"rejected: {text}" for text in trial.rejects),
            *(f"error: {text}" for text in trial.errors),
        ]
        return replace(sample, records=records, follows=trial.follows, problems=problems)

    return complete(run())


def _differences(before: Sample, now: Sample) -> Iterator[str]:
    old, new = _unmatched(before.records, now.records), _unmatched(now.records, before.records)
    for was, becomes in zip_longest(old, new):
        if was is None or becomes is None:
            number, record = was or becomes
            yield f"record {number} is {'gone' if was else 'new'}: {json_text(record):.200}"
            continue
        for name, change in changed_fields(was[1], becomes[1]).items():
            yield f"record {becomes[0]}: {name}: {json_text(change['old']):.200} -> {json_text(change['new']):.200}"
        yield from (
            f"record {becomes[0]}: {name} is new, and null"
            for name in becomes[1].keys() - was[1].keys()
            if becomes[1][name] is None
        )
    yield from (f"no longer follows {link}" for _, link in _unmatched(before.follows, now.follows))
    yield from (f"now follows {link}" for _, link in _unmatched(now.follows, before.follows))
    if len(now.problems) > len(before.problems):
        yield from (problem for _, problem in _unmatched(now.problems, before.problems))


def _unmatched(own: list[Any], others: list[Any]) -> list[tuple[int, Any]]:
    """Those that the others have no equal for, each with its number."""
    left, found = Counter(json_bytes(other, sort=True) for other in others), []
    for number, each in enumerate(own, 1):
        left[text := json_bytes(each, sort=True)] -= 1
        if left[text] < 0:
            found.append((number, each))
    return found


def imported(data: Any) -> list[Sample]:
    try:
        found = msgspec.convert(data, list[Sample])
        for sample in found:
            from_warc(sample.pages)
    except (msgspec.ValidationError, WebjigError) as error:
        raise TemplateError(f"$.samples: they are not as `template export` writes them: {error}") from None
    return found
