"""Whether the templates still fit their sites, and whether the sites can be read."""

import builtins
from collections import Counter
from dataclasses import dataclass, field

import msgspec

from webjig.crawl.changes.gone import accept_missing
from webjig.crawl.run.selection import select_templates
from webjig.monitor.health.alarms import Alarm
from webjig.monitor.health.profile import Profile
from webjig.monitor.health.verdict import BROKEN, TemplateVerdict, accept_verdict, read_verdicts
from webjig.sinks.delivery import Delivery
from webjig.store.database import Connection, Database
from webjig.store.definitions import templates
from webjig.store.results import health, record_pages
from webjig.store.results.change_log import Origin
from webjig.store.results.held_changes import held_changes, release_held


@dataclass(frozen=True)
class FieldHealth:
    fill_rate: float
    kind: str | None  # of most of its values


@dataclass(frozen=True)
class TemplateHealth:
    """One template, as of the latest pass over each of its sites."""

    template: str
    run: int
    ended_at: float
    state: str  # "healthy", "broken" or "accepted"
    pages: int
    records: int
    rejects: int
    held: int  # changes that wait now, missing records included
    fields: dict[str, FieldHealth]
    alarms: list[Alarm]
    missing: int = 0  # records that were not found, and are not called gone yet
    warnings: list[str] = field(default_factory=list)
    succeeded_at: float | None = None  # when the site that has waited longest last had a pass with no alarm


class Health:
    """Where a method takes names, they are those of sets or templates; none means all."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list(self, *names: str) -> builtins.list[TemplateHealth]:
        """One for each template that has had a pass."""
        with self._database.read() as connection:
            verdicts = _verdicts(connection, names)
            held, missing = _held_counts(connection, builtins.list(verdicts))
        reports = []
        for name, verdict in verdicts.items():
            times = [site.succeeded_at for site in verdict.sites.values() if site.run]
            latest, succeeded_at = (
                verdict.latest,
                None if not times or None in times else min(filter(None, times)),
            )
            counts = _counts(verdict.profile, held[name] + missing[name])
            details = verdict.alarms, missing[name], verdict.warnings, succeeded_at
            reports.append(
                TemplateHealth(name, latest.run, latest.ended_at, verdict.state, *counts, *details)
            )
        return reports

    def history(self, template: str, limit: int = 100) -> builtins.list[TemplateHealth]:
        """The latest first. The last 100 passes are kept."""
        with self._database.read() as connection:
            templates.history(connection, template)
            rows, (held, missing) = (
                health.history_of(connection, template, limit),
                _held_counts(connection, [template]),
            )
        decode, reports = msgspec.json.decode, []
        for row in rows:
            counts = _counts(decode(row.profile, type=Profile), held[template] + missing[template])
            details = decode(row.alarms, type=builtins.list[Alarm]), missing[template], decode(row.warnings)
            reports.append(TemplateHealth(template, row.run, row.ended_at, row.state, *counts, *details))
        return reports

    def accept(self, *names: str) -> builtins.list[str]:
        """Takes the last pass as right: stores its held changes, and marks its missing records gone.

        Gives the names of the templates that were broken or had something held.
        """
        accepted = [report.template for report in self.list(*names) if report.state == BROKEN or report.held]
        for name in accepted:
            with self._database.write() as connection:
                verdict = read_verdicts(connection, [name])[name]
                sites = sorted(verdict.sites.values(), key=lambda site: site.run)
                origins = builtins.list({Origin(site.run, site.series): None for site in sites})
                accept_missing(connection, name, origins)  # first, so that a gone record keeps its values
                release_held(
                    connection, origins[-1], [change.id for change in held_changes(connection, [name])]
                )
                accept_verdict(connection, verdict)
        if accepted:
            Delivery(self._database).finish()
        return accepted


def _verdicts(connection: Connection, names: tuple[str, ...]) -> dict[str, TemplateVerdict]:
    chosen = (
        {each.name for each in select_templates(connection, names)} if names else templates.names(connection)
    )
    return read_verdicts(connection, chosen)


def _held_counts(connection: Connection, names: list[str]) -> tuple[Counter[str], Counter[str]]:
    """The held changes and the missing records, by template."""
    missing = {(row.template, row.record) for row in record_pages.missing_rows_of(connection, names)}
    elsewhere = record_pages.given_elsewhere(connection, {number for _, number in missing})
    return (
        Counter(change.template for change in held_changes(connection, names)),
        Counter(template for template, number in missing if number not in elsewhere),
    )


def _counts(profile: Profile, held: int) -> tuple[int, int, int, int, dict[str, FieldHealth]]:
    fields = {
        name: FieldHealth(
            own.filled / profile.sampled, max(own.kinds, key=own.kinds.__getitem__, default=None)
        )
        for name, own in profile.fields.items()
    }
    return profile.pages, profile.records, profile.rejects, held, fields
