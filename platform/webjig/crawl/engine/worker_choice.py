"""Dividing the work by host. A worker that keeps a host also keeps its connections, and knows its links."""

from collections.abc import Sequence

from webjig.crawl.engine.permits import WorkerHandle

MOST_HOSTS = 50_000


class WorkerChoice:
    def __init__(self) -> None:
        self._of_host: dict[str, WorkerHandle] = {}

    def choose(self, workers: Sequence[WorkerHandle], host: str) -> WorkerHandle:
        """The host's own worker, unless that is much busier than another. So one busy host uses them all."""
        idlest = min(workers, key=lambda worker: len(worker.tasks))
        own = self._of_host.get(host)
        if own is None or own not in workers:
            if len(self._of_host) >= MOST_HOSTS:
                self._of_host.clear()
            self._of_host[host] = idlest
            return idlest
        is_fair = idlest.tasks and len(own.tasks) <= 2 * len(idlest.tasks) + 2
        return own if is_fair or not own.tasks else idlest
