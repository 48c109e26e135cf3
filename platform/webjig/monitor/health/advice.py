"""What a user can do about alarms."""

from collections.abc import Iterable

from webjig.monitor.health.alarms import Alarm

_OF_KIND = {
    "down": "The site is down. Its records are unchanged, and the next crawl tries it again.",
    "unreadable": "Some pages could not be read. Their records are unchanged; `webjig why URL` gives the cause.",
    "blocked": "The site refused pages. Their records are unchanged. Try a longer --delay, or ask the site's owner.",
    "login": "The login failed, so the records are unchanged. Check the template's login and its secrets.",
    "robots": "robots.txt forbids pages that gave records. Those records are unchanged.",
    "not-found": "Check the template's seeds.",
    "dead-links": "Check how the template builds its links. If those pages are really missing, run"
    " `webjig health --accept NAME`.",
    "blank": "The records of blank pages are unchanged. If the pages are right, run `webjig health --accept NAME`.",
    "setup": "The other templates go on without it.",
}
_OF_FIELDS = (
    "A site may have changed: `webjig template repair NAME` proposes a fix. If the new results are right, run"
    " `webjig health --accept NAME`."
)
_AFTER_EDIT = (
    "A template or its model was edited since the last healthy crawl, so check that edit first. If the new results"
    " are right, run `webjig health --accept NAME`. If the site changed too, try `webjig template repair NAME`."
)


def advice_on(alarms: Iterable[Alarm]) -> list[str]:
    advice = (_OF_KIND.get(alarm.kind, _AFTER_EDIT if alarm.after_edit else _OF_FIELDS) for alarm in alarms)
    return list(dict.fromkeys(advice))
