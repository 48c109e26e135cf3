"""Judging templates at the end of a pass: which alarms to raise, and which changes to hold back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

import msgspec

from webjig.frontier.contract import NOT_FOUND
from webjig.language.records.values import RESERVED_FIELDS, is_empty, json_text
from webjig.language.template.compiled import Template
from webjig.monitor.health import outages
from webjig.monitor.health.alarms import Alarm, field_alarms
from webjig.monitor.health.dead_links import DEAD_LINKS
from webjig.monitor.health.mass_disappearance import mass_disappearance_alarm
from webjig.monitor.health.observation import Observation, with_small_sites_pooled
from webjig.monitor.health.profile import MOST_SAMPLED, Examples, Profile, ProfileBuilder
from webjig.monitor.health.verdict import (
    BROKEN,
    HEALTHY,
    LEGACY_SITE,
    SETUP,
    Place,
    SiteHealth,
    TemplateVerdict,
    read_verdicts,
    save_verdicts,
)
from webjig.store.bulk import chunks
from webjig.store.crawls.runs import Run
from webjig.store.database import Connection
from webjig.store.results import health, reading
from webjig.store.results.change_log import Origin, highest_id
from webjig.store.results.changes import versions_at
from webjig.store.results.held_changes import as_found
from webjig.store.results.record_pages import RecordPage


@dataclass
class Judgement:
    alarms: list[Alarm] = field(default_factory=list)
    released: list[str] = field(default_factory=list)  # ids whose held changes are to be stored
    gone: list[RecordPage] = field(default_factory=list)
    held_sites: set[str] = field(default_factory=set)  # where a mass disappearance is held
    failed_sites: set[str] = field(default_factory=set)  # whose seeds are to be tried again soon


@dataclass
class _Sampled:
    profile: Profile
    examples: Examples
    earlier: Profile  # of the same records, as they were stored before
    new: int  # about how many of the records were not there before
    rewritten: dict[str, list[tuple[Any, Any]]]  # by field: old and new values that differ


@dataclass
class Judge:
    connection: Connection
    run: Run
    origin: Origin
    own_sites: Collection[str]  # that the seeds of the crawl's templates name
    not_due: Mapping[str, list[str]]  # seeds, by site
    edited_fields: Mapping[str, set[str]]  # by template, since the series' last pass
    dead_links: dict[str, Alarm]  # by template; each goes to its largest site
    result: Judgement = field(default_factory=Judgement)
    _before: dict[str, TemplateVerdict] = field(default_factory=dict)
    _after: list[TemplateVerdict] = field(default_factory=list)

    def judge(
        self, templates: Mapping[str, Template], observed: Mapping[str, Mapping[str, Observation]]
    ) -> Judgement:
        names = [name for name in observed if name in templates]
        self._before = read_verdicts(self.connection, names)
        for name in names:
            self._judge_template(templates[name], observed[name])
        return self.result

    def save(self) -> None:
        """Once the changes have been stored, so that a new baseline has them."""
        cursor, history, run = highest_id(self.connection), [], self.run
        for verdict in self._after:
            for site in verdict.sites.values():
                if site.run == run.id:
                    site.end_cursor = cursor
                    site.baseline_cursor = cursor if site.baseline is site.profile else site.baseline_cursor
            own = TemplateVerdict(
                verdict.template, {p: site for p, site in verdict.sites.items() if site.run == run.id}
            )
            parts = (
                msgspec.json.encode(part).decode() for part in (verdict.profile, verdict.alarms, own.warnings)
            )
            history.append(
                health.HistoryRow(
                    run.id, verdict.template, run.crawl, run.ended_at or 0, verdict.state, *parts
                )
            )
        save_verdicts(self.connection, self.origin, self._before, self._after)
        health.add_history(self.connection, history)

    def _judge_template(self, template: Template, by_site: Mapping[str, Observation]) -> None:
        inputs, pool = (
            self.run.plan.inputs,
            f"others of {self.run.plan.site}" if self.run.plan.site else "others",
        )
        old = self._before[template.name].sites if template.name in self._before else {}
        groups = with_small_sites_pooled(by_site, self.own_sites, pool) or {pool: Observation()}
        sites = {place: site for place, site in old.items() if not self._is_superseded(place, site, template)}
        pages = self.run.counts["pages_of"][template.name]
        for name, observation in sorted(groups.items(), key=lambda item: -item[1].size):
            previous = old.get((inputs, name)) or old.get((inputs, LEGACY_SITE))
            sites[inputs, name] = self._judge_site(template, name, observation, previous, pages)
            pages = 0  # they are not counted by site
        self._after.append(TemplateVerdict(template.name, sites))

    def _is_superseded(self, place: Place, site: SiteHealth, template: Template) -> bool:
        """Whether this pass takes the place of that part of the verdict, although it may have no such part."""
        inputs, name = place
        if place == SETUP:
            return False
        if inputs != self.run.plan.inputs:
            return site.profile.revision < template.revision
        if (only := self.run.plan.site) is None:
            return not self.not_due or name == LEGACY_SITE
        own_site = name.removeprefix("others of ")
        return (
            site.series == self.run.series
            or own_site == only
            or (own_site not in self.own_sites and only != "")
        )

    def _judge_site(
        self, template: Template, name: str, seen: Observation, previous: SiteHealth | None, pages: int
    ) -> SiteHealth:
        run, not_due = self.run, sorted(seed for site in seen.sites for seed in self.not_due.get(site, ()))
        # A pass over some of a site's seeds may see another sort of record, so it has no use for the baseline.
        baseline = previous.baseline if previous and not not_due else None
        sampled = self._sample(
            template, seen, previous.baseline_cursor if previous and baseline else run.plan.cursor
        )
        profile = sampled.profile
        profile.pages = pages
        alarms = field_alarms(template.name, baseline or sampled.earlier, profile, sampled.examples)
        outage = outages.outage_alarm(template.name, seen.unread, seen.seeds, max(seen.size, pages))
        mass = mass_disappearance_alarm(
            template.name, seen, profile, sampled.new, run.counts["pages_of"][template.name], outage
        )
        alarms = [
            *filter(None, [mass, outage if not (mass and outage and outage.kind == outages.BLANK) else None]),
            *alarms,
        ]
        if baseline and profile.has_other_definition(baseline):
            alarms = [alarm if alarm is outage else replace(alarm, after_edit=True) for alarm in alarms]
        if outage and outage.kind != outages.BLANK and previous:  # what could not be read is as it was
            alarms += [
                old for old in previous.alarms if old.field and old.field not in {new.field for new in alarms}
            ]
        self._decide(seen, alarms, holds_missing=mass is not None)
        if outage:
            self.result.failed_sites |= seen.sites
        warnings = []
        if (dead := self.dead_links.pop(template.name, None)) and not (mass or outage):
            # After a healthy or accepted pass, pages that vanish are judged by their records.
            if previous is None or any(old.kind == DEAD_LINKS for old in previous.alarms):
                alarms.append(dead)
            else:
                warnings.append(f"{dead.message}, such as {dead.urls[0]}")
        self.result.alarms += alarms
        if previous and previous.alarms and not set(not_due) <= set(previous.not_due):
            raised = {(alarm.kind, alarm.field) for alarm in alarms}
            alarms = alarms + [old for old in previous.alarms if (old.kind, old.field) not in raised]
            not_due = previous.not_due
        is_baseline = not alarms and not not_due and profile.sampled > 0
        is_retry = previous is not None and previous.run == run.id
        return SiteHealth(
            series=run.series,
            run=run.id,
            cursor=min(run.plan.cursor, previous.end_cursor)
            if previous and not is_retry
            else previous.cursor
            if previous
            else 0,
            previous_run=(previous.previous_run if is_retry else previous.run) if previous else 0,
            ended_at=run.ended_at or 0,
            succeeded_at=run.ended_at if not alarms else previous.succeeded_at if previous else None,
            state=BROKEN if alarms else HEALTHY,
            params=run.plan.params,
            profile=profile,
            baseline=profile if is_baseline else previous.baseline if previous else None,
            baseline_cursor=previous.baseline_cursor if previous else run.plan.cursor,
            alarms=alarms,
            warnings=self._warnings(template, seen, sampled, alarms) + warnings,
            not_due=not_due,
        )

    def _sample(self, template: Template, seen: Observation, cursor: int) -> _Sampled:
        """`cursor` is that of the pass to compare with."""
        declared, volatile = sorted(template.info.fields), template.record_pipeline.volatile
        profile = Profile(template.revision, declared, 0, seen.seen.count + seen.lost_keys, seen.reject_count)
        model = template.record_pipeline.model
        profile.model = sha256(json_text(model and model.to_json()).encode()).hexdigest()[:16]
        is_edited = template.name in self.edited_fields
        earlier = Profile(template.revision - is_edited, [], 0, 0, 0)
        now, before = ProfileBuilder(profile, volatile), ProfileBuilder(earlier, volatile)
        share = min(1.0, MOST_SAMPLED / max(1, seen.seen.count + seen.reject_count))
        numbers, rewritten, new = seen.seen.numbers(share), dict[str, list[tuple[Any, Any]]](), 0
        versions = versions_at(self.connection, cursor, numbers)
        for rows in chunks(as_found(self.connection, numbers), 10):
            wanted = {(row[0], version) for row in rows if (version := versions.get(row[0]))}
            older = reading.records_at(self.connection, wanted)
            for number, url, _, stored, found in rows:
                fields, version = msgspec.json.decode(found), versions.get(number, 0)
                if version is None:
                    new += 1
                    now.add(url, fields, {})
                    continue
                old = older.get((number, version)) or (
                    fields if stored is found else msgspec.json.decode(stored)
                )
                old = {name: value for name, value in old.items() if name not in RESERVED_FIELDS}
                now.add(url, fields, old)
                before.add(url, old, {})
                for name in self.edited_fields.get(template.name, ()):
                    if (
                        not is_empty(old.get(name))
                        and not is_empty(fields.get(name))
                        and old[name] != fields[name]
                    ):
                        rewritten.setdefault(name, []).append((old[name], fields[name]))
        for problem in seen.rejects[: max(1, round(share * seen.reject_count))]:
            now.add(problem.url, msgspec.json.decode(problem.record or "{}"), None)
        now.finish()
        before.finish()
        earlier.declared = [*earlier.fields] if is_edited else declared
        return _Sampled(profile, now.examples, earlier, round(new / share), rewritten)

    def _decide(self, seen: Observation, alarms: list[Alarm], holds_missing: bool) -> None:
        if holds_missing:
            self.result.held_sites |= seen.sites
        else:
            self.result.gone += [row for row in seen.missing if row.is_confirmed]
        collapsed = {alarm.field for alarm in alarms if alarm.kind == "empty"}
        for change in seen.held:
            is_doubted = change.suspect_since is not None and (
                change.suspect_since == self.run.id or bool(alarms)
            )
            if is_doubted and alarms:
                self.result.held_sites |= seen.sites
            elif change.run == self.run.id and not is_doubted and not collapsed & set(change.emptied):
                self.result.released.append(change.id)

    def _warnings(
        self, template: Template, seen: Observation, sampled: _Sampled, alarms: list[Alarm]
    ) -> list[str]:
        profile, warnings = sampled.profile, []
        alarmed = {alarm.field for alarm in alarms}
        for name in template.info.fields:
            own = profile.fields.get(name)
            if own is not None and not own.filled and name not in alarmed:
                warnings.append(f"{name}: empty in every record; check its selector")
        for name, pairs in sampled.rewritten.items():
            old, new = (f"{json_text(value):.60}" for value in pairs[0])
            warnings.append(
                f"{name}: {len(pairs):,} of {profile.sampled:,} values differ since revision {template.revision}"
                f" changed the field, as from {old} to {new}; check that the new ones are right"
            )
        if seen.lost_keys and not seen.seen.count:
            warnings.append(
                f"none of its {seen.lost_keys:,} records is stored, since another template gives records of the"
                " same model with the same keys"
            )
        unread = [page for page in seen.unread if page.reason not in NOT_FOUND]
        if unread and None not in alarmed:
            warnings.append(
                f"{outages.describe(unread)}, as {unread[0].url}; their records stay as they were"
            )
        return warnings
