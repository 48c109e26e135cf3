"""Judging each template at the end of a whole pass, and keeping the verdicts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import func, select, update

from webjig.language.template.compiled import Template
from webjig.monitor.health.alarms import Alarm, alarms_between
from webjig.monitor.health.profile import Profile, profile_of
from webjig.store import runs
from webjig.store.authoring_tables import health, held
from webjig.store.database import Connection, insert
from webjig.store.records import Saved, release_held

HEALTHY, BROKEN, ACCEPTED = "healthy", "broken", "accepted"


@dataclass(frozen=True)
class HealthVerdict:
    run: int
    template: str
    crawl: int
    ended_at: float
    state: str
    profile: Profile
    alarms: list[Alarm]


def verdicts(connection: Connection, *conditions: Any, limit: int | None = None) -> list[HealthVerdict]:
    """The latest first."""
    query = select(health).where(*conditions).order_by(health.c.run.desc(), health.c.template).limit(limit)
    return [
        HealthVerdict(
            *(row.run, row.template, row.crawl, row.ended_at, row.state),
            profile=msgspec.json.decode(row.profile, type=Profile),
            alarms=[Alarm(**alarm) for alarm in json.loads(row.alarms)],
        )
        for row in connection.execute(query)
    ]


def last_sound(connection: Connection, crawl: int, template: str, before_run: int) -> HealthVerdict | None:
    """What a run is compared with. So a template that stays broken keeps its alarms."""
    own = health.c.crawl == crawl, health.c.template == template, health.c.run < before_run
    return next(iter(verdicts(connection, *own, health.c.state != BROKEN, limit=1)), None)


def latest_verdicts(connection: Connection) -> list[HealthVerdict]:
    """Those of each crawl's last whole pass."""
    return verdicts(connection, health.c.run.in_(select(func.max(health.c.run)).group_by(health.c.crawl)))


def judge(connection: Connection, run: runs.Run, templates: Iterable[Template]) -> tuple[list[Alarm], Saved]:
    """Also stores the held changes, but for those that empty a field which has collapsed."""
    found, released = [], 0
    for template in templates:
        sound = last_sound(connection, run.crawl, template.name, run.id)
        profile, examples = profile_of(connection, run, template, sound.run if sound else None)
        alarms = (
            alarms_between(template.name, sound.profile, profile, examples, bool(run.plan.not_due))
            if sound
            else []
        )
        row = {"crawl": run.crawl, "ended_at": run.ended_at, "state": BROKEN if alarms else HEALTHY}
        row |= {
            "profile": msgspec.json.encode(profile).decode(),
            "alarms": msgspec.json.encode(alarms).decode(),
        }
        statement = insert(connection, health).values(run=run.id, template=template.name, **row)
        connection.execute(statement.on_conflict_do_update(index_elements=["run", "template"], set_=row))
        collapsed = {alarm.field for alarm in alarms if alarm.kind == "empty" and alarm.field}
        released += release_held(connection, run.id, template.name, collapsed)
        found += alarms
    saved = Saved()
    saved.counts.update(held=-released, changed=released)
    return found, saved


def accept(connection: Connection, verdict: HealthVerdict) -> None:
    """Makes the run the one that later ones are compared with, and stores what was held."""
    own = health.c.run == verdict.run, health.c.template == verdict.template
    connection.execute(update(health).where(*own).values(state=ACCEPTED))
    release_held(connection, verdict.run, verdict.template)


def held_counts(connection: Connection) -> dict[str, int]:
    """By template."""
    return {
        row[0]: row[1]
        for row in connection.execute(select(held.c.template, func.count()).group_by(held.c.template))
    }
