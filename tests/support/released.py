"""What a release has stored besides its records and templates, as scripts/keep-release notes it."""

import json


def monitoring(jig) -> dict:
    """Only named attributes, so that a later release can add others."""

    def rows(items, *names):
        return json.loads(json.dumps([[getattr(item, name) for name in names] for item in items]))

    return {
        "changes": rows(jig.records.changes(after=0), "cursor", "change", "cause", "at", "fields"),
        "schedules": rows(jig.schedules.list(), "number", "names", "cron", "timezone", "settings"),
        "notifications": rows(jig.notifications.list(), "number", "name", "on", "when", "backlog"),
    }
