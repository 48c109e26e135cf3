"""Keeping a template from making records of "no such page", where a site sends that with status 200."""

import re
from collections.abc import Sequence

from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.learn.patterns import split_url
from webjig.language.records.values import is_empty
from webjig.page.error_messages import NOT_FOUND_PHRASES

_UNUSED_WORD, _UNUSED_NUMBER = "nosuchpage", "987654321"
# On a page that is known not to exist, vaguer words count too.
_SAYS_MISSING = re.compile(
    rf"(?i){NOT_FOUND_PHRASES}|\b404\b|(?:not|n.t) exist|no such|no longer|nicht vorhanden|existiert|n.existe"
    r"|no existe|non esiste"
)


async def leave_out_missing(
    fetcher: PageFetcher, draft: Draft, like: Sequence[TrialPage], pattern: str
) -> None:
    """Asks for one page that can't exist. If that would give a record, the draft gets a test against it."""
    url = _unused_address(like[0].page.url, pattern)
    missing = await fetcher.probe(url, like[0].page.snapshot is not None) if url else None
    if missing is None or not re.search(pattern, missing.page.url):
        return
    record, records = draft.records_on(missing)[0], [draft.records_on(trial)[0] for trial in like]
    if record in records or all(map(is_empty, record.values())):  # some sites ignore a part of the address
        return
    said = [
        name
        for name, value in record.items()
        if isinstance(value, str)
        and len(value) < 200
        and _SAYS_MISSING.search(value)
        and not re.search(f"(?i){_UNUSED_WORD}|{_UNUSED_NUMBER}", value)
        and all(own[name] != value for own in records)
    ]
    lacking = [name for name in record if is_empty(record[name])]
    lacking = [name for name in lacking if not any(is_empty(own[name]) for own in records)]
    fact = "the site answers for pages that do not exist as if they did"
    if said:
        draft.record_test = f"record[{said[0]!r}] != {record[said[0]]!r}"
        draft.notes.append(f"{fact}, so a page whose {said[0]} is {record[said[0]]!r} gives no record")
    elif lacking and len(like) > 2:
        draft.record_test = " or ".join(f"record[{name!r}] != null" for name in lacking)
        draft.notes.append(f"{fact}, so a page with no {' and no '.join(lacking)} gives no record")
    else:
        draft.notes.append(f"{fact}, so a broken link may give a record")


def _unused_address(url: str, pattern: str) -> str | None:
    """The URL with another name for the item, so that the pattern still matches."""
    segments, query = split_url(url)
    for name in filter(None, reversed([*segments, *(value for _, value in query)])):
        head, found, tail = url.rpartition(name)
        worded = re.sub(r"(?=(?:\.[A-Za-z]{2,5})?$)", _UNUSED_WORD, name, count=1)
        numbered = re.sub(r"\d+", _UNUSED_NUMBER, name)
        for unused in (numbered, worded) if found else ():
            if unused != name and re.search(pattern, head + unused + tail):
                return head + unused + tail
    return None
