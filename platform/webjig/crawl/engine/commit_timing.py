"""When to commit. Larger transactions cost less for each page, and a crash then repeats more pages."""

COMMIT_SECONDS = 0.2
FEWEST_PAGES, MOST_PAGES = 200, 400
MOST_UNCOMMITTED_PAGES = 600  # with those of a commit under way; the manual promises it
_FAST_PAGES_A_SECOND = 250
_LONGEST_SECONDS = 1.0


def full_batch(finished_pages: int) -> int:
    """It grows with the run, since a commit touches more of the indexes' pages as they grow."""
    return max(FEWEST_PAGES, min(finished_pages // 10, MOST_PAGES))


def is_commit_due(pages: int, full: int, seconds: float) -> bool:
    """`seconds` have passed since the last one. Only a fast crawl waits longer for a full batch."""
    if pages >= full or seconds >= _LONGEST_SECONDS:
        return True
    return seconds >= COMMIT_SECONDS and (full == FEWEST_PAGES or pages < seconds * _FAST_PAGES_A_SECOND)
