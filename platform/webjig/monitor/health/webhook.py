"""Telling another program of alarms."""

import logging
from collections.abc import Sequence

import msgspec

from webjig.monitor.health.alarms import Alarm
from webjig.page.urls import origin_of

log = logging.getLogger("webjig")


def call_webhook(url: str, alarms: Sequence[Alarm]) -> None:
    """`text` is what chat services show. A failure is only a warning, and hides the URL's path."""
    import requests

    text = "\n".join(["webjig has raised an alarm.", *map(str, alarms)])
    body = msgspec.json.encode({"text": text.replace("<", "‹").replace(">", "›"), "alarms": alarms})
    try:
        reply = requests.post(
            url, body, headers={"content-type": "application/json"}, timeout=10, allow_redirects=False
        )
        failure = None if reply.status_code < 300 else f"HTTP {reply.status_code}"
    except requests.RequestException as error:
        failure = type(error).__name__
    if failure:
        log.warning("the webhook at %s did not receive the alarms: %s", origin_of(f"{url}/"), failure)
