"""The alarm for a site that has lost most of its records at once. While it stands, none of them is called gone."""

from webjig.monitor.health import outages
from webjig.monitor.health.alarms import SMALLEST_SAMPLE, Alarm
from webjig.monitor.health.observation import Observation
from webjig.monitor.health.profile import EXAMPLES, Profile

SHARE_LEFT = 0.3


def mass_disappearance_alarm(
    template: str, seen: Observation, profile: Profile, new: int, pages: int, outage: Alarm | None
) -> Alarm | None:
    """`new` counts the records that were not there before, and `pages` those that the template has matched."""
    missing, remaining = len({row.record for row in seen.missing}), profile.records
    before = max(missing, remaining - new + missing)
    # However small a site is, all of it does not go because its seed has become a blank page.
    is_blank = outage is not None and outage.kind == outages.BLANK and not remaining
    if not missing or not ((before >= SMALLEST_SAMPLE and remaining <= SHARE_LEFT * before) or is_blank):
        return None
    rejects = f" and {seen.reject_count:,} rejects" * bool(seen.reject_count)
    cause = f"; {outages.describe(seen.unread)}" if outage and outage.kind == outages.BLANK else ""
    message = f"it gave {remaining:,} records{rejects}, and {before:,} records before{cause}"
    has_few_pages = pages <= SHARE_LEFT * len({row.page for row in seen.missing})
    urls = list(dict.fromkeys(row.url for row in seen.missing))[:EXAMPLES]
    return Alarm(
        template,
        None,
        "pages" if has_few_pages else "records",
        f"{message}; the {missing:,} missing are held",
        urls,
    )
