"""Whether the templates still fit their sites."""

import builtins
from dataclasses import dataclass

from webjig.crawl.run.selection import select_templates
from webjig.monitor.health.alarms import Alarm
from webjig.monitor.health.verdict import (
    BROKEN,
    HealthVerdict,
    accept,
    held_counts,
    latest_verdicts,
    verdicts,
)
from webjig.sinks.delivery import Delivery
from webjig.store import templates
from webjig.store.authoring_tables import health
from webjig.store.database import Database


@dataclass(frozen=True)
class FieldHealth:
    fill_rate: float
    kind: str | None  # of most of its values


@dataclass(frozen=True)
class TemplateHealth:
    """One template in one whole pass."""

    template: str
    run: int
    ended_at: float
    state: str  # "healthy", "broken" or "accepted"
    pages: int
    records: int
    rejects: int
    held: int  # changes that wait now
    fields: dict[str, FieldHealth]
    alarms: list[Alarm]


class Health:
    """Where a method takes names, they are those of sets or templates; none means all."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list(self, *names: str) -> builtins.list[TemplateHealth]:
        """As of each crawl's last whole pass."""
        return self._reports(self._latest(names))

    def history(self, template: str, limit: int = 100) -> builtins.list[TemplateHealth]:
        """The latest first."""
        with self._database.read() as connection:
            templates.history(connection, template)
            found = verdicts(connection, health.c.template == template, limit=limit)
        return self._reports(found)

    def accept(self, *names: str) -> builtins.list[str]:
        """Takes the broken templates' last pass as right, and stores its held changes. Gives their names."""
        broken = [verdict for verdict in self._latest(names) if verdict.state == BROKEN]
        for verdict in broken:
            with self._database.write() as connection:
                accept(connection, verdict)
        if broken:
            Delivery(self._database).finish()
        return [verdict.template for verdict in broken]

    def _latest(self, names: tuple[str, ...]) -> builtins.list[HealthVerdict]:
        with self._database.read() as connection:
            chosen = (
                {each.name for each in select_templates(connection, names)}
                if names
                else templates.present(connection)
            )
            found = [verdict for verdict in latest_verdicts(connection) if verdict.template in chosen]
        # One crawl's verdict on a revision is void once another crawl has run a later one.
        newest = {verdict.template: verdict.profile.revision for verdict in reversed(found)}
        return [verdict for verdict in found if verdict.profile.revision >= newest[verdict.template]]

    def _reports(self, found: builtins.list[HealthVerdict]) -> builtins.list[TemplateHealth]:
        with self._database.read() as connection:
            held = held_counts(connection)
        return [_report(verdict, held.get(verdict.template, 0)) for verdict in found]


def _report(verdict: HealthVerdict, held: int) -> TemplateHealth:
    profile = verdict.profile
    fields = {
        name: FieldHealth(
            field.filled / profile.sampled, max(field.kinds, key=field.kinds.__getitem__, default=None)
        )
        for name, field in profile.fields.items()
    }
    counts = profile.pages, profile.records, profile.rejects, held
    return TemplateHealth(
        verdict.template, verdict.run, verdict.ended_at, verdict.state, *counts, fields, verdict.alarms
    )
