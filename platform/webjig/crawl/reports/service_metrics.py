"""What a monitoring system should watch, read from the database at each scrape."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from webjig.monitor.health.verdict import read_verdicts
from webjig.store.database import Connection, Database, DatabaseError
from webjig.store.definitions import notifications, templates
from webjig.store.definitions.schedules import read_schedules
from webjig.store.results import outbox


class ServiceMetrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        try:
            with self._database.read() as connection:
                metrics = list(_read(connection))
        except DatabaseError:
            metrics = []
        yield GaugeMetricFamily("webjig_database_up", "1 if the database answers", float(bool(metrics)))
        yield from metrics


def _gauge(name: str, description: str, labels: list[str], values: Mapping[tuple[str, ...], float]) -> Metric:
    metric = GaugeMetricFamily(f"webjig_{name}", description, labels=labels)
    for labelled, value in values.items():
        metric.add_metric(labelled, value)
    return metric


def _read(connection: Connection) -> Iterator[Metric]:
    verdicts = read_verdicts(connection, templates.names(connection))
    yield _gauge(
        "template_last_success_timestamp_seconds",
        "When the template's longest-waiting site last had a pass with no alarm; 0 for never",
        ["template"],
        {
            (name,): min((site.succeeded_at or 0 for site in verdict.sites.values() if site.run), default=0)
            for name, verdict in verdicts.items()
        },
    )
    alarms: dict[tuple[str, ...], float] = {
        (name,): len(verdict.alarms) for name, verdict in verdicts.items()
    }
    yield _gauge("alarms", "Alarms that have not ended", ["template"], alarms)

    schedules = {(str(each.number), each.definition.title): each for each in read_schedules(connection)}
    for name, description, attribute in (
        (
            "last_success_timestamp_seconds",
            "When a pass last ended with no alarm; 0 for never",
            "succeeded_at",
        ),
        ("last_error_timestamp_seconds", "When it last failed; 0 for never", "failed_at"),
        ("next_timestamp_seconds", "When its next pass is due", "due_at"),
        ("paused", "1 while it is paused", "is_paused"),
    ):
        values: dict[tuple[str, ...], float] = {
            labels: float(getattr(each, attribute) or 0) for labels, each in schedules.items()
        }
        yield _gauge(f"schedule_{name}", description, ["schedule", "crawl"], values)

    yield _gauge(
        "sink_backlog",
        "Records that wait for the sink",
        ["sink"],
        {(sink.name,): outbox.backlog(connection, sink.number) for sink in outbox.registered(connection)},
    )
    yield _gauge(
        "notification_backlog",
        "Changes and alarms that wait for the notification",
        ["notification"],
        {
            (str(each.number),): notifications.backlog(connection, each)
            for each in notifications.read_notifications(connection)
        },
    )
