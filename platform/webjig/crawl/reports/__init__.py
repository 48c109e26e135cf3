"""What a crawl tells its user: the summary, `why`, the page log and metrics."""
