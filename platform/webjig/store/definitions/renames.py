"""Making what refers to a template by name refer to its new name."""

import json

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, delete, update

from webjig.store.definitions.notifications import read_notifications, update_notification
from webjig.store.definitions.schedules import read_schedules, update_schedule
from webjig.store.results.outbox import registered
from webjig.store.schema.authoring_tables import samples
from webjig.store.schema.sink_tables import sinks


def move_samples(connection: Connection, old: str, new: str) -> None:
    connection.execute(delete(samples).where(samples.c.template == new))
    connection.execute(update(samples).where(samples.c.template == old).values(template=new))


def rename_in_sinks_and_notifications(connection: Connection, old: str, new: str) -> None:
    """They keep the old name too, for the records and changes that still have it."""
    for sink in registered(connection):
        if old in sink.templates and new not in sink.templates:
            names = json.dumps([*sink.templates, new])
            connection.execute(update(sinks).where(sinks.c.number == sink.number).values(templates=names))
    for notification in read_notifications(connection):
        if old in (taken := notification.rule.templates) and new not in taken:
            rule = replace(notification.rule, templates=(*taken, new))
            update_notification(connection, notification.number, rule=msgspec.json.encode(rule).decode())


def rename_in_schedules(connection: Connection, old: str, names: list[str]) -> None:
    """`names` take the place of the old one."""
    for schedule in read_schedules(connection):
        if old in (taken := schedule.definition.names):
            renamed = dict.fromkeys(each for name in taken for each in (names if name == old else [name]))
            definition = msgspec.json.encode(replace(schedule.definition, names=tuple(renamed))).decode()
            update_schedule(connection, schedule.number, definition=definition)
