"""Telling another program of alarms."""

import logging
from collections.abc import Sequence

import msgspec

from webjig.monitor.health.alarms import Alarm
from webjig.page.urls import origin_of
from webjig.sinks.network import current_network

log = logging.getLogger("webjig")


def call_webhook(url: str, alarms: Sequence[Alarm]) -> None:
    """`text` is what chat services show. A failure is only a warning, and hides the URL's path."""
    from webjig.sinks.http_session import post_json

    text = "\n".join(["webjig has raised an alarm.", *map(str, alarms)])
    body = msgspec.json.encode({"text": text.replace("<", "‹").replace(">", "›"), "alarms": alarms})
    network = current_network()
    try:
        # With neither setting, the environment's proxy and certificates apply, as users of 0.1.0 expect.
        status = post_json(url, body, 10, as_crawler=bool(network.ca_file or network.proxy))
        failure = None if status < 300 else f"HTTP {status}"
    except (OSError, ValueError) as error:
        failure = type(error).__name__
    if failure:
        log.warning("the webhook at %s did not receive the alarms: %s", origin_of(f"{url}/"), failure)
