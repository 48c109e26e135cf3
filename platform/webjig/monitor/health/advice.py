"""What a user can do about alarms."""

from collections.abc import Iterable

from webjig.monitor.health.alarms import Alarm

_OF_KIND = {
    "down": "The records of a site that is down stay as they were, and its seeds stay due.",
    "unreadable": "The records of unread pages stay as they were: `webjig why URL` says what became of a page.",
    "blocked": "The records of refused pages stay as they were. Try a longer --delay, or ask the site's owner.",
    "login": "The records behind the login stay as they were. Check the template's login and its secrets.",
    "robots": "The records of forbidden pages stay as they were.",
    "not-found": "Check the template's seeds.",
    "blank": "The records of blank pages are held; `webjig health --accept NAME` takes the pages as they are.",
    "setup": "The other templates go on without it.",
}
_OF_FIELDS = (
    "A site may have changed: `webjig template repair NAME` proposes a fix, and `webjig health --accept NAME`"
    " takes the site as it is."
)


def advice_on(alarms: Iterable[Alarm]) -> list[str]:
    return list(dict.fromkeys(_OF_KIND.get(alarm.kind, _OF_FIELDS) for alarm in alarms))
