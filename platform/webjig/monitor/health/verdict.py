"""A template's verdict. It has a part for each site and set of parameters, whichever crawl read them."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

import msgspec

from webjig.monitor.health.alarms import Alarm
from webjig.monitor.health.profile import Profile, combined
from webjig.store.database import Connection
from webjig.store.results import health
from webjig.store.results.change_log import ALARM_ENDED, ALARM_STARTED, SITE, Origin, highest_id, log_details

HEALTHY, BROKEN, ACCEPTED = "healthy", "broken", "accepted"
LEGACY_SITE = "?"  # for a verdict of 0.1.0, which did not judge by site
SETUP = ("", "setup")  # the part that says that a template can't run at all
Place = tuple[str, str]  # inputs and site


class SiteHealth(msgspec.Struct, kw_only=True):
    """Stored as JSON: a new field needs a default."""

    series: int = 0
    run: int = 0
    cursor: int = 0  # of the change log, before that run's changes and those of any run that was abandoned
    end_cursor: int = 0
    previous_run: int = 0
    ended_at: float
    succeeded_at: float | None = None
    state: str = HEALTHY
    params: dict[str, str] = {}
    profile: Profile
    baseline: Profile | None = None  # of the last pass that was healthy or accepted
    baseline_cursor: int = 0
    alarms: list[Alarm] = []
    warnings: list[str] = []
    not_due: list[str] = []  # the site's seeds that were left out when the alarms were raised


@dataclass
class TemplateVerdict:
    template: str
    sites: dict[Place, SiteHealth]

    @property
    def latest(self) -> SiteHealth:
        return max(self.sites.values(), key=lambda site: site.run)

    @property
    def alarms(self) -> list[Alarm]:
        return list({str(alarm): alarm for site in self.sites.values() for alarm in site.alarms}.values())

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(text for site in self._of_latest_inputs() for text in site.warnings))

    @property
    def state(self) -> str:
        return BROKEN if self.alarms else self.latest.state

    @property
    def profile(self) -> Profile:
        return combined(site.profile for site in self._of_latest_inputs())

    def _of_latest_inputs(self) -> list[SiteHealth]:
        inputs = max(self.sites, key=lambda place: self.sites[place].run)[0]
        return [site for place, site in self.sites.items() if place[0] == inputs]

    def alarms_by_identity(self) -> dict[tuple[str, str, str | None], Alarm]:
        return {
            (place[1], alarm.kind, alarm.field): alarm
            for place, site in self.sites.items()
            for alarm in site.alarms
        }


_decode = msgspec.json.Decoder(SiteHealth).decode


def read_verdicts(connection: Connection, templates: Iterable[str]) -> dict[str, TemplateVerdict]:
    verdicts: dict[str, TemplateVerdict] = {}
    for (template, inputs, site), state in sorted(health.read_site_health(connection, templates).items()):
        verdicts.setdefault(template, TemplateVerdict(template, {})).sites[inputs, site] = _decode(state)
    return verdicts


def save_verdicts(
    connection: Connection,
    origin: Origin,
    before: Mapping[str, TemplateVerdict],
    after: Iterable[TemplateVerdict],
) -> None:
    """Writes the parts that differ, and logs the alarms that have started or ended."""
    states, deleted, started, ended = {}, [], [], []
    for verdict in after:
        name = verdict.template
        old = before.get(name) or TemplateVerdict(name, {})
        for place, site in verdict.sites.items():
            if site is not old.sites.get(place):
                states[name, *place] = msgspec.json.encode(site).decode()
        deleted += [(name, *place) for place in old.sites.keys() - verdict.sites.keys()]
        had, has = old.alarms_by_identity(), verdict.alarms_by_identity()
        started += [(name, asdict(alarm)) for identity, alarm in has.items() if identity not in had]
        ended += [(name, asdict(alarm)) for identity, alarm in had.items() if identity not in has]
    health.write_site_health(connection, states, deleted)
    log_details(connection, origin, ALARM_ENDED, SITE, ended)
    log_details(connection, origin, ALARM_STARTED, SITE, started)


def accept_verdict(connection: Connection, verdict: TemplateVerdict) -> None:
    """Makes the last pass the one that later ones are compared with. A template that can't run stays broken."""
    cursor, sites = highest_id(connection), dict(verdict.sites)
    for place, site in verdict.sites.items():
        if site.alarms and place != SETUP:
            baseline = site.profile if site.profile.sampled else site.baseline
            sites[place] = msgspec.structs.replace(
                site, state=ACCEPTED, alarms=[], baseline=baseline, baseline_cursor=cursor
            )
    latest = verdict.latest
    save_verdicts(
        connection,
        Origin(latest.run, latest.series),
        {verdict.template: verdict},
        [TemplateVerdict(verdict.template, sites)],
    )
    health.set_state(connection, verdict.template, latest.run, ACCEPTED)


def note_setup_errors(connection: Connection, templates: Iterable[str], errors: Mapping[str, str]) -> None:
    """Raises an alarm for each of the templates that can't run, and ends those of the others."""
    before, after = read_verdicts(connection, templates := list(templates)), []
    for name in templates:
        sites = dict(before[name].sites) if name in before else {}
        alarms = [Alarm(name, None, "setup", f"it can't run: {errors[name]}", [])] if name in errors else []
        if alarms != (sites[SETUP].alarms if SETUP in sites else []):
            sites.pop(SETUP, None)
            if alarms:
                sites[SETUP] = SiteHealth(
                    ended_at=time.time(), state=BROKEN, profile=Profile(0, [], 0, 0, 0), alarms=alarms
                )
            after.append(TemplateVerdict(name, sites))
    save_verdicts(connection, Origin(), before, after)
