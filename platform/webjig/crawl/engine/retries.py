"""What becomes of a page after its worker's result: done, retried later, failed or skipped."""

from webjig.crawl.changes.revisit import Revisit
from webjig.crawl.commit.batch import FinishedPage
from webjig.crawl.ipc.messages import Failure, Result
from webjig.fetch.retries import back_off
from webjig.frontier.contract import DONE, FAILED, REDIRECTED, SKIPPED, UNCHANGED, WAITING, Entry, Outcome


def of_failure(entry: Entry, failure: Failure, status: int | None, retries: int, now: float) -> FinishedPage:
    if failure.refused:
        return FinishedPage(Outcome(entry, SKIPPED, status, failure.reason, failure.detail or None))
    entry.attempts += 1
    if not failure.retry or entry.attempts > retries:
        return FinishedPage(Outcome(entry, FAILED, status, failure.reason, failure.detail or None))
    wait = 0.0 if failure.signed_out_of else back_off(entry.attempts, failure.retry_after)
    return FinishedPage(Outcome(entry, WAITING, status, failure.reason, failure.detail or None, now + wait))


def of_result(
    entry: Entry, result: Result, revisit: Revisit | None, retries: int, now: float
) -> FinishedPage:
    if result.failure:
        return of_failure(entry, result.failure, result.status, retries, now)
    if result.redirected_to:
        return FinishedPage(Outcome(entry, REDIRECTED, detail=result.redirected_to.url), result)
    if result.visit is None and revisit:
        return FinishedPage(Outcome(entry, UNCHANGED, result.status, "not modified"), revisit=revisit)
    return FinishedPage(
        Outcome(entry, DONE, result.status, detail=", ".join(result.templates) or None), result
    )
