"""A running crawl's counts, served to Prometheus."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from webjig.crawl.reports.service_metrics import ServiceMetrics
from webjig.crawl.run.control import Progress
from webjig.errors import UsageError
from webjig.store.database import Database

_COUNTERS = {
    "pages": "Pages finished, including failures",
    "failed": "Pages that have failed",
    "records": "Records seen",
    "problems": "Failed steps and rejected records",
}
_GAUGES = {
    "left": "Pages queued or waiting",
    "in_flight": "Tasks that workers have",
    "is_paused": "1 while paused",
}


class _Latest(Collector):
    progress: Progress | None = None

    def collect(self) -> Iterator[Metric]:
        progress = self.progress
        for family, described in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
            for name, description in described.items() if progress else ():
                metric = family(f"webjig_{name}", description, labels=["crawl"])
                metric.add_metric([progress.name if progress else ""], float(getattr(progress, name)))
                yield metric


@contextmanager
def serving_metrics(port: int, database: Database) -> Iterator[Callable[[Progress], None]]:
    """Gives the function that takes each new state."""
    latest, registry = _Latest(), CollectorRegistry()
    registry.register(latest)
    registry.register(ServiceMetrics(database))
    try:
        server, _ = start_http_server(port, "127.0.0.1", registry)
    except OSError as error:
        raise UsageError(f"metrics_port: can't listen on {port}: {error.strerror}") from None
    try:
        yield lambda progress: setattr(latest, "progress", progress)
    finally:
        server.shutdown()
        server.server_close()
