"""From a draft and the pages that it was tried on to the finished template."""

import re
from collections.abc import Sequence
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.columns.sample import ItemSample
from webjig.authoring.learn.columns.usual_fields import link_field
from webjig.authoring.learn.columns.value_types import RELATIVE_DATE
from webjig.authoring.learn.draft import Draft, Record
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, read
from webjig.authoring.learn.list_variants import variant_rules
from webjig.authoring.learn.lists.items import Items, spread
from webjig.authoring.learn.lists.json_lists import json_fields
from webjig.authoring.learn.lists.keys import KEY_NAME, choose_key, is_unique, lasting_fields
from webjig.authoring.learn.patterns import ACTION_LINKS, at_other_depths, other_views, url_pattern
from webjig.authoring.learn.similar_pages import SiteSample, links_on
from webjig.language.records.values import is_empty
from webjig.page.pagination import find_next_page

_DEPTH_FOR_LONG_LISTS = 200


def list_keys(draft: Draft, trials: Sequence[TrialPage], has_site: bool) -> dict[str, Any]:
    """The keys of a list's template, besides its script. It may add a field to the draft, for the key."""
    urls = [trial.page.url for trial in trials]
    following = [found.url for trial in trials if draft.next_url and (found := find_next_page(trial.page))]
    pattern = url_pattern([*urls, *following], is_list=True, with_site=has_site)
    keys: dict[str, Any] = {"url_pattern": pattern} | ({} if draft.next_url else {"links": "none"})
    keys["key"] = _list_key(draft, trials)
    if relative := [
        name for name, spec in draft.item_fields.items() if _is_relative_date(spec, draft, trials[0])
    ]:
        keys["volatile"] = relative
    return keys


def _is_relative_date(spec: Spec, draft: Draft, trial: TrialPage) -> bool:
    """Such as "3 days ago", which gives another time on every crawl."""
    if "pubDate" not in spec.get("then", ""):
        return False
    texts = read({key: value for key, value in spec.items() if key != "then"}, draft.items_on(trial)[:20])
    return any(isinstance(text, str) and RELATIVE_DATE.search(text) for text in texts)


def _list_key(draft: Draft, trials: Sequence[TrialPage]) -> list[str]:
    def records() -> list[Record]:
        return [record for trial in trials for record in draft.records_on(trial)]

    known = records()
    names = [name for name, spec in draft.fields.items() if not _is_relative_date(spec, draft, trials[0])]
    key = choose_key(names, known)
    if not (key and len(key) == 1 and KEY_NAME.fullmatch(key[0])):
        for name, spec in _identifiers(draft, trials[0]).items():  # two items may have one title
            if name not in draft.fields:
                draft.item_fields[name] = spec
                if is_unique([name], records()):
                    draft.notes.append(f"the field {name} is added, as the records' key")
                    return [name]
                del draft.item_fields[name]
    if key is None:  # no field is in every item
        parts = ", ".join(f"record[{name!r}]" for name in names)
        draft.item_fields["key" if "key" not in draft.fields else "row_key"] = {"expr": f"to_json([{parts}])"}
        key = [list(draft.item_fields)[-1]]
    if not set(key) <= set(lasting_fields(names, known)):
        draft.notes.append(
            f"no lasting field tells the items apart, so a change in {', '.join(key)} makes a new record"
        )
    return key


def _identifiers(draft: Draft, trial: TrialPage) -> dict[str, Spec]:
    rows = [each.item for each in draft.items_on(trial)]
    if not all(isinstance(row, Element) for row in rows):
        fields = json_fields(trial, [row for row in rows if isinstance(row, dict)]) if rows else {}
        return {name: spec for name, spec in fields.items() if KEY_NAME.fullmatch(name)}
    items, sample = Items(rows), spread(rows, 30)
    link = link_field(ItemSample(list(map(trial.at, sample)), list(map(items.record_extent, sample))))
    return {"url": link} if link else {}


def item_page_keys(
    draft: Draft, given: Sequence[TrialPage], sample: SiteSample, has_site: bool
) -> dict[str, Any]:
    """The keys of a template for pages that are one record each. It may make a field of the draft required."""
    like = [*given, *sample.like]
    urls, unlike = ([trial.page.url for trial in own] for own in (like, sample.unlike))
    pattern = url_pattern(urls, with_site=has_site, links=sample.links, unlike=unlike)
    keys: dict[str, Any] = {"url_pattern": pattern}
    views = other_views(urls[0], pattern, links_on(given)) if has_site else None
    keys |= {"max_depth": _DEPTH_FOR_LONG_LISTS} if sample.next_pages or views else {}
    denied = [own for own in ACTION_LINKS if any(re.search(own, link) for link in sample.links)]
    denied += [views] if views else []
    denied += [rule for pair in sample.next_pages.items() for rule in variant_rules(*pair, sample.links)]
    if denied := [own for own in dict.fromkeys(denied) if not any(re.search(own, url) for url in urls)]:
        keys["deny"] = denied
    records = [draft.records_on(trial)[0] for trial in like]
    if key := next(
        (name for name in draft.fields if KEY_NAME.fullmatch(name) and is_unique([name], records)), None
    ):
        keys["key"] = [key]
    wide = url_pattern(urls, with_site=has_site)
    if confusable := [trial for trial in sample.unlike if re.search(wide, trial.page.url)]:
        _require_a_telling_field(draft, records, [draft.records_on(trial)[0] for trial in confusable])
    matched = sum(bool(re.search(pattern, link)) and link not in urls[: len(given)] for link in sample.links)
    if len(sample.links) > 10 and not matched and has_site:
        draft.notes.append(
            f"the url_pattern matches none of the {len(sample.links)} links that were seen; check it"
        )
    is_unchecked = has_site and not sample.like and not sample.unlike
    if is_unchecked and (missed := at_other_depths(urls[0], pattern, sample.links)):
        draft.notes.append(
            f"the url_pattern leaves out {missed[0]}; widen it if that page is of the same kind"
        )
    return keys


def _require_a_telling_field(draft: Draft, like: list[Record], unlike: list[Record]) -> None:
    """The address alone does not tell the two kinds of page apart, so a field must."""
    always = [name for name in draft.page_fields if not any(is_empty(record[name]) for record in like)]
    best = max(always, key=lambda name: sum(is_empty(record[name]) for record in unlike), default=None)
    if draft.page_type:
        draft.is_guarded = True
    elif best and any(is_empty(record[best]) for record in unlike):
        draft.page_fields[best] = draft.page_fields[best] | {"required": True}
        draft.notes.append(f"{best} is required, since pages of other kinds have addresses like these")
